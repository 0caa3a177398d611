"""Handing matrices, weights and labels to the kernels, and explaining what the kernels refuse."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _core
from crosspart._core import MatrixView

MAX_ROWS, MAX_COLUMNS = _core.LIMITS["rows"], _core.LIMITS["columns"]
_TYPE_CODES = {np.dtype(name): code for name, code in _core.NUMBER_TYPES.items()}
_FEW_ROWS = 64
_INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))


def as_matrix(X: Any) -> MatrixView:
    """View X for the kernels. CSR and dense arrays of the usual number types are not copied."""
    if isinstance(X, MatrixView):
        return X
    if (
        hasattr(X, "columns")
        and hasattr(X, "sparse")
        and all(dtype.fill_value == 0 for dtype in X.dtypes)
    ):
        X = X.sparse.to_coo()
    if not sparse.issparse(X):
        values = _readable(_dense(X))
        return MatrixView(check_shape(values.shape), _TYPE_CODES[values.dtype], values)
    check_shape(X.shape)
    if X.format != "csr":
        X = to_csr(X)
    values, columns, offsets = np.ascontiguousarray(_readable(X.data)), X.indices, X.indptr
    index_type = (
        columns.dtype
        if columns.dtype == offsets.dtype and columns.dtype in _INDEX_TYPES
        else np.int64
    )
    columns, offsets = (
        np.ascontiguousarray(columns, index_type),
        np.ascontiguousarray(offsets, index_type),
    )
    return MatrixView(X.shape, _TYPE_CODES[values.dtype], values, columns, offsets)


def check_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(shape)}D array instead. Reshape your data to one row an element."
        )
    if not shape[0] or not shape[1]:
        lacking = "feature" if shape[0] else "sample"
        raise ValueError(
            f"Found array with 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required."
        )
    if shape[0] > MAX_ROWS or shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has shape {shape}; the limits are {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
        )
    return shape


def to_csr(X: Any) -> sparse.csr_array:
    """Convert a sparse matrix, checking first the indices that SciPy's conversion would trust."""
    try:
        if X.format == "coo":
            X = sparse.coo_array((X.data, (X.row, X.col)), shape=X.shape)
        elif X.format in ("csr", "csc", "bsr"):
            X = type(X)((X.data, X.indices, X.indptr), shape=X.shape)
            X.check_format()
            if (X.indptr[1:] < X.indptr[:-1]).any():
                raise ValueError("indptr must not decrease")
    except ValueError as error:
        raise ValueError(f"X is a damaged sparse matrix: {error}") from None
    return sparse.csr_array(X)


@lru_cache(maxsize=256)
def _blank(kind: type, shape: tuple[int, int]) -> Any:
    return kind(shape)


def as_csr(kind: Any, parts: tuple[Any, Any, Any], shape: tuple[int, int]) -> Any:
    """Wrap what a kernel made. For a few rows SciPy's checks would outlast the kernel, so a blank is filled instead."""
    if shape[0] > _FEW_ROWS:
        return kind(parts, shape=shape)
    matrix = object.__new__(kind)
    vars(matrix).update(vars(_blank(kind, shape)))
    matrix.data, matrix.indices, matrix.indptr = parts
    return matrix


def as_scipy(matrix: MatrixView) -> Any:
    """The viewed arrays as an ndarray or a csr_array, for a matrix that a kernel has accepted."""
    if matrix.offsets is None:
        return matrix.values
    return sparse.csr_array((matrix.values, matrix.columns, matrix.offsets), shape=matrix.shape)


def _dense(X: Any) -> NDArray[Any]:
    if hasattr(X, "to_memory"):
        raise TypeError(
            "X is an AnnData object or is still on disk; pass the counts, such as adata.to_memory().X"
        )
    if np.ma.is_masked(X):
        raise ValueError("X has masked values; fill them in first")
    return np.asarray(X)


def _readable(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype in _TYPE_CODES and values.flags.aligned:
        return values
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if values.dtype.kind in "mM":
        raise ValueError("X must hold numbers, not dates or durations")
    try:
        return values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"X must hold only numbers, none of them missing: {error}") from None


def refusal(matrix: MatrixView, row: int, counted: NDArray[np.bool_] | None = None) -> ValueError:
    """The error for a row that a kernel would not read. Columns outside `counted` may be negative."""
    name = f"row {row}"
    if matrix.offsets is None:
        columns, values = np.arange(matrix.shape[1]), matrix.values[row]
    else:
        start, end = matrix.offsets[row : row + 2]
        if not 0 <= start <= end <= min(len(matrix.values), len(matrix.columns)):
            return ValueError(
                f"X is a damaged sparse matrix: indptr is out of order or range at {name}"
            )
        columns, values = matrix.columns[start:end], matrix.values[start:end]
    outside = columns[(columns < 0) | (columns >= matrix.shape[1])]
    if len(outside):
        return ValueError(
            f"X has {matrix.shape[1]} columns, so index {outside[0]} in {name} is out of range"
        )
    for found, fault in (
        (np.isnan(values), "Input X contains NaN"),
        (np.isinf(values), "Input X contains infinity"),
        (
            (values < 0) & (counted is None or counted[columns]),
            "Negative values in data are not counts: X has one",
        ),
    ):
        if found.any():
            return ValueError(f"{fault} at {name}, column {columns[found.argmax()]}")
    return ValueError(f"Input X contains a value too large for float64 in {name}")


def as_weights(
    weights: Any, n_rows: int, name: str = "sample_weight"
) -> NDArray[np.float64] | None:
    """One finite, non-negative number a row."""
    if weights is None:
        return None
    weights = np.asarray(weights, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} has shape {weights.shape}, but X has {n_rows} rows")
    sound = (weights >= 0) & (weights < np.inf)
    if not sound.all():
        row = sound.argmin()
        raise ValueError(
            f"{name} must be finite and not negative, but is {weights[row]} at row {row}"
        )
    return np.ascontiguousarray(weights)


def output(
    out: Any, shape: tuple[int, ...], dtype: type = np.float64, name: str = "out"
) -> NDArray[Any]:
    """The caller's output array, checked, or a new one."""
    if out is None:
        return np.empty(shape, dtype)
    if not (
        isinstance(out, np.ndarray)
        and out.shape == shape
        and out.dtype == dtype
        and out.flags.carray
    ):
        raise ValueError(
            f"{name} must be a writable C-ordered {np.dtype(dtype)} array of shape {shape}"
        )
    return out


def aligned_table(n_rows: int, width: int, dtype: type) -> NDArray[Any]:
    """An uninitialised table that starts on a cache line."""
    size = n_rows * width * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    start = -_core.address_of(memory) % 64
    return memory[start : start + size].view(dtype).reshape(n_rows, width)
