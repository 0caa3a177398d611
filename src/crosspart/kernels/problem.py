"""Preparing a count matrix for clustering."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np
from numpy.typing import ArrayLike

from crosspart import _core
from crosspart._utils import checks
from crosspart._utils.matrix import as_matrix, as_weights, refusal
from crosspart._utils.subsets import Subsets, as_subsets
from crosspart._utils.threads import thread_count
from crosspart._utils.types import (
    Codes,
    Fields,
    Floats,
    Floats32,
    Indices,
    Ints64,
    MatrixLike,
    SubsetsLike,
)

Weighting: TypeAlias = Literal["power-idf", "log-idf", "counts"]
MinSubsets: TypeAlias = int | Literal["all"]

DEFAULT_WEIGHTING: Weighting = "power-idf"
DEFAULT_SMOOTHING = 10.0
_WEIGHTINGS = get_args(Weighting)
_SMALLEST_WEIGHT = 1e-12  # of the largest, so that its products stay within the range of float32


@dataclass(frozen=True)
class Vocabulary:
    """How a row of counts becomes a distribution over features, p(y|x).

    The features are the columns that a fit keeps, numbered in order.

    Attributes
    ----------
    log_counts : bool
        Whether a count n is first replaced by log(1 + n).
    feature_of : ndarray of int32, shape (n_columns,)
        Each column's feature, or -1 if it is left out.
    column_weight : ndarray of float32, shape (n_columns,)
        What each column is multiplied by: its inverse document frequency, 1, or 0 if left out.
    feature_mass : ndarray of float32, shape (n_features,)
        Each feature's share of the whole matrix, p(y).
    power_counts : bool
        Whether a count n is first replaced by n^0.75.

    Examples
    --------
    >>> from crosspart import kernels
    >>> problem = kernels.prepare([[1, 2, 0], [3, 0, 4]], subsets=["a", "b"])
    >>> problem.vocabulary.columns.tolist()  # only the first is in both subsets
    [0]
    """

    log_counts: bool
    feature_of: Codes
    column_weight: Floats32
    feature_mass: Floats32
    power_counts: bool = False

    @property
    def weighting(self) -> Weighting:
        """The `weighting` of `prepare` that damps counts in this way."""
        return "power-idf" if self.power_counts else "log-idf" if self.log_counts else "counts"

    @property
    def columns(self) -> Indices:
        """The column of each feature."""
        return np.flatnonzero(self.feature_of >= 0)

    def view(self) -> _core.VocabularyView:
        """Lend the arrays to the compiled kernels.

        Returns
        -------
        object
            A handle that only they can read.
        """
        return _core.VocabularyView(
            self.log_counts,
            self.power_counts,
            self.feature_of,
            self.column_weight,
            self.feature_mass,
        )

    def to_fields(self) -> Fields:
        """Return the saved fields."""
        return {
            "log_counts": self.log_counts,
            "power_counts": self.power_counts,
            "column_weights": self.column_weight,
            "feature_shares": self.feature_mass,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild from the saved fields."""
        is_feature = fields["column_weights"] > 0
        return cls(
            log_counts=fields["log_counts"],
            feature_of=np.where(is_feature, np.cumsum(is_feature) - 1, -1).astype(np.int32),
            column_weight=fields["column_weights"],
            feature_mass=fields["feature_shares"],
            power_counts=fields.get("power_counts", False),
        )


class Preparation(NamedTuple):
    """The choices of `prepare`, once its defaults are filled in."""

    weighting: Weighting
    smoothing: float
    min_subsets: int
    pooled: bool
    column_weights: Floats32 | None = None
    automatic_only: bool = False


class Cells(NamedTuple):
    """The (subset, feature) pairs that occur. A large subset may list a feature more than once."""

    subset: Codes
    feature: Codes
    n_rows: Floats32  # those that have the feature; fractional if rows are divided among subsets
    mass: Floats32  # p(y, w), not normalised


class Coverage(NamedTuple):
    """How much each subset has, and how much of that lies in the features."""

    total: Floats
    kept: Floats


