"""Many fits: small problems side by side, large ones with the threads inside."""

from collections.abc import Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from crosspart import kernels
from crosspart._utils.extras import import_extra
from crosspart._utils.pool import map_in_order
from crosspart.base import draw_seed, warn_of_convergence
from crosspart.cluster.clusterer import Clusterer

LARGE_ENTRIES = 4_000_000
_END = object()


@dataclass
class FitFailure:
    """Stands in the results for a problem that could not be fitted."""

    name: Any
    error: Exception

    def __str__(self) -> str:
        return f"problem {self.name!r}: {self.error}"


class BatchError(ValueError):
    """Some problems failed. `results` has every fitted model, and a FitFailure in each gap."""

    def __init__(self, results: list[Any]) -> None:
        super().__init__(results)
        self.results = results
        self.failures = [result for result in results if isinstance(result, FitFailure)]

    def __str__(self) -> str:
        shown = "; ".join(map(str, self.failures[:3]))
        return f"{len(self.failures)} of {len(self.results)} problems failed (the rest are in .results): {shown}"


@dataclass
class Source:
    """A matrix and its subsets, prepared once for all the consecutive fits that share them."""

    X: Any
    subsets: Any
    preparation: dict[str, Any]
    problem: kernels.Problem | None = None
    lock: Any = field(default_factory=Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return Source, (self.X, self.subsets, self.preparation)


@dataclass
class Job:
    name: Any
    model: Clusterer
    source: Source

    def is_large(self) -> bool:
        return _is_large(self.source.X)

    def run(self, n_threads: int | None) -> Clusterer | FitFailure:
        source = self.source
        try:
            settings = self.model._settings()
            with source.lock:
                source.problem = source.problem or self.model._prepare(
                    source.X, source.subsets, None, n_threads
                )
            return self.model._solve(source.X, source.problem, settings, n_threads)
        except (ValueError, TypeError, MemoryError) as error:
            return FitFailure(self.name, error.with_traceback(None))


def _is_large(X: Any) -> bool:
    return int(getattr(X, "size", 0)) > LARGE_ENTRIES


def _is_matrix(X: Any) -> bool:
    return sparse.issparse(X) or getattr(X, "ndim", None) == 2


def _is_one_partition(subsets: Any) -> bool:
    if subsets is None or (getattr(subsets, "ndim", None) == 1 and subsets.dtype != object):
        return True
    return hasattr(subsets, "__len__") and np.isscalar(next(iter(subsets), None))


def _jobs(estimator: Any, matrices: Any, subsets: Any) -> Iterator[Job]:
    one_model, one_matrix = hasattr(estimator, "fit"), _is_matrix(matrices)
    if one_model and one_matrix:
        raise ValueError(
            "give several matrices, several estimators, or both; for a single problem use fit"
        )
    estimators = repeat(estimator) if one_model else iter(estimator)
    if isinstance(matrices, Mapping):
        named: Iterator[tuple[Any, Any]] = iter(matrices.items())
        subsets = (
            [subsets.get(name) for name in matrices] if isinstance(subsets, Mapping) else subsets
        )
    else:
        named = enumerate(repeat(matrices) if one_matrix else matrices)
    shared = one_matrix or _is_one_partition(subsets)
    partitions = repeat(subsets) if shared else iter(subsets)
    # A generator may refill the arrays that it yielded while their fit still waits its turn.
    fleeting, source = isinstance(matrices, Iterator) or isinstance(subsets, Iterator), None
    for name, X in named:
        template, partition = next(estimators, _END), next(partitions, _END)
        if template is _END and one_matrix:
            return
        if template is _END or partition is _END:
            raise ValueError(
                f"{'subsets' if partition is _END else 'estimator'} ran out at problem {name!r}"
            )
        if not isinstance(template, Clusterer):
            raise TypeError("a batch needs CrossPartition or InformationBottleneck estimators")
        if subsets is None and isinstance(X, tuple) and len(X) == 2:
            X, partition = X
        model = template._unfitted()
        # Seeds are drawn here, in order, so that threads cannot reorder them.
        model.random_state = draw_seed(deepcopy(model.random_state))
        preparation = model._preparation()
        if fleeting:
            source = Source(
                X if _is_large(X) else deepcopy(X),
                deepcopy(partition) if sparse.issparse(partition) else copy(partition),
                preparation,
            )
        elif (
            source is None
            or source.X is not X
            or source.subsets is not partition
            or source.preparation != preparation
        ):
            source = Source(X, partition, preparation)
        yield Job(name, model, source)
    for argument, endless, rest in (
        ("subsets", shared, partitions),
        ("estimator", one_model, estimators),
    ):
        if not endless and next(rest, _END) is not _END:
            raise ValueError(f"{argument} has more items than there are matrices")


def fit_each(
    estimator: Any,
    matrices: Any,
    *,
    subsets: Any = None,
    n_threads: int | None = None,
    client: Any = None,
) -> Iterator[Any]:
    """Like `fit_many`, but yield each model (or FitFailure) in order as it is ready, in bounded memory."""
    jobs = _jobs(estimator, matrices, subsets)
    if client is not None:
        return import_extra("crosspart.cluster.distributed", "dask").run_jobs(jobs, client)
    n_threads = getattr(estimator, "n_threads", None) if n_threads is None else n_threads
    return map_in_order(Job.run, jobs, n_threads, Job.is_large)


def fit_many(
    estimator: Any,
    matrices: Any,
    *,
    subsets: Any = None,
    n_threads: int | None = None,
    client: Any = None,
) -> list[Any]:
    """Fit a copy of `estimator` to each matrix. Each model has the bits that its own `fit` would give.

    `matrices` is any iterable of matrices or of (matrix, subsets) pairs, or a mapping from names to them.
    `subsets` is an iterable alongside, or one set of labels for all. To sweep over settings, pass several
    estimators and one matrix, which is then prepared once. `client` is a `distributed.Client`.

    If any problem fails, the others are still fitted and BatchError carries them all.
    """
    results = list(
        fit_each(estimator, matrices, subsets=subsets, n_threads=n_threads, client=client)
    )
    if any(isinstance(result, FitFailure) for result in results):
        raise BatchError(results)
    doubtful = [index for index, model in enumerate(results) if model.tol > 0 and model._cautions()]
    if doubtful:
        first = results[doubtful[0]]._cautions()[0]
        warn_of_convergence(
            f"{len(doubtful)} of {len(results)} fits need a look; in problem {doubtful[0]}, {first}"
        )
    return results
