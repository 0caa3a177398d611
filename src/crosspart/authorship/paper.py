"""The features and the four models of Altheneyan and Menai (2014)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._scan import Flag, Lexicon
from crosspart._utils import checks
from crosspart.authorship.function_words import FUNCTION_WORDS
from crosspart.authorship.reading import Chunks
from crosspart.kernels.bayes import Floats, class_counts
from crosspart.naive_bayes.classifier import NaiveBayes
from crosspart.naive_bayes.mixed import MixedNB
from crosspart.naive_bayes.models import BernoulliNB, MultinomialNB, PoissonNB
from crosspart.naive_bayes.selection import chi_square
from crosspart.text.tokens import normal_terms

PAPER_MODELS = ("simple", "multinomial", "bernoulli", "poisson")
PUNCTUATION = {
    "full stop": ".۔",
    "comma": ",،",
    "semicolon": ";؛",
    "colon": ":",
    "question mark": "?؟",
    "exclamation mark": "!",
    "quotation mark": "\"'«»",
    "dash": "-–—",
}
LONGEST_WORD = 15
CONTINUOUS = [
    "characters",
    "words",
    "distinct words",
    "punctuation",
    "punctuation / characters",
    "white space",
    "white space / characters",
    "spaces / characters",
    "spaces / white space",
    "tabs / characters",
    "tabs / white space",
    "blank lines / lines",
    "words / sentences",
    "characters / sentences",
    "mean word length",
    *(
        f"share of words of length {n}{'+' * (n == LONGEST_WORD)}"
        for n in range(1, LONGEST_WORD + 1)
    ),
    "function words / words",
    "hapax legomena / distinct words",
    "hapax legomena / words",
    "distinct words / words",
]
_BLANK_LINE = re.compile(r"\n(?=[^\S\n]*\n)")


def choose_function_words(given: Any, chunks: Chunks) -> list[str]:
    """The user's list, a named one, or for "auto" the one that covers more of the text."""
    if not isinstance(given, str):
        return list(dict.fromkeys(word for term in normal_terms(given) for word in term.split()))
    if checks.one_of("function_words", given, ("auto", *FUNCTION_WORDS)) != "auto":
        return list(FUNCTION_WORDS[given])

    def coverage(words: Sequence[str]) -> int:
        return int(
            np.count_nonzero(Lexicon(words).find(chunks.tokens.lexicon)[chunks.tokens.ids] >= 0)
        )

    return list(max(FUNCTION_WORDS.values(), key=coverage))


class Measured(NamedTuple):
    """Everything about some chunks that does not depend on which words are selected."""

    lexicon: Lexicon
    words: sparse.csr_array  # counts of the lexicon's words, without punctuation
    fixed: Floats  # the elongation, punctuation and function-word counts
    continuous: Floats

    def take(self, rows: NDArray[np.intp] | slice) -> "Measured":
        return Measured(self.lexicon, self.words[rows], self.fixed[rows], self.continuous[rows])


def _columns(counts: sparse.csr_array, lexicon: Lexicon, wanted: Sequence[str]) -> Floats:
    """Dense counts of these strings, which may repeat or be absent."""
    distinct = list(dict.fromkeys(wanted))
    found = lexicon.find(Lexicon(distinct))
    table = np.zeros((counts.shape[0], len(distinct)))
    table[:, found >= 0] = counts[:, found[found >= 0]].toarray()
    place = {string: place for place, string in enumerate(distinct)}
    return table[:, [place[string] for string in wanted]]


