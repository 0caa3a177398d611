"""How the naive Bayes kernels read a matrix, and what they say when they cannot.

An `Event` is what one value stands for. The *event models* of `crosspart.naive_bayes.events` are
the laws built on them. _native/bayes/events.pxi does the reading, and says how to add an event.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import numpy as np

from crosspart import _core
from crosspart._utils import checks
from crosspart._utils.matrix import MatrixView, refusal
from crosspart._utils.types import Codes

Event: TypeAlias = Literal["counts", "presence", "measurements"]
_EVENTS = get_args(Event)


@dataclass(frozen=True)
class Reading:
    """Which columns of a matrix are features, and what their values mean.

    Give the same reading to `class_counts`, for counting, and to `Likelihood`, for scoring.

    Parameters
    ----------
    event : {"counts", "presence", "measurements"}, default="counts"
        "counts" takes the values as they are, and refuses negative ones. "presence" takes 1 for a
        value above `threshold`, and otherwise 0. "measurements" takes any finite values.
    threshold : float, default=0.0
        For "presence". It may be negative only with dense input.
    feature_of : ndarray of int32 of shape (n_columns,), default=None
        The index of each column's feature, or -1 to leave the column out. By default the features
        are the columns, in order.

    Examples
    --------
    Count the rows in which each of the last two columns is above 1.

    >>> import numpy as np
    >>> from crosspart.kernels import Reading, class_counts
    >>> reading = Reading("presence", 1, np.array([-1, 0, 1], np.int32))
    >>> class_counts([[9, 2, 1], [9, 5, 3]], [0, 0], 1, reading=reading).tolist()
    [[2.0, 1.0]]
    """

    event: Event = "counts"
    threshold: float = 0.0
    feature_of: Codes | None = None

    def __post_init__(self) -> None:
        checks.one_of("event", self.event, _EVENTS)

    def n_features(self, n_columns: int) -> int:
        """Count the features.

        Parameters
        ----------
        n_columns : int
            The width of the matrix that is read.

        Returns
        -------
        int
            The width of the tables that are made from it.
        """
        return n_columns if self.feature_of is None else int(self.feature_of.max()) + 1

    def view(self, n_features: int) -> _core.ReadingView:
        """Hand the reading to the compiled core.

        Parameters
        ----------
        n_features : int
            The number of features.

        Returns
        -------
        ReadingView
            An opaque object for the kernels.
        """
        return _core.ReadingView(self.event, self.threshold, n_features, self.feature_of)


COUNTS = Reading()


def check_threshold(reading: Reading, matrix: MatrixView) -> None:
    """Refuse a threshold that would make a presence of each zero that a sparse matrix omits."""
    if reading.threshold < 0 and matrix.offsets is not None:
        raise ValueError("Cannot binarize a sparse matrix with threshold < 0")


def explain_bad_row(
    error: _core.BadRow, matrix: MatrixView, readings: Iterable[Reading]
) -> ValueError:
    """Return the error for a row that a kernel would not read in these ways."""
    counted = np.zeros(matrix.shape[1], bool)  # the columns that may not be negative
    for reading in readings:
        if reading.event == "counts":
            counted |= True if reading.feature_of is None else reading.feature_of >= 0
    return refusal(matrix, error.args[0], counted=counted)
