"""Dask: batches spread over a cluster, and one matrix fitted from blocks that stay on the workers."""

import warnings
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from itertools import count, pairwise, repeat
from types import SimpleNamespace
from typing import Any

import numpy as np
from distributed import get_client, get_worker

from crosspart import _core, kernels
from crosspart._utils.subsets import as_subsets
from crosspart._utils.matrix import check_shape
from crosspart._utils.pool import QUEUED_PER_THREAD
from crosspart.kernels.clustering import as_membership
from crosspart.kernels.problem import needed_subsets, no_features, relative_weights
from crosspart.kernels.shards import Coordinator, Rows, Shard, Start, choose_columns


def _submit(client: Any, function: Any, *arguments: Any, home: str | None = None) -> Any:
    # Data goes in the task itself, not by `scatter`, so that Dask can send it again if a worker dies.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(
            function,
            *arguments,
            pure=False,
            workers=home and [home],
            allow_other_workers=bool(home),
        )


def run_jobs(jobs: Iterator[Any], client: Any) -> Iterator[Any]:
    """Each job's result in order, with only a few jobs for each thread on the cluster at a time."""
    window = QUEUED_PER_THREAD * max(sum(client.nthreads().values()), 1)
    pending: deque[Any] = deque()
    for job in jobs:
        pending.append(_submit(client, job.run, 1))
        if len(pending) >= window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _threads(wanted: int | None) -> int:
    return kernels.thread_count(wanted or get_worker().state.nthreads)


def _rows(rest: Any, *blocks: Any) -> Rows:
    return Rows(blocks, *rest.value)


def _survey(rows: Rows, n_threads: int | None) -> Any:
    return rows.survey(_threads(n_threads))


def _shard(rows: Rows, setup: Any) -> Shard:
    how, settings, first_rank, n_threads = setup.value
    return Shard(rows, how, settings, first_rank, _threads(n_threads))


def _unwrap(box: Any) -> Any:
    return box.value


def _boxed(value: Any) -> Any:
    """Hide a value from Dask, which would look inside tuples and dataclasses for tasks."""
    return SimpleNamespace(value=value)


def _predict(rows: Rows, model: Any) -> Any:
    return kernels.predict(rows.matrix(), *model.value, subsets=rows.subsets, n_threads=1)


