"""Naive Bayes counts and log-likelihoods."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from crosspart import _core
from crosspart._utils.matrix import (
    MatrixView,
    aligned_table,
    as_matrix,
    as_weights,
    output,
    refusal,
)
from crosspart._utils.threads import thread_count

Floats = NDArray[np.float64]
Answer = Literal["joint", "log_posterior", "posterior", "labels"]
MAX_TABLE_CELLS = 2**31
_STIFFNESS = 1e4
_BLAS_CLASSES = 20
_BLAS_DENSITY = 0.3  # below it, skipping the zeros wins


@dataclass(frozen=True)
class Reading:
    """How values are read: as "counts", as "presence" above a threshold, or as signed "measurements"."""

    event: Literal["counts", "presence", "measurements"] = "counts"
    threshold: float = 0.0
    feature_of: NDArray[np.int32] | None = (
        None  # each column's feature, or -1; None for all, in order
    )

    def n_features(self, n_columns: int) -> int:
        return n_columns if self.feature_of is None else int(self.feature_of.max()) + 1

    def view(self, n_features: int) -> _core.ReadingView:
        return _core.ReadingView(self.event, self.threshold, n_features, self.feature_of)


COUNTS = Reading()


def _count(
    matrix: MatrixView,
    reading: Reading,
    labels: Any,
    weights: Any,
    n_classes: int,
    tables: tuple[Any, Any, Any],
    n_threads: int | None,
) -> None:
    if reading.threshold < 0 and matrix.offsets is not None:
        raise ValueError("Cannot binarize a sparse matrix with threshold < 0")
    labels, (sums, centres, coverage) = np.asarray(labels), tables
    if labels.dtype.kind not in "iub" or labels.max(initial=0) >= n_classes:
        raise ValueError(f"labels must be whole numbers below n_classes={n_classes}")
    try:
        _core.count_by_class(
            matrix,
            reading.view(reading.n_features(matrix.shape[1])),
            np.ascontiguousarray(labels, np.int32),
            as_weights(weights, matrix.shape[0]),
            n_classes,
            sums,
            centres,
            coverage,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise refusal(matrix, error.args[0], counted=_counted_columns([reading], matrix)) from None


def _counted_columns(readings: list[Reading], matrix: MatrixView) -> NDArray[np.bool_]:
    counted = np.zeros(matrix.shape[1], bool)
    for reading in readings:
        counted |= reading.event == "counts" and (
            reading.feature_of is None or reading.feature_of >= 0
        )
    return counted


def check_table_size(n_classes: int, n_features: int) -> tuple[int, int]:
    if n_classes * n_features > MAX_TABLE_CELLS:
        raise ValueError(
            f"{n_classes:,} classes x {n_features:,} features is over the limit of {MAX_TABLE_CELLS:,}"
        )
    return n_classes, n_features


def check_rows(X: Any, reading: Reading = COUNTS, n_threads: int | None = None) -> None:
    """Raise the error that counting X would, without counting."""
    matrix = as_matrix(X)
    _count(
        matrix, reading, np.zeros(matrix.shape[0], np.int32), None, 1, (None, None, None), n_threads
    )


def class_counts(
    X: Any,
    labels: Any,
    n_classes: int,
    *,
    reading: Reading = COUNTS,
    sample_weight: Any = None,
    out: Floats | None = None,
    n_threads: int | None = None,
) -> Floats:
    """Each class's column totals, added to `out` if it is given. Rows with a negative label are passed over."""
    matrix = as_matrix(X)
    shape = check_table_size(n_classes, reading.n_features(matrix.shape[1]))
    out = np.zeros(shape) if out is None else output(out, shape)
    _count(matrix, reading, labels, sample_weight, n_classes, (out, None, None), n_threads)
    return out


def class_moments(
    X: Any,
    labels: Any,
    n_classes: int,
    *,
    feature_of: NDArray[np.int32] | None = None,
    sample_weight: Any = None,
    n_threads: int | None = None,
) -> tuple[Floats, Floats]:
    """Each class's column means, and its sums of squared deviations from them, in two passes."""
    matrix, reading = as_matrix(X), Reading("measurements", 0, feature_of)
    means = class_counts(
        matrix, labels, n_classes, reading=reading, sample_weight=sample_weight, n_threads=n_threads
    )
    sizes = np.bincount(labels, as_weights(sample_weight, matrix.shape[0]), n_classes)[
        :, None
    ].astype(np.float64)
    means /= np.where(sizes > 0, sizes, 1)
    squares, zeros = np.zeros(means.shape), np.zeros(means.shape)
    _count(matrix, reading, labels, sample_weight, n_classes, (squares, means, zeros), n_threads)
    if matrix.offsets is not None:
        np.subtract(sizes, zeros, out=zeros)
        zeros *= zeros > 1e-12 * sizes  # what is left of a full column is rounding, not zeros
        zeros *= means
        zeros *= means
        squares += zeros
    if not np.isfinite(squares.sum()):
        raise ValueError("X has values so large that their squares overflow float64")
    return means, squares


