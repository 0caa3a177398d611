"""A fit over shards of rows: each Shard does the passes, and a Coordinator adds them up.

1. Each shard surveys its rows, and `choose_columns` picks the features for them all.
2. Each prepares its rows and reports its Layout: its cells, and its part of a sample of the rows.
3. The Coordinator runs the ordinary fit on that sample. In each iteration it sends out the
   centroids, and takes the sums of step 2 from the shards in place of the sample's own.

Nothing here knows how the calls travel; `crosspart.cluster.dask_fit` sends them through Dask.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from crosspart import _core
from crosspart._utils.matrix import as_aligned, to_csr
from crosspart._utils.subsets import Subsets
from crosspart._utils.types import Array, Codes, Floats, Floats32, Indices, Ints64, Mask
from crosspart.kernels.bayes import Reading, class_counts
from crosspart.kernels.centroids import Centroids
from crosspart.kernels.clustering import Fit, Progress, predict
from crosspart.kernels.problem import Coverage, Preparation, Problem, Vocabulary, prepare_rows
from crosspart.kernels.settings import Settings

Block: TypeAlias = Array | sparse.sparray | sparse.spmatrix

_SURVEYED_CELLS = 2**22  # subsets x columns counted at once, in a dense table of 32 MB
_BYTES_PER_ENTRY = 16  # an id and a weight, by row and again by feature
_BYTES_PER_MEMBERSHIP = 8  # a float32 membership and a float32 score


class Start(NamedTuple):
    """The first memberships: those given, or else random ones from the seed."""

    seed: int
    membership: Floats | None


class Survey(NamedTuple):
    """What a shard knows before the features are chosen."""

    rows_with_column: sparse.csr_array  # subsets x columns
    used: Mask  # its rows that have counts and weight


class Layout(NamedTuple):
    """A prepared shard's cells, in its own order, and its part of the sample."""

    cell_keys: Ints64
    cell_rows: Floats32
    cell_mass: Floats32
    row_weight: Floats32
    sample: sparse.csr_array


class Sums(NamedTuple):
    """A shard's part of one iteration. The whole matrix's is the sum of the shards'."""

    cells: Floats32  # cells of the whole matrix x clusters
    joint: Floats  # subsets x clusters
    totals: tuple[float, float, float]  # over rows: the change, the largest membership, the score


def _as_csr(block: Block) -> sparse.csr_array:
    return to_csr(block) if sparse.issparse(block) else sparse.csr_array(block)


