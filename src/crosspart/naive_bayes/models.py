"""The naive Bayes models that read every column alike."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crosspart._utils import checks
from crosspart._utils.matrix import MatrixView
from crosspart.kernels.bayes import Floats, Reading
from crosspart.naive_bayes.classifier import NaiveBayes, checked_prior, only_row
from crosspart.naive_bayes.events import Bernoulli, Gaussian, Multinomial, Poisson
from crosspart.naive_bayes.geometric import Geometric


class _Discrete(NaiveBayes):
    alpha: Any
    force_alpha: bool

    def _smoothing(self, n_columns: int) -> Any:
        if np.ndim(self.alpha) == 0:
            alpha: Any = checks.number("alpha", self.alpha)
        else:
            alpha = np.array(self.alpha, np.float64)
            if alpha.shape != (n_columns,) or not ((alpha >= 0) & (alpha < np.inf)).all():
                raise ValueError(
                    f"alpha must be one number, or {n_columns} of them, finite and not negative"
                )
        return alpha if self.force_alpha else np.maximum(alpha, 1e-10)

    @property
    def feature_count_(self) -> Floats:
        self._require_fit()
        return self._events[0].counts

    @property
    def feature_log_prob_(self) -> Floats:
        self._require_fit()
        if self._derived.log_probability is None:
            self._derived.log_probability = self._events[0].log_probability(self.class_count_)
            self._derived.log_probability.flags.writeable = False
        return self._derived.log_probability

    def _terms(self, matrix: MatrixView, categories: Any, exposure: Any) -> Floats:
        if isinstance(self._events[0], Multinomial):
            return only_row(matrix) * self.feature_log_prob_  # which is kept between calls
        return super()._terms(matrix, categories, exposure)


class MultinomialNB(_Discrete):
    """Naive Bayes for counts, with scikit-learn's parameters and attributes.

    `alpha=0` is taken as the limit of small values: a row that is impossible in every class goes to the class in
    which it has the fewest unseen events.
    """

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha, self.force_alpha, self.fit_prior, self.class_prior = (
            alpha,
            force_alpha,
            fit_prior,
            class_prior,
        )
        self.n_threads = n_threads

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        return [Multinomial(Reading(), self._smoothing(n_columns))]


class BernoulliNB(_Discrete):
    """Naive Bayes for presence and absence, with scikit-learn's parameters and attributes."""

    def __init__(
        self,
        *,
        alpha: Any = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha, self.force_alpha, self.fit_prior, self.class_prior = (
            alpha,
            force_alpha,
            fit_prior,
            class_prior,
        )
        self.binarize, self.n_threads = binarize, n_threads

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        reading = (
            Reading()
            if self.binarize is None
            else Reading("presence", checks.number("binarize", self.binarize))
        )
        return [Bernoulli(reading, self._smoothing(n_columns))]


class GaussianNB(NaiveBayes):
    """Naive Bayes for measurements, with scikit-learn's parameters and attributes.

    Unlike scikit-learn's it takes sparse input, and `var_smoothing` is a share of each column's own variance
    rather than of the largest, so no column's units matter. `epsilon_` therefore has one value a column. A
    column that is constant in training is ignored.
    """

    def __init__(
        self, *, priors: Any = None, var_smoothing: float = 1e-9, n_threads: int | None = None
    ) -> None:
        self.priors, self.var_smoothing, self.n_threads = priors, var_smoothing, n_threads

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        return [
            Gaussian(Reading("measurements"), checks.number("var_smoothing", self.var_smoothing))
        ]

    def _given_prior(self, n_classes: int) -> Floats | None:
        prior = None if self.priors is None else checked_prior(self.priors, n_classes)
        if prior is not None and not np.isclose(prior.sum(), 1):
            raise ValueError("The sum of the priors should be 1.")
        return prior

    @property
    def class_prior_(self) -> Floats:
        self._require_fit()
        return np.exp(self.class_log_prior_)

    @property
    def theta_(self) -> Floats:
        self._require_fit()
        return self._events[0].means

    @property
    def var_(self) -> Floats:
        self._require_fit()
        return self._events[0].variances(self.class_count_)

    @property
    def epsilon_(self) -> Floats:
        self._require_fit()
        return self._events[0].floor(self.class_count_)[0]


class PoissonNB(NaiveBayes):
    """Naive Bayes for counts as independent Poisson variables: rate = (count + c1) / (exposure + c2).

    A row's exposure is 1 unless the methods are given one, such as its length. With `exposure="length"` it is
    the row's total. `rate_` has the rates, classes by features.
    """

    _needs_exposure: bool

    def __init__(
        self,
        *,
        c1: float = 0.5,
        c2: float = 0.01,
        exposure: str | None = None,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.c1, self.c2, self.exposure = c1, c2, exposure
        self.fit_prior, self.class_prior, self.n_threads = fit_prior, class_prior, n_threads

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        by_length = self.exposure is not None and bool(
            checks.one_of("exposure", self.exposure, ["length"])
        )
        return [
            Poisson(
                Reading(),
                checks.number("c1", self.c1),
                None,
                checks.number("c2", self.c2),
                by_length,
            )
        ]

    def _learn_exposed(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, anew: bool, exposure: Any
    ) -> Self:
        if exposure is not None and self.exposure is not None:
            raise ValueError('give either exposure="length" or an array of exposures, not both')
        if not anew:
            self._exposure(exposure)
        self._learn(X, y, sample_weight, classes, anew, exposure=exposure)
        self._needs_exposure = exposure is not None or (not anew and self._needs_exposure)
        return self

    def _exposure(self, given: Any) -> Any:
        if given is None and self._needs_exposure:
            raise ValueError(
                "this model was fitted with exposures, so new rows need theirs: pass exposure="
            )
        return given if given is not None or self._events[0].by_length else 1.0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, exposure: Any = None) -> Self:
        return self._learn_exposed(X, y, sample_weight, None, True, exposure)

    def partial_fit(
        self,
        X: Any,
        y: Any,
        classes: Any = None,
        sample_weight: Any = None,
        *,
        exposure: Any = None,
    ) -> Self:
        return self._learn_exposed(
            X, y, sample_weight, classes, not self.__sklearn_is_fitted__(), exposure
        )

    def predict(self, X: Any, *, exposure: Any = None) -> NDArray[Any]:
        return self._answer(X, "labels", exposure)

    def predict_proba(self, X: Any, *, exposure: Any = None) -> Floats:
        return self._answer(X, "posterior", exposure)

    def predict_log_proba(self, X: Any, *, exposure: Any = None) -> Floats:
        return self._answer(X, "log_posterior", exposure)

    def predict_joint_log_proba(self, X: Any, *, exposure: Any = None) -> Floats:
        return self._answer(X, "joint", exposure)

    @property
    def feature_count_(self) -> Floats:
        self._require_fit()
        return self._events[0].counts

    @property
    def rate_(self) -> Floats:
        self._require_fit()
        return np.exp(self._events[0].log_rate())


class GeometricNB(_Discrete):
    """A multinomial model whose class distribution is the geometric mean over the class's subsets.

    What is peculiar to one book or source then hardly counts. Each subset's counts get `alpha` added, are
    normalised, and are mixed with `shrinkage` of the mean over all subsets. Without `subsets`, each class is
    one subset.
    """

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        shrinkage: float = 0.3,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha, self.shrinkage, self.fit_prior, self.class_prior = (
            alpha,
            shrinkage,
            fit_prior,
            class_prior,
        )
        self.n_threads = n_threads

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        return [
            Geometric(
                Reading(),
                checks.number("alpha", self.alpha),
                None,
                checks.number("shrinkage", self.shrinkage, 0, 1),
            )
        ]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, subsets: Any = None) -> Self:
        return self._learn(X, y, sample_weight, None, True, subsets=subsets)

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None, *, subsets: Any = None
    ) -> Self:
        return self._learn(
            X, y, sample_weight, classes, not self.__sklearn_is_fitted__(), subsets=subsets
        )

    @property
    def feature_count_(self) -> Floats:
        self._require_fit()
        return self._events[0].totals()
