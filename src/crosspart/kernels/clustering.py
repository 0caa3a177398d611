"""The clustering steps, a whole fit, and prediction for new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from crosspart import _core
from crosspart._utils import checks
from crosspart._utils.subsets import Subsets
from crosspart._utils.matrix import aligned_table, as_matrix, output, refusal
from crosspart._utils.threads import thread_count, worker
from crosspart.kernels.problem import Problem, Vocabulary

MAX_CLUSTERS = _core.LIMITS["clusters"]
Progress = Callable[[int, float, float], object]


@dataclass(frozen=True)
class Settings:
    """What to fit. With beta="auto", the entropy target falls from `start_entropy` over `ramp` iterations."""

    n_clusters: int
    beta: float | Literal["auto"] = "auto"
    eta: float = 0.5
    gamma: float = 0.0
    assignment_prior: bool = False
    feature_prior: bool = False
    max_iter: int = _core.DEFAULTS["max_iter"]
    tol: float = _core.DEFAULTS["tol"]
    start_entropy: float = _core.DEFAULTS["start_entropy"]
    ramp: int = _core.DEFAULTS["ramp"]

    def __post_init__(self) -> None:
        checks.whole("n_clusters", self.n_clusters, 1, MAX_CLUSTERS)
        if isinstance(self.beta, str):
            checks.one_of("beta", self.beta, ["auto"])
        else:
            checks.number("beta", self.beta, above=True)
        checks.number("eta", self.eta, 1e-6, 1000)
        checks.number("gamma", self.gamma, 0, 1000)
        checks.whole("max_iter", self.max_iter, 1, 10**9)
        checks.number("tol", self.tol)
        checks.number("start_entropy", self.start_entropy, 0.01, 0.99)
        checks.whole("ramp", self.ramp, 0)


@dataclass
class Centroids:
    """The outcome of steps 2 to 4, in the form that step 1 reads."""

    table: NDArray[np.float32]  # features x clusters, padded to a multiple of 8
    log_norm: NDArray[np.float32]  # log p*(c|y) = table - log_norm
    by_cluster: NDArray[np.float64]  # three rows: -log p*(c), the log prior of step 1, and p(c)
    side: NDArray[np.float64] | None = None  # subsets x clusters, for side information
    beta: float = 1.0

    @classmethod
    def empty(cls, problem: Problem, settings: Settings) -> "Centroids":
        k = settings.n_clusters
        return cls(
            aligned_table(problem.n_features, -(-k // 8) * 8, np.float32),
            np.empty(problem.n_features, np.float32),
            np.empty((3, k)),
            np.empty((problem.n_subsets, k)) if problem.pooled and settings.gamma else None,
        )

    @property
    def n_clusters(self) -> int:
        return int(self.by_cluster.shape[1])

    @property
    def centroid_share(self) -> NDArray[np.float64]:
        """p*(c)."""
        return np.exp(-self.by_cluster[0])

    def feature_membership(self) -> NDArray[np.float64]:
        """p*(c|y), features by clusters."""
        odds = np.exp(np.maximum(self.table[:, : self.n_clusters], -700), dtype=np.float64)
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def view(self) -> _core.CentroidsView:
        return _core.CentroidsView(self.table, self.log_norm, self.by_cluster, self.side, self.beta)


@dataclass
class Fit:
    """A finished fit. Of two fits to one problem, the one with the higher `score` has the lower mean KL."""

    membership: NDArray[np.float64]
    labels: NDArray[np.int32]
    centroids: Centroids
    beta: float = 0.0
    score: float = 0.0
    n_iter: int = 0
    n_distinct: int = 0
    converged: bool = False

    @classmethod
    def empty(cls, problem: Problem, settings: Settings) -> "Fit":
        n_rows = problem.shape[0]
        return cls(
            np.empty((n_rows, settings.n_clusters)),
            np.empty(n_rows, np.int32),
            Centroids.empty(problem, settings),
        )


def as_membership(membership: Any, n_rows: int, n_clusters: int, name: str) -> NDArray[np.float64]:
    """Rows of p(c|x), which need not be normalised."""
    array = np.ascontiguousarray(membership, dtype=np.float64)
    if array.shape != (n_rows, n_clusters):
        raise ValueError(
            f"{name} must be p(c|x) of shape {(n_rows, n_clusters)}, not {array.shape}"
        )
    if not (array.min() >= 0 and array.max() < 1e30):
        row = ((array >= 0) & (array < 1e30)).all(axis=1).argmin()
        raise ValueError(
            f"{name} must hold probabilities, but row {row} is negative, infinite or NaN"
        )
    return array


def _writable(centroids: Centroids) -> _core.CentroidsView:
    arrays = (centroids.table, centroids.log_norm, centroids.by_cluster, centroids.side)
    if not all(array is None or array.flags.writeable for array in arrays):
        raise ValueError("out must hold writable arrays")
    return centroids.view()


def fit(
    problem: Problem,
    settings: Settings,
    *,
    init: Any = None,
    seed: int = 0,
    progress: Progress | None = None,
    out: Fit | None = None,
    n_threads: int | None = None,
) -> Fit:
    """Iterate from `init`, an array of p(c|x), or from a random start. The GIL is released throughout.

    `progress(iteration, beta, change)` is called after each iteration; what it raises ends the fit.
    """
    start = (
        None if init is None else as_membership(init, problem.shape[0], settings.n_clusters, "init")
    )
    out = out or Fit.empty(problem, settings)
    out.beta, out.score, out.n_iter, out.n_distinct, out.converged = problem.native.fit(
        settings,
        start,
        seed,
        out.membership,
        out.labels,
        _writable(out.centroids),
        progress,
        thread_count(n_threads),
        stop=getattr(worker, "stop", None),
    )
    out.centroids.beta = out.beta
    return out


def update_centroids(
    problem: Problem,
    settings: Settings,
    membership: Any,
    *,
    previous: Centroids | None = None,
    out: Centroids | None = None,
    n_threads: int | None = None,
) -> Centroids:
    """Steps 2 to 4. `previous` supplies p*(c) for the feature prior, and may be `out`."""
    if settings.beta == "auto":
        raise ValueError("a single step needs a number for beta")
    membership = as_membership(membership, problem.shape[0], settings.n_clusters, "membership")
    out = out or Centroids.empty(problem, settings)
    share = None if previous is None else previous.centroid_share
    problem.native.update_centroids(
        settings, membership, share, _writable(out), thread_count(n_threads)
    )
    out.beta = min(settings.beta, 1e20)
    return out


def assign(
    problem: Problem,
    centroids: Centroids,
    *,
    out: NDArray[np.float64] | None = None,
    n_threads: int | None = None,
) -> NDArray[np.float64]:
    """Step 1: p(c|x) for the problem's own rows."""
    out = output(out, (problem.shape[0], centroids.n_clusters))
    problem.native.assign(centroids.view(), out, thread_count(n_threads))
    return out


