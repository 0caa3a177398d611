"""Labels as integer codes, and subsets as the kernels take them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._core import PartitionView
from crosspart._utils.matrix import to_csr

LONGEST_FIXED_WIDTH = 256


def _is_list_of_strings(labels: Any) -> bool:
    """NumPy would make every item of such a list as wide as the longest."""
    return isinstance(labels, list | tuple) and bool(labels) and isinstance(labels[0], str)


def encode_labels(labels: Any, name: str) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The sorted distinct labels, and each row's place among them. A missing label is an error."""
    if _is_list_of_strings(labels):
        names, codes = _encode_objects(labels, np.dtype(object), name)
        return names.astype(str) if max(map(len, names)) <= LONGEST_FIXED_WIDTH else names, codes
    array = np.asarray(labels)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one label a row, not shape {array.shape}")
    if (
        array.dtype.kind in "iu"
        and len(array)
        and array.min() >= 0
        and array.max() <= 4 * len(array)
    ):
        used = np.bincount(array.astype(np.intp, copy=False)) > 0
        return np.flatnonzero(used).astype(array.dtype), (np.cumsum(used, dtype=np.int32) - 1)[
            array
        ]
    if array.dtype.kind in "OUST":
        # Hashing beats sorting strings; and NumPy would have turned a NaN among them into "nan".
        items = labels if isinstance(labels, list | tuple) else array.tolist()
        return _encode_objects(items, array.dtype, name)
    missing = array != array
    if missing.any():
        raise ValueError(f"{name} contains NaN: row {missing.argmax()} has a missing label")
    names, places = np.unique(array, return_inverse=True)
    return names, places.astype(np.int32)


def _encode_objects(
    items: Any, dtype: np.dtype[Any], name: str
) -> tuple[NDArray[Any], NDArray[np.int32]]:
    distinct = dict.fromkeys(items)
    for label in distinct:
        if is_missing(label):
            row = next(row for row, item in enumerate(items) if is_missing(item))
            raise ValueError(f"{name} has a missing label at row {row}: {label!r}")
    try:
        ordered = sorted(distinct)
    except TypeError:
        raise ValueError(
            f"{name} mixes labels of different types, such as strings and numbers"
        ) from None
    places = {label: place for place, label in enumerate(ordered)}
    return np.fromiter(ordered, dtype, len(ordered)), np.fromiter(
        map(places.get, items), np.int32, len(items)
    )


def is_missing(label: Any) -> bool:
    if isinstance(label, str | bytes):
        return not label.strip()
    same = label == label  # pandas' NA answers with NA
    return label is None or not (same is True or same is np.True_)


@dataclass(frozen=True)
class Subsets:
    """p(w|x): one code a row, or for a soft pre-partition the parts of a CSR matrix."""

    names: NDArray[Any]
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64] | None = None
    shares: NDArray[np.float32] | None = None

    def view(self) -> PartitionView:
        return PartitionView(len(self.names), self.codes, self.offsets, self.shares)

    def to_matrix(self) -> sparse.csr_array:
        """p(w|x), rows by subsets."""
        offsets = np.arange(len(self.codes) + 1) if self.offsets is None else self.offsets
        shares = np.ones(len(self.codes)) if self.shares is None else self.shares.astype(np.float64)
        return sparse.csr_array(
            (shares, self.codes, offsets), shape=(len(offsets) - 1, len(self.names))
        )

    def take(self, rows: Any) -> "Subsets":
        if self.offsets is None:
            return Subsets(self.names, np.ascontiguousarray(self.codes[rows]))
        return _from_shares(self.names, self.to_matrix()[rows])

    def among(self, names: NDArray[Any]) -> "Subsets":
        """The same rows, coded by the subsets of an earlier fit."""
        places = {name: place for place, name in enumerate(names.tolist())}
        unknown = [name for name in self.names.tolist() if name not in places]
        if unknown:
            raise ValueError(f"subsets has {unknown[0]!r}, which the fit did not have")
        recode = np.array([places[name] for name in self.names.tolist()], dtype=np.int32)
        return Subsets(names, recode[self.codes], self.offsets, self.shares)


def as_subsets(subsets: Any, n_rows: int) -> Subsets:
    """Read one label a row, or a rows-by-subsets array of p(w|x)."""
    if isinstance(subsets, Subsets):
        return subsets
    shape: tuple[int, ...] = (len(subsets),) if _is_list_of_strings(subsets) else np.shape(subsets)
    if len(shape) not in (1, 2):
        raise ValueError("subsets must be one label a row, or a rows-by-subsets array of p(w|x)")
    if shape[0] != n_rows:
        raise ValueError(f"subsets has {shape[0]} labels, but X has {n_rows} rows")
    if len(shape) == 1:
        return Subsets(*encode_labels(subsets, "subsets"))
    if shape[1] == 1 and not sparse.issparse(subsets):
        return Subsets(*encode_labels(np.asarray(subsets)[:, 0], "subsets"))
    try:
        shares = to_csr(
            subsets if sparse.issparse(subsets) else sparse.coo_array(np.asarray(subsets, float))
        )
    except (TypeError, ValueError):
        raise ValueError(
            "subsets has several columns, so it must hold the numbers p(w|x)"
        ) from None
    shares = shares.astype(np.float64, copy=True)
    shares.sum_duplicates()
    totals = shares.sum(axis=1)
    wrong = ~(np.abs(totals - 1) <= 0.02) | ((shares < 0).sum(axis=1) > 0)
    if wrong.any():
        raise ValueError(
            f"subsets must hold p(w|x), not negative and summing to 1 in each row, but row {wrong.argmax()} does not"
        )
    shares.data /= np.repeat(totals, np.diff(shares.indptr))
    shares.data[shares.data < 1e-12] = 0
    shares.eliminate_zeros()
    return _from_shares(np.array(getattr(subsets, "columns", np.arange(shape[1]))), shares)


def _from_shares(names: NDArray[Any], shares: sparse.csr_array) -> Subsets:
    codes = shares.indices.astype(np.int32)
    if shares.nnz == shares.shape[0]:
        return Subsets(names, codes)
    return Subsets(names, codes, shares.indptr.astype(np.int64), shares.data.astype(np.float32))
