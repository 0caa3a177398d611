"""The columns that a model was fitted on, which new rows must have too."""

from typing import NamedTuple, Self

import numpy as np

from crosspart._utils.types import Array, Fields


class Columns(NamedTuple):
    """How many columns a matrix has, and their names if it is a table."""

    n_columns: int
    names: Array | None = None

    @classmethod
    def of(cls, X: object, n_columns: int) -> Self:
        """Describe X. As in scikit-learn, names count only if all of them are strings."""
        names = list(getattr(X, "columns", ()))
        if names and all(isinstance(name, str) for name in names):
            return cls(n_columns, np.array(names, dtype=object))
        return cls(n_columns)

    def check_width(self, n_columns: int, model_name: str) -> None:
        """Refuse rows of another width, in scikit-learn's words."""
        if n_columns != self.n_columns:
            raise ValueError(
                f"X has {n_columns} features, but {model_name} is expecting "
                f"{self.n_columns} features as input."
            )

    def to_fields(self) -> Fields:
        """Return the saved fields, which a model puts among its own."""
        return {"n_columns": self.n_columns, "column_names": self.names}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild from a model's saved fields."""
        return cls(fields["n_columns"], fields["column_names"])
