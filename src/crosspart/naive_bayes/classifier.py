"""What the naive Bayes estimators share: scikit-learn's interface over a `BayesModel`."""

from collections.abc import Sequence
from copy import copy, deepcopy
from typing import ClassVar, Generic, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from crosspart._utils.columns import Columns
from crosspart._utils.estimator import MatrixEstimator, parameters_of
from crosspart._utils.matrix import as_matrix
from crosspart._utils.saving import Saved
from crosspart._utils.sklearn_bases import ClassifierMixin
from crosspart._utils.types import Array, Fields, Floats, LabelsLike, MatrixLike
from crosspart.kernels.bayes import Answer
from crosspart.naive_bayes.classes import PriorRule
from crosspart.naive_bayes.distributed import check_blocks, fit_blocks, is_dask_array
from crosspart.naive_bayes.model import BayesModel, Events
from crosspart.naive_bayes.rows import NO_METADATA, RowMetadata, Table


class NaiveBayes(ClassifierMixin, MatrixEstimator, Generic[Events]):
    """The base of the naive Bayes estimators.

    A subclass turns its parameters into event models and a prior. One whose event models read
    `RowMetadata` overrides the public methods to take it.
    """

    _takes_negatives: ClassVar[bool] = False
    _suits_measurements: ClassVar[bool] = False  # if so, scikit-learn's checks expect accuracy

    n_threads: int | None
    _model: BayesModel[Events]

    # What a subclass defines.

    def _event_models(self, n_columns: int) -> Sequence[Events]:
        """Check the present parameters, and return unfitted event models that have them."""
        raise NotImplementedError

    def _prior_rule(self) -> PriorRule:
        raise NotImplementedError

    # What a subclass may change.

    def _first_event_models(self, table: Table) -> Sequence[Events]:
        """Return the event models for a fit from scratch, when the input may have a say in them."""
        return self._event_models(table.shape[1])

    def _as_table(self, X: MatrixLike) -> Table:
        """Return X in a form that has a checked shape, and that `BayesModel` reads."""
        return as_matrix(X)

    def _merge_conditions(self) -> Fields:
        """Return what two models must have in common to be merged."""
        conditions = parameters_of(self)
        conditions.pop("n_threads", None)
        conditions["n_features_in_"] = self.n_features_in_
        conditions["feature_names_in_"] = self._columns().names
        return conditions

    # Fitting.

    def fit(self, X: MatrixLike, y: LabelsLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from labelled rows, forgetting any earlier ones.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            The training rows. A Dask array must be in blocks of whole rows.
        y : array-like of shape (n_rows,)
            The class of each row.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.

        Returns
        -------
        self
            The fitted model.
        """
        return self._learn(X, y, sample_weight, anew=True)

    def partial_fit(
        self,
        X: MatrixLike,
        y: LabelsLike,
        classes: LabelsLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from one more batch of rows.

        Any batching gives the model of one `fit`. A batch that is refused leaves the model as it
        was.

        Parameters
        ----------
        X : array-like, sparse matrix or Dask array of shape (n_rows, n_features)
            The batch.
        y : array-like of shape (n_rows,)
            The class of each row.
        classes : array-like of shape (n_classes,), default=None
            All the classes that there will be. If the first call lists them, any other class is
            refused; if not, new classes are taken as they come.
        sample_weight : array-like of shape (n_rows,), default=None
            How many times each row counts. By default, once.

        Returns
        -------
        self
            The updated model.
        """
        return self._learn(X, y, sample_weight, classes=classes)

    def _learn(
        self,
        X: Table,
        y: LabelsLike,
        sample_weight: ArrayLike | None,
        *,
        anew: bool = False,
        classes: LabelsLike | None = None,
        metadata: RowMetadata = NO_METADATA,
    ) -> Self:
        """Fit from scratch if `anew` or if there is no fit yet, and otherwise add a batch."""
        anew = anew or not self.__sklearn_is_fitted__()
        if is_dask_array(X):
            model = self._fit_blocks(X, y, sample_weight, classes, metadata)
            if anew:
                return self._adopt(model, Columns(X.shape[1]))
            batch: Self = copy(self)
            self._absorb(batch._adopt(model, Columns(X.shape[1])))
            return self
        if anew:
            table = self._as_table(X)
            model = BayesModel.fit(
                table,
                y,
                self._first_event_models(table),
                sample_weight=sample_weight,
                metadata=metadata,
                classes=classes,
                prior=self._prior_rule(),
                n_threads=self.n_threads,
            )
            return self._adopt(model, Columns.of(X, table.shape[1]))
        table = self._read_new_table(X)
        self._model.add_batch(
            table,
            y,
            self._event_models(self.n_features_in_),
            sample_weight=sample_weight,
            metadata=metadata,
            classes=classes,
            prior=self._prior_rule(),
            n_threads=self.n_threads,
        )
        return self

    def _fit_blocks(
        self,
        X: Table,
        y: LabelsLike,
        sample_weight: ArrayLike | None,
        classes: LabelsLike | None,
        metadata: RowMetadata,
    ) -> BayesModel[Events]:
        check_blocks(X)
        return fit_blocks(
            X,
            y,
            self._first_event_models(X),
            sample_weight=sample_weight,
            metadata=metadata,
            classes=classes,
            prior=self._prior_rule(),
            n_threads=self.n_threads,
        )

    def _adopt(self, model: BayesModel[Events], columns: Columns) -> Self:
        self._model = model
        return self._remember_columns(columns)

    def _columns(self) -> Columns:
        return Columns(self.n_features_in_, getattr(self, "feature_names_in_", None))

    def merge(self, *others: Self) -> Self:
        """Combine models that were fitted on different rows.

        Parameters
        ----------
        *others : fitted estimators
            Models of the same class, with the same parameters and columns. Their classes may
            differ.

        Returns
        -------
        fitted estimator
            A new model: the one that a single `fit` on all their rows would give.
        """
        self._require_fit()
        merged: Self = deepcopy(self)
        for other in others:
            merged._absorb(other)
        return merged

    def _absorb(self, other: Self) -> None:
        self._check_mergeable(other)
        self._model = self._model.merged_with(other._model, self._prior_rule())

    def _check_mergeable(self, other: Self) -> None:
        if type(other) is not type(self):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        other._require_fit()
        mine = self._merge_conditions()
        theirs = other._merge_conditions()
        for name in sorted(mine):
            # As object arrays, numbers, lists, arrays and mappings all compare by value.
            if not np.array_equal(np.array(mine[name], object), np.array(theirs[name], object)):
                raise ValueError(f"cannot merge models that differ in {name}")

    # Asking the fitted model.

    @property
    def classes_(self) -> Array:
        """The sorted class labels."""
        self._require_fit()
        return self._model.classes

    @classes_.setter
    def classes_(self, classes: Array) -> None:
        # As in scikit-learn, setting this or the prior changes the predictions.
        self._model.classes = classes

    @property
    def class_count_(self) -> Floats:
        """Each class's total weight in the training rows."""
        self._require_fit()
        return self._model.class_weights

    @property
    def class_log_prior_(self) -> Floats:
        """The log of each class's prior probability."""
        self._require_fit()
        return self._model.log_prior

    @class_log_prior_.setter
    def class_log_prior_(self, log_prior: Floats) -> None:
        self._model.log_prior = log_prior

    def _fitted_events(self) -> Events:
        """Return the event model of an estimator that has only one."""
        self._require_fit()
        return self._model.event_models[0]

    def _read_new_table(self, X: MatrixLike) -> Table:
        self._require_fit()
        table = self._as_table(X)
        self._check_columns(X, table.shape[1])
        return table

    def _scores(self, X: MatrixLike, answer: Answer, metadata: RowMetadata = NO_METADATA) -> Array:
        table = self._read_new_table(X)
        scores = self._model.scores(table, answer, metadata, self.n_threads)
        return self._model.classes[scores] if answer == "labels" else scores

    def predict(self, X: MatrixLike) -> Array:
        """Find the most probable class of each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels from `classes_`.
        """
        return self._scores(X, "labels")

    def predict_proba(self, X: MatrixLike) -> Floats:
        """Find the probability of each class, for each row.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            p(class|row), in the order of `classes_`.
        """
        return self._scores(X, "posterior")

    def predict_log_proba(self, X: MatrixLike) -> Floats:
        """Find the log of `predict_proba`, which stays accurate where that rounds to 0.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            log p(class|row), in the order of `classes_`.
        """
        return self._scores(X, "log_posterior")

    def predict_joint_log_proba(self, X: MatrixLike) -> Floats:
        """Find each class's score for each row, before the scores are normalised.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_rows, n_features)
            Rows with the columns that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            log p(class) + log p(row|class), in the order of `classes_`.
        """
        return self._scores(X, "joint")

    def contributions(self, X: MatrixLike, *, exposure: float | None = None) -> Floats:
        """Explain one row: what each feature adds to each class's score.

        The difference of two classes' rows shows which features speak for one against the other.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (1, n_features)
            The row.
        exposure : float, default=None
            Ignored. Only `PoissonNB` uses it.

        Returns
        -------
        ndarray of shape (n_classes, n_features)
            The log-likelihood of each value. Summed over the features and added to
            `class_log_prior_`, it is `predict_joint_log_proba`.
        """
        table = self._read_new_table(X)
        return self._model.contributions(table)

    # For scikit-learn and for `crosspart.storage`.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = not self._takes_negatives
        tags.classifier_tags.poor_score = not self._suits_measurements
        return tags

    def to_saved(self) -> Saved:
        """Describe the fitted model as plain data."""
        self._require_fit()
        fitted = self._columns().to_fields() | self._model.to_fields()
        return Saved(type(self).__name__, parameters_of(self), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved` described."""
        estimator: Self = cls(**saved.parameters)
        model: BayesModel[Events] = BayesModel.from_fields(saved.fitted)
        return estimator._adopt(model, Columns.from_fields(saved.fitted))
