"""The first stages of the 2014 paper's system, as scikit-learn transformers."""

from collections.abc import Iterable
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils.estimator import TextEstimator, parameters_of
from crosspart._utils.saving import Saved
from crosspart._utils.sklearn_bases import TransformerMixin
from crosspart._utils.types import Array, Floats, LabelsLike
from crosspart.authorship.chunks import Chunks, ScannedTexts
from crosspart.authorship.options import FunctionWords, Selection, Stem
from crosspart.authorship.paper_features import FeatureSet, Measurements
from crosspart.authorship.respelling import TATWEEL, Respell, respeller
from crosspart.naive_bayes.classes import read_classes
from crosspart.text.tokens import as_texts, replace_words


class ArabicPreprocessor(TransformerMixin, TextEstimator):
    """Respell Arabic texts, so that the variants of a word are counted as one.

    It turns texts into texts, for any vectoriser to follow, and needs no fit. `PaperFeatures` has
    these steps built in, since it must count the tatweel first.

    Parameters
    ----------
    remove_tatweel : bool, default=True
        Remove the tatweel (ـ), which stretches a word without changing it.
    normalize : bool, default=False
        Unify variant spellings of Arabic letters, as `crosspart.text.normalize_arabic` does.
    stem : {"isri", "snowball", "khoja"}, callable or None, default=None
        Reduce each word to its stem, with one of the stemmers of `crosspart.text.arabic_stemmer` or
        any function of a word. Each distinct word is stemmed once.

    Examples
    --------
    >>> from crosspart.authorship import ArabicPreprocessor
    >>> ArabicPreprocessor(normalize=True).transform(["إلى المـــدرسة"])
    ['الي المدرسه']
    >>> ArabicPreprocessor(stem=lambda word: word[:4]).transform(["Walking, walked: 12345."])
    ['Walk, walk: 12345.']
    """

    def __init__(
        self, *, remove_tatweel: bool = True, normalize: bool = False, stem: Stem = None
    ) -> None:
        self.remove_tatweel = remove_tatweel
        self.normalize = normalize
        self.stem = stem

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, texts: Iterable[str], y: LabelsLike | None = None) -> Self:
        """Do nothing, since there is nothing to learn.

        Parameters
        ----------
        texts : iterable of str
            Ignored.
        y : array-like, default=None
            Ignored.

        Returns
        -------
        ArabicPreprocessor
            This transformer.
        """
        return self

    def transform(self, texts: Iterable[str]) -> list[str]:
        """Respell the words of each text, and keep all that lies between them.

        Parameters
        ----------
        texts : iterable of str
            The texts.

        Returns
        -------
        list of str
            The texts, respelled.
        """
        texts = as_texts(texts)
        if self.remove_tatweel:
            texts = [text.replace(TATWEEL, "") for text in texts]
        respell = respeller(normalize=self.normalize, stem=self.stem)
        return list(texts) if respell is None else replace_words(texts, respell)

    def to_saved(self) -> Saved:
        """Describe the transformer as plain data, for `crosspart.save`."""
        return Saved("ArabicPreprocessor", parameters_of(self), {})

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved` described."""
        return cls(**saved.parameters)


class PaperFeatures(TransformerMixin, TextEstimator):
    """Describe texts by the stylometric features of Altheneyan and Menai (2014).

    By default there are 374 counts: two of elongation, eight of punctuation, 164 of function words
    and 200 of selected words. They grow with the text, so give it chunks of about equal length,
    such as `crosspart.text.split_chunks` makes.

    Parameters
    ----------
    function_words : {"auto", "arabic", "english"} or list of str, default="auto"
        The small, common words that are always counted. "auto" takes whichever of the two lists
        covers more of the training texts.
    selection : {"chi2", "frequency"}, default="chi2"
        Whether the other words to count are those that best tell the authors apart, which needs
        `y`, or the commonest.
    n_selected : int, default=200
        How many other words to count.
    continuous : bool, default=False
        Add the 34 features of the paper's simple model, which measure layout, the lengths of words
        and sentences, and the richness of the vocabulary.
    normalize : bool, default=False
        Unify variant spellings of Arabic letters, as `crosspart.text.normalize_arabic` does.
    stem : {"isri", "snowball", "khoja"}, callable or None, default=None
        Reduce each word to its stem, with one of the stemmers of `crosspart.text.arabic_stemmer` or
        any function of a word. A transformer with a function cannot be saved.
    n_threads : int or None, default=None
        How many threads to use; None means all that are allowed. It does not change the results.

    Attributes
    ----------
    selected_ : list of str
        The selected words, best first.

    Examples
    --------
    >>> from crosspart.authorship import PaperFeatures
    >>> texts = ["The whale, the whale!", "A heath and the heath."]
    >>> features = PaperFeatures(function_words=["the", "a", "and"], n_selected=2)
    >>> counts = features.fit_transform(texts, ["Melville", "Hardy"])
    >>> sorted(features.selected_)
    ['heath', 'whale']
    >>> column = features.get_feature_names_out().tolist().index("function word: the")
    >>> counts[:, column].tolist()
    [2.0, 1.0]
    """

    _fitted_attribute = "selected_"
    _feature_set: FeatureSet
    selected_: list[str]

    def __init__(
        self,
        *,
        function_words: FunctionWords = "auto",
        selection: Selection = "chi2",
        n_selected: int = 200,
        continuous: bool = False,
        normalize: bool = False,
        stem: Stem = None,
        n_threads: int | None = None,
    ) -> None:
        self.function_words = function_words
        self.selection = selection
        self.n_selected = n_selected
        self.continuous = continuous
        self.normalize = normalize
        self.stem = stem
        self.n_threads = n_threads

    def fit(self, texts: Iterable[str], y: LabelsLike | None = None) -> Self:
        """Choose the function words, and select the other words to count.

        Parameters
        ----------
        texts : iterable of str
            The training texts.
        y : array-like of shape (n_texts,), default=None
            Who wrote each text. Only ``selection="chi2"`` needs it.

        Returns
        -------
        PaperFeatures
            This transformer, fitted.
        """
        self._learn(texts, y)
        return self

    def fit_transform(self, texts: Iterable[str], y: LabelsLike | None = None) -> Floats:
        """Fit and then transform the same texts, reading them only once.

        Parameters
        ----------
        texts : iterable of str
            The training texts.
        y : array-like of shape (n_texts,), default=None
            Who wrote each text. Only ``selection="chi2"`` needs it.

        Returns
        -------
        ndarray of shape (n_texts, n_features)
            The features, in the order of `get_feature_names_out`.
        """
        measurements = self._learn(texts, y)
        return measurements.assemble(self.selected_)

    def transform(self, texts: Iterable[str]) -> Floats:
        """Measure each text.

        Parameters
        ----------
        texts : iterable of str
            The texts.

        Returns
        -------
        ndarray of shape (n_texts, n_features)
            The features, in the order of `get_feature_names_out`.
        """
        self._require_fit()
        return self._feature_set.measure(self._read(texts)).assemble(self.selected_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the features.

        Parameters
        ----------
        input_features : array-like, default=None
            Ignored.

        Returns
        -------
        ndarray of shape (n_features,)
            Strings such as "punctuation: comma" and "function word: the".
        """
        self._require_fit()
        return np.array(self._feature_set.names(self.selected_), dtype=object)

    def to_saved(self) -> Saved:
        """Describe the fitted transformer as plain data, for `crosspart.save`."""
        self._require_fit()
        fitted = {"feature_set": self._feature_set.to_fields(), "selected_words": self.selected_}
        return Saved("PaperFeatures", parameters_of(self), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved` described."""
        feature_set = FeatureSet.from_fields(saved.fitted["feature_set"])
        transformer: Self = cls(**saved.parameters)
        return transformer._adopt(feature_set, saved.fitted["selected_words"])

    def _respell(self) -> Respell | None:
        return respeller(normalize=self.normalize, stem=self.stem)

    def _read(self, texts: Iterable[str]) -> Chunks:
        scanned = ScannedTexts.scan(
            as_texts(texts), self._respell(), keep_strings=True, n_threads=self.n_threads
        )
        return scanned.uncut()

    def _learn(self, texts: Iterable[str], y: LabelsLike | None) -> Measurements:
        """Fit, and return the measurements that were made on the way."""
        chunks = self._read(texts)
        if self.selection == "chi2":
            _, author = read_classes(y, len(chunks), stacklevel=4)  # the caller of `fit`
        else:
            author = np.zeros(len(chunks), np.int32)
        feature_set = FeatureSet.choose(
            chunks.tokens, self.function_words, self._respell(), continuous=self.continuous
        )
        measurements = feature_set.measure(chunks)
        selected = feature_set.select_words(measurements, author, self.selection, self.n_selected)
        self._adopt(feature_set, selected)
        return measurements

    def _adopt(self, feature_set: FeatureSet, selected: list[str]) -> Self:
        self._feature_set = feature_set
        self.selected_ = selected
        return self
