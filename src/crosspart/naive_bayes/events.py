"""The event models: what each keeps of its training rows, and how that becomes a likelihood."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.matrix import MatrixView
from crosspart.kernels.bayes import Floats, Likelihood, Reading, class_counts, class_moments

# Zero smoothing is taken as its limit: an unseen event is all but impossible, yet never makes a NaN.
LEAST_SMOOTHING = 1e-300


class Batch(NamedTuple):
    matrix: MatrixView
    labels: NDArray[np.int32]
    n_classes: int
    weights: Floats | None
    sizes: Floats  # each class's weight in this batch
    exposure: Floats | None
    subsets: Any
    categories: Any
    n_threads: int | None

    def counts(self, reading: Reading, out: Floats | None = None) -> Floats:
        return class_counts(
            self.matrix,
            self.labels,
            self.n_classes,
            reading=reading,
            sample_weight=self.weights,
            out=out,
            n_threads=self.n_threads,
        )


def spread(table: Floats, rows: NDArray[np.intp], n_rows: int) -> Floats:
    """A table by class, with its rows moved to their places among more classes."""
    wider = np.zeros((n_rows, *table.shape[1:]))
    wider[rows] = table
    return wider


@dataclass
class Events:
    """`sizes`, which the methods take, is each class's total weight so far."""

    reading: Reading

    def take_settings(self, other: "Events") -> None:
        """Follow parameters that were set between two batches."""
        for name in vars(other).keys() & {"reading", "alpha", "c2", "var_smoothing", "shrinkage"}:
            setattr(self, name, getattr(other, name))

    def add(self, batch: Batch, sizes: Floats) -> None:
        raise NotImplementedError

    def widen(self, rows: NDArray[np.intp], n_classes: int) -> None:
        raise NotImplementedError

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        raise NotImplementedError

    def likelihood(self, sizes: Floats) -> Likelihood:
        raise NotImplementedError

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        """One row's log-likelihood, by class and feature."""
        raise NotImplementedError


@dataclass
class Counted(Events):
    alpha: Any = 1.0
    counts: Any = field(default=None)

    def add(self, batch: Batch, sizes: Floats) -> None:
        self.counts = batch.counts(
            self.reading, None if self.counts is None else np.require(self.counts, None, ["C", "W"])
        )

    def widen(self, rows: NDArray[np.intp], n_classes: int) -> None:
        self.counts = spread(self.counts, rows, n_classes)

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        self.counts = self.counts + other.counts

    def log_smoothed(self, counts: Floats, divisor: Floats | None = None) -> Floats:
        """log((counts + alpha) / divisor); by default the divisor makes each row sum to 1."""
        table = counts + np.maximum(self.alpha, LEAST_SMOOTHING)
        log_divisor = np.log(
            table.sum(axis=1) if divisor is None else np.maximum(divisor, LEAST_SMOOTHING)
        )
        if not np.isfinite(log_divisor).all():
            raise ValueError("the counts are so large that their totals overflow float64")
        np.log(table, out=table)
        table -= log_divisor[:, None] if log_divisor.ndim == 1 else log_divisor
        return table


@dataclass
class Multinomial(Counted):
    def log_probability(self, sizes: Floats) -> Floats:
        return self.log_smoothed(self.counts)

    def likelihood(self, sizes: Floats) -> Likelihood:
        return Likelihood(self.log_probability(sizes), reading=self.reading)

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        return values * self.log_probability(sizes)


@dataclass
class Bernoulli(Counted):
    def log_probability(self, sizes: Floats, present: bool = True) -> Floats:
        counts = self.counts if present else np.maximum(sizes[:, None] - self.counts, 0)
        return self.log_smoothed(
            counts, sizes[:, None] + 2 * np.maximum(self.alpha, LEAST_SMOOTHING)
        )

    def likelihood(self, sizes: Floats) -> Likelihood:
        odds, absent = self.log_probability(sizes), self.log_probability(sizes, present=False)
        odds -= absent
        return Likelihood(odds, absent.sum(axis=1), reading=self.reading)

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        present = values > self.reading.threshold if self.reading.event == "presence" else values
        return present * self.log_probability(sizes) + (1 - present) * self.log_probability(
            sizes, present=False
        )


