# The docstrings, and the shape of every array, are in _native/bindings/.

from collections.abc import Callable
from threading import Event
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict, type_check_only

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.float64]
_Floats32: TypeAlias = NDArray[np.float32]
_Ints32: TypeAlias = NDArray[np.int32]
_Ints64: TypeAlias = NDArray[np.int64]
_BuildName: TypeAlias = Literal["baseline", "avx2"]

@type_check_only
class _BuildInfo(TypedDict):
    build: _BuildName
    instruction_set: Literal["sse2", "avx2", "neon", "generic"]
    openmp: int
    bounds_checks: bool

@type_check_only
class _Defaults(TypedDict):
    max_iter: int
    tol: float
    start_entropy: float
    ramp: int
    least_evidence: float
    least_kinship: float
    fitted_rows: int

@type_check_only
class _Limits(TypedDict):
    clusters: int
    columns: int
    rows: int

# What the kernels read from a `kernels.Settings`.
@type_check_only
class _Settings(Protocol):
    @property
    def n_clusters(self) -> int: ...
    @property
    def beta(self) -> float | Literal["auto"]: ...
    @property
    def eta(self) -> float: ...
    @property
    def gamma(self) -> float: ...
    @property
    def assignment_prior(self) -> bool: ...
    @property
    def feature_prior(self) -> bool: ...
    @property
    def max_iter(self) -> int: ...
    @property
    def tol(self) -> float: ...
    @property
    def start_entropy(self) -> float: ...
    @property
    def ramp(self) -> int: ...
    @property
    def length_is_content(self) -> bool: ...

DEFAULTS: _Defaults
LIMITS: _Limits
NUMBER_TYPES: dict[str, int]

class BadRow(Exception): ...
class NoFeatures(Exception): ...

# Builds and threads.

def available_builds() -> list[_BuildName]: ...
def select_build(name: _BuildName) -> None: ...
def build_info() -> _BuildInfo: ...
def openmp_threads() -> int: ...
def forbid_threads() -> None: ...
def permitted_threads(wanted: SupportsIndex) -> int: ...

# Matrices.

def address_of(memory: NDArray[np.uint8]) -> int: ...

