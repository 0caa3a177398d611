"""The paper's sequence of 2, 3, 4 ... clusters, each grown from the last."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosspart import kernels
from crosspart._utils import checks
from crosspart.base import draw_seed
from crosspart.cluster.clusterer import Clusterer

# A new level starts warm enough for rows to change sides, and needs only a short cooling.
GROWTH_SCHEDULE: dict[str, Any] = {"start_entropy": 0.65, "ramp": 9}


@dataclass(eq=False, repr=False)
class Hierarchy(Mapping[int, Any]):
    """Fitted models by their number of clusters."""

    models: dict[int, Clusterer]

    def __getitem__(self, n_clusters: int) -> Clusterer:
        return self.models[n_clusters]

    def __iter__(self) -> Iterator[int]:
        return iter(self.models)

    def __len__(self) -> int:
        return len(self.models)

    def __repr__(self) -> str:
        return f"Hierarchy({min(self)} to {max(self)} clusters)"

    def shares(self, fine: int, coarse: int | None = None) -> NDArray[np.float64]:
        """The share of each finer cluster (rows) that comes from each coarser one (by default, one level up)."""
        coarser = self[fine - 1 if coarse is None else coarse]
        flow = self[fine].membership_.T @ coarser.membership_
        return flow / flow.sum(axis=1, keepdims=True)


def anneal(
    estimator: Clusterer,
    X: Any,
    *,
    subsets: Any = None,
    max_clusters: int = 16,
    sample_weight: Any = None,
) -> Hierarchy:
    """Fit copies of `estimator` with 2 to `max_clusters` clusters, each started from the one before."""
    if not isinstance(estimator, Clusterer):
        raise TypeError("anneal needs a CrossPartition or an InformationBottleneck")
    problem = estimator._prepare(X, subsets, sample_weight, estimator.n_threads)
    return grow(estimator, X, problem, max_clusters)


def grow(estimator: Clusterer, X: Any, problem: kernels.Problem, max_clusters: int) -> Hierarchy:
    checks.whole("max_clusters", max_clusters, 2, kernels.clustering.MAX_CLUSTERS)
    if max_clusters > problem.n_used_rows:
        raise ValueError(
            f"max_clusters={max_clusters} is more than the {problem.n_used_rows} rows that have counts"
        )
    seed = draw_seed(estimator.random_state)
    random = np.random.default_rng(seed)
    models: dict[int, Clusterer] = {}
    for k in range(2, max_clusters + 1):
        model = estimator._unfitted(n_clusters=k, beta="auto", init="random", random_state=seed)
        settings = model._settings()
        if k > 2:
            model.init = _with_one_more(models[k - 1].membership_, random)
            settings = replace(settings, **GROWTH_SCHEDULE)
        models[k] = model._solve(X, problem, settings, estimator.n_threads)
        model.init = "random"
    return Hierarchy(models)


def _with_one_more(
    membership: NDArray[np.float64], random: np.random.Generator
) -> NDArray[np.float64]:
    """Add a cluster that takes a little from every row, and most from the rows that are least settled."""
    doubt = 1 - membership.max(axis=1)
    taken = (
        random.random(len(membership))
        * (doubt / max(doubt.mean(), 1e-12) + 0.5)
        / membership.shape[1]
    )
    return np.column_stack([membership, taken])
