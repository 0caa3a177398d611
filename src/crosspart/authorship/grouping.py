"""Array helpers for rows that are sorted by group."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._utils.matrix import as_csr
from crosspart._utils.types import Floats, Indices


def group_starts(groups: NDArray[np.integer]) -> Indices:
    """Return the first row of each run of equal numbers."""
    is_start = np.ones(len(groups), bool)
    is_start[1:] = groups[1:] != groups[:-1]
    return is_start.nonzero()[0]


def place_in_group(groups: Indices) -> Indices:
    """Return, for each row, how many rows of its group come before it."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def equal_runs(groups: Indices, length: int) -> Indices:
    """Divide each group into equal runs of about `length` rows, and return each row's run."""
    _, group, n_rows = np.unique(groups, return_inverse=True, return_counts=True)
    n_runs = np.maximum(np.round(n_rows / length).astype(np.intp), 1)
    first_run = np.cumsum(n_runs) - n_runs
    return first_run[group] + place_in_group(group) * n_runs[group] // n_rows[group]


def summing_matrix(groups: Indices, n_groups: int, weights: Floats) -> sparse.csr_array:
    """Return the float32 matrix whose product with some rows is their weighted sum by group."""
    rows = np.arange(len(groups), dtype=np.int32)
    offsets = np.searchsorted(groups, np.arange(n_groups + 1)).astype(np.int32)
    parts = (weights.astype(np.float32), rows, offsets)
    return as_csr(sparse.csr_array, parts, (n_groups, len(groups)))


def thinning_step(size: int, limit: int) -> int:
    """Return the least step for which `items[::step]` keeps at most `limit` of `size` items."""
    return (size + limit - 1) // limit