def subset_centroids(
    problem: Problem,
    membership: Any,
    *,
    out: NDArray[np.float64] | None = None,
    n_threads: int | None = None,
) -> NDArray[np.float64]:
    """Step 2 alone: p(y|c,w) as a subsets x clusters x columns array. A fit never builds this."""
    if problem.pooled and problem.n_subsets > 1:
        raise ValueError("subset centroids need a problem prepared with pooled=False")
    k = np.shape(membership)[-1]
    membership = as_membership(membership, problem.shape[0], k, "membership")
    out = output(out, (problem.n_subsets, k, problem.shape[1]))
    keys, places = np.unique(problem.cell_keys, return_inverse=True)
    sums, joint = np.zeros((max(len(keys), 1), k), np.float32), np.empty((problem.n_subsets, k))
    state = _core.ShardState(problem.native, Settings(k), 0)
    state.advance(
        None, membership, 0, thread_count(n_threads), sums, places.astype(np.int32), joint
    )
    out[:] = 0
    out[keys // problem.shape[1], :, keys % problem.shape[1]] = sums[: len(keys)]
    out /= np.maximum(out.sum(axis=2, keepdims=True), 1e-300)
    return out


def predict(
    X: Any,
    vocabulary: Vocabulary,
    centroids: Centroids,
    *,
    answer: Literal["membership", "labels", "divergence"] = "membership",
    subsets: Subsets | None = None,
    out: NDArray[Any] | None = None,
    n_threads: int | None = None,
) -> NDArray[Any]:
    """For new rows: p(c|x), the best cluster, or the KL divergence to each centroid."""
    matrix = as_matrix(X)
    answers = ("membership", "labels", "divergence")
    if checks.one_of("answer", answer, answers) == "labels":
        out = output(out, matrix.shape[:1], np.int32)
    else:
        out = output(out, (matrix.shape[0], centroids.n_clusters))
    membership, labels, divergence = (out if name == answer else None for name in answers)
    try:
        _core.predict(
            matrix,
            None if subsets is None else subsets.view(),
            vocabulary.view(),
            centroids.view(),
            membership,
            labels,
            divergence,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise refusal(matrix, *error.args) from None
    return out
