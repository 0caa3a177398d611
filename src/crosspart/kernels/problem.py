"""Preparing a count matrix for clustering."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosspart import _core
from crosspart._utils import checks
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.matrix import as_matrix, as_weights, refusal
from crosspart._utils.threads import thread_count


@dataclass(frozen=True)
class Vocabulary:
    """How a row of counts becomes p(y|x): which columns are features, and their weights."""

    log_counts: bool
    feature_of: NDArray[np.int32]
    column_weight: NDArray[np.float32]
    feature_mass: NDArray[np.float32]

    @property
    def columns(self) -> NDArray[np.intp]:
        """The column of each feature."""
        return np.flatnonzero(self.feature_of >= 0)

    def view(self) -> _core.VocabularyView:
        return _core.VocabularyView(
            self.log_counts, self.feature_of, self.column_weight, self.feature_mass
        )


class Cells(NamedTuple):
    """The (subset, feature) pairs that occur. A large subset may list a feature more than once."""

    subset: NDArray[np.int32]
    feature: NDArray[np.int32]
    presence: NDArray[np.float32]
    mass: NDArray[np.float32]


class Problem:
    """A weighted, normalised and transposed matrix, made by `prepare`. Fits may share it across threads."""

    def __init__(
        self,
        native: _core.PreparedMatrix,
        shape: tuple[int, ...],
        subsets: Subsets | None,
        log_counts: bool,
        pooled: bool,
        weights: NDArray[np.float64] | None,
    ) -> None:
        self.weightless_rows = (
            np.empty(0, np.intp) if weights is None else np.flatnonzero(weights == 0)
        )
        self.native, self.shape, self.subsets, self.pooled = native, shape, subsets, pooled
        self.n_subsets = 1 if subsets is None else len(subsets.names)
        self.describe(log_counts)

    def describe(self, log_counts: bool) -> None:
        """Read the sizes and the vocabulary from the compiled problem."""
        native, shape = self.native, self.shape
        self.n_used_rows, self.n_features, self.n_cells, self.n_entries = native.sizes
        self.vocabulary = Vocabulary(
            log_counts,
            np.empty(shape[1], np.int32),
            np.empty(shape[1], np.float32),
            np.empty(self.n_features, np.float32),
        )
        self.row_weight = np.empty(shape[0], np.float32)
        vocabulary = self.vocabulary
        native.describe(
            vocabulary.feature_of,
            vocabulary.column_weight,
            vocabulary.feature_mass,
            self.row_weight,
        )

    @cached_property
    def cells(self) -> Cells:
        cells = Cells(
            *np.empty((2, self.n_cells), np.int32), *np.empty((2, self.n_cells), np.float32)
        )
        self.native.describe_cells(*cells)
        return cells

    @property
    def cell_keys(self) -> NDArray[np.int64]:
        """Each cell as subset * columns + column."""
        return (
            self.cells.subset.astype(np.int64) * self.shape[1]
            + self.vocabulary.columns[self.cells.feature]
        )


def prepare(
    X: Any,
    subsets: Any = None,
    *,
    sample_weight: Any = None,
    weighting: str = "log-idf",
    smoothing: float = 10.0,
    min_subsets: int | Literal["all"] | None = None,
    pooled: bool | None = None,
    column_weights: NDArray[np.float32] | None = None,
    n_threads: int | None = None,
) -> Problem:
    """Choose features, weight, normalise and transpose X, once for any number of fits.

    `pooled` centroids ignore the subsets, as in the information bottleneck; it is the default without
    `subsets`. `min_subsets` defaults to 2, or 1 when pooled. `column_weights` replaces the choice of
    features and their idf with those of another matrix.
    """
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    partition = None if subsets is None else as_subsets(subsets, n_rows)
    pooled = partition is None if pooled is None else pooled
    weights = relative_weights(sample_weight, n_rows)
    needed = needed_subsets(min_subsets, partition, weights, pooled)
    return prepare_scaled(
        matrix,
        partition,
        weights,
        weighting=weighting,
        smoothing=smoothing,
        needed=needed,
        pooled=pooled,
        column_weights=column_weights,
        n_threads=n_threads,
    )


def prepare_scaled(
    X: Any,
    partition: Subsets | None,
    weights: NDArray[np.float64] | None,
    *,
    weighting: str,
    smoothing: float,
    needed: int,
    pooled: bool,
    column_weights: NDArray[np.float32] | None,
    n_threads: int | None,
) -> Problem:
    """`prepare`, once the subsets are read and the weights are on a scale that all parts of a matrix share."""
    matrix = as_matrix(X)
    log_idf = checks.one_of("weighting", weighting, ("log-idf", "counts")) == "log-idf"
    try:
        native = _core.PreparedMatrix(
            matrix,
            None if partition is None else partition.view(),
            weights,
            log_idf,
            checks.number("smoothing", smoothing),
            needed,
            pooled,
            column_weights,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise refusal(matrix, *error.args) from None
    except _core.NoFeatures:
        raise no_features(needed) from None
    return Problem(native, matrix.shape, partition, log_idf, pooled, weights)


def no_features(needed: int) -> ValueError:
    if needed == 1:
        return ValueError("X has no counts: every row is empty or has zero weight")
    return ValueError(
        f"the subsets have no feature in common: none occurs in {needed} of them (min_subsets), "
        "so there is nothing to compare them by"
    )


def relative_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """Weights on a scale that suits float32. Only their proportions matter."""
    weights = as_weights(sample_weight, n_rows)
    if weights is None:
        return None
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight")
    return np.where(weights > 0, np.maximum(weights / weights.max(), 1e-12), 0)


def needed_subsets(
    min_subsets: Any, subsets: Subsets | None, weights: NDArray[np.float64] | None, pooled: bool
) -> int:
    if isinstance(min_subsets, str):
        checks.one_of("min_subsets", min_subsets, ["all"])
    elif min_subsets is not None:
        checks.whole("min_subsets", min_subsets, 1)
    if subsets is None:
        return 1
    present = len(subsets.names)
    if min_subsets == "all":
        shares = subsets.to_matrix()
        min_subsets = np.count_nonzero(
            (np.ones(shares.shape[0]) if weights is None else weights) @ shares
        )
    needed = (1 if pooled else 2) if min_subsets is None else int(min_subsets)
    if present == 1 and needed > 1:
        raise ValueError(
            "every row is in the same subset; themes across subsets need at least two. "
            "For undivided data use InformationBottleneck"
        )
    if needed > present:
        raise ValueError(f"min_subsets is {needed}, but there are only {present} subsets")
    return needed
