"""What every event model provides."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils.types import Codes, Fields, Floats, Mask
from crosspart.kernels.bayes import Event, Likelihood, Reading
from crosspart.naive_bayes.rows import Batch, Rows

# It stands in for a zero that would be divided by or have its log taken. Zero smoothing is thus
# taken as its limit: an unseen event is all but impossible, yet never makes a NaN.
TINY = 1e-300


@dataclass(slots=True)
class ScoreRequest:
    """The arguments of one call of `class_scores`, which the event models fill in together."""

    n_threads: int | None
    likelihoods: list[Likelihood] = field(default_factory=list)
    exposure: ArrayLike | None = None
    start: Floats | None = None


@dataclass(slots=True)
class DerivedTables:
    """Tables made on first use, so that a small batch costs only its own counts."""

    likelihood: Likelihood | None = None
    log_table: Floats | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return DerivedTables, ()  # pickles and deep copies make their own


class EventModel:
    """A law for some columns, with the statistics of the training rows that it needs.

    The constructor takes only settings. `start` or `continue_from` gives it statistics, and `add`,
    `widen` and `merge` change them. A subclass extends each of these five for its own statistics.
    They may share arrays with another event model, so they replace an array rather than write to
    it. The exception is a table too large to copy for each batch: with `adds_in_place`, `add` may
    change it, but must make any refusal of its own first.

    Attributes
    ----------
    columns : ndarray of bool, or None
        The columns of X that it describes, which are its features. None means all.
    reading : Reading
        How the kernels read those columns.
    class_weights : ndarray of shape (n_classes,)
        Each class's total weight in the training rows.
    """

    kind: ClassVar[str]
    adds_in_place: ClassVar[bool] = False
    category_columns: Sequence[int] = ()  # the columns that it wants as labels, not as numbers
    class_weights: Floats
    _derived: DerivedTables

    def __init__(self, columns: Mask | None, event: Event, threshold: float = 0.0) -> None:
        feature_of = None
        if columns is not None:
            feature_of = np.where(columns, np.cumsum(columns) - 1, -1).astype(np.int32)
        self.columns = columns
        self.reading = Reading(event, threshold, feature_of)

    # Learning.

    def start(self, n_classes: int, n_features: int) -> None:
        """Set the statistics to those of no rows."""
        self.set_class_weights(np.zeros(n_classes))

    def continue_from(self, earlier: Self) -> None:
        """Take over the statistics of an event model whose settings may differ."""
        self.set_class_weights(earlier.class_weights)

    def add(self, batch: Batch) -> None:
        """Add a batch of rows to the statistics."""
        self.set_class_weights(self.class_weights + batch.class_weights)

    def widen(self, places: Codes, n_classes: int) -> None:
        """Make room for new classes. `places` has the new index of each present one."""
        self.set_class_weights(spread_rows(self.class_weights, places, n_classes))

    def merge(self, other: Self) -> None:
        """Add the statistics of an event model that has the same classes and columns."""
        self.set_class_weights(self.class_weights + other.class_weights)

    def set_class_weights(self, class_weights: Floats) -> None:
        """Set the weights and drop the derived tables. Each change of the statistics ends here."""
        self.class_weights = class_weights
        self._derived = DerivedTables()

    # Scoring.

    def likelihood(self) -> Likelihood:
        """Return the law as the kernels score it."""
        if self._derived.likelihood is None:
            self._derived.likelihood = self._make_likelihood()
        return self._derived.likelihood

    def _make_likelihood(self) -> Likelihood:
        raise NotImplementedError

    def add_to_request(self, request: ScoreRequest, rows: Rows) -> None:
        """Have the rows' log-likelihood under this law included in their scores."""
        request.likelihoods.append(self.likelihood())

    def add_constant_terms(self, joint: Floats, rows: Rows) -> None:
        """Add to joint log-probabilities any terms left out for being the same in every class."""

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return one row's log-likelihood by class and feature. `values` are its features'."""
        raise NotImplementedError

    # Saving.

    def to_fields(self) -> Fields:
        """Return the settings and statistics, without the class weights, which all share."""
        return {"kind": self.kind, "columns": self.columns}

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        raise NotImplementedError


def spread_rows(table: Floats, places: Codes, n_rows: int) -> Floats:
    """Return a table of `n_rows` that has the rows of `table` at `places`, and zeros elsewhere."""
    spread = np.zeros((n_rows, *table.shape[1:]))
    spread[places] = table
    return spread
