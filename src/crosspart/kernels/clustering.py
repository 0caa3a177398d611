"""A whole clustering fit, and its answers for new rows."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from crosspart import _core
from crosspart._utils import checks
from crosspart._utils.matrix import as_matrix, output, refusal
from crosspart._utils.subsets import Subsets
from crosspart._utils.threads import thread_count, worker
from crosspart._utils.types import Array, Codes, Floats, MatrixLike
from crosspart.kernels.centroids import Centroids
from crosspart.kernels.problem import Problem, Vocabulary
from crosspart.kernels.settings import Settings

Progress: TypeAlias = Callable[[int, float, float], object]  # iteration, beta, change
Answer: TypeAlias = Literal["membership", "labels", "divergence"]

_ANSWERS = get_args(Answer)
_LARGEST_MEMBERSHIP = 1e30  # a row of these can still be added up in float32


@dataclass
class Fit:
    """What `fit` found.

    Attributes
    ----------
    membership : ndarray of shape (n_rows, n_clusters)
        How much each row belongs to each cluster, p(c|x).
    labels : ndarray of int32, shape (n_rows,)
        Each row's best cluster.
    centroids : Centroids
        The clusters, for `predict`.
    beta : float
        The sharpness that the fit ended with.
    score : float
        Of two fits to one problem, the one with the higher score has its rows nearer to their
        centroids (the lower mean KL divergence).
    n_iter : int
        The iterations run.
    n_distinct : int
        The clusters that are not empty nor, with a number for beta, copies of another.
    converged : bool
        Whether the fit met `Settings.tol`.
    evidence : float
        By how many standard errors some features that were held out of the fit agree with its
        clusters. NaN if that was not tested.
    kinship : float
        An upper estimate of how far the subsets' parts of each cluster are about the same thing, as
        a correlation. NaN if that was not measured.

    Examples
    --------
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> fit = kernels.fit(kernels.prepare(X, subsets), kernels.Settings(5))
    >>> fit.converged, fit.n_distinct
    (True, 5)
    """

    membership: Floats
    labels: Codes
    centroids: Centroids
    beta: float = 0.0
    score: float = 0.0
    n_iter: int = 0
    n_distinct: int = 0
    converged: bool = False
    evidence: float = nan
    kinship: float = nan

    @property
    def has_structure(self) -> bool | None:
        """Whether the clusters are better than chance, or None if that was not tested."""
        return None if isnan(self.evidence) else self.evidence >= _core.DEFAULTS["least_evidence"]

    @property
    def joins_unrelated(self) -> bool:
        """Whether the clusters are shown to join themes that the subsets do not share."""
        return self.kinship < _core.DEFAULTS["least_kinship"]

    @classmethod
    def empty(cls, problem: Problem, settings: Settings) -> Self:
        """Set memory aside, to pass as `out` again and again.

        Parameters
        ----------
        problem : Problem
            It gives the number of rows and features.
        settings : Settings
            They give the number of clusters.

        Returns
        -------
        Fit
            With uninitialised arrays.
        """
        n_rows = problem.shape[0]
        return cls(
            membership=np.empty((n_rows, settings.n_clusters)),
            labels=np.empty(n_rows, np.int32),
            centroids=Centroids.empty(problem, settings),
        )


def as_membership(membership: ArrayLike, n_rows: int, n_clusters: int, name: str) -> Floats:
    """Check rows of p(c|x), which need not sum to 1. Errors call them `name`."""
    array = np.ascontiguousarray(membership, dtype=np.float64)
    if array.shape != (n_rows, n_clusters):
        raise ValueError(
            f"{name} must be p(c|x) of shape {(n_rows, n_clusters)}, not {array.shape}"
        )
    if not (array.min() >= 0 and array.max() < _LARGEST_MEMBERSHIP):
        row = ((array >= 0) & (array < _LARGEST_MEMBERSHIP)).all(axis=1).argmin()
        raise ValueError(
            f"{name} must hold probabilities, but row {row} is negative, infinite or NaN"
        )
    return array


def fit(
    problem: Problem,
    settings: Settings,
    *,
    init: ArrayLike | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    out: Fit | None = None,
    n_threads: int | None = None,
) -> Fit:
    """Cluster the rows of a prepared matrix. The GIL is released, and Ctrl-C is heard.

    Parameters
    ----------
    problem : Problem
        What `prepare` made.
    settings : Settings
        The number of clusters, and how to find them.
    init : array-like of shape (n_rows, n_clusters), default=None
        The memberships to start from. None starts at random.
    seed : int, default=0
        It decides the random choices.
    progress : callable, default=None
        Called after each iteration as ``progress(iteration, beta, change)``. What it raises ends
        the fit.
    out : Fit, default=None
        Reuse this result's arrays.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    Fit
        The memberships and the centroids.

    Examples
    --------
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> from crosspart.metrics import matched_accuracy
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> fit = kernels.fit(kernels.prepare(X, subsets), kernels.Settings(5))
    >>> matched_accuracy(themes, fit.labels)
    1.0
    """
    start = None
    if init is not None:
        start = as_membership(init, problem.shape[0], settings.n_clusters, "init")
    out = out or Fit.empty(problem, settings)
    n_clusters = settings.n_clusters
    out.centroids.discriminant = np.empty((n_clusters + 1, n_clusters))
    centroids = out.centroids.view(writable=True)
    outcome = problem.native.fit(
        options=settings,
        start=start,
        seed=seed,
        membership=out.membership,
        labels=out.labels,
        centroids=centroids,
        progress=progress,
        n_threads=thread_count(n_threads),
        stop=getattr(worker, "stop", None),
    )
    out.beta, out.score, out.n_iter, out.n_distinct, out.converged = outcome[:5]
    out.evidence, out.kinship = outcome[5:]
    out.centroids.beta = out.beta
    if not centroids.has_discriminant:
        out.centroids.discriminant = None
    return out


def predict(
    X: MatrixLike,
    vocabulary: Vocabulary,
    centroids: Centroids,
    *,
    answer: Answer = "membership",
    subsets: Subsets | None = None,
    out: Array | None = None,
    n_threads: int | None = None,
) -> Array:
    """Place new rows in the clusters of a fit.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Counts, with the columns of the fitted matrix.
    vocabulary : Vocabulary
        That of the fitted problem.
    centroids : Centroids
        Those of the fit.
    answer : {"membership", "labels", "divergence"}, default="membership"
        How much each row belongs to each cluster, its best cluster, or its KL divergence from each.
    subsets : object, default=None
        The rows' subsets, in the form of ``problem.subsets``. Only side information uses them.
    out : ndarray, default=None
        Write the answer here.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    ndarray of shape (n_rows, n_clusters), or of int32 and shape (n_rows,) for labels
        A row with none of the features gets the clusters' shares, and divergences of 0.

    Examples
    --------
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> problem = kernels.prepare(X, subsets)
    >>> fit = kernels.fit(problem, kernels.Settings(5))
    >>> labels = kernels.predict(X, problem.vocabulary, fit.centroids, answer="labels")
    >>> bool((labels == fit.labels).all())
    True
    """
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    if checks.one_of("answer", answer, _ANSWERS) == "labels":
        out = output(out, (n_rows,), np.int32)
    else:
        out = output(out, (n_rows, centroids.n_clusters))
    try:
        _core.predict(
            matrix=matrix,
            subsets=None if subsets is None else subsets.view(),
            vocabulary=vocabulary.view(),
            centroids=centroids.view(),
            membership=out if answer == "membership" else None,
            labels=out if answer == "labels" else None,
            divergence=out if answer == "divergence" else None,
            n_threads=thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise refusal(matrix, *error.args) from None
    return out


class Match(NamedTuple):
    """How well new rows match a fit. A row with none of the features has zeros."""

    log_lift: Floats  # rows x clusters: the mean of log(p*(y|c) / p(y)) under p(y|x)
    known_share: Floats  # by row: of its damped counts, the part in the features


def match_rows(
    X: MatrixLike, vocabulary: Vocabulary, centroids: Centroids, n_threads: int | None
) -> Match:
    """Measure how well rows match each cluster. Unlike divergences, these are not length-biased."""
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    match = Match(log_lift=np.empty((n_rows, centroids.n_clusters)), known_share=np.empty(n_rows))
    try:
        _core.predict(
            matrix=matrix,
            subsets=None,
            vocabulary=vocabulary.view(),
            centroids=centroids.view(),
            membership=None,
            labels=None,
            divergence=None,
            n_threads=thread_count(n_threads),
            log_lift=match.log_lift,
            known_share=match.known_share,
        )
    except _core.BadRow as error:
        raise refusal(matrix, *error.args) from None
    return match
