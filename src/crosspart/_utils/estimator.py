"""The base of our scikit-learn estimators.

Importing scikit-learn takes longer than most commands run. So the work is done by plain functions
and results, which the commands call; an estimator is a thin, documented front for them, and only
the modules that define estimators import this one.
"""

import inspect
from functools import cache
from typing import ClassVar, Self, TypeVar

from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from crosspart._utils.columns import Columns
from crosspart._utils.matrix import MatrixView, as_matrix
from crosspart._utils.sklearn_bases import BaseEstimator
from crosspart._utils.types import Array, Fields, MatrixLike

_Estimator = TypeVar("_Estimator", bound=BaseEstimator)


@cache
def _parameter_names(estimator_class: type) -> tuple[str, ...]:
    return tuple(inspect.signature(estimator_class).parameters)


def parameters_of(estimator: BaseEstimator) -> Fields:
    """Return what `get_params` would, without inspecting the signature again for each small fit."""
    estimator_class: type = type(estimator)
    return {name: getattr(estimator, name) for name in _parameter_names(estimator_class)}


def unfitted_copy(estimator: _Estimator, **changes: object) -> _Estimator:
    """Do what `clone` and `set_params` would, but fast enough for thousands of fits a second."""
    return type(estimator)(**parameters_of(estimator) | changes)


class Estimator(BaseEstimator):
    """An estimator that knows whether it is fitted."""

    _fitted_attribute: ClassVar[str]  # the one that only `fit` sets

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_attribute in self.__dict__

    def _require_fit(self) -> None:
        if self._fitted_attribute not in self.__dict__:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")


class MatrixEstimator(Estimator):
    """An estimator of matrices, which holds new rows to the columns that it was fitted on."""

    _fitted_attribute = "n_features_in_"
    n_features_in_: int
    feature_names_in_: Array  # set only if the columns had names

    def _remember_columns(self, columns: Columns) -> Self:
        self.n_features_in_ = columns.n_columns
        if columns.names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = columns.names
        return self

    def _check_columns(self, X: MatrixLike, n_columns: int) -> None:
        names = self.__dict__.get("feature_names_in_")
        if names is not None and hasattr(X, "columns") and list(X.columns) != names.tolist():
            validate_data(self, X, reset=False, skip_check_array=True)  # it words the difference
        if n_columns != self.n_features_in_:
            Columns(self.n_features_in_).check_width(n_columns, type(self).__name__)

    def _read_new_rows(self, X: MatrixLike) -> MatrixView:
        self._require_fit()
        matrix = as_matrix(X)
        self._check_columns(X, matrix.shape[1])
        return matrix


class TextEstimator(Estimator):
    """An estimator whose input is a list of strings."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
