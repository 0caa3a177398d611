"""Event models that count events and smooth the counts: the shared parts, and the two simplest."""

from typing import Self

import numpy as np

from crosspart._utils.types import Codes, Fields, Floats, Mask
from crosspart.kernels.bayes import Likelihood
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events.base import TINY, EventModel, spread_rows
from crosspart.naive_bayes.rows import Batch, Rows


def log_smoothed(counts: Floats, alpha: float | Floats, divisor: Floats | None = None) -> Floats:
    """Return log((counts + alpha) / divisor), classes by features.

    `divisor` is 2D and broadcasts against `counts`. By default it makes each row sum to 1.
    """
    table = counts + np.maximum(alpha, TINY)
    divisor = table.sum(axis=1, keepdims=True) if divisor is None else np.maximum(divisor, TINY)
    log_divisor = np.log(divisor)
    if not np.isfinite(log_divisor).all():
        raise ValueError("the counts are so large that their totals overflow float64")
    np.log(table, out=table)
    table -= log_divisor
    return table


class Discrete(EventModel):
    """An event model whose parameters are one table of logs, classes by features.

    Unless a subclass says otherwise, each occurrence of a feature adds that feature's entry to the
    row's log-likelihood.
    """

    def feature_counts(self) -> Floats:
        """Return the weighted number of events seen, classes by features."""
        raise NotImplementedError

    def estimate_log_table(self) -> Floats:
        """Return a new table of log-probabilities, or for `Poisson` of log rates."""
        raise NotImplementedError

    def log_table(self) -> Floats:
        """Return the same table, read-only and kept between calls."""
        if self._derived.log_table is None:
            table = self.estimate_log_table()
            table.flags.writeable = False
            self._derived.log_table = table
        return self._derived.log_table

    def _make_likelihood(self) -> Likelihood:
        # The likelihood has its own copy of the table, so keeping this one would double the memory.
        return Likelihood(self.estimate_log_table(), reading=self.reading)

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return each count times the log-probability of its feature."""
        return values * self.log_table()


class Counted(Discrete):
    """A discrete model whose statistics are a dense table of counts, classes by features."""

    adds_in_place = True
    counts: Floats

    def start(self, n_classes: int, n_features: int) -> None:
        """Set the counts to zero."""
        self.counts = np.zeros((n_classes, n_features))
        super().start(n_classes, n_features)

    def continue_from(self, earlier: Self) -> None:
        """Take over the table of counts, without copying it."""
        self.counts = earlier.counts
        super().continue_from(earlier)

    def add(self, batch: Batch) -> None:
        """Count the batch."""
        self._count(batch)
        super().add(batch)

    def _count(self, batch: Batch) -> None:
        """Add to the table in place."""
        if not self.counts.flags.carray:  # such as a read-only memory map from joblib
            self.counts = np.array(self.counts, order="C")
        batch.add_counts(batch.rows.matrix, self.reading, out=self.counts)

    def widen(self, places: Codes, n_classes: int) -> None:
        """Give the new classes counts of zero."""
        self.counts = spread_rows(self.counts, places, n_classes)
        super().widen(places, n_classes)

    def merge(self, other: Self) -> None:
        """Add the other's counts."""
        self._merge_counts(other)
        super().merge(other)

    def _merge_counts(self, other: Self) -> None:
        self.counts = self.counts + other.counts

    def feature_counts(self) -> Floats:
        """Return the table of counts itself."""
        return self.counts

    def to_fields(self) -> Fields:
        """Include the counts."""
        return super().to_fields() | {"counts": self.counts}

    def restore_counts(self, fields: Fields, class_weights: Floats) -> Self:
        """Take the saved counts, as the last step of a subclass's `from_fields`."""
        self.counts = fields["counts"]
        self.set_class_weights(class_weights)
        return self


class Multinomial(Counted):
    """Each class draws a row's events from one distribution over the features."""

    kind = "multinomial"

    def __init__(
        self, *, alpha: float | Floats = defaults.ALPHA, columns: Mask | None = None
    ) -> None:
        super().__init__(columns, "counts")
        self.alpha = alpha

    def estimate_log_table(self) -> Floats:
        """Return log p(feature|class)."""
        return log_smoothed(self.counts, self.alpha)

    def to_fields(self) -> Fields:
        """Include the smoothing."""
        return super().to_fields() | {"alpha": self.alpha}

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        events = cls(alpha=fields["alpha"], columns=fields["columns"])
        return events.restore_counts(fields, class_weights)


class Bernoulli(Counted):
    """Each feature is present in a row or absent from it, and both count as evidence.

    A value above `threshold` is a presence. With `threshold=None` the values are 0 or 1 already.
    """

    kind = "bernoulli"

    def __init__(
        self,
        *,
        alpha: float | Floats = defaults.ALPHA,
        threshold: float | None = defaults.BINARIZE,
        columns: Mask | None = None,
    ) -> None:
        if threshold is None:
            super().__init__(columns, "counts")
        else:
            super().__init__(columns, "presence", threshold)
        self.alpha = alpha
        self.threshold = threshold

    def estimate_log_table(self) -> Floats:
        """Return log p(present|class)."""
        return self._log_share(self.counts)

    def _log_absent(self) -> Floats:
        return self._log_share(np.maximum(self.class_weights[:, None] - self.counts, 0))

    def _log_share(self, counts: Floats) -> Floats:
        # Each of the two outcomes is smoothed.
        divisor = self.class_weights[:, None] + 2 * np.maximum(self.alpha, TINY)
        return log_smoothed(counts, self.alpha, divisor)

    def _make_likelihood(self) -> Likelihood:
        # Start from the row that has nothing, and let each presence add its log odds. The kernels
        # can then skip the zeros.
        log_odds = self.estimate_log_table()
        log_absent = self._log_absent()
        log_odds -= log_absent
        return Likelihood(log_odds, log_absent.sum(axis=1), reading=self.reading)

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return the log-probability of each presence or absence."""
        present = values if self.threshold is None else values > self.threshold
        return present * self.estimate_log_table() + (1 - present) * self._log_absent()

    def to_fields(self) -> Fields:
        """Include the smoothing and the threshold."""
        return super().to_fields() | {"alpha": self.alpha, "threshold": self.threshold}

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        events = cls(
            alpha=fields["alpha"], threshold=fields["threshold"], columns=fields["columns"]
        )
        return events.restore_counts(fields, class_weights)
