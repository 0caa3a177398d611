"""Attributor: known texts in, verdicts out."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import ThreadpoolController

from crosspart._utils import checks
from crosspart._utils.labels import encode_labels
from crosspart.authorship import verdicts
from crosspart.authorship.methods import LONG_CHUNKS, Judge, Observed, PaperChoice, averaging
from crosspart.authorship.paper import PAPER_MODELS, PaperSpace
from crosspart.authorship.reading import Chunks, Plan, pool_works, respeller
from crosspart.authorship.verdicts import Candidate, Evidence, Stretch, Verdict
from crosspart.base import Model
from crosspart.io.corpus import as_corpus
from crosspart.kernels.bayes import Floats
from crosspart.text.tokens import as_texts

MODELS = ("default", *PAPER_MODELS)
MAX_AUTHORS = 5000
N_EVIDENCE = 12
CHARACTERS_AT_ONCE = 2**24


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def label_texts(
    texts: Any, authors: Any, works: Any
) -> tuple[Sequence[str], NDArray[Any], NDArray[np.int32], NDArray[np.int32]]:
    """The texts, the distinct authors, and each text's author and work as codes."""
    if authors is None:
        corpus = as_corpus(texts)
        texts, authors, works = corpus.texts, corpus.subsets, corpus.names
    texts = as_texts(texts)
    classes, author = encode_labels(authors, "authors")
    work = (
        np.arange(len(texts), dtype=np.int32) if works is None else encode_labels(works, "works")[1]
    )
    for name, labels in (("authors", author), ("works", work)):
        if len(labels) != len(texts):
            raise ValueError(f"{name} has {len(labels)} labels, but there are {len(texts)} texts")
    if not 2 <= len(classes) <= MAX_AUTHORS:
        raise ValueError(
            f"attribution needs texts by at least two candidate authors (a sub-folder for each) and at most "
            f"{MAX_AUTHORS:,}, but has {len(classes):,}: {', '.join(f'{name!s:.60}' for name in classes[:3]) or 'none'}"
        )
    return texts, classes, author, work


