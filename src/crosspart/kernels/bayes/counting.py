"""Sums of rows by class: all that fitting a naive Bayes model needs from the data."""

import numpy as np
from numpy.typing import ArrayLike

from crosspart import _core
from crosspart._utils.matrix import MatrixView, as_matrix, as_weights, output
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Codes, Floats, MatrixLike
from crosspart.kernels.bayes.reading import COUNTS, Reading, check_threshold, explain_bad_row

MAX_TABLE_CELLS = 2**31  # 16 GiB of float64; a larger table is refused, not attempted
# If a column's stored entries lack less than this share of a class's weight, the column is full and
# the difference is rounding.
_ROUNDING_SHARE = 1e-12


def check_table_size(n_classes: int, n_features: int) -> None:
    """Refuse a table of classes by features that is over the limit, before it is allocated."""
    if n_classes * n_features > MAX_TABLE_CELLS:
        raise ValueError(
            f"{n_classes:,} classes x {n_features:,} features is over the limit of "
            f"{MAX_TABLE_CELLS:,}"
        )


def _sum_by_class(
    matrix: MatrixView,
    labels: ArrayLike,
    n_classes: int,
    *,
    reading: Reading,
    sample_weight: ArrayLike | None,
    n_threads: int | None,
    sums: Floats | None,
    centres: Floats | None = None,
    coverage: Floats | None = None,
) -> None:
    """Make one pass over the rows. The three tables are classes by features.

    The weighted values are added to `sums`; if it is None, the rows are only checked. With
    `centres`, it is their squared deviations from those that are added, and `coverage` gets the
    weight of the entries that were visited.
    """
    check_threshold(reading, matrix)
    labels = np.asarray(labels)
    if labels.dtype.kind not in "iub" or labels.max(initial=0) >= n_classes:
        raise ValueError(f"labels must be whole numbers below n_classes={n_classes}")
    n_rows, n_columns = matrix.shape
    try:
        _core.count_by_class(
            matrix,
            reading.view(reading.n_features(n_columns)),
            np.ascontiguousarray(labels, np.int32),
            as_weights(sample_weight, n_rows),
            n_classes,
            sums,
            centres,
            coverage,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        raise explain_bad_row(error, matrix, [reading]) from None


def check_rows(
    X: MatrixLike | MatrixView, reading: Reading = COUNTS, n_threads: int | None = None
) -> None:
    """Raise the error that counting X would, without counting."""
    matrix = as_matrix(X)
    one_class = np.zeros(matrix.shape[0], np.int32)
    _sum_by_class(
        matrix, one_class, 1, reading=reading, sample_weight=None, n_threads=n_threads, sums=None
    )


def class_counts(
    X: MatrixLike | MatrixView,
    labels: ArrayLike,
    n_classes: int,
    *,
    reading: Reading = COUNTS,
    sample_weight: ArrayLike | None = None,
    out: Floats | None = None,
    n_threads: int | None = None,
) -> Floats:
    """Add up the rows of each class.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        The rows.
    labels : array-like of int of shape (n_rows,)
        Each row's class, below `n_classes`. A row with a negative label is passed over.
    n_classes : int
        The number of classes.
    reading : Reading, default=Reading()
        Which columns to add, and how to read them. By default all, as counts.
    sample_weight : array-like of shape (n_rows,), default=None
        What each row is multiplied by.
    out : ndarray of shape (n_classes, n_features), default=None
        A C-ordered float64 table that the totals are *added to*. If a row is refused, others may
        have been added already.
    n_threads : int, default=None
        How many threads to use; see `thread_count`. The result is the same with any number.

    Returns
    -------
    ndarray of shape (n_classes, n_features)
        The totals. It is `out` if that was given.

    Examples
    --------
    >>> from crosspart.kernels import class_counts
    >>> class_counts([[1, 0], [2, 1], [0, 5]], [0, 0, 1], 2).tolist()
    [[3.0, 1.0], [0.0, 5.0]]
    """
    matrix = as_matrix(X)
    shape = (n_classes, reading.n_features(matrix.shape[1]))
    check_table_size(*shape)
    out = np.zeros(shape) if out is None else output(out, shape)
    _sum_by_class(
        matrix,
        labels,
        n_classes,
        reading=reading,
        sample_weight=sample_weight,
        n_threads=n_threads,
        sums=out,
    )
    return out


def class_moments(
    X: MatrixLike | MatrixView,
    labels: ArrayLike,
    n_classes: int,
    *,
    feature_of: Codes | None = None,
    sample_weight: ArrayLike | None = None,
    n_threads: int | None = None,
) -> tuple[Floats, Floats]:
    """Find the mean and the spread of each feature in each class.

    It makes two passes, and so stays accurate when the values are far from zero.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        Measurements, of either sign.
    labels : array-like of int of shape (n_rows,)
        Each row's class, from 0 to `n_classes` - 1.
    n_classes : int
        The number of classes.
    feature_of : ndarray of int32 of shape (n_columns,), default=None
        The index of each column's feature, or -1 to leave the column out. By default the features
        are the columns, in order.
    sample_weight : array-like of shape (n_rows,), default=None
        How many times each row counts.
    n_threads : int, default=None
        How many threads to use; see `thread_count`. The result is the same with any number.

    Returns
    -------
    means : ndarray of shape (n_classes, n_features)
        The weighted means. Those of a class with no weight are 0.
    squared_deviations : ndarray of shape (n_classes, n_features)
        The weighted sums of squared deviations from the means. Divide them by the classes' weights
        for variances.

    Examples
    --------
    >>> from crosspart.kernels import class_moments
    >>> means, squared_deviations = class_moments([[-1], [3], [10]], [0, 0, 1], 2)
    >>> means.tolist(), squared_deviations.tolist()
    ([[1.0], [10.0]], [[8.0], [0.0]])
    """
    matrix = as_matrix(X)
    labels = np.asarray(labels)
    reading = Reading("measurements", feature_of=feature_of)
    means = class_counts(
        matrix, labels, n_classes, reading=reading, sample_weight=sample_weight, n_threads=n_threads
    )
    weights = as_weights(sample_weight, matrix.shape[0])
    class_weights = np.bincount(labels, weights, n_classes)[:, None].astype(np.float64)
    means /= np.where(class_weights > 0, class_weights, 1)

    squared_deviations = np.zeros(means.shape)
    coverage = np.zeros(means.shape)
    _sum_by_class(
        matrix,
        labels,
        n_classes,
        reading=reading,
        sample_weight=weights,
        n_threads=n_threads,
        sums=squared_deviations,
        centres=means,
        coverage=coverage,
    )
    if matrix.offsets is not None:
        squared_deviations += _squared_deviations_of_zeros(means, class_weights, coverage)
    if not np.isfinite(squared_deviations.sum()):
        raise ValueError("X has values so large that their squares overflow float64")
    return means, squared_deviations


def _squared_deviations_of_zeros(means: Floats, class_weights: Floats, coverage: Floats) -> Floats:
    """Return what a sparse matrix's omitted zeros add: their weight times the mean squared.

    The tables may be large, so this is worked out in `coverage`.
    """
    zeros = np.subtract(class_weights, coverage, out=coverage)
    zeros *= zeros > _ROUNDING_SHARE * class_weights
    zeros *= means
    zeros *= means
    return zeros