@dataclass
class Poisson(Counted):
    """`alpha` is the paper's c1."""

    c2: float = 0.0
    by_length: bool = False
    exposures: Any = 0.0  # each class's total

    def add(self, batch: Batch, sizes: Floats) -> None:
        super().add(batch, sizes)
        if batch.exposure is not None:
            weights = batch.exposure if batch.weights is None else batch.exposure * batch.weights
            self.exposures = self.exposures + np.bincount(batch.labels, weights, batch.n_classes)
        else:
            self.exposures = self.exposures + batch.sizes

    def widen(self, rows: NDArray[np.intp], n_classes: int) -> None:
        super().widen(rows, n_classes)
        self.exposures = spread(self.exposures, rows, n_classes)

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        super().merge(other, sizes, other_sizes)
        self.exposures = self.exposures + other.exposures

    def log_rate(self) -> Floats:
        return self.log_smoothed(
            self.counts, (self.counts.sum(axis=1) if self.by_length else self.exposures) + self.c2
        )

    def likelihood(self, sizes: Floats) -> Likelihood:
        log_rate = self.log_rate()
        return Likelihood(log_rate, rate=np.exp(log_rate).sum(axis=1), reading=self.reading)

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        from scipy.special import gammaln, xlogy

        log_rate, exposure = self.log_rate(), values.sum() if exposure is None else exposure
        return (
            values * log_rate
            - exposure * np.exp(log_rate)
            + xlogy(values, exposure)
            - gammaln(values + 1)
        )


@dataclass
class Gaussian(Events):
    var_smoothing: float = 1e-9
    means: Any = None
    squares: Any = None  # of deviations from the means

    def add(self, batch: Batch, sizes: Floats) -> None:
        means, squares = class_moments(
            batch.matrix,
            batch.labels,
            batch.n_classes,
            feature_of=self.reading.feature_of,
            sample_weight=batch.weights,
            n_threads=batch.n_threads,
        )
        if self.means is None:
            self.means, self.squares = means, squares
        else:
            self.merge(Gaussian(self.reading, 0, means, squares), sizes, batch.sizes)

    def widen(self, rows: NDArray[np.intp], n_classes: int) -> None:
        self.means, self.squares = (
            spread(self.means, rows, n_classes),
            spread(self.squares, rows, n_classes),
        )

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        share = (other_sizes / np.maximum(sizes + other_sizes, LEAST_SMOOTHING))[:, None]
        gap = other.means - self.means
        self.squares = self.squares + other.squares + gap**2 * (share * sizes[:, None])
        self.means = self.means + gap * share

    def floor(self, sizes: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """What is added to each column's variances, and which columns are constant."""
        share = (sizes / max(sizes.sum(), LEAST_SMOOTHING))[:, None]
        mean = (share * self.means).sum(axis=0)
        variance = self.squares.sum(axis=0) / max(sizes.sum(), LEAST_SMOOTHING) + (
            share * (self.means - mean) ** 2
        ).sum(axis=0)
        constant = variance <= np.maximum((1e-13 * mean) ** 2, 1e-280)
        return max(self.var_smoothing, 1e-24) * np.where(constant, 1, variance), constant

    def variances(self, sizes: Floats, constant_as: float | None = None) -> Floats:
        floor, constant = self.floor(sizes)
        variances = self.squares / np.maximum(sizes, LEAST_SMOOTHING)[:, None] + floor
        if constant_as is not None:
            variances[:, constant] = constant_as
        return variances

    def likelihood(self, sizes: Floats) -> Likelihood:
        return Likelihood.gaussian(
            self.means, self.variances(sizes, np.inf), self.reading.feature_of
        )

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        variances = self.variances(sizes)
        terms = -0.5 * ((values - self.means) ** 2 / variances + np.log(2 * np.pi * variances))
        return np.where(self.floor(sizes)[1], 0, terms)
