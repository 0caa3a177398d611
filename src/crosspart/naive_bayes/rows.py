"""Input rows, in the form that the event models read."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from crosspart._utils.matrix import MatrixView, as_matrix, as_scipy, check_shape
from crosspart._utils.types import Array, Codes, Floats, LabelsLike, MatrixLike
from crosspart.kernels.bayes import Reading, check_rows, class_counts

# Anything with a 2D `shape`: a MatrixView, an array, a sparse matrix, a DataFrame or a Dask array.
Table: TypeAlias = Any


class RowMetadata(NamedTuple):
    """What is known of each row besides its values. An event model reads what concerns it."""

    exposure: ArrayLike | None = None  # for Poisson
    subsets: LabelsLike | None = None  # for Geometric

    def as_arrays(self) -> "RowMetadata":
        """Convert each field that is given to an array."""
        return RowMetadata(*(None if given is None else np.asarray(given) for given in self))

    def take(self, rows: slice) -> "RowMetadata":
        """Return the metadata of some rows. Before many calls, convert once with `as_arrays`."""
        return RowMetadata(*(None if given is None else np.asarray(given)[rows] for given in self))


NO_METADATA = RowMetadata()


class Rows(NamedTuple):
    """Rows to learn from or to score."""

    matrix: MatrixView  # all the columns; those of text read as zeros
    category_cells: Sequence[Array]  # each categorical column, as it was given
    metadata: RowMetadata


class Batch(NamedTuple):
    """Rows to learn from, with their classes."""

    rows: Rows
    labels: Codes  # each row's index among all the model's classes
    weights: Floats | None  # of the rows
    class_weights: Floats  # each class's total weight in this batch
    n_threads: int | None

    @property
    def n_classes(self) -> int:
        """The number of classes in the model, whether or not this batch has them all."""
        return len(self.class_weights)

    def add_counts(self, matrix: MatrixLike | MatrixView, reading: Reading, out: Floats) -> None:
        """Add the weighted rows of `matrix`, one for each of the batch's, to their classes."""
        class_counts(
            matrix,
            self.labels,
            self.n_classes,
            reading=reading,
            sample_weight=self.weights,
            out=out,
            n_threads=self.n_threads,
        )


def as_table(X: Table) -> Table:
    """Return X with a checked shape, leaving any text in it as it is."""
    if not hasattr(X, "shape"):
        array = np.asarray(X)
        # With text in a list of rows, NumPy turns the numbers into text too.
        X = np.asarray(X, object) if array.dtype.kind in "SU" else array
    check_shape(X.shape)
    return X


def read_rows(X: MatrixLike | MatrixView, categorical: list[int], metadata: RowMetadata) -> Rows:
    """Read X as numbers, except that the columns listed in `categorical` may hold any labels."""
    if not categorical:
        return Rows(as_matrix(X), (), metadata)
    table = as_table(X)
    if sparse.issparse(table):
        matrix, cells = _split_sparse(table, categorical)
    elif hasattr(table, "iloc"):
        matrix, cells = _split_frame(table, categorical)
    else:
        matrix, cells = _split_array(np.asarray(table), categorical)
    return Rows(matrix, cells, metadata)


# Each of these returns the matrix of numbers, and the cells of each categorical column.


def _split_sparse(X: sparse.sparray, categorical: list[int]) -> tuple[MatrixView, list[Array]]:
    matrix = as_matrix(X)
    check_rows(matrix, Reading("measurements"))  # SciPy would trust the indices
    return matrix, list(as_scipy(matrix)[:, categorical].toarray().T)


def _split_frame(frame: Table, categorical: list[int]) -> tuple[MatrixView, list[Array]]:
    numbers = np.zeros(frame.shape)
    numeric = sorted(set(range(frame.shape[1])) - set(categorical))
    if numeric:
        numbers[:, numeric] = as_matrix(frame.iloc[:, numeric]).values
    return as_matrix(numbers), [frame.iloc[:, column].to_numpy() for column in categorical]


def _split_array(X: Array, categorical: list[int]) -> tuple[MatrixView, list[Array]]:
    numbers = X
    if X.dtype.kind not in "biuf":
        numbers = X.astype(object)
        numbers[:, categorical] = 0
    return as_matrix(numbers), [X[:, column] for column in categorical]