class _BlockFit:
    """One matrix, prepared in a shard for each worker."""

    def __init__(self, model: Any, X: Any, subsets: Any, sample_weight: Any) -> None:
        try:
            self.client = client = get_client()
        except ValueError:
            raise ValueError(
                "fitting a Dask array needs a distributed.Client; create one first"
            ) from None
        if not np.isfinite(X.shape).all():
            raise ValueError(
                "the Dask array's block sizes are unknown; call X.compute_chunk_sizes() first"
            )
        n_rows, _ = self.shape = check_shape(X.shape)
        if X.numblocks[1] > 1:
            raise ValueError(
                "the Dask array must be in blocks of whole rows; use X.rechunk({1: -1})"
            )
        subsets = subsets.compute() if hasattr(subsets, "compute") else subsets
        self.subsets = None if subsets is None else as_subsets(subsets, n_rows)
        weights = relative_weights(sample_weight, n_rows)
        self.weightless_rows = (
            np.empty(0, np.intp) if weights is None else np.flatnonzero(weights == 0)
        )
        how, self.settings = model._preparation(), model._settings()
        needed = needed_subsets(how.pop("min_subsets"), self.subsets, weights, model._pooled)

        def describe(rows: Any, first_row: int) -> tuple[Any, ...]:
            return (
                first_row,
                self.subsets and self.subsets.take(rows),
                None if weights is None else weights[rows],
            )

        blocks, edges = (
            client.compute(X.to_delayed().ravel().tolist()),
            np.cumsum([0, *X.chunks[0]]),
        )
        client.wait_for_workers(1)
        self.homes = sorted(client.nthreads())
        n_shards = len(self.homes)
        cuts = np.unique(np.searchsorted(edges, np.linspace(0, n_rows, n_shards + 1)))
        self.spans = [slice(int(edges[first]), int(edges[end])) for first, end in pairwise(cuts)]
        self.rows = [
            _submit(
                client, _rows, _boxed(describe(span, span.start)), *blocks[first:end], home=home
            )
            for span, (first, end), home in zip(
                self.spans, pairwise(cuts), self.homes, strict=False
            )
        ]
        surveys = client.gather(self._on_each(_survey, self.rows, repeat(model.n_threads)))
        how |= {
            "needed": 1,
            "column_weights": choose_columns(surveys, needed, how["weighting"] == "log-idf"),
        }
        if not how["column_weights"].any():
            raise no_features(needed)
        used = np.flatnonzero(np.concatenate([survey.used for survey in surveys]))
        self.n_used_rows, sampled = len(used), used[_core.sampled_ranks(len(used))]
        ranks = np.searchsorted(used, [span.start for span in self.spans]).tolist()
        self.shards = self._on_each(
            _shard,
            self.rows,
            [_boxed((how, self.settings, rank, model.n_threads)) for rank in ranks],
        )
        layouts = client.gather(
            self._on_each(Shard.layout, self.shards, [sampled - span.start for span in self.spans])
        )
        self.row_weight = np.concatenate([layout.row_weight for layout in layouts])
        mass = self.row_weight.astype(np.float64)
        subset_mass = (
            np.array([mass.sum()]) if self.subsets is None else mass @ self.subsets.to_matrix()
        )
        sample = Rows([layout.sample for layout in layouts], *describe(sampled, 0))
        self.coordinator = Coordinator(
            layouts, sample, how, subset_mass, kernels.thread_count(model.n_threads)
        )
        self.vocabulary = self.coordinator.problem.vocabulary
        self.places = self._on_each(
            _unwrap, [_boxed(self.coordinator.places(layout)) for layout in layouts]
        )
        self._steps = count()

    def _on_each(self, function: Any, *arguments: Any) -> list[Any]:
        """One task for each shard, on the shard's own worker while that lives. Unguided, Dask stacks them on one."""
        calls = zip(self.homes, *arguments, strict=False)
        return [_submit(self.client, function, *call, home=home) for home, *call in calls]

    def _send(self, value: Any) -> Any:
        return _submit(self.client, _unwrap, _boxed(value))

    def run(self, seed: int, progress: Any, init: Any = None) -> kernels.Fit:
        k = self.settings.n_clusters
        init = None if init is None else as_membership(init, self.shape[0], k, "init")
        sources: list[Any] = [None] * len(self.shards)

        def gather(centroids: kernels.Centroids | None) -> Any:
            previous, number = sources[:], next(self._steps)
            if centroids is None:
                sources[:] = [
                    self._send(Start(seed, None if init is None else init[span]))
                    for span in self.spans
                ]
            else:
                sources[:] = [self._send(deepcopy(centroids))] * len(self.shards)
            n_cells = repeat(len(self.coordinator.keys))
            steps = self._on_each(
                Shard.step, self.shards, repeat(number), sources, previous, self.places, n_cells
            )
            return self.client.gather(steps)

        fit = self.coordinator.fit(self.settings, seed, gather, progress)
        final, in_sample = self._send(fit.centroids), len(np.unique(fit.labels))
        answers = self.client.gather(self._on_each(Shard.answers, self.shards, repeat(final)))
        fit.membership, fit.labels = (np.concatenate(parts) for parts in zip(*answers, strict=True))
        fit.n_distinct += max(int(np.count_nonzero(np.bincount(fit.labels))) - in_sample, 0)
        return fit

    def predict(self, centroids: kernels.Centroids) -> Any:
        model = _boxed((self.vocabulary, centroids))
        return np.concatenate(self.client.gather(self._on_each(_predict, self.rows, repeat(model))))


def fit_blocks(model: Any, X: Any, subsets: Any, sample_weight: Any) -> None:
    """Fit `model` to a Dask array of row blocks. Only additive tables and, at the end, the memberships move."""
    problem = _BlockFit(model, X, subsets, sample_weight)
    fit = model._best_of_starts(problem.run, problem.n_used_rows, problem.settings.n_clusters)
    model._adopt(X, problem, fit, lambda: problem.predict(fit.centroids))