@dataclass
class PaperSpace:
    function_words: list[str]
    spellings: list[str]  # of the function words, after any normalising and stemming
    continuous: bool

    @classmethod
    def learn(
        cls,
        chunks: Chunks,
        function_words: Any,
        respell: Callable[[str], str] | None,
        continuous: bool,
    ) -> "PaperSpace":
        words = choose_function_words(function_words, chunks)
        return cls(
            words, words if respell is None else [respell(word) for word in words], continuous
        )

    def names(self, selected: Sequence[str]) -> list[str]:
        return [
            "tatweel characters",
            "elongated words",
            *(f"punctuation: {name}" for name in PUNCTUATION),
            *(f"function word: {word}" for word in self.function_words),
            *(f"word: {word}" for word in selected),
            *CONTINUOUS * self.continuous,
        ]

    def measure(self, chunks: Chunks) -> Measured:
        tokens = chunks.tokens
        texts = tokens.stretches(chunks.texts, chunks.text, chunks.starts, chunks.ends)
        lexicon, ids = tokens.lexicon, np.arange(len(tokens.lexicon), dtype=np.int32)
        is_mark = np.zeros(len(lexicon), bool)
        is_mark[tokens.ids[tokens.flagged(Flag.MARK)]] = True
        words, marks = (
            chunks.count(np.where(kept, ids, -1), len(lexicon)) for kept in (~is_mark, is_mark)
        )
        function = _columns(words, lexicon, self.spellings)
        by_mark = _columns(marks, lexicon, "".join(PUNCTUATION.values()))
        fixed = np.column_stack(
            [
                [text.count("\u0640") for text in texts],
                tokens.n_flagged(Flag.ELONGATED, chunks.starts, chunks.ends),
                np.add.reduceat(
                    by_mark, np.cumsum([0, *map(len, PUNCTUATION.values())])[:-1], axis=1
                ),
                function,
            ]
        )
        continuous = (
            self._continuous(chunks, texts, words, marks, function)
            if self.continuous
            else fixed[:, :0]
        )
        return Measured(lexicon, words, fixed, continuous)

    def _continuous(
        self,
        chunks: Chunks,
        texts: list[str],
        words: sparse.csr_array,
        marks: sparse.csr_array,
        function: Floats,
    ) -> Floats:
        def layout(text: str) -> tuple[int, ...]:
            text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
            blank = len(_BLANK_LINE.findall(text))
            return (
                len(text) - text.count("\u0640"),
                text.count(" "),
                text.count("\t"),
                text.count("\n"),
                blank,
            )

        def ratio(part: Any, whole: Any) -> Any:
            return part / np.maximum(whole, 1)

        characters, spaces, tabs, line_ends, blank = np.array([layout(text) for text in texts]).T
        white, punctuation = spaces + tabs + line_ends, marks.sum(axis=1)
        n_words, distinct, hapax = (
            words.sum(axis=1),
            np.diff(words.indptr),
            (words == 1).sum(axis=1),
        )
        sentences = chunks.tokens.n_flagged(Flag.SENTENCE_START, chunks.starts, chunks.ends)
        lengths = chunks.tokens.lexicon.lengths()
        by_length = words @ (
            np.minimum(lengths, LONGEST_WORD)[:, None] == np.arange(1, LONGEST_WORD + 1)
        ).astype(np.int8)
        n_function = function[:, np.unique(self.spellings, return_index=True)[1]].sum(axis=1)
        return np.column_stack(
            [
                characters,
                n_words,
                distinct,
                punctuation,
                ratio(punctuation, characters),
                white,
                ratio(white, characters),
                ratio(spaces, characters),
                ratio(spaces, white),
                ratio(tabs, characters),
                ratio(tabs, white),
                ratio(blank, line_ends + 1),
                ratio(n_words, sentences),
                ratio(characters, sentences),
                ratio(words @ lengths, n_words),
                ratio(by_length, n_words[:, None]),
                ratio(n_function, n_words),
                ratio(hapax, distinct),
                ratio(hapax, n_words),
                ratio(distinct, n_words),
            ]
        )

    def select(
        self, measured: Measured, authors: Any, selection: str, n_selected: int
    ) -> list[str]:
        """The best words that are not function words, by "chi2" or by "frequency"."""
        totals = measured.words.sum(axis=0).astype(np.float64)
        scores = totals
        if checks.one_of("selection", selection, ("chi2", "frequency")) == "chi2":
            scores = chi_square(class_counts(measured.words, authors, int(authors.max()) + 1))
        eligible = np.flatnonzero(
            (totals > 0) & (Lexicon(self.spellings).find(measured.lexicon) < 0)
        )
        best = np.argsort(-scores[eligible], kind="stable")[
            : checks.whole("n_selected", n_selected, 0)
        ]
        return measured.lexicon.strings(eligible[best])


def assemble(measured: Measured, selected: Sequence[str]) -> Floats:
    return np.hstack(
        [measured.fixed, _columns(measured.words, measured.lexicon, selected), measured.continuous]
    )


@dataclass
class PaperModel:
    selected: list[str]
    classifier: NaiveBayes

    @classmethod
    def fit(
        cls,
        name: str,
        space: PaperSpace,
        measured: Measured,
        authors: Any,
        selection: str | None,
        n_selected: int,
    ) -> "PaperModel":
        selected = space.select(
            measured,
            authors,
            selection or ("frequency" if name == "simple" else "chi2"),
            n_selected,
        )
        features = assemble(measured, selected)
        if name == "simple":
            n_discrete = features.shape[1] - len(CONTINUOUS)
            classifier: NaiveBayes = MixedNB(
                ["categorical"] * n_discrete + ["gaussian"] * len(CONTINUOUS)
            )
        else:
            classifier = {
                "multinomial": MultinomialNB,
                "bernoulli": BernoulliNB,
                "poisson": PoissonNB,
            }[name]()
        return cls(selected, classifier.fit(features, authors))

    def scores(self, measured: Measured) -> Floats:
        scores = np.maximum(
            self.classifier.predict_log_proba(assemble(measured, self.selected)), -1e4
        )
        return scores - scores.mean(axis=1, keepdims=True)
