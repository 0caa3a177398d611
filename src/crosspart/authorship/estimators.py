"""Attributor and the parts of the paper's system, as scikit-learn estimators."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin

from crosspart.authorship import attributor
from crosspart.authorship.paper import Measured, PaperSpace, assemble
from crosspart.authorship.reading import Chunks, respeller
from crosspart.base import Model
from crosspart.kernels.bayes import Floats
from crosspart.naive_bayes.classifier import read_classes
from crosspart.text.tokens import as_texts

_WORD = re.compile(r"[\w\u064b-\u065f\u0670]+")


class _TakesText(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class Attributor(attributor.Attributor, ClassifierMixin, _TakesText):
    __doc__ = attributor.Attributor.__doc__


class ArabicPreprocessor(TransformerMixin, _TakesText):
    """Texts to texts: remove tatweel, and optionally normalise and stem each distinct word once.

    `stem` is None, "isri", "snowball" or any function of a word. PaperFeatures has these steps built in, since it
    counts the tatweel first; this class serves other vectorisers.
    """

    def __init__(
        self, *, remove_tatweel: bool = True, normalize: bool = False, stem: Any = None
    ) -> None:
        self.remove_tatweel, self.normalize, self.stem = remove_tatweel, normalize, stem

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, texts: Any, y: Any = None) -> Self:
        return self

    def transform(self, texts: Iterable[str]) -> list[str]:
        texts = [
            text.replace("\u0640", "") if self.remove_tatweel else text for text in as_texts(texts)
        ]
        respell = respeller(self.normalize, self.stem)
        if respell is None:
            return texts
        once = cache(respell)
        return [_WORD.sub(lambda word: once(word[0]), text) for text in texts]


class PaperFeatures(Model, TransformerMixin, _TakesText):
    """The 374 count features of Altheneyan and Menai (2014), or with `continuous` the simple model's 408.

    Give it chunks of about equal length, such as `crosspart.text.split_chunks` makes. `function_words` is "auto",
    "arabic", "english" or a list. `selection` is "chi2", which needs y, or "frequency".
    """

    _fitted_attribute = "selected_"

    def __init__(
        self,
        *,
        function_words: Any = "auto",
        selection: str = "chi2",
        n_selected: int = 200,
        continuous: bool = False,
        normalize: bool = False,
        stem: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.function_words, self.selection, self.n_selected = function_words, selection, n_selected
        self.continuous, self.normalize, self.stem, self.n_threads = (
            continuous,
            normalize,
            stem,
            n_threads,
        )

    def _chunks(self, texts: Iterable[str]) -> Chunks:
        return Chunks.read(
            as_texts(texts), 2**40, respeller(self.normalize, self.stem), True, self.n_threads
        )

    def _learn(self, texts: Iterable[str], y: Any) -> Measured:
        chunks = self._chunks(texts)
        authors = read_classes(y, len(chunks.text))[1] if self.selection == "chi2" else None
        self._space = PaperSpace.learn(
            chunks, self.function_words, respeller(self.normalize, self.stem), self.continuous
        )
        measured = self._space.measure(chunks)
        self.selected_ = self._space.select(measured, authors, self.selection, self.n_selected)
        return measured

    def fit(self, texts: Iterable[str], y: Any = None) -> Self:
        self._learn(texts, y)
        return self

    def fit_transform(self, texts: Iterable[str], y: Any = None) -> Floats:
        return assemble(self._learn(texts, y), self.selected_)

    def transform(self, texts: Iterable[str]) -> Floats:
        self._require_fit()
        return assemble(self._space.measure(self._chunks(texts)), self.selected_)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        self._require_fit()
        return np.array(self._space.names(self.selected_), dtype=object)