class MatrixView:
    def __init__(
        self,
        shape: tuple[int, ...],
        value_type: int,
        values: NDArray[np.number | np.bool_],
        columns: NDArray[np.integer] | None = None,
        offsets: NDArray[np.integer] | None = None,
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def values(self) -> NDArray[Any]: ...  # of whichever type the user gave
    # None exactly when `offsets` is. `Any` spares callers from testing both.
    @property
    def columns(self) -> NDArray[np.signedinteger] | Any: ...
    @property
    def offsets(self) -> NDArray[np.signedinteger] | None: ...

# Clustering.

class PartitionView:
    def __init__(
        self,
        n_subsets: int,
        subsets: _Ints32,
        offsets: _Ints64 | None = None,
        shares: _Floats32 | None = None,
    ) -> None: ...

class CentroidsView:
    def __init__(
        self,
        table: _Floats32,
        log_norm: _Floats32,
        by_cluster: _Floats,
        side: _Floats | None,
        beta: float,
        discriminant: _Floats | None,
    ) -> None: ...
    @property
    def has_discriminant(self) -> bool: ...

class VocabularyView:
    def __init__(
        self,
        log_counts: bool,
        power_counts: bool,
        feature_of: _Ints32,
        column_weight: _Floats32,
        feature_mass: _Floats32,
    ) -> None: ...

class PreparedMatrix:
    def __init__(
        self,
        matrix: MatrixView,
        subsets: PartitionView | None,
        weights: _Floats | None,
        log_idf: bool,
        by_power: bool,
        smoothing: float,
        min_subsets: int,
        pooled: bool,
        automatic_only: bool,
        column_weights: _Floats32 | None,
        n_threads: int,
    ) -> None: ...
    @property
    def sizes(self) -> tuple[int, int, int, int]: ...  # rows, features, cells, entries
    def describe(
        self,
        feature_of: _Ints32,
        column_weight: _Floats32,
        feature_mass: _Floats32,
        row_weight: _Floats32,
    ) -> None: ...
    def describe_entries(self, read: _Floats, kept: _Floats) -> None: ...
    def describe_cells(
        self, subset: _Ints32, feature: _Ints32, presence: _Floats32, mass: _Floats32
    ) -> None: ...
    def fit(
        self,
        options: _Settings,
        start: _Floats | None,
        seed: int,
        membership: _Floats | None,
        labels: _Ints32 | None,
        centroids: CentroidsView,
        progress: Callable[[int, float, float], object] | None,
        n_threads: int,
        exchange: Callable[[float], tuple[float, ...]] | None = None,
        sums: _Floats32 | None = None,
        joint: _Floats | None = None,
        stop: Event | None = None,
    ) -> tuple[float, float, int, int, bool, float, float]: ...  # as the last fields of a Fit
    def update_centroids(
        self,
        options: _Settings,
        membership: _Floats,
        previous: _Floats | None,
        centroids: CentroidsView,
        n_threads: int,
    ) -> None: ...
    def assign(self, centroids: CentroidsView, membership: _Floats, n_threads: int) -> None: ...

def predict(
    matrix: MatrixView,
    subsets: PartitionView | None,
    vocabulary: VocabularyView,
    centroids: CentroidsView,
    membership: _Floats | None,
    labels: _Ints32 | None,
    divergence: _Floats | None,
    n_threads: int,
    log_lift: _Floats | None = None,
    known_share: _Floats | None = None,
) -> None: ...
def fill_idf(n_rows: float, rows_with_feature: _Floats, out: _Floats) -> None: ...
def weigh_columns(
    n_rows: float,
    rows_with_feature: _Floats,
    n_subsets: _Ints32,
    min_subsets: int,
    log_idf: bool,
    out: _Floats32,
) -> None: ...

# Shards.

def sampled_ranks(n_rows: int, most: int) -> list[int]: ...
def take_cells(
    prepared: PreparedMatrix,
    subset: _Ints32,
    column: _Ints32,
    presence: _Floats32,
    mass: _Floats32,
    subset_mass: _Floats,
    smoothing: float,
) -> None: ...

class ShardState:
    def __init__(self, prepared: PreparedMatrix, options: _Settings, first_rank: int) -> None: ...
    def advance(
        self,
        centroids: CentroidsView | None,
        start: _Floats | None,
        seed: int,
        n_threads: int,
        sums: _Floats32 | None = None,
        places: _Ints32 | None = None,
        joint: _Floats | None = None,
        membership: _Floats | None = None,
        labels: _Ints32 | None = None,
    ) -> tuple[float, float, float]: ...  # change, peak, score

# Naive Bayes.

class ReadingView:
    def __init__(
        self,
        event: Literal["counts", "presence", "measurements"],
        threshold: float,
        n_features: int,
        feature_of: _Ints32 | None,
    ) -> None: ...

class LikelihoodView:
    def __init__(
        self,
        reading: ReadingView,
        n_classes: int,
        table: _Floats,
        bias: _Floats,
        rate: _Floats | None,
        stiff_of: _Ints32 | None,
        stiff: _Floats | None,
    ) -> None: ...

def count_by_class(
    matrix: MatrixView,
    reading: ReadingView,
    labels: _Ints32,
    weights: _Floats | None,
    n_classes: int,
    sums: _Floats | None,
    centres: _Floats | None,
    coverage: _Floats | None,
    n_threads: int,
) -> None: ...
def score_by_class(
    matrix: MatrixView,
    views: list[LikelihoodView],
    log_prior: _Floats,
    exposure: _Floats | None,
    start: _Floats | None,
    answer: Literal["joint", "log_posterior", "posterior"],
    out: _Floats | None,
    labels: _Ints32 | None,
    n_threads: int,
) -> None: ...
