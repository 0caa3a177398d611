"""Choosing the number of clusters by how well fits to different features agree."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.matrix import as_matrix
from crosspart._utils.pool import map_in_order
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Codes, MatrixLike, SubsetsLike
from crosspart.cluster.options import ClusterOptions

if TYPE_CHECKING:  # the commands use this module, so it must not import scikit-learn
    from crosspart.cluster.clusterer import Clusterer

DEFAULT_MAX_CLUSTERS = 16
_N_VIEWS = 3  # each leaves out another third of the features
_NEAR_BEST = 0.015  # agreement this close to the best counts as a tie, which more clusters win
_LEAST_ROWS_PER_CLUSTER = 3
_LOOSE_TOL = 0.02  # only the labels are compared, and they settle before the memberships do


@dataclass(frozen=True)
class Stability:
    """The answer of `choose_n_clusters`, with its evidence.

    Attributes
    ----------
    n_clusters : int
        The number chosen.
    agreement : dict of int to float
        For each number tried, how well its clusters recur when other features are left out: 1 if
        exactly, and about 0 if only by chance.

    Examples
    --------
    >>> from crosspart import CrossPartition, choose_n_clusters
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> model = CrossPartition(random_state=0)
    >>> list(choose_n_clusters(model, X, subsets=subsets, max_clusters=4).agreement)
    [2, 3, 4]
    """

    n_clusters: int
    agreement: dict[int, float]


def choose_n_clusters(
    estimator: "Clusterer",
    X: MatrixLike,
    *,
    subsets: SubsetsLike | None = None,
    max_clusters: int = DEFAULT_MAX_CLUSTERS,
) -> Stability:
    """Suggest a number of clusters: the largest that comes out alike from different features.

    Each number is fitted three times, each time without a third of the features. Too few clusters
    merge themes differently from fit to fit, and too many split them by noise.

    Parameters
    ----------
    estimator : CrossPartition or InformationBottleneck
        It supplies the settings, and is not fitted.
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Counts.
    subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
        The subset of each row, as in the estimator's `fit`.
    max_clusters : int, default=16
        The most clusters to try.

    Returns
    -------
    Stability
        The number as `n_clusters`, and the evidence as `agreement`.

    Examples
    --------
    >>> from crosspart import CrossPartition, choose_n_clusters
    >>> from crosspart.datasets import make_documents
    >>> X, subsets, _ = make_documents(n_themes=4, random_state=0)
    >>> model = CrossPartition(random_state=0)
    >>> choose_n_clusters(model, X, subsets=subsets, max_clusters=8).n_clusters
    4
    """
    return measure_stability(estimator.to_options(), X, subsets, max_clusters)


def measure_stability(
    options: ClusterOptions,
    X: MatrixLike,
    subsets: SubsetsLike | None,
    max_clusters: int = DEFAULT_MAX_CLUSTERS,
) -> Stability:
    """Do the work of `choose_n_clusters`."""
    matrix = as_matrix(X)
    whole = options.prepare(matrix, subsets, n_threads=options.n_threads)
    most_possible = max(whole.n_used_rows // _LEAST_ROWS_PER_CLUSTER, 2)
    candidates = range(2, min(checks.whole("max_clusters", max_clusters, 2), most_possible) + 1)
    if whole.n_features < 2:
        raise ValueError("choosing the number of clusters needs at least two features")

    random = np.random.default_rng(draw_seed(options.random_state))
    views = []
    for left_out in np.array_split(random.permutation(whole.vocabulary.columns), _N_VIEWS):
        column_weights = whole.vocabulary.column_weight.copy()
        column_weights[left_out] = 0
        view = kernels.prepare(
            matrix,
            whole.subsets,
            column_weights=column_weights,
            n_threads=options.n_threads,
            **options.preparation(),
        )
        views.append(view)
    options = replace(options, n_clusters=2, beta="auto", init="random", tol=_LOOSE_TOL)
    settings = options.settings()
    seed = int(random.integers(2**31))

    def agreement_at(n_clusters: int, n_threads: int) -> float:
        wanted = replace(settings, n_clusters=n_clusters)
        fits = [
            kernels.fit(view, wanted, seed=seed + number, n_threads=n_threads)
            for number, view in enumerate(views)
        ]
        if max(fit.n_distinct for fit in fits) < n_clusters:
            return 0.0
        pairs = combinations([fit.labels for fit in fits], 2)
        return float(np.mean([_agreement(first, second, n_clusters) for first, second in pairs]))

    measured = map_in_order(agreement_at, candidates, options.n_threads)
    agreement = dict(zip(candidates, measured, strict=True))
    threshold = max(agreement.values()) - _NEAR_BEST
    return Stability(max(k for k in candidates if agreement[k] >= threshold), agreement)


def _agreement(first: Codes, second: Codes, n_clusters: int) -> float:
    """Average each cluster's Jaccard overlap with its best match, so a small one counts in full."""
    pairs = first * n_clusters + second
    in_both = np.bincount(pairs, minlength=n_clusters**2).reshape(n_clusters, n_clusters)
    in_either = in_both.sum(axis=0) + in_both.sum(axis=1)[:, None] - in_both
    overlap = in_both / np.maximum(in_either, 1)
    best_match = float(overlap.max(axis=0).mean() + overlap.max(axis=1).mean()) / 2
    by_chance = 1 / (2 * n_clusters - 1)  # the overlap of independent clusters of equal size
    return (best_match - by_chance) / (1 - by_chance)
