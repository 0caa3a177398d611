"""One matrix fitted from blocks that stay on Dask's workers. `kernels.shards` has the protocol."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from functools import partial
from itertools import count, pairwise, repeat
from typing import TypeVar

import numpy as np
from dask.array import Array as DaskArray
from distributed import Client, Future, get_client, get_worker
from numpy.typing import ArrayLike

from crosspart import _core, kernels
from crosspart._utils.matrix import check_shape
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Floats, Floats32, Indices, SubsetsLike
from crosspart.cluster.dask_tasks import submit
from crosspart.cluster.fitting import best_of_starts, summarise
from crosspart.cluster.options import ClusterOptions
from crosspart.cluster.result import Clustering
from crosspart.kernels.clustering import Progress, as_membership
from crosspart.kernels.problem import (
    Preparation,
    find_weightless,
    no_features,
    relative_weights,
    resolve_min_subsets,
)
from crosspart.kernels.shards import (
    Block,
    Coordinator,
    Layout,
    Rows,
    Shard,
    Start,
    Sums,
    Survey,
    choose_columns,
    measure_coverage,
)

_Result = TypeVar("_Result")

FITTED_ROWS = _core.DEFAULTS["fitted_rows"]  # the engine would leave out any more
_WATCHED_ROWS = 1024  # of a plain fit, from which the distinct clusters are counted


class _Opaque:
    """Hides a value from Dask, which would look inside tuples and dataclasses for tasks."""

    def __init__(self, value: object) -> None:
        self._value = value

    def reveal(self) -> object:
        return self._value


# The next four run on the workers.


def _worker_threads(wanted: int | None) -> int:
    return thread_count(wanted or get_worker().state.nthreads)


def _fill_rows(rows: Rows, *blocks: Block) -> Rows:
    return Rows(blocks, rows.first_row, rows.subsets, rows.weights)


def _survey(rows: Rows, n_threads: int | None) -> Survey:
    return rows.survey(_worker_threads(n_threads))


def _make_shard(
    rows: Rows,
    preparation: Preparation,
    settings: kernels.Settings,
    first_rank: int,
    n_threads: int | None,
) -> Shard:
    return Shard(rows, preparation, settings, first_rank, _worker_threads(n_threads))


def _connect(X: DaskArray) -> Client:
    """Find the cluster, and check that X can be shared out over it."""
    try:
        client = get_client()
    except ValueError:
        raise ValueError(
            "fitting a Dask array needs a distributed.Client; create one first"
        ) from None
    if not np.isfinite(X.shape).all():
        raise ValueError(
            "the Dask array's block sizes are unknown; call X.compute_chunk_sizes() first"
        )
    check_shape(X.shape)
    if X.numblocks[1] > 1:
        raise ValueError("the Dask array must be in blocks of whole rows; use X.rechunk({1: -1})")
    return client


class _DealtMatrix:
    """A matrix dealt out to the workers, with its features chosen. It is `PreparedRows`."""

    vocabulary: kernels.Vocabulary
    row_weight: Floats32

    def __init__(
        self,
        options: ClusterOptions,
        X: DaskArray,
        subsets: SubsetsLike | None,
        sample_weight: ArrayLike | None,
    ) -> None:
        self._client = _connect(X)
        self._settings = options.settings()
        self.shape = check_shape(X.shape)
        n_rows = self.shape[0]
        if subsets is not None and hasattr(subsets, "compute"):
            subsets = subsets.compute()
        self.subsets: Subsets | None = None if subsets is None else as_subsets(subsets, n_rows)
        self._weights = relative_weights(sample_weight, n_rows)
        self.weightless_rows = find_weightless(self._weights)
        min_subsets = resolve_min_subsets(
            options.min_subsets, self.subsets, self._weights, options.pooled
        )

        self._deal_blocks(X)
        surveys = self._gather(_survey, self._rows, repeat(options.n_threads))
        column_weights = choose_columns(surveys, min_subsets, options.weighting != "counts")
        if not column_weights.any():
            raise no_features(min_subsets)
        self.coverage = measure_coverage(surveys, column_weights)
        self._preparation = Preparation(
            weighting=options.weighting,
            smoothing=options.smoothing,
            min_subsets=1,  # the column weights have already seen to it
            pooled=options.pooled,
            column_weights=column_weights,
        )
        self._used = np.flatnonzero(np.concatenate([survey.used for survey in surveys]))
        self.n_used_rows = len(self._used)

    def _deal_blocks(self, X: DaskArray) -> None:
        """Give each worker a run of consecutive blocks, with about equal numbers of rows."""
        blocks = self._client.compute(X.to_delayed().ravel().tolist())
        self._client.wait_for_workers(1)
        self._workers = sorted(self._client.nthreads())
        row_edges = np.cumsum([0, *X.chunks[0]])
        even_cuts = np.linspace(0, self.shape[0], len(self._workers) + 1)
        block_edges = np.unique(np.searchsorted(row_edges, even_cuts))
        self._spans: list[slice] = []
        self._rows: list[Future] = []
        for worker, (first, end) in zip(self._workers, pairwise(block_edges), strict=False):
            span = slice(int(row_edges[first]), int(row_edges[end]))
            labelled = self._send(self._label_rows([], span, span.start), worker)
            self._spans.append(span)
            self._rows.append(
                submit(self._client, _fill_rows, labelled, *blocks[first:end], worker=worker)
            )

    def _label_rows(self, blocks: Sequence[Block], rows: slice | Indices, first_row: int) -> Rows:
        return Rows(
            blocks=blocks,
            first_row=first_row,
            subsets=None if self.subsets is None else self.subsets.take(rows),
            weights=None if self._weights is None else self._weights[rows],
        )

    def _draw_sample(self, most: int) -> Indices:
        """Choose up to `most` of the used rows, spread evenly over the matrix."""
        return self._used[_core.sampled_ranks(self.n_used_rows, most)]

    def _send(self, value: object, worker: str | None = None) -> Future:
        return submit(self._client, _Opaque(value).reveal, worker=worker)

    def _on_each(self, function: Callable[..., object], *columns: Iterable[object]) -> list[Future]:
        """Start a task for each shard on its own worker. Unguided, Dask stacks them all on one."""
        return [
            submit(self._client, function, *arguments, worker=worker)
            for worker, *arguments in zip(self._workers, *columns, strict=False)
        ]

    def _gather(
        self, function: Callable[..., _Result], *columns: Iterable[object]
    ) -> list[_Result]:
        return self._client.gather(self._on_each(function, *columns))

    def predict(self, centroids: kernels.Centroids) -> Floats:
        """Score every row as if it were new."""
        model = repeat(self._send(self.vocabulary)), repeat(self._send(centroids))
        return np.concatenate(self._gather(Rows.predict, self._rows, *model))


class _ShardedProblem(_DealtMatrix):
    """For the plain iteration: one prepared shard for each worker, and only their sums move."""

    def __init__(
        self,
        options: ClusterOptions,
        X: DaskArray,
        subsets: SubsetsLike | None,
        sample_weight: ArrayLike | None,
    ) -> None:
        super().__init__(options, X, subsets, sample_weight)
        self._step_numbers = count()
        self._shards = self._on_each(
            _make_shard,
            self._rows,
            repeat(self._send(self._preparation)),
            repeat(self._send(self._settings)),
            np.searchsorted(self._used, [span.start for span in self._spans]).tolist(),
            repeat(options.n_threads),
        )
        self._coordinate(self._draw_sample(_WATCHED_ROWS), thread_count(options.n_threads))

    def _coordinate(self, sampled: Indices, n_threads: int) -> None:
        """Collect the sample and the cells, and tell each shard where its cells belong."""
        own_rows = [sampled - span.start for span in self._spans]
        layouts: list[Layout] = self._gather(Shard.layout, self._shards, own_rows)
        self.row_weight = np.concatenate([layout.row_weight for layout in layouts])
        row_mass = self.row_weight.astype(np.float64)
        if self.subsets is None:
            subset_mass = np.array([row_mass.sum()])
        else:
            subset_mass = row_mass @ self.subsets.to_matrix()
        sample = self._label_rows([layout.sample for layout in layouts], sampled, 0)
        self._coordinator = Coordinator(layouts, sample, self._preparation, subset_mass, n_threads)
        self.vocabulary = self._coordinator.problem.vocabulary
        self._places = [
            self._send(self._coordinator.places(layout), worker)
            for worker, layout in zip(self._workers, layouts, strict=False)
        ]

    def fit(
        self, seed: int, progress: Progress | None, init: ArrayLike | None = None
    ) -> kernels.Fit:
        """Do what `kernels.fit` would on the whole matrix."""
        start = None
        if init is not None:
            start = as_membership(init, self.shape[0], self._settings.n_clusters, "init")
        sources: Sequence[Future | None] = [None] * len(self._shards)

        def step(centroids: kernels.Centroids | None) -> list[Sums]:
            nonlocal sources
            previous = sources
            if centroids is None:
                sources = [
                    self._send(Start(seed, None if start is None else start[span]))
                    for span in self._spans
                ]
            else:  # the fit goes on to overwrite these, and a lost shard may need them again
                sources = [self._send(deepcopy(centroids))] * len(self._shards)
            number = repeat(next(self._step_numbers))
            n_cells = repeat(self._coordinator.problem.n_cells)
            return self._gather(
                Shard.step, self._shards, number, sources, previous, self._places, n_cells
            )

        fit = self._coordinator.fit(self._settings, seed, step, progress)
        n_in_sample = len(np.unique(fit.labels))
        answers = self._gather(Shard.answers, self._shards, repeat(self._send(fit.centroids)))
        fit.membership = np.concatenate([membership for membership, _ in answers])
        fit.labels = np.concatenate([labels for _, labels in answers])
        # A cluster too small to show in the sample was counted as empty.
        fit.n_distinct += max(int(np.count_nonzero(np.bincount(fit.labels))) - n_in_sample, 0)
        return fit


class _SampledProblem(_DealtMatrix):
    """For the automatic fit: a sample is fitted here, and the workers place every row.

    Its steps are too many and too short to be worth a round trip each.
    """

    def __init__(
        self,
        options: ClusterOptions,
        X: DaskArray,
        subsets: SubsetsLike | None,
        sample_weight: ArrayLike | None,
    ) -> None:
        super().__init__(options, X, subsets, sample_weight)
        self._n_threads = options.n_threads
        self._sampled = self._draw_sample(FITTED_ROWS)
        own_rows = [self._sampled - span.start for span in self._spans]
        sample = self._label_rows(self._gather(Rows.take, self._rows, own_rows), self._sampled, 0)
        self._problem = sample.prepare(self._preparation, thread_count(options.n_threads))
        self.vocabulary = self._problem.vocabulary
        vocabularies = repeat(self._send(self.vocabulary))
        have_features = np.concatenate(self._gather(Rows.have_features, self._rows, vocabularies))
        weights = 1 if self._weights is None else self._weights
        self.row_weight = (have_features * weights).astype(np.float32)

    def fit(
        self, seed: int, progress: Progress | None, init: ArrayLike | None = None
    ) -> kernels.Fit:
        """Fit the sample. Only its own rows get memberships; `summarise` places the rest."""
        if init is not None:
            init = as_membership(init, self.shape[0], self._settings.n_clusters, "init")
            init = init[self._sampled]
        return kernels.fit(
            self._problem,
            self._settings,
            init=init,
            seed=seed,
            progress=progress,
            n_threads=self._n_threads,
        )


def fit_blocks(
    options: ClusterOptions,
    X: DaskArray,
    subsets: SubsetsLike | None,
    sample_weight: ArrayLike | None,
) -> Clustering:
    """Cluster a Dask array of row blocks. The whole of a large one is never in one place."""
    is_sampled = options.beta == "auto"
    kind = _SampledProblem if is_sampled else _ShardedProblem
    problem = kind(options, X, subsets, sample_weight)
    fit = best_of_starts(options, problem.fit, problem.n_used_rows)
    predict_all = partial(problem.predict, fit.centroids)
    return summarise(options, X, problem, fit, predict_all, is_sampled=is_sampled)
