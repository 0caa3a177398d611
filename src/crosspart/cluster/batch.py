"""Many fits: small problems side by side, large ones with the threads inside."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, TypeAlias

from sklearn.exceptions import ConvergenceWarning

from crosspart._utils.extras import import_extra
from crosspart._utils.pool import map_in_order
from crosspart._utils.types import MatrixLike, SubsetsLike
from crosspart.cluster.clusterer import Clusterer
from crosspart.cluster.jobs import FitFailure, Job, make_jobs
from crosspart.cluster.result import Clustering

if TYPE_CHECKING:
    from distributed import Client

_Problem: TypeAlias = MatrixLike | tuple[MatrixLike, SubsetsLike]
_Problems: TypeAlias = MatrixLike | Iterable[_Problem] | Mapping[Hashable, _Problem]
_Subsets: TypeAlias = SubsetsLike | Iterable[SubsetsLike] | Mapping[Hashable, SubsetsLike] | None

_FAILURES_SHOWN = 3


class BatchError(ValueError):
    """Raised by `fit_many` when some problems failed. It carries the fits that did not.

    Parameters
    ----------
    results : list
        For each problem, its fitted model or a FitFailure.

    Attributes
    ----------
    results : list
        As given.
    failures : list of FitFailure
        Just the failures.

    Examples
    --------
    >>> from crosspart import InformationBottleneck, fit_many
    >>> from crosspart.cluster import BatchError
    >>> problems = {"good": [[5, 0], [0, 5]], "bad": [[1, 2], [3, -4]]}
    >>> try:
    ...     fit_many(InformationBottleneck(2), problems)
    ... except BatchError as error:
    ...     print(error.results[0].n_distinct_, error.failures[0].name)
    2 bad
    """

    def __init__(self, results: list[Clusterer | FitFailure]) -> None:
        super().__init__(results)
        self.results = results
        self.failures = [result for result in results if isinstance(result, FitFailure)]

    def __str__(self) -> str:
        shown = "; ".join(map(str, self.failures[:_FAILURES_SHOWN]))
        return (
            f"{len(self.failures)} of {len(self.results)} problems failed "
            f"(the rest are in .results): {shown}"
        )


def fit_each(
    estimator: Clusterer | Iterable[Clusterer],
    matrices: _Problems,
    *,
    subsets: _Subsets = None,
    n_threads: int | None = None,
    client: "Client | None" = None,
) -> Iterator[Clusterer | FitFailure]:
    """Fit many problems as `fit_many` does, but yield each result as soon as it is its turn.

    Only a few problems are read ahead, so an endless stream takes bounded memory.

    Parameters
    ----------
    estimator : CrossPartition or InformationBottleneck, or an iterable of them
        As in `fit_many`.
    matrices : iterable or mapping of matrices, or one matrix
        As in `fit_many`. A generator may refill the arrays that it yields.
    subsets : labels, or an iterable or mapping of them, default=None
        As in `fit_many`.
    n_threads : int or None, default=None
        As in `fit_many`.
    client : distributed.Client, default=None
        As in `fit_many`.

    Yields
    ------
    fitted estimator or FitFailure
        One for each problem, in order. No warnings are given.

    Examples
    --------
    >>> from crosspart import CrossPartition, fit_each
    >>> from crosspart.datasets import make_masked
    >>> problems = (make_masked(random_state=seed)[:2] for seed in range(3))
    >>> [model.n_distinct_ for model in fit_each(CrossPartition(5, random_state=0), problems)]
    [5, 5, 5]
    """
    jobs = make_jobs(estimator, matrices, subsets)
    if client is not None:
        return import_extra("crosspart.cluster.dask_tasks", "dask").run_jobs(jobs, client)
    if n_threads is None and isinstance(estimator, Clusterer):
        n_threads = estimator.n_threads
    return map_in_order(Job.run, jobs, n_threads, runs_alone=Job.is_large)


def fit_many(
    estimator: Clusterer | Iterable[Clusterer],
    matrices: _Problems,
    *,
    subsets: _Subsets = None,
    n_threads: int | None = None,
    client: "Client | None" = None,
) -> list[Clusterer]:
    """Fit many matrices, or many settings to one matrix, using all the threads.

    Each model is exactly what its own `fit` would give.

    Parameters
    ----------
    estimator : CrossPartition or InformationBottleneck, or an iterable of them
        One to copy for every matrix, or one for each problem. They are not fitted themselves.
    matrices : iterable or mapping of matrices, or one matrix
        Each may be a (matrix, subsets) pair. The keys of a mapping name the problems in errors. One
        matrix with several estimators is prepared only once.
    subsets : labels, or an iterable or mapping of them, default=None
        One set of labels for all the matrices, or one for each.
    n_threads : int or None, default=None
        None uses the estimator's. It never changes the results.
    client : distributed.Client, default=None
        Spread the fits over this Dask cluster.

    Returns
    -------
    list of fitted estimators
        In the order of the problems.

    Raises
    ------
    BatchError
        If any problem failed. The others are still fitted, and the error carries them.

    Examples
    --------
    >>> from crosspart import CrossPartition, fit_many
    >>> from crosspart.datasets import make_masked
    >>> X, subsets, _ = make_masked(random_state=0)
    >>> sweep = [CrossPartition(k, random_state=0) for k in (3, 4, 5)]
    >>> [model.membership_.shape for model in fit_many(sweep, X, subsets=subsets)]
    [(75, 3), (75, 4), (75, 5)]
    """
    results = list(
        fit_each(estimator, matrices, subsets=subsets, n_threads=n_threads, client=client)
    )
    models = [result for result in results if isinstance(result, Clusterer)]
    if len(models) < len(results):
        raise BatchError(results)
    clusterings = [model.clustering_ for model in models]
    _warn_once([clustering.overlap_caution() for clustering in clusterings], UserWarning)
    _warn_once([clustering.structure_caution() for clustering in clusterings], UserWarning)
    _warn_once([_convergence_caution(clustering) for clustering in clusterings], ConvergenceWarning)
    return models


def _convergence_caution(clustering: Clustering) -> str | None:
    cautions = clustering.convergence_cautions()
    return cautions[0] if cautions and clustering.options.tol > 0 else None


def _warn_once(cautions: list[str | None], category: type[Warning]) -> None:
    """Tell the caller of `fit_many` how many of its fits have a caution, and quote the first."""
    doubtful = [number for number, caution in enumerate(cautions) if caution]
    if doubtful:
        warnings.warn(
            f"{len(doubtful)} of {len(cautions)} fits need a look; in problem {doubtful[0]}, "
            f"{cautions[doubtful[0]]}",
            category,
            stacklevel=3,
        )
