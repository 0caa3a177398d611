"""Handing matrices and weights to the kernels, and explaining what the kernels refuse."""

from copy import copy
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import sparse

from crosspart import _core
from crosspart._core import MatrixView
from crosspart._utils.types import Array, Floats, Mask

MAX_ROWS = _core.LIMITS["rows"]
MAX_COLUMNS = _core.LIMITS["columns"]

_TYPE_CODES = {np.dtype(name): code for name, code in _core.NUMBER_TYPES.items()}
_INDEX_TYPES = (np.dtype(np.int32), np.dtype(np.int64))
_CACHE_LINE_BYTES = 64
_FEW_ROWS = 64  # up to here, SciPy's constructor can take longer than the kernel that made the rows
_ALL_ROWS = slice(None)

_Csr: TypeAlias = sparse.csr_array | sparse.csr_matrix


def as_matrix(X: Any) -> MatrixView:
    """View anything matrix-like. CSR and dense arrays of the usual number types are not copied."""
    if isinstance(X, MatrixView):
        return X
    is_sparse_frame = hasattr(X, "columns") and hasattr(X, "sparse")
    if is_sparse_frame and all(dtype.fill_value == 0 for dtype in X.dtypes):
        X = X.sparse.to_coo()
    if not sparse.issparse(X):
        values = _as_numbers(_as_dense(X))
        return MatrixView(check_shape(values.shape), _TYPE_CODES[values.dtype], values)

    check_shape(X.shape)
    if X.format != "csr":
        X = to_csr(X)
    values = np.ascontiguousarray(_as_numbers(X.data))
    index_type = X.indices.dtype
    if index_type != X.indptr.dtype or index_type not in _INDEX_TYPES:
        index_type = np.int64
    columns = as_aligned(X.indices, index_type)
    offsets = as_aligned(X.indptr, index_type)
    return MatrixView(X.shape, _TYPE_CODES[values.dtype], values, columns, offsets)


def as_aligned(array: Array, dtype: DTypeLike) -> Array:
    """Lay an array out as the kernels read it. One that came over a network may be unaligned."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def _as_dense(X: ArrayLike) -> Array:
    if hasattr(X, "to_memory"):
        raise TypeError(
            "X is an AnnData object or is still on disk; pass the counts, such as "
            "adata.to_memory().X"
        )
    if np.ma.is_masked(X):
        raise ValueError("X has masked values; fill them in first")
    return np.asarray(X)


def _as_numbers(values: Array) -> Array:
    """Convert to float64 whatever the kernels cannot read in place."""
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


def check_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Require rows and columns within the limits. scikit-learn's checks expect this wording."""
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(shape)}D array instead. Reshape your data to one row an "
            "element."
        )
    n_rows, n_columns = shape
    if not n_rows or not n_columns:
        lacking = "feature" if n_rows else "sample"
        raise ValueError(
            f"Found array with 0 {lacking}(s) (shape={shape}) while a minimum of 1 is required."
        )
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS:
        raise ValueError(
            f"X has shape {shape}; the limits are {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns"
        )
    return n_rows, n_columns


def to_csr(X: sparse.sparray | sparse.spmatrix) -> sparse.csr_array:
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
def _empty_csr(kind: type, shape: tuple[int, int]) -> _Csr:
    return kind(shape)


def as_csr(kind: type, parts: tuple[Array, Array, Array], shape: tuple[int, int]) -> _Csr:
    """Wrap the (data, indices, indptr) that a kernel made, which need no checking."""
    if shape[0] > _FEW_ROWS:
        return kind(parts, shape=shape)
    matrix = copy(_empty_csr(kind, shape))
    matrix.data, matrix.indices, matrix.indptr = parts
    return matrix


def as_scipy(matrix: MatrixView) -> Any:
    """Return an ndarray or a csr_array over the same memory. A kernel must have accepted it."""
    if matrix.offsets is None:
        return matrix.values
    return sparse.csr_array((matrix.values, matrix.columns, matrix.offsets), shape=matrix.shape)


