"""The two sides of a fit over shards of rows: a Shard does the passes, and a Coordinator adds them up."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _core
from crosspart._utils.subsets import Subsets
from crosspart._utils.matrix import to_csr
from crosspart.kernels.bayes import Reading, class_counts
from crosspart.kernels.clustering import Centroids, Fit, Progress, Settings
from crosspart.kernels.problem import Problem, prepare_scaled

Floats = NDArray[np.float64]


class Start(NamedTuple):
    seed: int
    membership: Floats | None


class Survey(NamedTuple):
    """What a shard knows before the features are chosen."""

    presence: sparse.csr_array  # subsets x columns: the rows that have the column
    used: NDArray[np.bool_]  # its rows that have counts and weight


class Layout(NamedTuple):
    """A prepared shard's cells, in their own order, and its part of the sample."""

    keys: NDArray[np.int64]  # subset * columns + column
    presence: NDArray[np.float32]
    mass: NDArray[np.float32]
    row_weight: NDArray[np.float32]
    sample: sparse.csr_array


class Sums(NamedTuple):
    cells: NDArray[np.float32]
    joint: Floats
    totals: tuple[float, float, float]


@dataclass
class Rows:
    """Consecutive blocks of a matrix."""

    blocks: Sequence[Any]
    first_row: int
    subsets: Subsets | None
    weights: Floats | None

    def matrix(self) -> sparse.csr_array:
        parts = [
            to_csr(block) if sparse.issparse(block) else sparse.csr_array(block)
            for block in self.blocks
        ]
        return parts[0] if len(parts) == 1 else sparse.csr_array(sparse.vstack(parts, format="csr"))

    @contextmanager
    def _naming_rows(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"counting from row {self.first_row}: {error}") from None

    def prepare(self, matrix: Any, n_threads: int, **how: Any) -> Problem:
        with self._naming_rows():
            return prepare_scaled(matrix, self.subsets, self.weights, n_threads=n_threads, **how)

    def survey(self, n_threads: int) -> Survey:
        matrix = self.matrix()
        used = matrix.sum(axis=1) != 0
        used &= self.weights is None or self.weights > 0
        shares = (
            sparse.csr_array(np.ones((len(used), 1)))
            if self.subsets is None
            else self.subsets.to_matrix()
        )
        # Counting takes one subset a row, so a soft pre-partition needs a pass for each subset that a row can have.
        n_shares, step = np.diff(shares.indptr), max(2**22 // matrix.shape[1], 1)
        parts = []
        for first in range(0, shares.shape[1], step):
            presence = np.zeros((min(step, shares.shape[1] - first), matrix.shape[1]))
            for turn in range(n_shares.max()):
                place = shares.indptr[:-1] + np.minimum(turn, n_shares - 1)
                subset = shares.indices[place] - first
                labels = np.where(used & (turn < n_shares) & (subset < len(presence)), subset, -1)
                with self._naming_rows():
                    class_counts(
                        matrix,
                        labels,
                        len(presence),
                        reading=Reading("presence"),
                        sample_weight=shares.data[place],
                        out=presence,
                        n_threads=n_threads,
                    )
            parts.append(sparse.csr_array(presence))
        return Survey(sparse.csr_array(sparse.vstack(parts, format="csr")), used)


def choose_columns(surveys: Sequence[Survey], needed: int, log_idf: bool) -> NDArray[np.float32]:
    """The column weights that `prepare` would give the whole matrix."""
    presence = sum((survey.presence for survey in surveys[1:]), surveys[0].presence)
    n_rows = sum(int(survey.used.sum()) for survey in surveys)
    n_subsets = np.bincount(presence.indices, minlength=presence.shape[1]).astype(np.int32)
    weights = np.empty(presence.shape[1], np.float32)
    _core.weigh_columns(n_rows, presence.sum(axis=0), n_subsets, needed, log_idf, weights)
    return weights


class Shard:
    """Prepared rows and their current memberships. A copy, or one rebuilt after a loss, catches up by itself."""

    def __init__(
        self, rows: Rows, how: dict[str, Any], settings: Settings, first_rank: int, n_threads: int
    ) -> None:
        self._arguments = (rows, how, settings, first_rank, n_threads)
        self.rows, self.k, self.n_threads, self._lock = rows, settings.n_clusters, n_threads, Lock()
        self.problem = rows.prepare(rows.matrix(), n_threads, **how)
        self._state, self._step = _core.ShardState(self.problem.native, settings, first_rank), -1

    def __reduce__(self) -> tuple[Any, ...]:
        return Shard, self._arguments

    def __sizeof__(self) -> int:
        return 16 * self.problem.n_entries + 8 * self.problem.shape[0] * self.k

    def layout(self, sampled: NDArray[np.intp]) -> Layout:
        edges = np.cumsum([0, *(block.shape[0] for block in self.rows.blocks)])
        parts = [
            Rows([block], 0, None, None).matrix()[
                sampled[(sampled >= first) & (sampled < end)] - first
            ]
            for block, first, end in zip(self.rows.blocks, edges, edges[1:], strict=False)
        ]
        problem = self.problem
        return Layout(
            problem.cell_keys,
            *problem.cells[2:],
            problem.row_weight,
            sparse.vstack(parts, format="csr"),
        )

    def _apply(self, source: Start | Centroids, **outputs: Any) -> tuple[float, float, float]:
        if isinstance(source, Centroids):
            return self._state.advance(source.view(), None, 0, self.n_threads, **outputs)
        return self._state.advance(None, source.membership, source.seed, self.n_threads, **outputs)

    def step(
        self,
        number: int,
        source: Start | Centroids,
        previous: Start | Centroids | None,
        places: NDArray[np.int32],
        n_cells: int,
    ) -> Sums:
        """Take memberships from `source`, and add each cell's sum at its place. `previous` made the last ones."""
        cells = np.zeros((n_cells, self.k), np.float32)
        joint = np.empty((self.problem.n_subsets, self.k))
        with self._lock:
            if previous is not None and self._step != number - 1:
                self._apply(previous)
            totals, self._step = self._apply(source, sums=cells, places=places, joint=joint), number
        return Sums(cells, joint, totals)

    def answers(self, centroids: Centroids) -> tuple[Floats, NDArray[np.int32]]:
        n_rows = self.problem.shape[0]
        membership, labels = np.empty((n_rows, self.k)), np.empty(n_rows, np.int32)
        with self._lock:
            self._step = -1
            self._apply(centroids, membership=membership, labels=labels)
        return membership, labels


class Coordinator:
    """Runs the ordinary fit on the sampled rows, with the sums of step 2 supplied by the shards."""

    def __init__(
        self,
        layouts: Sequence[Layout],
        sample: Rows,
        how: dict[str, Any],
        subset_mass: Floats,
        n_threads: int,
    ) -> None:
        self.problem, self.n_threads = sample.prepare(sample.matrix(), n_threads, **how), n_threads
        keys, cell = np.unique(
            np.concatenate([layout.keys for layout in layouts]), return_inverse=True
        )
        presence, mass = (
            np.bincount(cell, np.concatenate([getattr(layout, name) for layout in layouts])).astype(
                np.float32
            )
            for name in ("presence", "mass")
        )
        subset, column = (part.astype(np.int32) for part in np.divmod(keys, self.problem.shape[1]))
        _core.take_cells(
            self.problem.native, subset, column, presence, mass, subset_mass, how["smoothing"]
        )
        self.problem.describe(self.problem.vocabulary.log_counts)
        self.keys = self.problem.cell_keys

    def places(self, layout: Layout) -> NDArray[np.int32]:
        """Where each of a shard's cells is among those of the whole matrix."""
        order = np.argsort(self.keys)
        return order[np.searchsorted(self.keys[order], layout.keys)].astype(np.int32)

    def fit(
        self,
        settings: Settings,
        seed: int,
        gather: Callable[[Centroids | None], Sequence[Sums]],
        progress: Progress | None,
    ) -> Fit:
        """`gather` returns each shard's sums, in the order of `keys`, for the start (None) or for these centroids."""
        fit = Fit.empty(self.problem, settings)
        cells = np.empty((self.problem.n_cells, settings.n_clusters), np.float32)
        joint = np.empty((self.problem.n_subsets, settings.n_clusters))

        def exchange(beta: float | None) -> tuple[float, ...]:
            fit.centroids.beta = beta or 1.0
            first, *rest = parts = gather(None if beta is None else fit.centroids)
            np.add(first.cells, rest[0].cells if rest else 0, out=cells)
            for part in rest[1:]:
                np.add(cells, part.cells, out=cells)
            joint[:] = sum(part.joint for part in parts)
            return tuple(np.sum([part.totals for part in parts], axis=0))

        exchange(None)
        fit.beta, fit.score, fit.n_iter, fit.n_distinct, fit.converged = self.problem.native.fit(
            settings,
            None,
            seed,
            fit.membership,
            fit.labels,
            fit.centroids.view(),
            progress,
            self.n_threads,
            exchange,
            cells,
            joint,
        )
        return fit
