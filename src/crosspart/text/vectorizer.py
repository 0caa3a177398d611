"""TextVectorizer: texts to a sparse matrix of word or character n-gram counts."""

from collections.abc import Collection, Iterable
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from crosspart._scan import Lexicon
from crosspart._utils import checks
from crosspart._utils.estimator import TextEstimator, parameters_of
from crosspart._utils.saving import Saved
from crosspart._utils.sklearn_bases import TransformerMixin
from crosspart._utils.threads import thread_count
from crosspart.text.terms import (
    Analyzer,
    TermCounts,
    VocabularyLike,
    check_term_options,
    count_terms,
    list_vocabulary,
    prune_terms,
    spell_listed_words,
    spell_vocabulary,
)
from crosspart.text.tokens import as_texts

# scikit-learn's stop list expects words to be split at an apostrophe. Ours are not.
_CONTRACTED_ENDINGS = ("'s", "'re", "'ve", "'ll", "'d", "'m", "n't")
_IRREGULAR_CONTRACTIONS = ("can't", "won't")


def _read_stop_words(stop_words: Collection[str] | None, lowercase: bool) -> Lexicon:
    if isinstance(stop_words, str):
        checks.one_of("stop_words", stop_words, ["english"])
        contracted = [word + end for word in ENGLISH_STOP_WORDS for end in _CONTRACTED_ENDINGS]
        stop_words = [*ENGLISH_STOP_WORDS, *contracted, *_IRREGULAR_CONTRACTIONS]
    if stop_words is None or not len(stop_words):
        return Lexicon()
    # Sorted, so that a set is saved in the same order in every run.
    return Lexicon(spell_listed_words(sorted(stop_words), lowercase))