class Problem:
    """A matrix that is ready to be clustered. Get one from `prepare`.

    It holds its own copy of the counts and never changes, so fits may share it across threads.

    Parameters
    ----------
    native : object
        The compiled problem.
    shape : (int, int)
        The shape of the matrix.
    subsets : object or None
        Each row's subset, as codes.
    preparation : object
        The choices that `native` was made with.
    weights : ndarray of shape (n_rows,) or None
        The rows' weights.

    Attributes
    ----------
    vocabulary : Vocabulary
        The features and their weights, which `predict` needs for new rows.
    pooled : bool
        Whether centroids ignore the subsets.
    n_subsets, n_features, n_entries : int
        The subsets, the columns kept, and the non-zero counts in those.
    coverage : (ndarray, ndarray), each of shape (n_subsets,)
        Each subset's non-zero counts: the `total`, and those `kept` because they are in features.
    n_used_rows : int
        The rows that have counts and weight.
    n_cells : int
        The stored (subset, feature) pairs.
    row_weight : ndarray of float32, shape (n_rows,)
        Each row's relative weight; 0 for one that has none of the features.
    weightless_rows : ndarray of int
        The rows that were given a weight of 0.

    Examples
    --------
    >>> from crosspart import kernels
    >>> problem = kernels.prepare([[1, 2, 0], [3, 1, 4], [0, 0, 0]], subsets=["a", "b", "b"])
    >>> problem.n_used_rows, problem.n_features
    (2, 2)
    """

    def __init__(
        self,
        native: _core.PreparedMatrix,
        shape: tuple[int, int],
        subsets: Subsets | None,
        preparation: Preparation,
        weights: Floats | None,
    ) -> None:
        n_rows, n_columns = shape
        self.native = native
        self.shape = shape
        self.subsets = subsets
        self.pooled = preparation.pooled
        self.n_subsets = 1 if subsets is None else len(subsets.names)
        self.weightless_rows = find_weightless(weights)
        self.n_used_rows, self.n_features, self.n_cells, self.n_entries = native.sizes
        self.row_weight = np.empty(n_rows, np.float32)
        self.vocabulary = vocabulary = Vocabulary(
            log_counts=preparation.weighting == "log-idf",
            feature_of=np.empty(n_columns, np.int32),
            column_weight=np.empty(n_columns, np.float32),
            feature_mass=np.empty(self.n_features, np.float32),
            power_counts=preparation.weighting == "power-idf",
        )
        native.describe(
            vocabulary.feature_of,
            vocabulary.column_weight,
            vocabulary.feature_mass,
            self.row_weight,
        )
        self.coverage = Coverage(total=np.empty(self.n_subsets), kept=np.empty(self.n_subsets))
        native.describe_entries(*self.coverage)

    @cached_property
    def cells(self) -> Cells:
        """The (subset, feature) pairs, in the order in which the kernels sum over them."""
        cells = Cells(
            subset=np.empty(self.n_cells, np.int32),
            feature=np.empty(self.n_cells, np.int32),
            n_rows=np.empty(self.n_cells, np.float32),
            mass=np.empty(self.n_cells, np.float32),
        )
        self.native.describe_cells(*cells)
        return cells

    @property
    def cell_keys(self) -> Ints64:
        """Each cell as one number, subset * n_columns + column, which all shards agree on."""
        columns = self.vocabulary.columns[self.cells.feature]
        return self.cells.subset.astype(np.int64) * self.shape[1] + columns


def prepare(
    X: MatrixLike,
    subsets: SubsetsLike | Subsets | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    weighting: Weighting = DEFAULT_WEIGHTING,
    smoothing: float = DEFAULT_SMOOTHING,
    min_subsets: MinSubsets | None = None,
    pooled: bool | None = None,
    column_weights: Floats32 | None = None,
    automatic_only: bool = False,
    n_threads: int | None = None,
) -> Problem:
    """Choose a count matrix's features, and weight and arrange it, once for any number of fits.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Counts. It is not changed, and is not needed afterwards.
    subsets : array-like of shape (n_rows,) or (n_rows, n_subsets), default=None
        Each row's subset, or its share in each subset.
    sample_weight : array-like of shape (n_rows,), default=None
        How much each row counts. Only the proportions matter.
    weighting : {"power-idf", "log-idf", "counts"}, default="power-idf"
        The first two damp common columns, and large counts n as n^0.75 or as log(1 + n). Only the
        power treats long and short rows alike. "counts" takes them as they are.
    smoothing : float, default=10.0
        A feature that this many rows of a subset have is trusted half there.
    min_subsets : int, "all" or None, default=None
        Keep the columns that occur in this many subsets. None means 2, or 1 when pooled.
    pooled : bool or None, default=None
        Whether centroids ignore the subsets, as in the information bottleneck. None means only if
        there are no `subsets`.
    column_weights : ndarray of float32, shape (n_columns,), default=None
        Use these weights, such as another problem's ``vocabulary.column_weight``, instead of
        choosing features. A weight of 0 leaves the column out.
    automatic_only : bool, default=False
        Promise to use the problem only in `fit`, with ``beta="auto"`` and at least two clusters.
        Above 100,000 rows, that saves half the time and memory of preparing.
    n_threads : int or None, default=None
        None uses all that are allowed. It never changes the result.

    Returns
    -------
    Problem
        What `fit` and the single steps take.

    Examples
    --------
    >>> from crosspart import kernels
    >>> from crosspart.datasets import make_documents
    >>> X, subsets, _ = make_documents(random_state=0)
    >>> problem = kernels.prepare(X, subsets)
    >>> problem.shape, problem.n_subsets
    ((600, 2000), 3)
    """
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    coded = None if subsets is None else as_subsets(subsets, n_rows)
    weights = relative_weights(sample_weight, n_rows)
    if pooled is None:
        pooled = coded is None
    preparation = Preparation(
        weighting=weighting,
        smoothing=smoothing,
        min_subsets=resolve_min_subsets(min_subsets, coded, weights, pooled),
        pooled=pooled,
        column_weights=column_weights,
        automatic_only=automatic_only,
    )
    return prepare_rows(matrix, coded, weights, preparation, n_threads)


