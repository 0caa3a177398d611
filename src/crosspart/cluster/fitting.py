"""From options and a prepared matrix to a Clustering."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from crosspart import kernels
from crosspart._utils import checks
from crosspart._utils.columns import Columns
from crosspart._utils.matrix import as_matrix
from crosspart._utils.seeds import draw_seed
from crosspart._utils.subsets import Subsets
from crosspart._utils.types import Floats, Floats32, Indices, MatrixLike
from crosspart.cluster import sharing
from crosspart.cluster.lengths import length_hides_content
from crosspart.cluster.options import ClusterOptions
from crosspart.cluster.result import Clustering
from crosspart.kernels.clustering import Progress
from crosspart.kernels.problem import Coverage

# 2^64 over the golden ratio. It keeps the further starts of one seed apart from the next seeds.
_SEED_STRIDE = 0x9E3779B97F4A7C15


class PreparedRows(Protocol):
    """What is known of a matrix once it is prepared, here or on Dask's workers."""

    shape: tuple[int, int]
    subsets: Subsets | None
    vocabulary: kernels.Vocabulary
    coverage: Coverage
    row_weight: Floats32
    weightless_rows: Indices
    n_used_rows: int


def print_progress(iteration: int, beta: float, change: float) -> None:
    """Report an iteration, for `verbose`."""
    print(f"iteration {iteration}: beta {beta:.4g}, change {change:.2e}", file=sys.stderr)


def solve(
    options: ClusterOptions,
    X: MatrixLike,
    problem: kernels.Problem,
    *,
    n_threads: int | None,
    settings: kernels.Settings | None = None,
    progress: Progress | None = None,
) -> Clustering:
    """Cluster X, which `options.prepare` has turned into `problem`.

    `n_threads` is apart from the options because a batch decides it for each fit. `settings` are
    `options.settings()` unless they are given.
    """
    settings = settings or options.settings()

    def fit_with(chosen: kernels.Settings) -> kernels.Fit:
        run = partial(kernels.fit, problem, chosen, n_threads=n_threads)
        return best_of_starts(options, run, problem.n_used_rows, progress)

    fit = fit_with(settings)
    # The test discounts length, and so misses themes that each have a length of their own.
    if fit.has_structure is False and length_hides_content(as_matrix(X), problem, fit.labels):
        fit = fit_with(replace(settings, length_is_content=True))

    def predict_all() -> Floats:
        return kernels.predict(
            X, problem.vocabulary, fit.centroids, subsets=problem.subsets, n_threads=n_threads
        )

    return summarise(options, X, problem, fit, predict_all, is_sampled=False)


def best_of_starts(
    options: ClusterOptions,
    run: Callable[..., kernels.Fit],
    n_used_rows: int,
    progress: Progress | None = None,
) -> kernels.Fit:
    """Keep the closest fit of several starts. `run` takes the keywords of `kernels.fit`."""
    n_init = checks.whole("n_init", options.n_init, 1)
    seed = draw_seed(options.random_state)
    if progress is None and options.verbose:
        progress = print_progress
    if not isinstance(options.init, str):
        return run(init=options.init, seed=seed, progress=progress)

    checks.one_of("init", options.init, ["random"])
    if n_used_rows < options.n_clusters:
        raise ValueError(
            f"n_clusters={options.n_clusters} is more than the rows that have counts "
            f"(n_samples={n_used_rows})"
        )
    seeds = ((seed + start * _SEED_STRIDE) % 2**64 for start in range(n_init))
    return max((run(seed=seed, progress=progress) for seed in seeds), key=lambda fit: fit.score)


def summarise(
    options: ClusterOptions,
    X: MatrixLike,
    rows: PreparedRows,
    fit: kernels.Fit,
    predict_all: Callable[[], Floats],
    *,
    is_sampled: bool,
) -> Clustering:
    """Make a Clustering of a kernel's fit. `predict_all` scores X's rows as if they were new.

    `is_sampled` says that the fit saw only some of the rows.
    """
    n_rows, n_columns = rows.shape
    weightless = rows.weightless_rows
    if is_sampled:
        fit.membership = predict_all()
        fit.labels = fit.membership.argmax(axis=1).astype(np.int32)
    elif len(weightless):  # such rows shaped nothing, but still belong somewhere
        membership = predict_all()[weightless]
        fit.membership[weightless] = membership
        fit.labels[weightless] = membership.argmax(axis=1)

    used = rows.row_weight > 0
    is_empty = ~used
    is_empty[weightless] = False
    subsets = rows.subsets or Subsets.undivided(n_rows)
    return Clustering(
        options=options,
        columns=Columns.of(X, n_columns),
        vocabulary=rows.vocabulary,
        centroids=fit.centroids,
        labels=fit.labels,
        membership=fit.membership,
        subset_names=subsets.names,
        subset_table=sharing.count_table(fit.labels, used, subsets, fit.centroids.n_clusters),
        empty_rows=np.flatnonzero(is_empty),
        score=fit.score,
        n_iter=fit.n_iter,
        n_distinct=fit.n_distinct,
        converged=fit.converged,
        has_structure=fit.has_structure,
        joins_unrelated=fit.joins_unrelated,
        n_blank_rows=n_rows - rows.n_used_rows - len(weightless),
        coverage=rows.coverage,
    )
