"""How clusters spread over the subsets. A `table` counts the rows in each cluster and subset."""

import numpy as np

from crosspart._utils.subsets import Subsets
from crosspart._utils.types import Array, Floats, Mask

# A subset has a cluster if the cluster takes at least this much of the share that it takes where
# it is strongest. A few stray rows stay below it.
PRESENCE_THRESHOLD = 0.2
_SMALLEST_TOTAL = 1e-300  # an empty subset or cluster gets zeros, not NaN


def count_table(labels: Array, used: Mask, subsets: Subsets, n_clusters: int) -> Floats:
    """Count the used rows. One that is divided among subsets counts in each by its share."""
    n_subsets = len(subsets.names)
    weights: Array = used
    if subsets.offsets is not None and subsets.shares is not None:
        n_shares = np.diff(subsets.offsets)
        labels = labels.repeat(n_shares)
        weights = used.repeat(n_shares) * subsets.shares
    cells = labels.astype(np.intp) * n_subsets + subsets.codes
    counts = np.bincount(cells, weights, n_clusters * n_subsets)
    return counts.astype(np.float64, copy=False).reshape(n_clusters, n_subsets)


def rates(table: Floats) -> Floats:
    """Return the share of each subset that each cluster takes."""
    return table / np.maximum(table.sum(axis=0), _SMALLEST_TOTAL)


def evenness(table: Floats) -> Floats:
    """Give each cluster 1 if it takes the same share of every subset, and 0 if it lives in one."""
    from scipy.special import entr  # slow to import, and a fit does not need it

    spread = rates(table)
    spread /= np.maximum(spread.sum(axis=1, keepdims=True), _SMALLEST_TOTAL)
    n_subsets = int(np.count_nonzero(table.sum(axis=0)))
    return entr(spread).sum(axis=1) / np.log(max(n_subsets, 2))


def presence(table: Floats) -> Mask:
    """Tell, for each cluster and subset, whether the subset really has the cluster."""
    shares = rates(table)
    return (shares > 0) & (shares >= PRESENCE_THRESHOLD * shares.max(axis=1, keepdims=True))
