"""Scoring rows against the classes of a naive Bayes model."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from crosspart import _core
from crosspart._utils.matrix import MatrixView, as_matrix, as_weights, output
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Array, Floats, MatrixLike
from crosspart.kernels.bayes.likelihood import Likelihood
from crosspart.kernels.bayes.reading import check_threshold, explain_bad_row

Answer: TypeAlias = Literal["joint", "log_posterior", "posterior", "labels"]

# Dense counts against many classes are a matrix product, which BLAS does better than our kernel.
# The three crossovers are empirical.
_BLAS_MIN_CLASSES = 20
_BLAS_MIN_ROWS = 64
_BLAS_MIN_DENSITY = 0.3  # below it, skipping the zeros wins
_ROWS_SAMPLED_FOR_DENSITY = 16
_BLAS_CELLS_AT_ONCE = 2**19  # so that a block in float64, and its product, take 4 MB each at most


def class_scores(
    X: MatrixLike | MatrixView,
    likelihoods: Sequence[Likelihood],
    log_prior: Floats,
    *,
    answer: Answer = "joint",
    exposure: ArrayLike | None = None,
    start: Floats | None = None,
    out: Array | None = None,
    n_threads: int | None = None,
) -> Array:
    """Score each row against each class, by Bayes' rule.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_columns)
        The rows.
    likelihoods : list of Likelihood
        Up to eight, such as one for each kind of column. Their log-likelihoods are added.
    log_prior : ndarray of float64 of shape (n_classes,)
        The log of each class's prior probability.
    answer : {"joint", "log_posterior", "posterior", "labels"}, default="joint"
        What to return: the log prior plus the log-likelihood; log p(class|row); p(class|row); or
        the index of the most probable class.
    exposure : float or array-like of shape (n_rows,), default=None
        The rows' exposures, for a likelihood that has a rate. By default, a row's exposure is the
        total of that likelihood's features.
    start : ndarray of float64 of shape (n_rows, n_classes), default=None
        Log-likelihoods that were worked out elsewhere, to be added too. It must be C-ordered.
    out : ndarray, default=None
        A C-ordered array to write to, of the result's shape and type.
    n_threads : int, default=None
        How many threads to use; see `thread_count`. The result is the same with any number.

    Returns
    -------
    ndarray
        For "labels", int32 of shape (n_rows,); otherwise float64 of shape (n_rows, n_classes). It
        is `out` if that was given.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart.kernels import Likelihood, class_scores
    >>> likelihoods = [Likelihood(np.log([[0.8, 0.2], [0.2, 0.8]]))]
    >>> X, log_prior = [[1, 0], [1, 3]], np.log([0.5, 0.5])
    >>> class_scores(X, likelihoods, log_prior, answer="posterior").round(2).tolist()
    [[0.8, 0.2], [0.06, 0.94]]
    >>> class_scores(X, likelihoods, log_prior, answer="labels").tolist()
    [0, 1]
    """
    matrix = as_matrix(X)
    n_rows = matrix.shape[0]
    n_classes = len(log_prior)
    wants_labels = answer == "labels"
    out = output(out, (n_rows,), np.int32) if wants_labels else output(out, (n_rows, n_classes))
    for likelihood in likelihoods:
        check_threshold(likelihood.reading, matrix)
    use_blas = start is None and _suits_blas(matrix, likelihoods, n_classes)
    if use_blas and _try_blas(matrix.values, likelihoods[0], log_prior, answer, out):
        return out
    try:
        _core.score_by_class(
            matrix,
            [likelihood.view for likelihood in likelihoods],
            log_prior,
            _as_exposures(exposure, n_rows),
            start,
            "joint" if answer == "labels" else answer,
            None if wants_labels else out,
            out if wants_labels else None,
            thread_count(n_threads),
        )
    except _core.BadRow as error:
        readings = [likelihood.reading for likelihood in likelihoods]
        raise explain_bad_row(error, matrix, readings) from None
    return out


def _as_exposures(exposure: ArrayLike | None, n_rows: int) -> Floats | None:
    # Checking one number as an array would be a third of the time of scoring one row.
    if isinstance(exposure, float) and 0 <= exposure < np.inf:
        return np.full(n_rows, exposure)
    return as_weights(exposure, n_rows, "exposure")


def _suits_blas(matrix: MatrixView, likelihoods: Sequence[Likelihood], n_classes: int) -> bool:
    """Tell whether the scores are a plain matrix product, and one that BLAS would do faster."""
    if matrix.offsets is not None or len(likelihoods) != 1:
        return False
    n_rows, n_columns = matrix.shape
    if n_classes < _BLAS_MIN_CLASSES or n_rows < _BLAS_MIN_ROWS:
        return False
    (likelihood,) = likelihoods
    reading = likelihood.reading
    if reading.event != "counts" or reading.feature_of is not None or likelihood.has_rate:
        return False
    if len(likelihood.table) != n_columns or likelihood.n_classes != n_classes:
        return False  # the kernel will say what does not match
    sample = matrix.values[:: n_rows // _ROWS_SAMPLED_FOR_DENSITY]
    return bool(np.count_nonzero(sample) >= _BLAS_MIN_DENSITY * sample.size)


def _try_blas(
    values: Array, likelihood: Likelihood, log_prior: Floats, answer: Answer, out: Array
) -> bool:
    """Fill `out` by matrix products. Return False at a bad row, which the kernel will then name."""
    n_rows, n_columns = values.shape
    n_classes = likelihood.n_classes
    weights = likelihood.table[:, :n_classes]
    bias = log_prior + likelihood.bias[:n_classes]
    step = max(_BLAS_CELLS_AT_ONCE // max(n_columns, n_classes), _BLAS_MIN_ROWS)
    for first in range(0, n_rows, step):
        rows = slice(first, first + step)
        block = values[rows]
        if not block.min() >= 0:  # a negative value or a NaN
            return False
        with np.errstate(all="ignore"):
            product = np.ascontiguousarray(block @ weights)
        try:
            # With no likelihoods, the kernel only turns the scores into the answer.
            class_scores(block, [], bias, answer=answer, start=product, out=out[rows], n_threads=1)
        except ValueError:
            return False
    return True