class Attributor(Model):
    """Tell which of several known authors wrote a text, in any language.

    Parameters
    ----------
    model : "default", or one of the 2014 paper's "simple", "multinomial", "bernoulli" and "poisson"
    chunk_words : int or None
        Texts are read in chunks of about this length: by default 500, or 2,000 for the paper's models, and less
        if an author has very little text.
    normalize : bool
        Apply the four Arabic spelling rules.
    stem : None, "isri", "snowball", or a function of a word
    function_words, selection, n_selected :
        For the paper's models: "auto", "arabic", "english" or a list; "chi2", "frequency" or None for the paper's
        choice; and how many words to select.
    min_words : int
        `attribute` declines a shorter text.
    n_threads : int or None

    Attributes
    ----------
    classes_ : the authors
    notes_ : what a user should know about the fit
    """

    _fitted_attribute = "_judge"

    def __init__(
        self,
        *,
        model: str = "default",
        chunk_words: int | None = None,
        normalize: bool = False,
        stem: Any = None,
        function_words: Any = "auto",
        selection: str | None = None,
        n_selected: int = 200,
        min_words: int = 50,
        n_threads: int | None = None,
    ) -> None:
        self.model, self.chunk_words, self.normalize, self.stem = (
            model,
            chunk_words,
            normalize,
            stem,
        )
        self.function_words, self.selection, self.n_selected = function_words, selection, n_selected
        self.min_words, self.n_threads = min_words, n_threads

    def _chunks(
        self, texts: Sequence[str], size: int, names: Sequence[str] | None = None
    ) -> Chunks:
        paper = self.model != "default"
        # Vowel signs are an editor's choice more often than an author's. The paper keeps them.
        vocalised = not paper and any(
            sign in text
            for text in texts
            if isinstance(text, str) and not text.isascii()
            for sign in "\u064e\u064f\u0650\u0651\u064b"
        )
        return Chunks.read(
            texts,
            size,
            respeller(self.normalize, self.stem, vocalised),
            paper,
            self.n_threads,
            names,
        )

    def fit(self, texts: Any, authors: Any = None, works: Any = None) -> Self:
        """Learn from known texts or a corpus. A text is a work of its own unless `works` joins it to others."""
        paper = checks.one_of("model", self.model, MODELS) != "default"
        checks.whole("min_words", self.min_words, 1)
        texts, classes, author, work = label_texts(texts, authors, works)
        order = np.lexsort((work, author))
        texts, author, work = [texts[index] for index in order], author[order], work[order]
        whole = self._chunks(texts, 2**40, [str(index) for index in order])
        totals = np.bincount(author, whole.n_words)
        if totals.min() < 20:
            raise ValueError(
                f"{classes[totals.argmin()]!s:.60} has only {totals.min():.0f} words of known text; an author needs "
                "a few hundred at the least, and thousands for a reliable verdict"
            )
        if self.chunk_words is None:
            size = int(np.clip(np.median(totals) / 6, 10, 2000 if paper else 500))
        else:
            size = checks.whole("chunk_words", self.chunk_words, 10)
        groups = pool_works(author, work, whole.n_words)
        chunks = whole.joined([members[0] for _, members in groups], size)
        plan = Plan(
            np.array([author for author, _ in groups])[chunks.text], chunks.text, len(classes)
        )
        if len(plan.author) == len(classes):
            raise ValueError(
                f"every author has only one chunk of {size} words; add text or lower chunk_words"
            )
        choice = None
        if paper:
            space = PaperSpace.learn(
                chunks,
                self.function_words,
                respeller(self.normalize, self.stem),
                self.model == "simple",
            )
            choice = PaperChoice(self.model, space, self.selection, self.n_selected)
        # The products are small, and idle BLAS threads would spin on the cores that the kernels need.
        with _thread_pools().limit(limits=1, user_api="blas"):
            self._judge = Judge.train(chunks, plan, choice)
        self._chunk_words, self.classes_ = size, classes
        self.notes_ = [
            f"{name} has only {total:,.0f} words of known text"
            for name, total in zip(classes, totals, strict=True)
            if total < 1000
        ][:10]
        if not self._judge.calibration.whole_works:
            self.notes_.append(
                "too few authors have two works to test on a held-out one, so the probabilities are rough"
            )
        return self

    def _passages(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each text's scores and words."""
        self._require_fit()
        scores, n_words = [np.zeros((0, len(self.classes_)))], [np.zeros(0)]
        lengths = np.cumsum(
            [len(text) if isinstance(text, str) else 0 for text in texts], dtype=np.int64
        )
        cuts = [
            0,
            *(np.flatnonzero(np.diff(lengths // CHARACTERS_AT_ONCE)) + 1).tolist(),
            len(texts),
        ]
        for first, last in pairwise(cuts if texts else ()):
            chunks = self._chunks(texts[first:last], self._chunk_words)
            mean, totals = averaging(chunks.text, chunks.n_words, last - first)
            observed, by_chunk, _ = self._judge.observe(chunks)
            scores.append(
                mean
                @ by_chunk
                * ~self._judge.calibration.foreign(mean @ observed.novelty, totals)[:, None]
            )
            n_words.append(totals)
        return np.concatenate(scores), np.concatenate(n_words)

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Calibrated probabilities, given that one of the candidates wrote the text."""
        scores, n_words = self._passages(as_texts(texts))
        return self._judge.calibration.probabilities(scores, n_words)

    def predict(self, texts: Iterable[str]) -> NDArray[Any]:
        """The best candidate, however poor. Use `attribute` for a verdict that may decline."""
        scores, _ = self._passages(as_texts(texts))
        return self.classes_[scores.argmax(axis=1)]

    @overload
    def attribute(self, texts: str, names: str | None = None) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def attribute(
        self, texts: Iterable[str], names: Sequence[str] | None = None
    ) -> list[Verdict]: ...
    def attribute(self, texts: Any, names: Any = None) -> Any:
        """The full verdict on a text, or a list of them for several."""
        self._require_fit()
        if isinstance(texts, str):
            return self.attribute([texts], [names or "text"])[0]
        texts = as_texts(texts)
        names = [f"text {index}" for index in range(len(texts))] if names is None else list(names)
        if len(names) != len(texts):
            raise ValueError(f"there are {len(names)} names for {len(texts)} texts")
        if not texts:
            return []
        chunks = self._chunks(texts, self._chunk_words, names)
        observed, scores, reader = self._judge.observe(chunks)
        mean, n_words = averaging(chunks.text, chunks.n_words, len(texts))
        probabilities, outsider = self._weigh(mean, n_words, observed, scores)
        foreign = self._judge.calibration.foreign(mean @ observed.novelty, n_words)
        probabilities[foreign] = 1 / len(self.classes_)
        authors, settings = self.classes_.tolist(), self._settings()
        found = []
        for index, rows in enumerate(
            np.split(np.arange(len(scores)), np.flatnonzero(np.diff(chunks.text)) + 1)
        ):
            ranking = np.argsort(-probabilities[index], kind="stable")
            candidates = [
                Candidate(authors[author], float(probabilities[index, author]))
                for author in ranking
            ]
            verdict = Verdict(
                names[index],
                None,
                verdicts.TOO_LITTLE_TEXT,
                int(n_words[index]),
                candidates,
                settings=settings,
            )
            found.append(verdict)
            if n_words[index] < self.min_words:
                continue
            if foreign[index]:
                verdict.outcome, verdict.foreign = verdicts.NONE_OF_THESE, True
                continue
            if outsider[index]:
                verdict.outcome = verdicts.NONE_OF_THESE
            elif candidates[0].probability < max(0.5, 1.5 * candidates[1].probability):
                verdict.outcome = verdicts.UNDECIDED
            else:
                verdict.outcome, verdict.author = verdicts.ATTRIBUTED, candidates[0].author
            gaps, name = self._judge.evidence(
                chunks, reader, observed, slice(rows[0], rows[-1] + 1), *ranking[:2]
            )
            gaps, order = (
                gaps * self._judge.calibration.sharpness_at(n_words[index]),
                np.argsort(gaps),
            )
            verdict.words_for = [
                Evidence(name(i), float(gaps[i])) for i in order[::-1][:N_EVIDENCE] if gaps[i] > 0
            ]
            verdict.words_against = [
                Evidence(name(i), float(gaps[i])) for i in order[:N_EVIDENCE] if gaps[i] < 0
            ]
            verdict.rolling = self._roll(observed, scores, rows)
        return found

    def _weigh(
        self, mean: Any, n_words: Floats, observed: Observed, scores: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """For passages that `mean` averages from chunks: the probabilities, and whether no candidate fits."""
        judge, scores = self._judge, mean @ scores
        strangeness = judge.scorer.strangeness(mean @ observed.style.common, scores.argmax(axis=1))
        return judge.calibration.probabilities(scores, n_words), judge.calibration.outsider(
            scores, strangeness, mean @ observed.novelty, n_words
        )

    def _roll(self, observed: Observed, scores: Floats, rows: NDArray[np.intp]) -> list[Stretch]:
        """Each chunk of a long text, judged together with its neighbours."""
        if len(rows) < LONG_CHUNKS:
            return []
        window = np.clip(np.arange(len(rows)) - 1, 0, len(rows) - 3)[:, None] + np.arange(3)
        words = observed.n_words[rows[window]]
        totals = words.sum(axis=1).astype(np.float64)
        weights = (words / np.maximum(totals, 1)[:, None]).ravel()
        mean = sparse.csr_array(
            (weights, rows[window].ravel(), np.arange(0, window.size + 1, 3)),
            shape=(len(rows), len(scores)),
        )
        probabilities, outsider = self._weigh(mean, totals, observed, scores)
        ends, authors = np.cumsum(observed.n_words[rows]).tolist(), self.classes_.tolist()
        return [
            Stretch(start, end, None if strange else authors[row.argmax()], float(row.max()))
            for start, end, row, strange in zip(
                [0, *ends], ends, probabilities, outsider, strict=False
            )
        ]

    def _settings(self) -> dict[str, Any]:
        """The parameters in force, as plain values for a report."""
        settings = self._parameters() | {
            "chunk_words": getattr(self, "_chunk_words", self.chunk_words)
        }
        unused = {"n_threads"} | (
            {"function_words", "selection", "n_selected"} if self.model == "default" else set()
        )
        plain = str | int | bool | None
        return {
            name: value if isinstance(value, plain) else "custom"
            for name, value in settings.items()
            if name not in unused
        }
