"""Clusterings with 2, 3, 4 ... clusters, each grown from the last, as plain results."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils import checks
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Floats, MatrixLike, SubsetsLike
from crosspart.cluster.fitting import solve
from crosspart.cluster.options import ClusterOptions
from crosspart.cluster.result import Clustering
from crosspart.kernels.settings import MAX_CLUSTERS

# A new level starts warm enough for rows to change sides, and needs only a short cooling.
_GROWTH_ENTROPY = 0.65
_GROWTH_RAMP = 16
_BASE_PULL = 0.5  # of a new cluster on a settled row; a row of average doubt feels 1 more
_SMALLEST_DOUBT = 1e-12  # for when every row is certain


def grow_levels(
    options: ClusterOptions,
    X: MatrixLike,
    subsets: SubsetsLike | None,
    max_clusters: int,
    sample_weight: ArrayLike | None = None,
) -> dict[int, Clustering]:
    """Fit 2 to `max_clusters` clusters, and return the results by their number of clusters."""
    problem = options.prepare(X, subsets, sample_weight, n_threads=options.n_threads)
    checks.whole("max_clusters", max_clusters, 2, MAX_CLUSTERS)
    if max_clusters > problem.n_used_rows:
        raise ValueError(
            f"max_clusters={max_clusters} is more than the {problem.n_used_rows} rows that have "
            "counts"
        )
    seed = draw_seed(options.random_state)
    random = np.random.default_rng(seed)
    options = replace(options, n_clusters=2, beta="auto", init="random", random_state=seed)
    levels = {2: solve(options, X, problem, n_threads=options.n_threads)}
    for n_clusters in range(3, max_clusters + 1):
        options = replace(options, n_clusters=n_clusters)
        if levels[n_clusters - 1].has_structure is False:  # nothing to grow from, so test afresh
            levels[n_clusters] = solve(options, X, problem, n_threads=options.n_threads)
            continue
        start = _with_one_more(levels[n_clusters - 1].membership, random)
        settings = replace(options.settings(), start_entropy=_GROWTH_ENTROPY, ramp=_GROWTH_RAMP)
        level = solve(
            replace(options, init=start), X, problem, settings=settings, n_threads=options.n_threads
        )
        level.options = options  # the start is large, and of no more use
        levels[n_clusters] = level
    return levels


def _with_one_more(membership: Floats, random: np.random.Generator) -> Floats:
    """Add a cluster that takes a little from every row, and most from the least settled rows."""
    n_rows, n_clusters = membership.shape
    doubt = 1 - membership.max(axis=1)
    pull = doubt / max(doubt.mean(), _SMALLEST_DOUBT) + _BASE_PULL
    return np.column_stack([membership, random.random(n_rows) * pull / n_clusters])


def origin_shares(fine: Clustering, coarse: Clustering) -> Floats:
    """Return the share of each fine cluster (rows) that comes from each coarse one (columns)."""
    flow = fine.membership.T @ coarse.membership
    return flow / flow.sum(axis=1, keepdims=True)
