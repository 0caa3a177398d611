"""The features of Altheneyan and Menai (2014).

The columns are the *fixed counts* (elongation, punctuation and function words), the counts of the
*selected words*, and for the simple model the *continuous* features. Only the selection depends on
the training set, so chunks are measured once and assembled for each selection.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, get_args

import numpy as np
from scipy import sparse

from crosspart._scan import Flag, Lexicon
from crosspart._utils import checks
from crosspart._utils.types import Codes, Fields, Floats, Indices
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.function_words import FUNCTION_WORDS
from crosspart.authorship.options import FunctionWords, Selection, WordListName
from crosspart.authorship.paper_continuous import CONTINUOUS_NAMES, continuous_features
from crosspart.authorship.respelling import TATWEEL, Respell
from crosspart.kernels.bayes import class_counts
from crosspart.naive_bayes.selection import chi_square
from crosspart.text.tokens import Tokens, normal_terms

# Each feature counts all of its characters, Latin or Arabic.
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


class Measurements(NamedTuple):
    """All that does not depend on which words are selected. Each array has a row for each chunk."""

    lexicon: Lexicon  # of the scan
    word_counts: sparse.csr_array  # a column for each id, but none counted for punctuation marks
    fixed_counts: Floats
    continuous: Floats  # without columns, unless they are wanted

    def take(self, rows: Indices | slice) -> "Measurements":
        """Return the measurements of some of the chunks."""
        return Measurements(
            lexicon=self.lexicon,
            word_counts=self.word_counts[rows],
            fixed_counts=self.fixed_counts[rows],
            continuous=self.continuous[rows],
        )

    def assemble(self, selected: Sequence[str]) -> Floats:
        """Return chunks x features, in the order of `FeatureSet.names`."""
        selected_counts = _counts_of(selected, self.word_counts, self.lexicon)
        return np.hstack([self.fixed_counts, selected_counts, self.continuous])


@dataclass
class FeatureSet:
    """The choices that define the features, apart from the selected words."""

    function_words: list[str]
    function_word_spellings: list[str]  # after any normalising and stemming, so they may repeat
    continuous: bool

    @classmethod
    def choose(
        cls,
        tokens: Tokens,
        function_words: FunctionWords,
        respell: Respell | None,
        *,
        continuous: bool,
    ) -> Self:
        """Settle the list of function words for the known texts, whose tokens these are."""
        words = _choose_function_words(function_words, tokens)
        spellings = words if respell is None else [respell(word) for word in words]
        return cls(words, spellings, continuous)

    def names(self, selected: Sequence[str]) -> list[str]:
        """Name the columns of `Measurements.assemble`."""
        return [
            "tatweel characters",
            "elongated words",
            *(f"punctuation: {name}" for name in PUNCTUATION),
            *(f"function word: {word}" for word in self.function_words),
            *(f"word: {word}" for word in selected),
            *(CONTINUOUS_NAMES if self.continuous else ()),
        ]

    def measure(self, chunks: Chunks) -> Measurements:
        """Measure chunks whose scan kept the strings."""
        lexicon = chunks.tokens.lexicon
        strings = chunks.strings()
        word_counts, mark_counts = _count_words_and_marks(chunks)
        function_counts = _counts_of(self.function_word_spellings, word_counts, lexicon)
        fixed_counts = np.column_stack(
            [
                [text.count(TATWEEL) for text in strings],
                chunks.tokens.n_flagged(Flag.ELONGATED, chunks.starts, chunks.ends),
                _punctuation_counts(mark_counts, lexicon),
                function_counts,
            ]
        )
        if self.continuous:
            _, distinct = np.unique(self.function_word_spellings, return_index=True)
            continuous = continuous_features(
                chunks,
                strings,
                word_counts=word_counts,
                n_marks=mark_counts.sum(axis=1),
                n_function_words=function_counts[:, distinct].sum(axis=1),
            )
        else:
            continuous = np.zeros((len(chunks), 0))
        return Measurements(lexicon, word_counts, fixed_counts, continuous)

    def select_words(
        self,
        measurements: Measurements,
        author: Codes | Indices,
        selection: Selection,
        n_selected: int,
    ) -> list[str]:
        """Return the best words that are not function words. Only "chi2" looks at `author`."""
        word_counts, lexicon = measurements.word_counts, measurements.lexicon
        totals = word_counts.sum(axis=0).astype(np.float64)
        if checks.one_of("selection", selection, get_args(Selection)) == "chi2":
            merits = chi_square(class_counts(word_counts, author, int(author.max()) + 1))
        else:
            merits = totals
        is_function_word = Lexicon(self.function_word_spellings).find(lexicon) >= 0
        eligible = np.flatnonzero((totals > 0) & ~is_function_word)
        ranked = eligible[np.argsort(-merits[eligible], kind="stable")]
        return lexicon.strings(ranked[: checks.whole("n_selected", n_selected, 0)])

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "function_words": self.function_words,
            "function_word_spellings": self.function_word_spellings,
            "continuous": self.continuous,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            function_words=fields["function_words"],
            function_word_spellings=fields["function_word_spellings"],
            continuous=fields["continuous"],
        )


def _choose_function_words(given: FunctionWords, tokens: Tokens) -> list[str]:
    """Return the user's list, a named one, or for "auto" the one that covers more of the text."""
    if not isinstance(given, str):
        words = (word for term in normal_terms(given) for word in term.split())
        return list(dict.fromkeys(words))
    if checks.one_of("function_words", given, get_args(WordListName)) != "auto":
        return list(FUNCTION_WORDS[given])

    def n_covered_tokens(words: Sequence[str]) -> int:
        is_listed = Lexicon(words).find(tokens.lexicon) >= 0
        return int(np.count_nonzero(is_listed[tokens.ids]))

    return list(max(FUNCTION_WORDS.values(), key=n_covered_tokens))


def _count_words_and_marks(chunks: Chunks) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Count words and punctuation marks apart, both with a column for each id."""
    tokens = chunks.tokens
    n_ids = len(tokens.lexicon)
    ids = np.arange(n_ids, dtype=np.int32)
    is_mark = np.zeros(n_ids, bool)
    is_mark[tokens.ids[tokens.flagged(Flag.MARK)]] = True
    word_counts = chunks.count(np.where(is_mark, -1, ids), n_ids)
    mark_counts = chunks.count(np.where(is_mark, ids, -1), n_ids)
    return word_counts, mark_counts


def _punctuation_counts(mark_counts: sparse.csr_array, lexicon: Lexicon) -> Floats:
    """Return chunks x PUNCTUATION."""
    by_character = _counts_of(list("".join(PUNCTUATION.values())), mark_counts, lexicon)
    edges = np.cumsum([0, *map(len, PUNCTUATION.values())])
    return np.add.reduceat(by_character, edges[:-1], axis=1)


def _counts_of(wanted: Sequence[str], counts: sparse.csr_array, lexicon: Lexicon) -> Floats:
    """Return a dense column for each wanted string. They may repeat, or be absent."""
    place_of = {string: place for place, string in enumerate(dict.fromkeys(wanted))}
    ids = lexicon.find(Lexicon(list(place_of)))
    present = ids >= 0
    table = np.zeros((counts.shape[0], len(place_of)))
    table[:, present] = counts[:, ids[present]].toarray()
    return table[:, [place_of[string] for string in wanted]]
