"""TextVectorizer: texts to a sparse matrix of word or character n-gram counts."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils import checks
from crosspart._utils.matrix import as_csr
from crosspart._utils.threads import thread_count
from crosspart.base import Model
from crosspart.text.tokens import as_texts, normal_terms

MAX_NGRAM = 32
_CONTRACTIONS = ("", "'s", "'re", "'ve", "'ll", "'d", "'m", "n't")


class TextVectorizer(Model, TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Count words or n-grams, with the options of scikit-learn's CountVectorizer.

    Words are found in any script and normalised to NFKC. One-letter words are kept, as are combining marks
    and an apostrophe inside a word; tatweel and invisible formatting characters are ignored.

    Parameters
    ----------
    analyzer : "word", "char" or "char_wb"
    ngram_range : (int, int)
    lowercase, binary : bool
    stop_words : None, "english" or words
    min_df, max_df : a number of texts (int), or a share of them (float)
    max_features : int or None
        Keep the most frequent terms; ties go to the earlier in code-point order.
    vocabulary : None, terms, or a mapping of term to column
    dtype : the type of the counts
    n_threads : int or None
    """

    _fitted_attribute = "_terms"
    _columns: dict[str, int] | None

    def __init__(
        self,
        *,
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        stop_words: Any = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Any = None,
        binary: bool = False,
        dtype: Any = np.int64,
        n_threads: int | None = None,
    ) -> None:
        self.analyzer, self.ngram_range, self.lowercase, self.stop_words = (
            analyzer,
            ngram_range,
            lowercase,
            stop_words,
        )
        self.min_df, self.max_df, self.max_features, self.vocabulary = (
            min_df,
            max_df,
            max_features,
            vocabulary,
        )
        self.binary, self.dtype, self.n_threads = binary, dtype, n_threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def fit(self, raw_documents: Iterable[str], y: Any = None) -> Self:
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        self._configure()
        if self.vocabulary is not None:
            self._use(*self._given_vocabulary())
            return self.transform(raw_documents)
        counts, terms = self._count(raw_documents, None)
        if not len(terms):
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
        kept = self._within_limits(counts)
        if kept is not None:
            counts, terms = counts[:, kept], terms.take(kept)
        self._use(terms, None)
        return counts.astype(self.dtype, copy=False)

    def transform(self, raw_documents: Iterable[str]) -> sparse.csr_matrix:
        counts = self._count(raw_documents, self._fitted_terms())[0]
        return counts if counts.dtype == self.dtype else counts.astype(self.dtype)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        terms = self._fitted_terms()
        return np.array(self._given_names or terms.strings(), dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column."""
        self._require_fit()
        if self._columns is None:
            self._columns = {
                term: column for column, term in enumerate(self.get_feature_names_out())
            }
        return self._columns

    def _use(self, terms: Lexicon, given_names: list[str] | None) -> None:
        self._terms, self._given_names = terms, given_names
        self._columns = None

    def _fitted_terms(self) -> Lexicon:
        if self.vocabulary is not None and not self.__sklearn_is_fitted__():
            self._configure()
            self._use(*self._given_vocabulary())
        self._require_fit()
        return self._terms

    def _configure(self) -> None:
        checks.one_of("analyzer", self.analyzer, ("word", "char", "char_wb"))
        if np.shape(self.ngram_range) != (2,):
            raise ValueError(f"ngram_range must be a pair such as (1, 2), not {self.ngram_range!r}")
        shortest = checks.whole("the start of ngram_range", self.ngram_range[0], 1, MAX_NGRAM)
        checks.whole("the end of ngram_range", self.ngram_range[1], shortest, MAX_NGRAM)
        words: Any = () if self.stop_words is None else self.stop_words
        if isinstance(words, str):
            checks.one_of("stop_words", words, ["english"])
            words = [word + ending for word in ENGLISH_STOP_WORDS for ending in _CONTRACTIONS] + [
                "can't",
                "won't",
            ]
        self._stop_words = Lexicon(self._spell(sorted(words)) if len(words) else ())

    def _spell(self, terms: list[str]) -> list[str]:
        """Punctuation stays, so that "c++" matches nothing rather than "c"."""
        return normal_terms(terms, self.lowercase, punctuation=True)

    def _given_vocabulary(self) -> tuple[Lexicon, list[str]]:
        names = self.vocabulary
        if isinstance(names, Mapping):
            if sorted(names.values()) != list(range(len(names))):
                raise ValueError(
                    "vocabulary must map its terms to the columns 0, 1, 2 ... without gaps"
                )
            names = sorted(names, key=names.__getitem__)
        names = list(as_texts(sorted(names) if isinstance(names, set | frozenset) else names))
        spellings = self._spell(names) if self.analyzer == "word" else names
        first_with: dict[str, int] = {}
        for column, spelling in enumerate(spellings):
            if not spelling or first_with.setdefault(spelling, column) != column:
                fault = (
                    f"is the same term as {names[first_with[spelling]]!r}"
                    if spelling
                    else "has no word in it"
                )
                raise ValueError(f"in vocabulary, {names[column]!r} {fault}")
        if not names:
            raise ValueError("vocabulary is empty")
        return Lexicon(spellings), names

    def _count(self, texts: Any, terms: Lexicon | None) -> tuple[sparse.csr_matrix, Lexicon]:
        texts, n_threads = as_texts(texts), thread_count(self.n_threads)
        shortest, longest = self.ngram_range
        if self.analyzer != "word":
            parts, terms = _scan.count_character_ngrams(
                texts,
                self.lowercase,
                self.analyzer == "char_wb",
                shortest,
                longest,
                terms,
                self.binary,
                n_threads,
            )
            return as_csr(sparse.csr_matrix, parts, (len(texts), len(terms))), terms
        words_are_terms = terms is None and longest == 1
        tokens, bounds, _, words = _scan.scan(
            texts, self.lowercase, False, False, words_are_terms, n_threads
        )
        starts, ends = bounds[:-1], bounds[1:]
        column_of = (
            np.arange(len(words), dtype=np.int32)
            if terms is None or longest > 1
            else terms.find(words)
        )
        if len(self._stop_words):
            column_of[self._stop_words.find(words) >= 0] = -1
        if longest > 1:
            parts, terms = _scan.count_word_ngrams(
                tokens,
                starts,
                ends,
                column_of,
                words,
                shortest,
                longest,
                terms,
                self.binary,
                n_threads,
            )
        else:
            if terms is None and len(self._stop_words):
                terms = words.take(np.flatnonzero(column_of >= 0))
                column_of = terms.find(words)
            terms = words if terms is None else terms
            parts = _scan.count_words(
                tokens, starts, ends, column_of, len(terms), self.binary, n_threads
            )
        return as_csr(sparse.csr_matrix, parts, (len(texts), len(terms))), terms

    def _within_limits(self, counts: sparse.csr_matrix) -> NDArray[np.intp] | None:
        """The columns that min_df, max_df and max_features keep; None for all."""
        n_texts, n_terms = counts.shape
        fewest, most = (
            checks.whole(name, limit, 0)
            if isinstance(limit, Integral)
            else checks.number(name, limit, 0, 1) * n_texts
            for name, limit in (("min_df", self.min_df), ("max_df", self.max_df))
        )
        if most < fewest:
            raise ValueError("max_df corresponds to < documents than min_df")
        kept = np.arange(n_terms)
        if fewest > 1 or most < n_texts:
            frequency = np.bincount(counts.indices, minlength=n_terms)
            kept = np.flatnonzero((frequency >= fewest) & (frequency <= most))
        if self.max_features is not None and checks.whole(
            "max_features", self.max_features, 1
        ) < len(kept):
            totals = np.asarray(counts.sum(axis=0)).ravel()[kept]
            kept = np.sort(kept[np.argsort(-totals, kind="stable")[: self.max_features]])
        if not len(kept):
            raise ValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        return None if len(kept) == n_terms else kept