def _padded(by_class: Floats) -> Floats:
    """Classes x anything, as the kernels read it: transposed, with classes padded to a multiple of 4."""
    n_classes, n_rows = by_class.shape
    table = aligned_table(n_rows, -(-n_classes // 4) * 4, np.float64)
    step = max(2**15 // n_classes, 64)
    for first in range(0, n_rows, step):
        table[first : first + step, :n_classes] = by_class[:, first : first + step].T
        table[first : first + step, n_classes:] = 0
    return table


class Likelihood:
    """log p(row|class) = bias + row @ weights.T - exposure * rate, laid out for the kernels."""

    def __init__(
        self,
        weights: Floats,
        bias: Any = 0.0,
        *,
        rate: Floats | None = None,
        reading: Reading = COUNTS,
    ) -> None:
        self._lay_out(reading, weights, bias, rate, None, None)

    def _lay_out(
        self, reading: Reading, weights: Floats, bias: Any, rate: Any, stiff_of: Any, stiff: Any
    ) -> None:
        self.reading, self.n_classes, self.table = reading, len(weights), _padded(weights)
        self.bias = _padded(np.broadcast_to(bias, self.n_classes)[:, None])[0]
        self.has_rate = rate is not None
        self.view = _core.LikelihoodView(
            reading.view(weights.shape[1] // (2 if reading.event == "measurements" else 1)),
            self.n_classes,
            self.table,
            self.bias,
            None if rate is None else _padded(rate[:, None])[0],
            stiff_of,
            stiff,
        )

    @classmethod
    def gaussian(
        cls, means: Floats, variances: Floats, feature_of: NDArray[np.int32] | None = None
    ) -> "Likelihood":
        """Independent normal laws. A feature of infinite variance is left out."""
        curvature = -0.5 / variances
        at_zero = curvature * means**2
        # Expanding the square lets zeros be skipped, but would cancel digits where the mean is many deviations out.
        is_stiff = (at_zero < -_STIFFNESS).any(axis=0)
        stiff = np.stack([means[:, is_stiff], curvature[:, is_stiff]], axis=2).reshape(
            len(means), -1
        )
        at_zero[:, is_stiff] = curvature[:, is_stiff] = 0
        weights = np.stack([-2 * curvature * means, curvature], axis=2).reshape(len(means), -1)
        bias = at_zero.sum(axis=1) - 0.5 * np.log(
            2 * np.pi * variances[:, np.isfinite(variances[0])]
        ).sum(axis=1)
        stiff_of = np.where(is_stiff, np.cumsum(is_stiff) - 1, -1).astype(np.int32)
        stiff_table = _padded(stiff).reshape(int(is_stiff.sum()), 2, -1) if is_stiff.any() else None
        likelihood = cls.__new__(cls)
        likelihood._lay_out(
            Reading("measurements", 0, feature_of), weights, bias, None, stiff_of, stiff_table
        )
        return likelihood


def _scored_by_blas(
    matrix: MatrixView,
    likelihoods: list[Likelihood],
    log_prior: Floats,
    answer: Answer,
    out: NDArray[Any],
) -> bool:
    """Dense counts against many classes are a matrix product, which BLAS does better. False if it did not."""
    if (
        matrix.offsets is not None
        or len(log_prior) < _BLAS_CLASSES
        or matrix.shape[0] < 64
        or len(likelihoods) != 1
    ):
        return False
    (model,), n_classes = likelihoods, len(log_prior)
    plain = (
        model.reading.event == "counts" and model.reading.feature_of is None and not model.has_rate
    )
    if not plain or (len(model.table), model.n_classes) != (matrix.shape[1], n_classes):
        return False
    sample = matrix.values[:: matrix.shape[0] // 16]
    if np.count_nonzero(sample) < _BLAS_DENSITY * sample.size:
        return False
    step = max(2**19 // max(matrix.shape[1], n_classes), 64)
    for first in range(0, matrix.shape[0], step):
        block, part = matrix.values[first : first + step], out[first : first + step]
        if not block.min() >= 0:
            return False
        with np.errstate(all="ignore"):
            product = np.ascontiguousarray(block @ model.table[:, :n_classes])
        try:
            bias = log_prior + model.bias[:n_classes]
            class_scores(block, [], bias, answer=answer, start=product, out=part, n_threads=1)
        except ValueError:
            return False  # the kernel will name the row
    return True


def class_scores(
    X: Any,
    likelihoods: list[Likelihood],
    log_prior: Floats,
    *,
    answer: Answer = "joint",
    exposure: Any = None,
    start: Floats | None = None,
    out: NDArray[Any] | None = None,
    n_threads: int | None = None,
) -> NDArray[Any]:
    """The log prior plus the summed log-likelihoods ("joint"), the posterior or its log, or the best class.

    Without `exposure`, a likelihood that has a rate takes each row's total for it. `start` holds
    log-likelihoods worked out elsewhere, rows by classes, to add these to.
    """
    matrix = as_matrix(X)
    n_rows, labels_only = matrix.shape[0], answer == "labels"
    out = output(out, (n_rows,), np.int32) if labels_only else output(out, (n_rows, len(log_prior)))
    if matrix.offsets is not None and any(
        likelihood.reading.threshold < 0 for likelihood in likelihoods
    ):
        raise ValueError("Cannot binarize a sparse matrix with threshold < 0")
    if start is None and _scored_by_blas(matrix, likelihoods, log_prior, answer, out):
        return out
    try:
        _core.score_by_class(
            matrix,
            [likelihood.view for likelihood in likelihoods],
            log_prior,
            as_weights(exposure, n_rows, "exposure"),
            start,
            "joint" if labels_only else answer,
            None if labels_only else out,
            out if labels_only else None,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        readings = [likelihood.reading for likelihood in likelihoods]
        raise refusal(matrix, error.args[0], counted=_counted_columns(readings, matrix)) from None
    return out
