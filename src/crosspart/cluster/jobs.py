"""The many forms of a batch's arguments, as one stream of jobs."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from copy import copy, deepcopy
from dataclasses import dataclass, field
from itertools import repeat
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from crosspart import kernels
from crosspart._utils.estimator import unfitted_copy
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Fields, MatrixLike, SubsetsLike
from crosspart.cluster.clusterer import Clusterer
from crosspart.cluster.fitting import solve

# Smaller problems run side by side, one a thread. Larger ones keep all the threads busy by
# themselves, and several at once would take too much memory.
_LARGE_ENTRIES = 4_000_000
_END = object()


@dataclass
class FitFailure:
    """What stands in a batch's results for a problem that could not be fitted.

    Attributes
    ----------
    name : int or hashable
        The problem's place in the batch, or its key if the problems were a mapping.
    error : Exception
        What its own `fit` would have raised.

    Examples
    --------
    >>> from crosspart import InformationBottleneck, fit_each
    >>> (failure,) = fit_each(InformationBottleneck(2), {"bad": [[1, 2], [3, -4]]})
    >>> print(failure)
    problem 'bad': Negative values in data are not counts: X has one at row 1, column 1
    """

    name: Hashable
    error: Exception

    def __str__(self) -> str:
        return f"problem {self.name!r}: {self.error}"


@dataclass
class SharedInput:
    """A matrix and its subsets, prepared once for all the consecutive jobs that share them."""

    X: MatrixLike
    subsets: SubsetsLike | None
    preparation: Fields
    problem: kernels.Problem | None = None
    lock: Lock = field(default_factory=Lock)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return SharedInput, (self.X, self.subsets, self.preparation)  # a worker prepares its own

    def serves(self, X: MatrixLike, subsets: SubsetsLike | None, preparation: Fields) -> bool:
        """Tell whether a job with these arguments can use the same prepared problem."""
        return self.X is X and self.subsets is subsets and self.preparation == preparation


@dataclass
class Job:
    """One fit of a batch."""

    name: Hashable
    model: Clusterer  # the job's own unfitted copy
    shared: SharedInput

    def is_large(self) -> bool:
        """Tell whether the job should have all the threads to itself."""
        return _is_large(self.shared.X)

    def run(self, n_threads: int | None) -> Clusterer | FitFailure:
        """Fit the model. Bad input is returned as a failure, so that the batch goes on."""
        options, shared = self.model.to_options(), self.shared
        try:
            settings = options.settings()
            with shared.lock:
                if shared.problem is None:
                    shared.problem = options.prepare(shared.X, shared.subsets, n_threads=n_threads)
            clustering = solve(
                options, shared.X, shared.problem, settings=settings, n_threads=n_threads
            )
        except (ValueError, TypeError, MemoryError) as error:
            # The traceback would keep the matrix alive for as long as the results are.
            return FitFailure(self.name, error.with_traceback(None))
        return self.model.adopt(clustering)


def _is_large(X: MatrixLike) -> bool:
    return int(getattr(X, "size", 0)) > _LARGE_ENTRIES


def _is_one_matrix(matrices: object) -> bool:
    return sparse.issparse(matrices) or getattr(matrices, "ndim", None) == 2


def _is_one_partition(subsets: Any) -> bool:
    """Tell a single row of labels from a collection of such rows."""
    if subsets is None or (getattr(subsets, "ndim", None) == 1 and subsets.dtype != object):
        return True
    return hasattr(subsets, "__len__") and np.isscalar(next(iter(subsets), None))


def _line_up(
    estimator: Any, matrices: Any, subsets: Any
) -> Iterator[tuple[Hashable, object, Any, Any]]:
    """Yield each problem's name, estimator, matrix and subsets, repeating what is given once."""
    one_estimator, one_matrix = hasattr(estimator, "fit"), _is_one_matrix(matrices)
    if one_estimator and one_matrix:
        raise ValueError(
            "give several matrices, several estimators, or both; for a single problem use fit"
        )
    named: Iterable[tuple[Hashable, object]]
    if isinstance(matrices, Mapping):
        named = matrices.items()
        if isinstance(subsets, Mapping):
            subsets = [subsets.get(name) for name in matrices]
    else:
        named = enumerate(repeat(matrices) if one_matrix else matrices)
    one_partition = one_matrix or _is_one_partition(subsets)
    estimators = repeat(estimator) if one_estimator else iter(estimator)
    partitions = repeat(subsets) if one_partition else iter(subsets)

    for name, X in named:
        template, partition = next(estimators, _END), next(partitions, _END)
        if template is _END and one_matrix:  # a sweep ends with its estimators
            return
        if template is _END or partition is _END:
            short = "subsets" if partition is _END else "estimator"
            raise ValueError(f"{short} ran out at problem {name!r}")
        if subsets is None and isinstance(X, tuple) and len(X) == 2:
            X, partition = X
        yield name, template, X, partition
    if not one_partition and next(partitions, _END) is not _END:
        raise ValueError("subsets has more items than there are matrices")
    if not one_estimator and next(estimators, _END) is not _END:
        raise ValueError("estimator has more items than there are matrices")


def make_jobs(estimator: object, matrices: object, subsets: object) -> Iterator[Job]:
    """Read the arguments of `fit_many`, one job at a time."""
    # A generator may refill the arrays that it yielded while their fit still waits its turn.
    may_be_refilled = isinstance(matrices, Iterator) or isinstance(subsets, Iterator)
    shared = None
    for name, template, X, partition in _line_up(estimator, matrices, subsets):
        if not isinstance(template, Clusterer):
            raise TypeError("a batch needs CrossPartition or InformationBottleneck estimators")
        model = unfitted_copy(template)
        # Seeds are drawn here, in order, so that threads cannot reorder them.
        model.random_state = draw_seed(deepcopy(model.random_state))
        preparation = model.to_options().preparation()
        if may_be_refilled:
            if not _is_large(X):  # a large one is fitted before the next is drawn
                X = deepcopy(X)
            partition = deepcopy(partition) if sparse.issparse(partition) else copy(partition)
            shared = SharedInput(X, partition, preparation)
        elif shared is None or not shared.serves(X, partition, preparation):
            shared = SharedInput(X, partition, preparation)
        yield Job(name, model, shared)
