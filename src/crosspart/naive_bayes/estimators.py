"""The six naive Bayes estimators."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils import checks
from crosspart._utils.types import Array, Fields, Floats, LabelsLike, MatrixLike
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.classes import (
    PriorRule,
    check_normalised_prior,
    choose_prior,
    empirical_prior,
)
from crosspart.naive_bayes.classifier import NaiveBayes
from crosspart.naive_bayes.events import (
    Bernoulli,
    Discrete,
    EventModel,
    Gaussian,
    Geometric,
    Multinomial,
    Poisson,
)
from crosspart.naive_bayes.kinds import Kind, KindsLike, event_models_for, kinds_of, resolve_kinds
from crosspart.naive_bayes.rows import RowMetadata, Table, as_table

_MIN_UNFORCED_ALPHA = 1e-10  # scikit-learn's floor with force_alpha=False


def _check_alpha(alpha: ArrayLike, force_alpha: bool, n_columns: int) -> float | Floats:
    """Return the smoothing, which is one number or one for each column."""
    checked: float | Floats
    if isinstance(alpha, float) or np.ndim(alpha) == 0:  # the first test is much the quicker
        checked = checks.number("alpha", alpha)
    else:
        checked = np.array(alpha, np.float64)
        if checked.shape != (n_columns,) or not ((checked >= 0) & (checked < np.inf)).all():
            raise ValueError(
                f"alpha must be one number, or {n_columns} of them, finite and not negative"
            )
    return checked if force_alpha else np.maximum(checked, _MIN_UNFORCED_ALPHA)


class _DiscreteNB(NaiveBayes[Discrete]):
    """An estimator that learns a probability for each class and feature."""

    fit_prior: bool
    class_prior: ArrayLike | None

    def _prior_rule(self) -> PriorRule:
        return choose_prior(self.class_prior, self.fit_prior)

    @property
    def feature_count_(self) -> Floats:
        """The weighted number of events, classes by features."""
        return self._fitted_events().feature_counts()

    @property
    def feature_log_prob_(self) -> Floats:
        """The log-probability of each feature in each class. It is read-only."""
        return self._fitted_events().log_table()


class MultinomialNB(_DiscreteNB):
    """Naive Bayes for counts, such as those of the words in a text.

    Each class has one distribution over the features, and a row is scored by how likely that is to
    have produced its counts. The parameters and attributes are those of scikit-learn's class.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        What is added to every count, so that a feature unseen in a class does not rule it out. 0 is
        taken as the limit of small values: a row that is impossible in every class goes to the
        class in which it has the fewest unseen events.
    force_alpha : bool, default=True
        If False, an `alpha` under 1e-10 is raised to that.
    fit_prior : bool, default=True
        Whether a class's prior probability is its share of the training rows. If False, all classes
        have the same.
    class_prior : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which override `fit_prior`.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    feature_count_ : ndarray of shape (n_classes, n_features)
        The weighted total of each feature in each class.
    feature_log_prob_ : ndarray of shape (n_classes, n_features)
        log p(feature|class). It is worked out on first use, and is read-only.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    >>> from crosspart.naive_bayes import MultinomialNB
    >>> X = [[3, 0, 1], [2, 1, 0], [0, 3, 1], [0, 2, 1]]
    >>> model = MultinomialNB().fit(X, ["sport", "sport", "law", "law"])
    >>> model.predict([[2, 0, 1]]).tolist()
    ['sport']
    >>> model.predict_proba([[2, 0, 1]]).round(2).tolist()
    [[0.04, 0.96]]
    """

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = defaults.ALPHA,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_threads = n_threads

    def _event_models(self, n_columns: int) -> Sequence[Discrete]:
        return [Multinomial(alpha=_check_alpha(self.alpha, self.force_alpha, n_columns))]


class BernoulliNB(_DiscreteNB):
    """Naive Bayes for features that are present or absent.

    How often a feature occurs in a row does not matter, and its absence is evidence too. The
    parameters and attributes are those of scikit-learn's class.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        What is added to the number of rows with a feature, and to the number without it. 0 is taken
        as the limit of small values.
    force_alpha : bool, default=True
        If False, an `alpha` under 1e-10 is raised to that.
    binarize : float or None, default=0.0
        A value above this, which may not be negative, is a presence. None means that X holds only
        0 and 1 already.
    fit_prior : bool, default=True
        Whether a class's prior probability is its share of the training rows. If False, all classes
        have the same.
    class_prior : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which override `fit_prior`.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    feature_count_ : ndarray of shape (n_classes, n_features)
        The weighted number of each class's rows that have each feature.
    feature_log_prob_ : ndarray of shape (n_classes, n_features)
        log p(feature is present|class). It is worked out on first use, and is read-only.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    >>> from crosspart.naive_bayes import BernoulliNB
    >>> X = [[3, 0, 1], [2, 1, 0], [0, 3, 1], [0, 2, 1]]
    >>> model = BernoulliNB().fit(X, ["sport", "sport", "law", "law"])
    >>> model.feature_count_.tolist()
    [[0.0, 2.0, 2.0], [2.0, 1.0, 1.0]]
    >>> model.predict([[0, 9, 1]]).tolist()
    ['law']
    """

    _takes_negatives = True

    def __init__(
        self,
        *,
        alpha: float | ArrayLike = defaults.ALPHA,
        force_alpha: bool = True,
        binarize: float | None = defaults.BINARIZE,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.binarize = binarize
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_threads = n_threads

    def _event_models(self, n_columns: int) -> Sequence[Discrete]:
        threshold = None if self.binarize is None else checks.number("binarize", self.binarize)
        alpha = _check_alpha(self.alpha, self.force_alpha, n_columns)
        return [Bernoulli(alpha=alpha, threshold=threshold)]


class GeometricNB(_DiscreteNB):
    """Naive Bayes for counts, which ignores what is peculiar to one of a class's subsets.

    A class may be an author, and its subsets the author's books. Each subset gets a distribution
    over the features, and the class's distribution is their geometric mean. A feature is then
    likely in a class only if it is common in all of its subsets, so one book's subject hardly
    counts. Rows are scored as in `MultinomialNB`.

    Parameters
    ----------
    alpha : float, default=0.01
        What is added to each of a subset's counts before they are normalised.
    shrinkage : float, default=0.3
        From 0 to 1: how much of the mean over all subsets, of every class, is mixed into each
        subset's distribution. With more, a feature's absence from one subset costs its class less.
    fit_prior : bool, default=True
        Whether a class's prior probability is its share of the training rows. If False, all classes
        have the same.
    class_prior : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which override `fit_prior`.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    feature_count_ : ndarray of shape (n_classes, n_features)
        The weighted total of each feature in each class, over all its subsets.
    feature_log_prob_ : ndarray of shape (n_classes, n_features)
        log p(feature|class). It is worked out on first use, and is read-only.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    The last word is Ann's commonest, but only because of one book. Bob uses it in both of his.

    >>> from crosspart.naive_bayes import GeometricNB, MultinomialNB
    >>> X = [[10, 2, 40], [10, 2, 0], [2, 10, 8], [2, 10, 8]]
    >>> authors = ["Ann", "Ann", "Bob", "Bob"]
    >>> model = GeometricNB().fit(X, authors, subsets=["a1", "a2", "b1", "b2"])
    >>> model.predict([[0, 0, 5]]).tolist()
    ['Bob']
    >>> MultinomialNB().fit(X, authors).predict([[0, 0, 5]]).tolist()
    ['Ann']
    """

    __metadata_request__fit = {"subsets": True}

    def __init__(
        self,
        *,
        alpha: float = defaults.GEOMETRIC_ALPHA,
        shrinkage: float = defaults.SHRINKAGE,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.shrinkage = shrinkage
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_threads = n_threads

    def _event_models(self, n_columns: int) -> Sequence[Discrete]:
        alpha = checks.number("alpha", self.alpha)
        shrinkage = checks.number("shrinkage", self.shrinkage, 0, 1)
        return [Geometric(alpha=alpha, shrinkage=shrinkage)]

    def fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        sample_weight: ArrayLike | None = None,
        *,
        subsets: LabelsLike | None = None,
    ) -> Self:
        """Learn from labelled rows, forgetting any earlier ones.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            Counts. A Dask array must be in blocks of whole rows.
        y : array-like of shape (n_rows,)
            The class of each row.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.
        subsets : array-like of shape (n_rows,), default=None
            The subset of each row, such as its book. By default each class is one subset.

        Returns
        -------
        self
            The fitted model.
        """
        return self._learn(X, y, sample_weight, anew=True, metadata=RowMetadata(subsets=subsets))

    def partial_fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        classes: LabelsLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        subsets: LabelsLike | None = None,
    ) -> Self:
        """Learn from one more batch of rows. Any batching gives the model of one `fit`.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            Counts. A Dask array must be in blocks of whole rows.
        y : array-like of shape (n_rows,)
            The class of each row.
        classes : array-like of shape (n_classes,), default=None
            All the classes that there will be. If the first call lists them, any other class is
            refused; if not, new classes are taken as they come.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.
        subsets : array-like of shape (n_rows,), default=None
            The subset of each row, which may be new or go on from an earlier batch.

        Returns
        -------
        self
            The updated model.
        """
        metadata = RowMetadata(subsets=subsets)
        return self._learn(X, y, sample_weight, classes=classes, metadata=metadata)


class GaussianNB(NaiveBayes[Gaussian]):
    """Naive Bayes for measurements, each of which is normally distributed within a class.

    The parameters and attributes are those of scikit-learn's class. Unlike that, it takes sparse
    input, no column's units matter, and a column that is constant in training is ignored.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which must sum to 1. By default, the
        classes' shares of the training rows.
    var_smoothing : float, default=1e-9
        The share of a column's overall variance that is added to its variance in each class.
        scikit-learn takes a share of the largest column's variance instead.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    class_prior_ : ndarray of shape (n_classes,)
        Each class's prior probability.
    theta_ : ndarray of shape (n_classes, n_features)
        The mean of each feature in each class.
    var_ : ndarray of shape (n_classes, n_features)
        The variance of each feature in each class, with `epsilon_` included.
    epsilon_ : ndarray of shape (n_features,)
        What was added to each feature's variances.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    >>> from crosspart.naive_bayes import GaussianNB
    >>> X = [[-1.0, 150], [1.0, 160], [4.0, 180], [6.0, 190]]
    >>> model = GaussianNB().fit(X, [0, 0, 1, 1])
    >>> model.theta_.tolist()
    [[0.0, 155.0], [5.0, 185.0]]
    >>> model.predict([[0.5, 165]]).tolist()
    [0]
    """

    _takes_negatives = True
    _suits_measurements = True

    def __init__(
        self,
        *,
        priors: ArrayLike | None = None,
        var_smoothing: float = defaults.VAR_SMOOTHING,
        n_threads: int | None = None,
    ) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.n_threads = n_threads

    def _event_models(self, n_columns: int) -> Sequence[Gaussian]:
        return [Gaussian(var_smoothing=checks.number("var_smoothing", self.var_smoothing))]

    def _prior_rule(self) -> PriorRule:
        if self.priors is None:
            return empirical_prior
        return partial(check_normalised_prior, self.priors)

    @property
    def class_prior_(self) -> Floats:
        """Each class's prior probability."""
        return np.exp(self.class_log_prior_)

    @property
    def theta_(self) -> Floats:
        """The means, classes by features."""
        return self._fitted_events().means

    @property
    def var_(self) -> Floats:
        """The smoothed variances, classes by features."""
        return self._fitted_events().variances().by_class

    @property
    def epsilon_(self) -> Floats:
        """What smoothing added to each feature's variances."""
        return self._fitted_events().variances().epsilon


