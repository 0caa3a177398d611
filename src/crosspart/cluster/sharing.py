"""How clusters spread over the subsets."""

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.subsets import Subsets

PRESENCE_THRESHOLD = 0.2


def count_table(
    labels: NDArray[np.int32], used: NDArray[np.bool_], subsets: Subsets, k: int
) -> NDArray[np.float64]:
    """Rows in each cluster and subset. A row of a soft pre-partition is divided by its p(w|x)."""
    n_subsets = len(subsets.names)
    weights: NDArray[np.generic] = used
    if subsets.offsets is not None and subsets.shares is not None:
        repeats = np.diff(subsets.offsets)
        labels, weights = labels.repeat(repeats), used.repeat(repeats) * subsets.shares
    cells = labels.astype(np.intp) * n_subsets + subsets.codes
    return (
        np.bincount(cells, weights, k * n_subsets)
        .astype(np.float64, copy=False)
        .reshape(k, n_subsets)
    )


def rates(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of each subset that each cluster takes."""
    return table / np.maximum(table.sum(axis=0), 1e-300)


def evenness(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """For each cluster: 1 if it takes the same share of every subset, 0 if it lives in one."""
    spread = rates(table)
    spread /= np.maximum(spread.sum(axis=1, keepdims=True), 1e-300)
    entropy = -(spread * np.log(np.maximum(spread, 1e-300))).sum(axis=1)
    return np.abs(entropy) / np.log(max(int(np.count_nonzero(table.sum(axis=0))), 2))


def presence(table: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether a cluster's share of a subset is at least a fifth of its share of the subset it fills most."""
    spread = rates(table)
    return (spread > 0) & (spread >= PRESENCE_THRESHOLD * spread.max(axis=1, keepdims=True))
