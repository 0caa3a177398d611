"""How much two clusterings of the same rows have in common, beyond their subsets and lengths.

The measure is the canonical correlations of the two sets of labels. If both clusterings keep k
groups of rows apart, however else they split them, then k - 1 of the correlations are high.
"""

from math import asin, pi, sin, sqrt

import numpy as np
from scipy import sparse

from crosspart._utils.types import Codes, Floats, Indices

# Added to each cluster's spread, in rows, so that a stray row or two cannot make a correlation.
_STRAY_ROWS = 2.0
# The 99.9th percentile of the Tracy-Widom law. A choice looks at some 15 pairs of fits, so noise
# passes about one time in a hundred at most.
_CHANCE_QUANTILE = 3.27
_RANK_TOLERANCE = 1e-6  # shares are float32, so anything smaller is rounding


class Groups:
    """Rows in groups, whose differences from one another are not to count as agreement.

    Parameters
    ----------
    group_of : ndarray of int, shape (n_rows,)
        Each row's group, from 0.
    shares : sparse array of shape (n_rows, n_subsets), or None
        Where rows are divided among subsets, their shares. What these explain is discounted too.

    Attributes
    ----------
    n_free_rows : int
        The rows, less the number of means and slopes that are taken out.
    """

    def __init__(self, group_of: Indices, shares: sparse.csr_array | None = None) -> None:
        n_rows = len(group_of)
        sizes = np.bincount(group_of)
        self._group_of = group_of
        self._inverse_sizes = 1 / np.maximum(sizes, 1)
        self._shares = shares
        self.n_free_rows = n_rows - int(np.count_nonzero(sizes))
        if shares is not None:
            members = _indicators(group_of, len(sizes))
            sums = members.T @ shares
            self._mean_shares = sparse.csr_array(sums.multiply(self._inverse_sizes[:, None]))
            spread = (shares.T @ shares - sums.T @ self._mean_shares).toarray()
            values, vectors = np.linalg.eigh(spread)
            varies = values > _RANK_TOLERANCE * n_rows
            self._whitener = vectors[:, varies] / np.sqrt(values[varies])
            self.n_free_rows -= int(varies.sum())

    def scatter(self, first: Codes, second: Codes, n_clusters: int) -> Floats:
        """Return the table of `first` against `second`, less what the groups lead one to expect."""
        n_groups = len(self._inverse_sizes)
        first_sums = _cross_table(self._group_of, first, n_groups, n_clusters)
        second_sums = _cross_table(self._group_of, second, n_groups, n_clusters)
        expected = np.einsum("g,gi,gj->ij", self._inverse_sizes, first_sums, second_sums)
        if self._shares is not None:
            first_slopes, second_slopes = (
                self._whitener.T
                @ (
                    (self._shares.T @ _indicators(labels, n_clusters)).toarray()
                    - self._mean_shares.T @ sums
                )
                for labels, sums in ((first, first_sums), (second, second_sums))
            )
            expected += first_slopes.T @ second_slopes
        return _cross_table(first, second, n_clusters, n_clusters) - expected


def correlations(
    first: Codes, second: Codes, n_clusters: int, subsets: Groups, strata: Groups
) -> Floats:
    """Return the `n_clusters` - 1 canonical correlations, falling, with 0 for any due to chance.

    `strata` are the `subsets`, or parts of them. Only agreement within a stratum counts, but it is
    measured against the spread within subsets: clusters that follow the strata leave so little
    spread within them that its correlation would mean nothing.
    """
    first_scale, second_scale = (
        _inverse_root(subsets.scatter(labels, labels, n_clusters)) for labels in (first, second)
    )
    scaled = first_scale.T @ strata.scatter(first, second, n_clusters) @ second_scale
    found = np.linalg.svd(scaled, compute_uv=False)[: n_clusters - 1].astype(np.float64)
    for rank, correlation in enumerate(found):
        # Each stronger correlation has used up one direction of the clusters, and one of the rows.
        if correlation <= chance_level(n_clusters - 1 - rank, subsets.n_free_rows - rank):
            found[rank:] = 0
            break
    return found


def chance_level(n_directions: int, n_rows: int) -> float:
    """Return the correlation that two unrelated tables of this size pass once in 1,000 times.

    This is the approximation of Johnstone (2008), "Multivariate analysis and Jacobi ensembles",
    Annals of Statistics 36, for the largest canonical correlation of two tables of equal width.
    It is applied to the angle whose sine is the correlation, which suits narrow tables better than
    his log-odds do.

    Examples
    --------
    >>> round(chance_level(1, 600), 2), round(chance_level(15, 600), 2)
    (0.15, 0.36)
    """
    if n_rows <= 2 * n_directions:  # two such tables always share a direction
        return 1.0
    angle = 2 * asin(sqrt((n_directions - 0.5) / (n_rows - 1)))
    spread = (sin(2 * angle) / (4 * ((n_rows - 1) * sin(angle)) ** 2)) ** (1 / 3)
    return sin(min(angle + _CHANCE_QUANTILE * spread, pi / 2))


def _inverse_root(scatter: Floats) -> Floats:
    values, vectors = np.linalg.eigh(scatter)
    return vectors / np.sqrt(values + _STRAY_ROWS)


def _cross_table(first: Codes | Indices, second: Codes, height: int, width: int) -> Floats:
    cells = first.astype(np.intp) * width + second
    return np.bincount(cells, minlength=height * width).reshape(height, width).astype(np.float64)


def _indicators(codes: Codes | Indices, width: int) -> sparse.csr_array:
    n_rows = len(codes)
    return sparse.csr_array((np.ones(n_rows), codes, np.arange(n_rows + 1)), shape=(n_rows, width))