# As in CountVectorizer, the output is sparse, so `set_output` has no table to offer.
class TextVectorizer(TransformerMixin, TextEstimator, auto_wrap_output_keys=None):
    """Count the words or n-grams of texts, with the options of scikit-learn's CountVectorizer.

    Words are those that `tokenize` finds, in any script. Unlike CountVectorizer, it keeps
    one-letter words, combining marks and an apostrophe inside a word, and it ignores tatweel and
    invisible formatting characters.

    Parameters
    ----------
    analyzer : {"word", "char", "char_wb"}, default="word"
        What a term is made of: words; characters; or characters within one word, which is padded
        with a space on each side.
    ngram_range : tuple of (int, int), default=(1, 1)
        The fewest and the most words or characters in a term, from 1 to 32. For example, (1, 2)
        counts single words and pairs of neighbours.
    lowercase : bool, default=True
        Whether to put the texts in lower case first.
    stop_words : "english" or collection of str, default=None
        Words to drop before n-grams are formed. "english" is scikit-learn's list, together with
        its contractions, such as "don't". Used only when `analyzer` is "word".
    min_df : int or float, default=1
        Drop the terms that are in fewer texts than this. A float is a share of the texts.
    max_df : int or float, default=1.0
        Drop the terms that are in more texts than this. A float is a share of the texts.
    max_features : int, default=None
        Keep at most this many terms, the most frequent. Ties go to the earlier in code-point order.
    vocabulary : iterable of str, or mapping of str to int, default=None
        The terms to count, in the order of their columns or mapped to them. With it, `fit` is not
        needed, and `min_df`, `max_df` and `max_features` are ignored.
    binary : bool, default=False
        Whether to write 1 for every term that occurs, however often.
    dtype : data type, default=numpy.int64
        The type of the counts.
    n_threads : int, default=None
        The most threads to use. None means all that are allowed. The result is the same for any
        number.

    Attributes
    ----------
    vocabulary_ : dict of str to int
        Each term's column. It is built on first use.

    Examples
    --------
    >>> from crosspart.text import TextVectorizer
    >>> vectorizer = TextVectorizer()
    >>> counts = vectorizer.fit_transform(["The cat sat.", "The cat saw the dog."])
    >>> vectorizer.get_feature_names_out().tolist()
    ['cat', 'dog', 'sat', 'saw', 'the']
    >>> counts.toarray().tolist()
    [[1, 0, 1, 0, 1], [1, 1, 0, 1, 2]]
    >>> vectorizer.transform(["A dog, a DOG!"]).toarray().tolist()
    [[0, 2, 0, 0, 0]]
    """

    _fitted_attribute = "_terms"
    _terms: Lexicon  # as the scanner spells them; a term's id is its column
    _given_names: list[str] | None  # the same terms as `vocabulary` spells them, if it was given
    _stop_words: Lexicon
    _column_of_name: dict[str, int] | None  # `vocabulary_`, once it has been asked for

    def __init__(
        self,
        *,
        analyzer: Analyzer = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        stop_words: Literal["english"] | Collection[str] | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: VocabularyLike | None = None,
        binary: bool = False,
        dtype: DTypeLike = np.int64,
        n_threads: int | None = None,
    ) -> None:
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.binary = binary
        self.dtype = dtype
        self.n_threads = n_threads

    def fit(self, raw_documents: Iterable[str], y: object = None) -> Self:
        """Learn the terms of some texts.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts.
        y : object, default=None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        TextVectorizer
            This vectorizer, fitted.
        """
        self.fit_transform(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: object = None) -> sparse.csr_matrix:
        """Learn the terms of some texts and count them, reading the texts only once.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts.
        y : object, default=None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_texts, n_terms)
            How often each text has each term.
        """
        self._read_parameters()
        if self.vocabulary is not None:
            return self.transform(raw_documents)
        found = self._count(raw_documents, terms=None)
        if not len(found.terms):
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
        kept = prune_terms(
            found, min_df=self.min_df, max_df=self.max_df, max_features=self.max_features
        )
        self._set_terms(kept.terms, given_names=None)
        return self._in_dtype(kept.counts)

    def transform(self, raw_documents: Iterable[str]) -> sparse.csr_matrix:
        """Count the known terms in some texts. Other terms are left out.

        Parameters
        ----------
        raw_documents : iterable of str
            The texts.

        Returns
        -------
        scipy.sparse.csr_matrix of shape (n_texts, n_terms)
            How often each text has each term.
        """
        return self._in_dtype(self._count(raw_documents, self._known_terms()).counts)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the term of each column.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        ndarray of str objects, shape (n_terms,)
            The terms. Those of a given `vocabulary` are spelled as they were given.
        """
        terms = self._known_terms()
        return np.array(self._given_names or terms.strings(), dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column."""
        self._require_fit()
        if self._column_of_name is None:
            names = self.get_feature_names_out()
            self._column_of_name = {name: column for column, name in enumerate(names)}
        return self._column_of_name

    def to_saved(self) -> Saved:
        """Describe the fitted vectorizer as plain data, for `crosspart.save`.

        Returns
        -------
        Saved
            Its parameters, terms and stop words.
        """
        self._require_fit()
        fitted = {
            "terms": self._terms.strings(),
            "given_names": self._given_names,
            # Saved, because the "english" list depends on the version of scikit-learn.
            "stop_words": self._stop_words.strings(),
        }
        return Saved("TextVectorizer", parameters_of(self), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild a fitted vectorizer, for `crosspart.load`.

        Parameters
        ----------
        saved : Saved
            What `to_saved` returned.

        Returns
        -------
        TextVectorizer
            A vectorizer that counts as the saved one did.
        """
        vectorizer = cls(**saved.parameters)
        check_term_options(vectorizer.analyzer, vectorizer.ngram_range)
        terms = Lexicon(saved.fitted["terms"])
        given_names = saved.fitted["given_names"]
        if given_names is not None and len(given_names) != len(terms):
            raise ValueError("the vectorizer's names and terms differ in number")
        vectorizer._stop_words = Lexicon(saved.fitted["stop_words"])
        vectorizer._set_terms(terms, given_names)
        return vectorizer

    def _read_parameters(self) -> None:
        """Check the parameters, and take up the stop words and any given vocabulary."""
        check_term_options(self.analyzer, self.ngram_range)
        self._stop_words = _read_stop_words(self.stop_words, self.lowercase)
        if self.vocabulary is not None:
            names = list_vocabulary(self.vocabulary)
            self._set_terms(spell_vocabulary(names, self.analyzer, self.lowercase), names)

    def _set_terms(self, terms: Lexicon, given_names: list[str] | None) -> None:
        self._terms = terms
        self._given_names = given_names
        self._column_of_name = None

    def _known_terms(self) -> Lexicon:
        """Return the terms that were fitted, or else those that were given."""
        if self.vocabulary is not None and not self.__sklearn_is_fitted__():
            self._read_parameters()
        self._require_fit()
        return self._terms

    def _count(self, texts: Iterable[str], terms: Lexicon | None) -> TermCounts:
        return count_terms(
            as_texts(texts),
            terms,
            analyzer=self.analyzer,
            ngram_range=self.ngram_range,
            lowercase=self.lowercase,
            stop_words=self._stop_words,
            binary=self.binary,
            n_threads=thread_count(self.n_threads),
        )

    def _in_dtype(self, counts: sparse.csr_matrix) -> sparse.csr_matrix:
        return counts if counts.dtype == self.dtype else counts.astype(self.dtype)
