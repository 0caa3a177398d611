"""Choosing the number of clusters by how well independent views of the data agree."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.matrix import as_matrix
from crosspart._utils.pool import map_in_order
from crosspart.base import draw_seed
from crosspart.cluster.clusterer import Clusterer

N_VIEWS = 3
TOLERANCE = 0.015


@dataclass(frozen=True)
class Stability:
    """The chosen number of clusters, and for each candidate how well a cluster recurs between views (0 to 1)."""

    n_clusters: int
    agreement: dict[int, float]


def _agreement(first: NDArray[np.int32], second: NDArray[np.int32], k: int) -> float:
    """The mean Jaccard overlap of a cluster with its best match, above chance. A small cluster counts in full."""
    both = np.bincount(first * k + second, minlength=k * k).reshape(k, k)
    overlap = both / np.maximum(both.sum(axis=0) + both.sum(axis=1)[:, None] - both, 1)
    chance = 1 / (2 * k - 1)
    return (float(overlap.max(axis=0).mean() + overlap.max(axis=1).mean()) / 2 - chance) / (
        1 - chance
    )


def choose_n_clusters(
    estimator: Clusterer, X: Any, *, subsets: Any = None, max_clusters: int = 16
) -> Stability:
    """Fit each k three times, each without a third of the features; take the largest k that agrees best.

    Too few clusters merge themes differently from view to view, and too many split them by noise.
    """
    matrix = as_matrix(X)
    whole = estimator._prepare(matrix, subsets, None, estimator.n_threads)
    candidates = range(
        2, min(checks.whole("max_clusters", max_clusters, 2), max(whole.n_used_rows // 3, 2)) + 1
    )
    if whole.n_features < 2:
        raise ValueError("choosing the number of clusters needs at least two features")
    random = np.random.default_rng(draw_seed(estimator.random_state))
    views = []
    for left_out in np.array_split(random.permutation(whole.vocabulary.columns), N_VIEWS):
        weights = whole.vocabulary.column_weight.copy()
        weights[left_out] = 0
        how: dict[str, Any] = estimator._preparation() | {"column_weights": weights}
        views.append(kernels.prepare(matrix, whole.subsets, n_threads=estimator.n_threads, **how))
    settings = replace(
        estimator._unfitted(init="random", n_clusters=2)._settings(), beta="auto", tol=0.02
    )
    seed = int(random.integers(2**31))

    def agreement_at(k: int, n_threads: int) -> float:
        fits = [
            kernels.fit(
                view, replace(settings, n_clusters=k), seed=seed + index, n_threads=n_threads
            )
            for index, view in enumerate(views)
        ]
        if max(fit.n_distinct for fit in fits) < k:
            return 0.0
        return float(np.mean([_agreement(a.labels, b.labels, k) for a, b in combinations(fits, 2)]))

    scores = dict(
        zip(candidates, map_in_order(agreement_at, candidates, estimator.n_threads), strict=True)
    )
    best = max(scores.values())
    return Stability(max(k for k, score in scores.items() if score >= best - TOLERANCE), scores)
