"""Measurements as independent normal variables."""

from typing import NamedTuple, Self

import numpy as np

from crosspart._utils.types import Codes, Fields, Floats, Mask
from crosspart.kernels.bayes import Likelihood, class_moments
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events.base import TINY, EventModel, spread_rows
from crosspart.naive_bayes.rows import Batch, Rows

# A feature is constant if its standard deviation is under this share of its mean. That is a few
# hundred units in the last place, which rounding in the sums can make by itself.
_ROUNDING_NOISE = 1e-13
# It is also constant if its variance is so small that a share of it could underflow.
_MIN_VARIANCE = 1e-280
# This keeps the variances positive with var_smoothing=0. Times _MIN_VARIANCE, it is still normal.
_MIN_VAR_SMOOTHING = 1e-24


class Variances(NamedTuple):
    """The smoothed variances of a Gaussian event model."""

    by_class: Floats  # classes by features, with `epsilon` included
    epsilon: Floats  # what smoothing added for each feature
    is_constant: Mask  # the features that did not vary in training, which scoring leaves out


class Gaussian(EventModel):
    """Each feature is normal within a class.

    `var_smoothing` times a feature's variance over all the rows is added to its variance in each
    class.
    """

    kind = "gaussian"
    means: Floats  # classes by features
    squared_deviations: Floats  # from those means, summed with the rows' weights

    def __init__(
        self, *, var_smoothing: float = defaults.VAR_SMOOTHING, columns: Mask | None = None
    ) -> None:
        super().__init__(columns, "measurements")
        self.var_smoothing = var_smoothing

    def start(self, n_classes: int, n_features: int) -> None:
        """Set the moments to zero."""
        self.means = np.zeros((n_classes, n_features))
        self.squared_deviations = self.means  # neither is ever written to
        super().start(n_classes, n_features)

    def continue_from(self, earlier: Self) -> None:
        """Take over the moments."""
        self.means = earlier.means
        self.squared_deviations = earlier.squared_deviations
        super().continue_from(earlier)

    def add(self, batch: Batch) -> None:
        """Pool the batch's moments with those so far. It is refused if its squares overflow."""
        means, squared_deviations = class_moments(
            batch.rows.matrix,
            batch.labels,
            batch.n_classes,
            feature_of=self.reading.feature_of,
            sample_weight=batch.weights,
            n_threads=batch.n_threads,
        )
        if np.count_nonzero(self.class_weights):
            self._pool(means, squared_deviations, batch.class_weights)
        else:
            self.means = means
            self.squared_deviations = squared_deviations
        super().add(batch)

    def widen(self, places: Codes, n_classes: int) -> None:
        """Give the new classes moments of zero."""
        self.means = spread_rows(self.means, places, n_classes)
        self.squared_deviations = spread_rows(self.squared_deviations, places, n_classes)
        super().widen(places, n_classes)

    def merge(self, other: Self) -> None:
        """Pool the other's moments with these."""
        self._pool(other.means, other.squared_deviations, other.class_weights)
        super().merge(other)

    def _pool(self, means: Floats, squared_deviations: Floats, class_weights: Floats) -> None:
        """Apply the pairwise update of Chan, Golub and LeVeque, before the weights are added."""
        new_share = (class_weights / np.maximum(self.class_weights + class_weights, TINY))[:, None]
        gap = means - self.means
        between = gap**2 * (new_share * self.class_weights[:, None])
        self.squared_deviations = self.squared_deviations + squared_deviations + between
        self.means = self.means + gap * new_share

    def variances(self) -> Variances:
        """Estimate the variances, in new arrays."""
        total_weight = max(self.class_weights.sum(), TINY)
        shares = (self.class_weights / total_weight)[:, None]
        overall_mean = (shares * self.means).sum(axis=0)
        within = self.squared_deviations.sum(axis=0) / total_weight
        between = (shares * (self.means - overall_mean) ** 2).sum(axis=0)
        overall = within + between
        is_constant = overall <= np.maximum((_ROUNDING_NOISE * overall_mean) ** 2, _MIN_VARIANCE)
        epsilon = max(self.var_smoothing, _MIN_VAR_SMOOTHING) * np.where(is_constant, 1, overall)
        by_class = self.squared_deviations / np.maximum(self.class_weights, TINY)[:, None] + epsilon
        return Variances(by_class, epsilon, is_constant)

    def _make_likelihood(self) -> Likelihood:
        variances = self.variances()
        variances.by_class[:, variances.is_constant] = np.inf  # which leaves them out
        return Likelihood.gaussian(self.means, variances.by_class, self.reading.feature_of)

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return the normal log-density of each value, or 0 for a constant feature."""
        variances = self.variances()
        squared_scores = (values - self.means) ** 2 / variances.by_class
        log_densities = -0.5 * (squared_scores + np.log(2 * np.pi * variances.by_class))
        return np.where(variances.is_constant, 0, log_densities)

    def to_fields(self) -> Fields:
        """Include the smoothing and the moments."""
        return super().to_fields() | {
            "var_smoothing": self.var_smoothing,
            "means": self.means,
            "squared_deviations": self.squared_deviations,
        }

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        events = cls(var_smoothing=fields["var_smoothing"], columns=fields["columns"])
        events.means = fields["means"]
        events.squared_deviations = fields["squared_deviations"]
        events.set_class_weights(class_weights)
        return events
