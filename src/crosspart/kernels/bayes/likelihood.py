"""A naive Bayes likelihood, laid out as the scoring kernel reads it."""

from typing import NamedTuple, Self

import numpy as np

from crosspart import _core
from crosspart._utils.matrix import aligned_table
from crosspart._utils.types import Codes, Floats, Mask
from crosspart.kernels.bayes.reading import COUNTS, Reading

_CLASS_PADDING = 4  # STORED_DOUBLES in the kernel: the doubles in its widest vector
# A table is transposed in pieces that stay in cache (256 kB), but are not so thin that the loop
# would cost more than the copying.
_CELLS_TRANSPOSED_AT_ONCE = 2**15
_MIN_ROWS_TRANSPOSED_AT_ONCE = 64
# A feature is far from zero if (mean / deviation)**2 / 2 is over this in some class. Up to it, the
# expanded square loses at most about 4 of float64's 16 digits.
_FAR_FROM_ZERO = 1e4


class _CentredFeatures(NamedTuple):
    """The Gaussian features that are scored as (value - mean)**2, without expanding the square."""

    place_of: Codes  # each feature's index in `table`, or -1
    table: Floats  # features by (mean, curvature) by padded classes


class Likelihood:
    """The log-likelihood of a row under each class, prepared for `class_scores`.

    It is ``bias + row @ weights.T - exposure * rate``. That covers the multinomial, Bernoulli and
    Poisson models; `Likelihood.gaussian` makes one for normal laws. The arrays are copied, so one
    likelihood can score many batches, from several threads.

    Parameters
    ----------
    weights : ndarray of shape (n_classes, n_features)
        What each unit of a feature adds, such as its log-probability. For "measurements", each
        feature has two columns in turn: for its value, and for its square.
    bias : float or ndarray of shape (n_classes,), default=0.0
        What every row gets.
    rate : ndarray of shape (n_classes,), default=None
        What each unit of a row's exposure takes away: for a Poisson model, the sum of its rates.
    reading : Reading, default=Reading()
        Which columns are the features, and how to read them. By default all, as counts.

    Attributes
    ----------
    reading : Reading
        As given.
    n_classes : int
        The number of classes.
    has_rate : bool
        Whether `rate` was given.
    table : ndarray
        The weights, transposed, and with zeros after the last class to fill a vector register.
    bias : ndarray
        The bias, padded likewise.
    view : LikelihoodView
        An opaque object for the kernels.

    Examples
    --------
    >>> import numpy as np
    >>> from crosspart.kernels import Likelihood, class_scores
    >>> likelihood = Likelihood(np.log([[0.9, 0.1], [0.5, 0.5]]))
    >>> np.exp(class_scores([[2, 0]], [likelihood], np.zeros(2))).round(2).tolist()
    [[0.81, 0.25]]
    """

    def __init__(
        self,
        weights: Floats,
        bias: float | Floats = 0.0,
        *,
        rate: Floats | None = None,
        reading: Reading = COUNTS,
    ) -> None:
        self._lay_out(weights, bias, reading, rate=rate)

    def _lay_out(
        self,
        weights: Floats,
        bias: float | Floats,
        reading: Reading,
        *,
        rate: Floats | None = None,
        centred: _CentredFeatures | None = None,
    ) -> None:
        n_classes, n_features = weights.shape
        if reading.event == "measurements":
            n_features //= 2  # each has a weight for its value, and then one for its square
        self.reading = reading
        self.n_classes = n_classes
        self.has_rate = rate is not None
        self.table = _by_padded_class(weights)
        self.bias = _padded_vector(np.broadcast_to(bias, n_classes))
        self.view = _core.LikelihoodView(
            reading.view(n_features),
            n_classes,
            self.table,
            self.bias,
            None if rate is None else _padded_vector(rate),
            None if centred is None else centred.place_of,
            None if centred is None else centred.table,
        )

    @classmethod
    def gaussian(cls, means: Floats, variances: Floats, feature_of: Codes | None = None) -> Self:
        """Make the likelihood of features that are independent and normal within each class.

        Parameters
        ----------
        means : ndarray of shape (n_classes, n_features)
            The means.
        variances : ndarray of shape (n_classes, n_features)
            The variances, all above 0. A feature whose variances are infinite is left out.
        feature_of : ndarray of int32 of shape (n_columns,), default=None
            The index of each column's feature, or -1 to leave the column out. By default the
            features are the columns, in order.

        Returns
        -------
        Likelihood
            One that reads its columns as measurements.
        """
        # The exponent is curvature * (value - mean)**2. Expanding the square lets zeros be skipped,
        # but would cancel digits where the mean is many deviations out.
        curvature = -0.5 / variances
        at_zero = curvature * means**2
        is_far = np.any(at_zero < -_FAR_FROM_ZERO, axis=0)
        centred = None
        if is_far.any():
            centred = _centre(is_far, means, curvature)
            at_zero[:, is_far] = 0
            curvature[:, is_far] = 0
        weights = _interleave(-2 * curvature * means, curvature)
        is_used = np.isfinite(variances[0])
        bias = at_zero.sum(axis=1) - 0.5 * np.log(2 * np.pi * variances[:, is_used]).sum(axis=1)

        likelihood: Self = cls.__new__(cls)
        reading = Reading("measurements", feature_of=feature_of)
        likelihood._lay_out(weights, bias, reading, centred=centred)
        return likelihood


def _centre(is_far: Mask, means: Floats, curvature: Floats) -> _CentredFeatures:
    table = _by_padded_class(_interleave(means[:, is_far], curvature[:, is_far]))
    place_of = np.where(is_far, np.cumsum(is_far) - 1, -1).astype(np.int32)
    return _CentredFeatures(place_of, table.reshape(np.count_nonzero(is_far), 2, -1))


def _interleave(first: Floats, second: Floats) -> Floats:
    """Return a table that has the columns of these two in turn."""
    return np.stack([first, second], axis=2).reshape(len(first), -1)


def _by_padded_class(by_class: Floats) -> Floats:
    """Transpose a table that has a row for each class, and pad its new rows with zeros."""
    n_classes, n_rows = by_class.shape
    width = n_classes + -n_classes % _CLASS_PADDING
    table = aligned_table(n_rows, width, np.float64)
    step = max(_CELLS_TRANSPOSED_AT_ONCE // n_classes, _MIN_ROWS_TRANSPOSED_AT_ONCE)
    for first in range(0, n_rows, step):
        rows = slice(first, first + step)
        table[rows, :n_classes] = by_class[:, rows].T
        table[rows, n_classes:] = 0
    return table


def _padded_vector(by_class: Floats) -> Floats:
    return _by_padded_class(by_class[:, None])[0]