class PoissonNB(NaiveBayes[Poisson]):
    """Naive Bayes for counts that are independent Poisson variables.

    Each class has a rate for each feature, and a row's expected count is that rate times the row's
    *exposure*: how much was observed, such as the length of a text or of a period. The rate is
    (count + c1) / (exposure + c2), from the class's totals.

    Parameters
    ----------
    c1 : float, default=0.5
        What is added to each total count, so that an unseen feature has a rate above 0.
    c2 : float, default=0.01
        What is added to each class's total exposure.
    exposure : {"length"}, default=None
        With "length", a row's exposure is the total of its counts. With None it is 1, unless the
        methods are given exposures.
    fit_prior : bool, default=True
        Whether a class's prior probability is its share of the training rows. If False, all classes
        have the same.
    class_prior : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which override `fit_prior`.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    feature_count_ : ndarray of shape (n_classes, n_features)
        The weighted total of each feature in each class.
    rate_ : ndarray of shape (n_classes, n_features)
        The expected count of each feature in each class, for each unit of exposure.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    Six calls make a busy hour, but a quiet three hours.

    >>> from crosspart.naive_bayes import PoissonNB
    >>> calls, hours = [[2], [4], [8], [16]], [1, 2, 1, 2]
    >>> model = PoissonNB().fit(calls, ["quiet", "quiet", "busy", "busy"], exposure=hours)
    >>> model.rate_.round(1).tolist()
    [[8.1], [2.2]]
    >>> model.predict([[6], [6]], exposure=[1, 3]).tolist()
    ['busy', 'quiet']
    """

    def __init__(
        self,
        *,
        c1: float = defaults.C1,
        c2: float = defaults.C2,
        exposure: Literal["length"] | None = None,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.c1 = c1
        self.c2 = c2
        self.exposure = exposure
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_threads = n_threads

    def _event_models(self, n_columns: int) -> Sequence[Poisson]:
        if self.exposure is not None:
            checks.one_of("exposure", self.exposure, ["length"])
        c1 = checks.number("c1", self.c1)
        c2 = checks.number("c2", self.c2)
        return [Poisson(c1=c1, c2=c2, by_length=self.exposure == "length")]

    def _prior_rule(self) -> PriorRule:
        return choose_prior(self.class_prior, self.fit_prior)

    def _training_metadata(self, exposure: ArrayLike | None) -> RowMetadata:
        if exposure is not None and self.exposure is not None:
            raise ValueError('give either exposure="length" or an array of exposures, not both')
        return RowMetadata(exposure=exposure)

    def fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Learn from labelled rows, forgetting any earlier ones.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            Counts. A Dask array must be in blocks of whole rows.
        y : array-like of shape (n_rows,)
            The class of each row.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.
        exposure : array-like of shape (n_rows,), default=None
            The exposure of each row. If it is given, all later rows must have theirs too.

        Returns
        -------
        self
            The fitted model.
        """
        metadata = self._training_metadata(exposure)
        return self._learn(X, y, sample_weight, anew=True, metadata=metadata)

    def partial_fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        classes: LabelsLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch of rows. Any batching gives the model of one `fit`.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            Counts. A Dask array must be in blocks of whole rows.
        y : array-like of shape (n_rows,)
            The class of each row.
        classes : array-like of shape (n_classes,), default=None
            All the classes that there will be. If the first call lists them, any other class is
            refused; if not, new classes are taken as they come.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.
        exposure : array-like of shape (n_rows,), default=None
            The exposure of each row. If it is given, all later rows must have theirs too.

        Returns
        -------
        self
            The updated model.
        """
        metadata = self._training_metadata(exposure)
        return self._learn(X, y, sample_weight, classes=classes, metadata=metadata)

    def predict(self, X: MatrixLike, *, exposure: ArrayLike | None = None) -> Array:
        """Find the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Counts, with the columns that the model was fitted on.
        exposure : float or array-like of shape (n_rows,), default=None
            The exposure of each row. It is required if the training rows had exposures.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels from `classes_`.
        """
        return self._scores(X, "labels", RowMetadata(exposure=exposure))

    def predict_proba(self, X: MatrixLike, *, exposure: ArrayLike | None = None) -> Floats:
        """Find the probability of each class, for each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Counts, with the columns that the model was fitted on.
        exposure : float or array-like of shape (n_rows,), default=None
            The exposure of each row. It is required if the training rows had exposures.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            p(class|row), in the order of `classes_`.
        """
        return self._scores(X, "posterior", RowMetadata(exposure=exposure))

    def predict_log_proba(self, X: MatrixLike, *, exposure: ArrayLike | None = None) -> Floats:
        """Find the log of `predict_proba`, which stays accurate where that rounds to 0.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Counts, with the columns that the model was fitted on.
        exposure : float or array-like of shape (n_rows,), default=None
            The exposure of each row. It is required if the training rows had exposures.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            log p(class|row), in the order of `classes_`.
        """
        return self._scores(X, "log_posterior", RowMetadata(exposure=exposure))

    def predict_joint_log_proba(
        self, X: MatrixLike, *, exposure: ArrayLike | None = None
    ) -> Floats:
        """Find each class's score for each row, before the scores are normalised.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Counts, with the columns that the model was fitted on.
        exposure : float or array-like of shape (n_rows,), default=None
            The exposure of each row. It is required if the training rows had exposures.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            log p(class) + log p(row|class), in the order of `classes_`.
        """
        return self._scores(X, "joint", RowMetadata(exposure=exposure))

    def contributions(self, X: MatrixLike, *, exposure: float | None = None) -> Floats:
        """Explain one row: what each feature adds to each class's score.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (1, n_features)
            The row.
        exposure : float, default=None
            Its exposure. It is required if the training rows had exposures.

        Returns
        -------
        ndarray of shape (n_classes, n_features)
            The log-likelihood of each count. Summed over the features and added to
            `class_log_prior_`, it is `predict_joint_log_proba`.
        """
        table = self._read_new_table(X)
        return self._model.contributions(table, RowMetadata(exposure=exposure))

    @property
    def feature_count_(self) -> Floats:
        """The weighted total counts, classes by features."""
        return self._fitted_events().feature_counts()

    @property
    def rate_(self) -> Floats:
        """The expected counts for each unit of exposure, classes by features."""
        return np.exp(self._fitted_events().estimate_log_table())


class MixedNB(NaiveBayes[EventModel]):
    """Naive Bayes for tables whose columns are of different kinds.

    A "gaussian" column holds measurements, as in `GaussianNB`. A "bernoulli" column is above 0 or
    not, as in `BernoulliNB`. A "poisson" column holds counts, as in `PoissonNB`. The "multinomial"
    columns hold counts that together form one distribution, as in `MultinomialNB`. A "categorical"
    column holds labels of any type, and one unseen in training is treated as a count of zero.

    No value may be missing, in a column of any kind: None and NaN are refused.

    Parameters
    ----------
    kinds : str, sequence of str or mapping, default=None
        One kind for all columns; or a kind for each; or a mapping from a column's index or name to
        its kind; or a mapping from a kind to a list of its columns.
    default : {"gaussian", "bernoulli", "categorical", "multinomial", "poisson"}, default="gaussian"
        The kind of the columns that `kinds` leaves out, except that a DataFrame's text and category
        columns are categorical. In a list or an array, text columns must be named in `kinds`.
    alpha : float, default=1.0
        What is added to the counts of the Bernoulli, categorical and multinomial columns.
    var_smoothing : float, default=1e-9
        The share of a Gaussian column's overall variance that is added to its variance in each
        class.
    c1 : float, default=0.5
        What is added to a Poisson column's total count in each class.
    c2 : float, default=0.01
        What is added to the number of rows that this total is divided by.
    fit_prior : bool, default=True
        Whether a class's prior probability is its share of the training rows. If False, all classes
        have the same.
    class_prior : array-like of shape (n_classes,), default=None
        Prior probabilities in the order of `classes_`, which override `fit_prior`.
    n_threads : int, default=None
        How many threads to use. None takes all that threadpoolctl, OMP_NUM_THREADS and CPU quotas
        allow. The result is the same with any number.

    Attributes
    ----------
    kinds_ : list of str
        The kind of every column.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        The weighted number of training rows in each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names. It is set only if X had column names, all of them strings.

    Examples
    --------
    >>> from crosspart.naive_bayes import MixedNB
    >>> X = [["red", 1.2, 0], ["red", 0.8, 1], ["blue", 3.1, 4], ["green", 2.9, 6]]
    >>> model = MixedNB({0: "categorical", 2: "poisson"}).fit(X, ["no", "no", "yes", "yes"])
    >>> model.kinds_
    ['categorical', 'gaussian', 'poisson']
    >>> model.predict([["purple", 2.8, 5]]).tolist()
    ['yes']
    """

    _takes_negatives = True

    def __init__(
        self,
        kinds: KindsLike | None = None,
        *,
        default: Kind = "gaussian",
        alpha: float = defaults.ALPHA,
        var_smoothing: float = defaults.VAR_SMOOTHING,
        c1: float = defaults.C1,
        c2: float = defaults.C2,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.kinds = kinds
        self.default = default
        self.alpha = alpha
        self.var_smoothing = var_smoothing
        self.c1 = c1
        self.c2 = c2
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_threads = n_threads

    def _as_table(self, X: MatrixLike) -> Table:
        return as_table(X)  # it may hold text

    def _first_event_models(self, table: Table) -> Sequence[EventModel]:
        return self._event_models_for(resolve_kinds(self.kinds, self.default, table))

    def _event_models(self, n_columns: int) -> Sequence[EventModel]:
        return self._event_models_for(self.kinds_)  # a column keeps its kind between batches

    def _event_models_for(self, kinds: list[str]) -> Sequence[EventModel]:
        return event_models_for(
            kinds,
            alpha=checks.number("alpha", self.alpha),
            var_smoothing=checks.number("var_smoothing", self.var_smoothing),
            c1=checks.number("c1", self.c1),
            c2=checks.number("c2", self.c2),
        )

    def _prior_rule(self) -> PriorRule:
        return choose_prior(self.class_prior, self.fit_prior)

    def _merge_conditions(self) -> Fields:
        return super()._merge_conditions() | {"kinds_": self.kinds_}

    @property
    def kinds_(self) -> list[str]:
        """The kind of every column."""
        self._require_fit()
        return kinds_of(self._model.event_models, self.n_features_in_)
