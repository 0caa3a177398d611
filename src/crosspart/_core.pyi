from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_F64 = NDArray[np.float64]
_F32 = NDArray[np.float32]
_I32 = NDArray[np.int32]

DEFAULTS: dict[str, Any]
LIMITS: dict[str, int]
NUMBER_TYPES: dict[str, int]

class BadRow(Exception): ...
class NoFeatures(Exception): ...

def available_builds() -> list[str]: ...
def select_build(name: str) -> None: ...
def build_info() -> dict[str, Any]: ...
def openmp_threads() -> int: ...
def forbid_threads() -> None: ...
def permitted_threads(wanted: Any) -> int: ...
def address_of(memory: NDArray[np.uint8]) -> int: ...

class MatrixView:
    shape: tuple[int, int]
    values: NDArray[Any]
    columns: Any
    offsets: Any
    def __init__(
        self,
        shape: tuple[int, ...],
        value_type: int,
        values: NDArray[Any],
        columns: Any = ...,
        offsets: Any = ...,
    ) -> None: ...

class PartitionView:
    def __init__(
        self,
        n_subsets: int,
        subsets: _I32,
        offsets: NDArray[np.int64] | None = ...,
        shares: _F32 | None = ...,
    ) -> None: ...

class CentroidsView:
    def __init__(
        self, table: _F32, log_norm: _F32, by_cluster: _F64, side: _F64 | None, beta: float
    ) -> None: ...

class VocabularyView:
    def __init__(
        self, log_counts: bool, feature_of: _I32, column_weight: _F32, feature_mass: _F32
    ) -> None: ...

class PreparedMatrix:
    def __init__(
        self,
        matrix: MatrixView,
        subsets: PartitionView | None,
        weights: _F64 | None,
        log_idf: bool,
        smoothing: float,
        min_subsets: int,
        pooled: bool,
        column_weights: _F32 | None,
        n_threads: int,
    ) -> None: ...
    @property
    def sizes(self) -> tuple[int, int, int, int]: ...
    def describe(
        self, feature_of: _I32, column_weight: _F32, feature_mass: _F32, row_weight: _F32
    ) -> None: ...
    def describe_cells(self, subset: _I32, feature: _I32, presence: _F32, mass: _F32) -> None: ...
    def fit(
        self,
        options: Any,
        start: _F64 | None,
        seed: int,
        membership: _F64 | None,
        labels: _I32 | None,
        centroids: CentroidsView,
        progress: Callable[[int, float, float], object] | None,
        n_threads: int,
        exchange: Callable[[float], tuple[float, ...]] | None = ...,
        sums: _F32 | None = ...,
        joint: _F64 | None = ...,
        stop: Any = ...,
    ) -> tuple[float, float, int, int, bool]: ...
    def update_centroids(
        self,
        options: Any,
        membership: _F64,
        previous: _F64 | None,
        centroids: CentroidsView,
        n_threads: int,
    ) -> None: ...
    def assign(self, centroids: CentroidsView, membership: _F64, n_threads: int) -> None: ...

def predict(
    matrix: MatrixView,
    subsets: PartitionView | None,
    vocabulary: VocabularyView,
    centroids: CentroidsView,
    membership: _F64 | None,
    labels: _I32 | None,
    divergence: _F64 | None,
    n_threads: int,
) -> None: ...
def sampled_ranks(n_rows: int) -> list[int]: ...
def fill_idf(n_rows: float, rows_with_feature: _F64, out: _F64) -> None: ...
def weigh_columns(
    n_rows: float,
    rows_with_feature: _F64,
    n_subsets: _I32,
    min_subsets: int,
    log_idf: bool,
    out: _F32,
) -> None: ...
def take_cells(
    prepared: PreparedMatrix,
    subset: _I32,
    column: _I32,
    presence: _F32,
    mass: _F32,
    subset_mass: _F64,
    smoothing: float,
) -> None: ...

class ShardState:
    def __init__(self, prepared: PreparedMatrix, options: Any, first_rank: int) -> None: ...
    def advance(
        self,
        centroids: CentroidsView | None,
        start: _F64 | None,
        seed: int,
        n_threads: int,
        sums: _F32 | None = ...,
        places: _I32 | None = ...,
        joint: _F64 | None = ...,
        membership: _F64 | None = ...,
        labels: _I32 | None = ...,
    ) -> tuple[float, float, float]: ...

class ReadingView:
    def __init__(
        self, event: str, threshold: float, n_features: int, feature_of: _I32 | None
    ) -> None: ...

class LikelihoodView:
    def __init__(
        self,
        reading: ReadingView,
        n_classes: int,
        table: _F64,
        bias: _F64,
        rate: _F64 | None,
        stiff_of: _I32 | None,
        stiff: _F64 | None,
    ) -> None: ...

def count_by_class(
    matrix: MatrixView,
    reading: ReadingView,
    labels: _I32,
    weights: _F64 | None,
    n_classes: int,
    sums: _F64 | None,
    centres: _F64 | None,
    coverage: _F64 | None,
    n_threads: int,
) -> None: ...
def score_by_class(
    matrix: MatrixView,
    views: list[LikelihoodView],
    log_prior: _F64,
    exposure: _F64 | None,
    start: _F64 | None,
    answer: str,
    out: _F64 | None,
    labels: _I32 | None,
    n_threads: int,
) -> None: ...
