"""What every model shares.

Each model is a plain class, which the commands use because it starts quickly, inside a shell that adds
scikit-learn's base classes. scikit-learn is imported here only on the way to an error or a warning.
"""

import inspect
import warnings
from functools import cache
from typing import Any, Self

import numpy as np

from crosspart._utils.matrix import MatrixView, as_matrix
from crosspart._utils.seeds import draw_seed  # noqa: F401


@cache
def parameter_names(model_class: Any) -> tuple[str, ...]:
    return tuple(inspect.signature(model_class).parameters)


class Model:
    _fitted_attribute = "n_features_in_"
    n_features_in_: int

    def _parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameter_names(type(self))}  # type: ignore[arg-type]

    def _unfitted(self, **changes: Any) -> Self:
        return type(self)(**self._parameters() | changes)

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_attribute in self.__dict__

    def _require_fit(self) -> None:
        if self._fitted_attribute not in self.__dict__:
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _remember_columns(self, X: Any, n_columns: int) -> None:
        self.n_features_in_ = n_columns
        names = list(getattr(X, "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _check_columns(self, X: Any, n_columns: int | None = None) -> None:
        names = self.__dict__.get("feature_names_in_")
        if names is not None and hasattr(X, "columns") and list(X.columns) != names.tolist():
            from sklearn.utils.validation import validate_data

            validate_data(self, X, reset=False, skip_check_array=True)
        if n_columns is not None and n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {n_columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )

    def _query(self, X: Any) -> MatrixView:
        self._require_fit()
        matrix = as_matrix(X)
        self._check_columns(X, matrix.shape[1])
        return matrix


def warn_of_convergence(message: str) -> None:
    from sklearn.exceptions import ConvergenceWarning

    warnings.warn(message, ConvergenceWarning, stacklevel=4)