def prepare_rows(
    X: MatrixLike,
    subsets: Subsets | None,
    weights: Floats | None,
    preparation: Preparation,
    n_threads: int | None,
) -> Problem:
    """Prepare a whole matrix or one shard of it. `weights` must already be `relative_weights`."""
    matrix = as_matrix(X)
    weighting = checks.one_of("weighting", preparation.weighting, _WEIGHTINGS)
    try:
        native = _core.PreparedMatrix(
            matrix=matrix,
            subsets=None if subsets is None else subsets.view(),
            weights=weights,
            log_idf=weighting != "counts",
            by_power=weighting == "power-idf",
            smoothing=checks.number("smoothing", preparation.smoothing),
            min_subsets=preparation.min_subsets,
            pooled=preparation.pooled,
            automatic_only=preparation.automatic_only,
            column_weights=preparation.column_weights,
            n_threads=thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise refusal(matrix, *error.args) from None
    except _core.NoFeatures:
        raise no_features(preparation.min_subsets) from None
    return Problem(native, matrix.shape, subsets, preparation, weights)


def no_features(min_subsets: int) -> ValueError:
    """Make the error for a matrix of which no column is kept."""
    if min_subsets == 1:
        return ValueError("X has no counts: every row is empty or has zero weight")
    return ValueError(
        f"the subsets have no feature in common: none occurs in {min_subsets} of them "
        "(min_subsets), so there is nothing to compare them by"
    )


def relative_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats | None:
    """Scale weights to suit float32. Only their proportions matter."""
    weights = as_weights(sample_weight, n_rows)
    if weights is None:
        return None
    if not weights.any():
        raise ValueError("sample_weight must contain at least one non-zero weight")
    return np.where(weights > 0, np.maximum(weights / weights.max(), _SMALLEST_WEIGHT), 0)


def find_weightless(weights: Floats | None) -> Indices:
    """List the rows whose weight is 0."""
    return np.empty(0, np.intp) if weights is None else np.flatnonzero(weights == 0)


def resolve_min_subsets(
    min_subsets: MinSubsets | None, subsets: Subsets | None, weights: Floats | None, pooled: bool
) -> int:
    """Turn the `min_subsets` of `prepare` into a number that these subsets can meet."""
    if isinstance(min_subsets, str):
        checks.one_of("min_subsets", min_subsets, ["all"])
    elif min_subsets is not None:
        checks.whole("min_subsets", min_subsets, 1)
    if subsets is None:
        return 1

    if min_subsets is None:
        needed = 1 if pooled else 2
    elif min_subsets == "all":  # all that have any weight
        shares = subsets.to_matrix()
        subset_mass = (np.ones(shares.shape[0]) if weights is None else weights) @ shares
        needed = int(np.count_nonzero(subset_mass))
    else:
        needed = int(min_subsets)

    n_subsets = len(subsets.names)
    if n_subsets == 1 and needed > 1:
        raise ValueError(
            "every row is in the same subset; themes across subsets need at least two. "
            "For undivided data use InformationBottleneck"
        )
    if needed > n_subsets:
        raise ValueError(f"min_subsets is {needed}, but there are only {n_subsets} subsets")
    return needed