def _stack(parts: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return parts[0] if len(parts) == 1 else sparse.csr_array(sparse.vstack(parts, format="csr"))


@dataclass
class Rows:
    """Consecutive blocks of a matrix, with their subsets and relative weights."""

    blocks: Sequence[Block]
    first_row: int
    subsets: Subsets | None
    weights: Floats | None

    def _matrix(self) -> sparse.csr_array:
        return _stack([_as_csr(block) for block in self.blocks])

    @contextmanager
    def _naming_rows(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"counting from row {self.first_row}: {error}") from None

    def take(self, rows: Indices) -> sparse.csr_array:
        """Pick ascending rows, passing over those outside these blocks."""
        edges = np.cumsum([0, *(block.shape[0] for block in self.blocks)])
        return _stack(
            [
                _as_csr(block)[rows[(rows >= first) & (rows < end)] - first]
                for block, (first, end) in zip(self.blocks, pairwise(edges), strict=True)
            ]
        )

    def prepare(self, preparation: Preparation, n_threads: int) -> Problem:
        """Prepare these rows alone."""
        matrix = self._matrix()
        with self._naming_rows():
            return prepare_rows(matrix, self.subsets, self.weights, preparation, n_threads)

    def predict(self, vocabulary: Vocabulary, centroids: Centroids) -> Floats:
        """Score these rows as if they were new."""
        return predict(self._matrix(), vocabulary, centroids, subsets=self.subsets, n_threads=1)

    def have_features(self, vocabulary: Vocabulary) -> Mask:
        """Tell which of these rows have a count in some column that was kept."""
        return np.asarray(self._matrix() @ vocabulary.column_weight > 0)

    def survey(self, n_threads: int) -> Survey:
        """Count the rows of each subset that have each column."""
        matrix = self._matrix()
        used = matrix.sum(axis=1) != 0
        if self.weights is not None:
            used &= self.weights > 0
        shares = (self.subsets or Subsets.undivided(len(used))).to_matrix()
        step = max(_SURVEYED_CELLS // matrix.shape[1], 1)
        with self._naming_rows():
            # Counting presence would let a negative value pass, so the counts are read once too.
            class_counts(matrix, np.zeros(len(used), np.int32), 1, n_threads=n_threads)
            parts = [
                _count_rows(matrix, used, shares[:, first : first + step], n_threads)
                for first in range(0, shares.shape[1], step)
            ]
        return Survey(_stack(parts), used)


def _count_rows(
    matrix: sparse.csr_array, used: Mask, shares: sparse.csr_array, n_threads: int
) -> sparse.csr_array:
    """For some subsets, add up the shares of the rows that have each column."""
    counts = np.zeros((shares.shape[1], matrix.shape[1]))
    n_shares = np.diff(shares.indptr)
    # The kernel takes one subset a row, so a row divided among several needs several passes.
    for turn in range(n_shares.max()):
        has_share = used & (turn < n_shares)
        place = np.where(has_share, shares.indptr[:-1] + turn, 0)
        class_counts(
            matrix,
            np.where(has_share, shares.indices[place], -1),
            len(counts),
            reading=Reading("presence"),
            sample_weight=shares.data[place],
            out=counts,
            n_threads=n_threads,
        )
    return sparse.csr_array(counts)


def choose_columns(surveys: Sequence[Survey], min_subsets: int, log_idf: bool) -> Floats32:
    """Return the column weights that `prepare` would give the whole matrix."""
    first, *others = (survey.rows_with_column for survey in surveys)
    rows_with_column = sum(others, first)
    n_columns = rows_with_column.shape[1]
    n_rows = sum(int(survey.used.sum()) for survey in surveys)
    n_subsets = np.bincount(rows_with_column.indices, minlength=n_columns).astype(np.int32)
    weights = np.empty(n_columns, np.float32)
    _core.weigh_columns(
        n_rows, rows_with_column.sum(axis=0), n_subsets, min_subsets, log_idf, weights
    )
    return weights


def measure_coverage(surveys: Sequence[Survey], column_weights: Floats32) -> Coverage:
    """Return the coverage that `prepare` would find in the whole matrix."""
    tables = [survey.rows_with_column for survey in surveys]
    is_feature = column_weights > 0
    return Coverage(
        total=np.sum([table.sum(axis=1) for table in tables], axis=0),
        kept=np.sum([table @ is_feature for table in tables], axis=0),
    )


class Shard:
    """Prepared rows and their current memberships.

    A copy, or one rebuilt after a worker is lost, catches up by itself. `first_rank` counts the
    used rows in earlier shards, so that each row gets the random start that a local fit gives it.
    """

    def __init__(
        self,
        rows: Rows,
        preparation: Preparation,
        settings: Settings,
        first_rank: int,
        n_threads: int,
    ) -> None:
        self._arguments = (rows, preparation, settings, first_rank, n_threads)
        self._rows = rows
        self._n_clusters = settings.n_clusters
        self._n_threads = n_threads
        self._problem = rows.prepare(preparation, n_threads)
        self._state = _core.ShardState(self._problem.native, settings, first_rank)
        self._last_step: int | None = None  # the one that made the memberships in `_state`
        self._lock = Lock()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Shard, self._arguments

    def __sizeof__(self) -> int:
        n_memberships = self._problem.shape[0] * self._n_clusters
        return _BYTES_PER_ENTRY * self._problem.n_entries + _BYTES_PER_MEMBERSHIP * n_memberships

    def layout(self, sampled: Indices) -> Layout:
        """Describe the shard. `sampled` counts rows from the shard's first."""
        problem = self._problem
        return Layout(
            cell_keys=problem.cell_keys,
            cell_rows=problem.cells.n_rows,
            cell_mass=problem.cells.mass,
            row_weight=problem.row_weight,
            sample=self._rows.take(sampled),
        )

    def _assign(self, source: Start | Centroids, **outputs: Array) -> tuple[float, float, float]:
        if isinstance(source, Centroids):
            return self._state.advance(source.view(), None, 0, self._n_threads, **outputs)
        return self._state.advance(None, source.membership, source.seed, self._n_threads, **outputs)

    def step(
        self,
        number: int,
        source: Start | Centroids,
        previous: Start | Centroids | None,
        places: Codes,
        n_cells: int,
    ) -> Sums:
        """Take new memberships from `source`, and add each cell's sum at its place among `n_cells`.

        `previous` was the last step's source. A shard that missed it replays it, to measure change.
        """
        cells = np.zeros((n_cells, self._n_clusters), np.float32)
        joint = np.empty((self._problem.n_subsets, self._n_clusters))
        places = as_aligned(places, np.int32)
        with self._lock:
            if previous is not None and self._last_step != number - 1:
                self._assign(previous)
            totals = self._assign(source, sums=cells, places=places, joint=joint)
            self._last_step = number
        return Sums(cells, joint, totals)

    def answers(self, centroids: Centroids) -> tuple[Floats, Codes]:
        """Return the rows' final memberships and labels."""
        n_rows = self._problem.shape[0]
        membership = np.empty((n_rows, self._n_clusters))
        labels = np.empty(n_rows, np.int32)
        with self._lock:
            self._last_step = None
            self._assign(centroids, membership=membership, labels=labels)
        return membership, labels


class Coordinator:
    """Runs the ordinary fit on the sampled rows, with the sums of step 2 supplied by the shards."""

    def __init__(
        self,
        layouts: Sequence[Layout],
        sample: Rows,
        preparation: Preparation,
        subset_mass: Floats,
        n_threads: int,
    ) -> None:
        self._n_threads = n_threads
        sampled = sample.prepare(preparation, n_threads)
        all_keys = np.concatenate([layout.cell_keys for layout in layouts])
        keys, cell_of = np.unique(all_keys, return_inverse=True)

        def merged(parts: list[Floats32]) -> Floats32:
            return np.bincount(cell_of, np.concatenate(parts)).astype(np.float32)

        subset, column = np.divmod(keys, sampled.shape[1])
        _core.take_cells(
            sampled.native,
            subset.astype(np.int32),
            column.astype(np.int32),
            merged([layout.cell_rows for layout in layouts]),
            merged([layout.cell_mass for layout in layouts]),
            subset_mass,
            preparation.smoothing,
        )
        # The cells and the features' masses are now the whole matrix's, so they are read again.
        self.problem = Problem(
            sampled.native, sampled.shape, sample.subsets, preparation, sample.weights
        )

    def places(self, layout: Layout) -> Codes:
        """Find each of a shard's cells among those of the whole matrix."""
        keys = self.problem.cell_keys
        order = np.argsort(keys)
        return order[np.searchsorted(keys[order], layout.cell_keys)].astype(np.int32)

    def fit(
        self,
        settings: Settings,
        seed: int,
        gather: Callable[[Centroids | None], Sequence[Sums]],
        progress: Progress | None,
    ) -> Fit:
        """Fit the sample. `gather` gives the shards' sums for centroids, or for None the start."""
        fit = Fit.empty(self.problem, settings)
        cells = np.empty((self.problem.n_cells, settings.n_clusters), np.float32)
        joint = np.empty((self.problem.n_subsets, settings.n_clusters))

        def add_up(parts: Sequence[Sums]) -> tuple[float, float, float]:
            cells[:] = parts[0].cells
            for part in parts[1:]:
                np.add(cells, part.cells, out=cells)
            joint[:] = sum(part.joint for part in parts)
            change, peak, score = np.sum([part.totals for part in parts], axis=0)
            return change, peak, score

        def exchange(beta: float) -> tuple[float, float, float]:
            fit.centroids.beta = beta
            return add_up(gather(fit.centroids))

        add_up(gather(None))
        outcome = self.problem.native.fit(
            options=settings,
            start=None,
            seed=seed,
            membership=fit.membership,
            labels=fit.labels,
            centroids=fit.centroids.view(),
            progress=progress,
            n_threads=self._n_threads,
            exchange=exchange,
            sums=cells,
            joint=joint,
        )
        fit.beta, fit.score, fit.n_iter, fit.n_distinct, fit.converged = outcome[:5]
        return fit