def sum_rows(
    matrix: MatrixView | sparse.csr_array, rows: slice = _ALL_ROWS, weights: Floats | None = None
) -> Floats:
    """Add up a few consecutive rows, each times its weight, without SciPy's cost for slicing."""
    if not isinstance(matrix, MatrixView):
        values, columns, offsets = matrix.data, matrix.indices, matrix.indptr
    elif matrix.offsets is not None:
        values, columns, offsets = matrix.values, matrix.columns, matrix.offsets
    elif weights is None:
        return matrix.values[rows].sum(axis=0, dtype=np.float64)
    else:
        return weights @ matrix.values[rows]
    first, end, _ = rows.indices(matrix.shape[0])
    entries = slice(offsets[first], offsets[end])
    values = values[entries]
    if weights is not None:
        values = values * weights.repeat(np.diff(offsets[first : end + 1]))
    # With no entries at all, bincount answers in integers.
    return np.bincount(columns[entries], values, matrix.shape[1]).astype(np.float64, copy=False)


def refusal(matrix: MatrixView, row: int, counted: Mask | None = None) -> ValueError:
    """Work out why a kernel would not read a row. Columns outside `counted` may be negative."""
    n_columns = matrix.shape[1]
    if matrix.offsets is None:
        columns, values = np.arange(n_columns), matrix.values[row]
    else:
        start, end = matrix.offsets[row : row + 2]
        if not 0 <= start <= end <= min(len(matrix.values), len(matrix.columns)):
            return ValueError(
                f"X is a damaged sparse matrix: indptr is out of order or range at row {row}"
            )
        columns, values = matrix.columns[start:end], matrix.values[start:end]

    outside = columns[(columns < 0) | (columns >= n_columns)]
    if len(outside):
        return ValueError(
            f"X has {n_columns} columns, so index {outside[0]} in row {row} is out of range"
        )
    negative = values < 0
    if counted is not None:
        negative &= counted[columns]
    for found, fault in (
        (np.isnan(values), "Input X contains NaN"),
        (np.isinf(values), "Input X contains infinity"),
        (negative, "Negative values in data are not counts: X has one"),
    ):
        if found.any():
            return ValueError(f"{fault} at row {row}, column {columns[found.argmax()]}")
    return ValueError(f"Input X contains a value too large for float64 in row {row}")


def as_weights(
    weights: ArrayLike | None, n_rows: int, name: str = "sample_weight"
) -> Floats | None:
    """Require one finite, non-negative number a row, or one for all rows."""
    if weights is None:
        return None
    array = np.asarray(weights, dtype=np.float64)
    if array.ndim == 0:
        array = np.full(n_rows, array)
    if array.shape != (n_rows,):
        raise ValueError(f"{name} has shape {array.shape}, but X has {n_rows} rows")
    valid = (array >= 0) & (array < np.inf)
    if not valid.all():
        row = valid.argmin()
        raise ValueError(
            f"{name} must be finite and not negative, but is {array[row]} at row {row}"
        )
    return np.ascontiguousarray(array)


def output(out: Array | None, shape: tuple[int, ...], dtype: DTypeLike = np.float64) -> Array:
    """Return the caller's `out`, checked, or a new array in its place."""
    if out is None:
        return np.empty(shape, dtype)
    fits = isinstance(out, np.ndarray) and out.shape == shape and out.dtype == dtype
    if not (fits and out.flags.carray):
        raise ValueError(
            f"out must be a writable C-ordered {np.dtype(dtype)} array of shape {shape}"
        )
    return out


def aligned_table(n_rows: int, width: int, dtype: DTypeLike) -> Array:
    """Make an uninitialised table that starts on a cache line, so a short row needs only one."""
    size = n_rows * width * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE_BYTES, np.uint8)
    start = -_core.address_of(memory) % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(n_rows, width)
