"""Counts as independent Poisson variables."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from crosspart._utils.matrix import as_scipy, as_weights
from crosspart._utils.types import Codes, Fields, Floats, Mask
from crosspart.kernels.bayes import Likelihood
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events.base import ScoreRequest, spread_rows
from crosspart.naive_bayes.events.discrete import Counted, log_smoothed
from crosspart.naive_bayes.rows import Batch, Rows


class Poisson(Counted):
    """A count's mean is its feature's rate in the class, times the row's exposure.

    The rate is (count + c1) / (exposure + c2), from the class's totals. A row's exposure comes
    from its metadata; failing that, it is the row's total with `by_length`, and otherwise 1.
    """

    kind = "poisson"
    class_exposures: Floats  # each class's weighted total; `by_length` uses the counts instead
    needs_exposure: bool  # some training rows came with exposures, so 1 would be in other units

    def __init__(
        self,
        *,
        c1: float = defaults.C1,
        c2: float = defaults.C2,
        by_length: bool = False,
        columns: Mask | None = None,
    ) -> None:
        super().__init__(columns, "counts")
        self.c1 = c1
        self.c2 = c2
        self.by_length = by_length

    def start(self, n_classes: int, n_features: int) -> None:
        """Set the exposures to zero too."""
        self.class_exposures = np.zeros(n_classes)
        self.needs_exposure = False
        super().start(n_classes, n_features)

    def continue_from(self, earlier: Self) -> None:
        """Take over the exposures too, and keep their meaning."""
        self.class_exposures = earlier.class_exposures
        self.needs_exposure = earlier.needs_exposure
        self.by_length = earlier.by_length
        super().continue_from(earlier)

    def add(self, batch: Batch) -> None:
        """Add the batch's exposures, and then, as these may be refused, its counts."""
        exposure = as_weights(self._given_exposure(batch.rows), len(batch.labels), "exposure")
        if exposure is None:
            added = batch.class_weights
        else:
            weighted = exposure if batch.weights is None else exposure * batch.weights
            added = np.bincount(batch.labels, weighted, batch.n_classes).astype(np.float64)
            self.needs_exposure = True
        self.class_exposures = self.class_exposures + added
        super().add(batch)

    def widen(self, places: Codes, n_classes: int) -> None:
        """Give the new classes exposures of zero too."""
        self.class_exposures = spread_rows(self.class_exposures, places, n_classes)
        super().widen(places, n_classes)

    def merge(self, other: Self) -> None:
        """Add the other's exposures too, if they mean the same."""
        if self.needs_exposure != other.needs_exposure:
            raise ValueError("cannot merge models that differ in exposure")
        self.class_exposures = self.class_exposures + other.class_exposures
        super().merge(other)

    def _given_exposure(self, rows: Rows) -> ArrayLike | None:
        if rows.metadata.exposure is None and self.needs_exposure:
            raise ValueError(
                "this model was fitted with exposures, so new rows need theirs: pass exposure="
            )
        return rows.metadata.exposure

    def _exposure(self, rows: Rows) -> ArrayLike | None:
        """Return the rows' exposures, or None if they are the rows' totals."""
        given = self._given_exposure(rows)
        if given is None and not self.by_length:
            return 1.0
        return given

    def estimate_log_table(self) -> Floats:
        """Return the log rates."""
        exposures = self.counts.sum(axis=1) if self.by_length else self.class_exposures
        return log_smoothed(self.counts, self.c1, (exposures + self.c2)[:, None])

    def _make_likelihood(self) -> Likelihood:
        log_rates = self.estimate_log_table()
        return Likelihood(log_rates, rate=np.exp(log_rates).sum(axis=1), reading=self.reading)

    def add_to_request(self, request: ScoreRequest, rows: Rows) -> None:
        """Pass on the exposures too."""
        request.exposure = self._exposure(rows)
        super().add_to_request(request, rows)

    def add_constant_terms(self, joint: Floats, rows: Rows) -> None:
        """Add each row's sum of count * log(exposure) - log(count!)."""
        from scipy.special import gammaln, xlogy  # slow to import, and most commands do without

        columns = np.arange(rows.matrix.shape[1])
        if self.columns is not None:
            columns = columns[self.columns]
        # Indexing makes a copy, so the changes below never reach the caller's matrix.
        counts = sparse.csr_array(as_scipy(rows.matrix), dtype=np.float64)[:, columns]
        counts.sum_duplicates()
        totals = counts.sum(axis=1)
        counts.data = gammaln(counts.data + 1)
        log_factorials = counts.sum(axis=1)
        exposure = self._exposure(rows)
        joint += (xlogy(totals, totals if exposure is None else exposure) - log_factorials)[:, None]

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return the Poisson log-probability of each count."""
        from scipy.special import gammaln, xlogy

        exposure = self._exposure(row)
        if exposure is None:
            exposure = values.sum()
        log_rates = self.estimate_log_table()
        means = np.multiply(exposure, np.exp(log_rates))
        return values * log_rates - means + xlogy(values, exposure) - gammaln(values + 1)

    def to_fields(self) -> Fields:
        """Include the smoothing and the exposures."""
        return super().to_fields() | {
            "c1": self.c1,
            "c2": self.c2,
            "by_length": self.by_length,
            "class_exposures": self.class_exposures,
            "needs_exposure": self.needs_exposure,
        }

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        events = cls(
            c1=fields["c1"],
            c2=fields["c2"],
            by_length=fields["by_length"],
            columns=fields["columns"],
        )
        events.class_exposures = fields["class_exposures"]
        events.needs_exposure = fields["needs_exposure"]
        return events.restore_counts(fields, class_weights)
