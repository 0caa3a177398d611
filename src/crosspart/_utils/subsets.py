"""Which subset each row is in, as the kernels take it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from crosspart._core import PartitionView
from crosspart._utils.labels import encode_labels, is_list_of_strings
from crosspart._utils.matrix import to_csr
from crosspart._utils.types import Array, Codes, Floats32, Indices, Ints64

_SUM_TOLERANCE = 0.02  # shares typed to two decimals, such as three of 0.33, still count as whole
_SMALLEST_SHARE = 1e-12  # below this, a share would only add a copy of its row to the subset


@dataclass(frozen=True)
class Subsets:
    """Each row's subset; or, where rows are divided among subsets, its shares p(w|x).

    With one subset a row, `codes` has one item a row. Otherwise `shares`, `codes` and `offsets` are
    the data, indices and indptr of a rows-by-subsets CSR matrix.
    """

    names: Array
    codes: Codes
    offsets: Ints64 | None = None
    shares: Floats32 | None = None

    @classmethod
    def undivided(cls, n_rows: int) -> Self:
        """Put all rows in a single subset, named "all"."""
        return cls(np.array(["all"]), np.zeros(n_rows, np.int32))

    def view(self) -> PartitionView:
        """Lend the arrays to a kernel."""
        return PartitionView(len(self.names), self.codes, self.offsets, self.shares)

    def to_matrix(self) -> sparse.csr_array:
        """Return the shares, rows by subsets."""
        if self.offsets is None or self.shares is None:
            offsets, shares = np.arange(len(self.codes) + 1), np.ones(len(self.codes))
        else:
            offsets, shares = self.offsets, self.shares.astype(np.float64)
        shape = (len(offsets) - 1, len(self.names))
        return sparse.csr_array((shares, self.codes, offsets), shape=shape)

    def take(self, rows: slice | Indices) -> "Subsets":
        """Select rows. Subsets that none of them is in keep their codes."""
        if self.offsets is None:
            return Subsets(self.names, np.ascontiguousarray(self.codes[rows]))
        return _from_shares(self.names, self.to_matrix()[rows])

    def recoded(self, names: Array) -> "Subsets":
        """Code the same rows by the subsets of an earlier fit."""
        code_of = {name: code for code, name in enumerate(names.tolist())}
        unknown = [name for name in self.names.tolist() if name not in code_of]
        if unknown:
            raise ValueError(f"subsets has {unknown[0]!r}, which the fit did not have")
        new_code = np.array([code_of[name] for name in self.names.tolist()], dtype=np.int32)
        return Subsets(names, new_code[self.codes], self.offsets, self.shares)


def as_subsets(subsets: Any, n_rows: int) -> Subsets:
    """Read one label a row, or a rows-by-subsets array of shares."""
    if isinstance(subsets, Subsets):
        return subsets
    shape: tuple[int, ...] = (len(subsets),) if is_list_of_strings(subsets) else np.shape(subsets)
    if len(shape) not in (1, 2):
        raise ValueError("subsets must be one label a row, or a rows-by-subsets array of p(w|x)")
    if shape[0] != n_rows:
        raise ValueError(f"subsets has {shape[0]} labels, but X has {n_rows} rows")
    if len(shape) == 1:
        return Subsets(*encode_labels(subsets, "subsets"))
    if shape[1] == 1 and not sparse.issparse(subsets):
        return Subsets(*encode_labels(np.asarray(subsets)[:, 0], "subsets"))
    names = np.array(getattr(subsets, "columns", np.arange(shape[1])))
    return _from_shares(names, _read_shares(subsets))


def _read_shares(table: Array | sparse.sparray) -> sparse.csr_array:
    """Check a table of shares, and make each row sum to 1 exactly."""
    try:
        if not sparse.issparse(table):
            table = sparse.coo_array(np.asarray(table, float))
        shares = to_csr(table)
    except (TypeError, ValueError):
        raise ValueError(
            "subsets has several columns, so it must hold the numbers p(w|x)"
        ) from None
    shares = shares.astype(np.float64, copy=True)
    shares.sum_duplicates()
    totals = shares.sum(axis=1)
    # Written as "not within", so that NaN is wrong too.
    wrong = ~(np.abs(totals - 1) <= _SUM_TOLERANCE) | ((shares < 0).sum(axis=1) > 0)
    if wrong.any():
        raise ValueError(
            "subsets must hold p(w|x), not negative and summing to 1 in each row, "
            f"but row {wrong.argmax()} does not"
        )
    shares.data /= np.repeat(totals, np.diff(shares.indptr))
    shares.data[shares.data < _SMALLEST_SHARE] = 0
    shares.eliminate_zeros()
    return shares


def _from_shares(names: Array, shares: sparse.csr_array) -> Subsets:
    codes = shares.indices.astype(np.int32)
    if shares.nnz == shares.shape[0]:  # every row is wholly in one subset
        return Subsets(names, codes)
    return Subsets(names, codes, shares.indptr.astype(np.int64), shares.data.astype(np.float32))
