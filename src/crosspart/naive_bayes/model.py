"""A fitted naive Bayes model, without scikit-learn.

The estimators are fronts for it, and the commands use it directly::

    model = BayesModel.fit(X, y, [Multinomial()])  # or Bernoulli(), Poisson(), Gaussian()
    model = BayesModel.fit(X, y, event_models_for(["categorical", "gaussian"]))
    model.predict_log_proba(X), model.contributions(X[:1])

    model = BayesModel.fit(X, y, [Geometric()], metadata=RowMetadata(subsets=subsets))
    model.log_probability()

The event models are in `naive_bayes.events`, `event_models_for` is in `naive_bayes.kinds`, and
`RowMetadata` is in `naive_bayes.rows`.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Generic, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils.matrix import MatrixView, as_weights, sum_rows
from crosspart._utils.types import Array, Codes, Fields, Floats, LabelsLike, MatrixLike
from crosspart.kernels.bayes import Answer, check_rows, check_table_size, class_scores
from crosspart.naive_bayes.classes import (
    PriorRule,
    empirical_prior,
    log_prior_of,
    place_classes,
    places_among,
    read_classes,
)
from crosspart.naive_bayes.events import EVENT_MODELS, Discrete, EventModel, ScoreRequest
from crosspart.naive_bayes.rows import NO_METADATA, Batch, RowMetadata, Rows, read_rows

Events = TypeVar("Events", bound=EventModel, covariant=True)

# A warning about y should point at the user's line: past `read_classes`, the method here and the
# estimator's two methods.
_USER_STACKLEVEL = 5


@dataclass(eq=False)
class BayesModel(Generic[Events]):
    """Classes, their prior, and event models that between them describe every column once.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted class labels.
    log_prior : ndarray of shape (n_classes,)
        The log of each class's prior probability.
    event_models : sequence of EventModel
        The laws of the columns, at most one of each kind, with their statistics.
    classes_declared : bool
        Whether the classes were listed in advance, so that a batch may not bring a new one.
    """

    classes: Array
    log_prior: Floats
    event_models: Sequence[Events]
    classes_declared: bool

    @property
    def class_weights(self) -> Floats:
        """Each class's total weight in the training rows."""
        return self.event_models[0].class_weights

    @classmethod
    def fit(
        cls,
        X: MatrixLike | MatrixView,
        y: LabelsLike,
        event_models: Sequence[Events],
        *,
        sample_weight: ArrayLike | None = None,
        metadata: RowMetadata = NO_METADATA,
        classes: LabelsLike | None = None,
        prior: PriorRule = empirical_prior,
        n_threads: int | None = None,
    ) -> Self:
        """Fit copies of the event models. `classes`, if given, lists all that there will be."""
        rows = _read_rows(X, event_models, metadata)
        n_rows, n_columns = rows.matrix.shape
        known, labels = read_classes(y, n_rows, _USER_STACKLEVEL)
        weights = as_weights(sample_weight, n_rows)
        if classes is not None:
            declared, _ = read_classes(classes, None, _USER_STACKLEVEL)
            known, places = place_classes(known, declared, allow_new=False)
            labels = places[labels]
        elif weights is not None and not weights.any():
            raise ValueError("sample_weight must contain at least one non-zero weight")
        batch = _make_batch(rows, labels, len(known), weights, n_threads)
        given_prior = prior(len(known))

        fitted = [copy(events) for events in event_models]
        for events in fitted:
            events.start(len(known), events.reading.n_features(n_columns))
        _add_to_all(fitted, batch)
        log_prior = log_prior_of(given_prior, fitted[0].class_weights)
        return cls(known, log_prior, fitted, classes_declared=classes is not None)

    def add_batch(
        self,
        X: MatrixLike | MatrixView,
        y: LabelsLike,
        event_models: Sequence[Events],
        *,
        sample_weight: ArrayLike | None = None,
        metadata: RowMetadata = NO_METADATA,
        classes: LabelsLike | None = None,
        prior: PriorRule = empirical_prior,
        n_threads: int | None = None,
    ) -> None:
        """Learn from more rows. If they are refused, nothing changes.

        `event_models` are unfitted ones of the same kinds as the model's, with the settings to use
        from now on. They take over the statistics, and become the model's own.
        """
        rows = _read_rows(X, event_models, metadata)
        n_rows = rows.matrix.shape[0]
        seen, labels = read_classes(y, n_rows, _USER_STACKLEVEL)
        weights = as_weights(sample_weight, n_rows)
        if classes is not None:
            self._check_same_classes(read_classes(classes, None, _USER_STACKLEVEL)[0])
        known, places = place_classes(seen, self.classes, allow_new=not self.classes_declared)
        batch = _make_batch(rows, places[labels], len(known), weights, n_threads)
        given_prior = prior(len(known))
        # Counts are added in place, so a bad row must be found before any is counted.
        for events in event_models:
            check_rows(rows.matrix, events.reading, n_threads)

        for events, earlier in zip(event_models, self._widened_to(known), strict=True):
            events.continue_from(earlier)
        _add_to_all(event_models, batch)
        self.classes = known
        self.event_models = event_models
        self.log_prior = log_prior_of(given_prior, self.class_weights)

    def merged_with(self, other: Self, prior: PriorRule = empirical_prior) -> Self:
        """Return the model of both models' rows. They must describe the same columns alike."""
        known, _ = place_classes(other.classes, self.classes, allow_new=True)
        given_prior = prior(len(known))
        merged = [copy(events) for events in self._widened_to(known)]
        for mine, theirs in zip(merged, other._widened_to(known), strict=True):
            mine.merge(theirs)
        log_prior = log_prior_of(given_prior, merged[0].class_weights)
        return type(self)(known, log_prior, merged, self.classes_declared)

    def _check_same_classes(self, declared: Array) -> None:
        if not np.array_equal(declared, self.classes):
            raise ValueError(
                f"classes={declared!r} is not the same as on the last call: {self.classes!r}"
            )

    def _widened_to(self, classes: Array) -> Sequence[Events]:
        """Return the event models, or if `classes` has new ones, copies with room for those."""
        if len(classes) == len(self.classes):
            return self.event_models
        places = places_among(self.classes, classes)
        widened = [copy(events) for events in self.event_models]
        for events in widened:
            events.widen(places, len(classes))
        return widened

    def scores(
        self,
        X: MatrixLike | MatrixView,
        answer: Answer,
        metadata: RowMetadata = NO_METADATA,
        n_threads: int | None = None,
    ) -> Array:
        """Return one of the answers of `class_scores`. "labels" are indices into `classes`."""
        rows = _read_rows(X, self.event_models, metadata)
        request = ScoreRequest(n_threads)
        for events in self.event_models:
            events.add_to_request(request, rows)
        scores = class_scores(
            rows.matrix,
            request.likelihoods,
            self.log_prior,
            answer=answer,
            exposure=request.exposure,
            start=request.start,
            n_threads=n_threads,
        )
        if answer == "joint":
            for events in self.event_models:
                events.add_constant_terms(scores, rows)
        return scores

    def predict_log_proba(self, X: MatrixLike | MatrixView, n_threads: int | None = None) -> Floats:
        """Return log p(class|row), rows by classes."""
        return self.scores(X, "log_posterior", n_threads=n_threads)

    def contributions(
        self, X: MatrixLike | MatrixView, metadata: RowMetadata = NO_METADATA
    ) -> Floats:
        """Return the log-likelihood of X's only row, classes by columns."""
        row = _read_rows(X, self.event_models, metadata)
        n_rows, n_columns = row.matrix.shape
        if n_rows != 1:
            raise ValueError(f"contributions explains one row at a time, but X has {n_rows}")
        for events in self.event_models:
            check_rows(row.matrix, events.reading)
        values = sum_rows(row.matrix)
        if self.event_models[0].columns is None:  # one event model has them all
            return self.event_models[0].contributions(values, row)
        table = np.zeros((len(self.classes), n_columns))
        for events in self.event_models:
            table[:, events.columns] = events.contributions(values[events.columns], row)
        return table

    def log_probability(self: "BayesModel[Discrete]") -> Floats:
        """Return log p(feature|class) of the only event model: read-only, classes by features."""
        (events,) = self.event_models
        return events.log_table()

    def to_fields(self) -> Fields:
        """Return the model as plain data."""
        return {
            "classes": self.classes,
            "classes_declared": self.classes_declared,
            "class_weights": self.class_weights,
            "log_prior": self.log_prior,
            "event_models": [events.to_fields() for events in self.event_models],
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        class_weights = fields["class_weights"]
        if not len(fields["classes"]) == len(fields["log_prior"]) == len(class_weights):
            raise ValueError("the classes, their weights and their prior differ in length")
        if not fields["event_models"]:
            raise ValueError("a naive Bayes model needs an event model")
        event_models = [
            EVENT_MODELS[part["kind"]].from_fields(part, class_weights)
            for part in fields["event_models"]
        ]
        return cls(
            classes=fields["classes"],
            log_prior=fields["log_prior"],
            event_models=cast("list[Events]", event_models),
            classes_declared=fields["classes_declared"],
        )


def _read_rows(
    X: MatrixLike | MatrixView, event_models: Iterable[EventModel], metadata: RowMetadata
) -> Rows:
    categorical: list[int] = []
    for events in event_models:
        categorical += events.category_columns
    return read_rows(X, categorical, metadata)


def _add_to_all(event_models: Sequence[EventModel], batch: Batch) -> None:
    # What is added in place cannot be undone, so it waits until the others have accepted the batch.
    # Going backwards puts a categorical model, whose refusal of a NaN says the most, first.
    backwards = event_models[::-1]
    for events in sorted(backwards, key=lambda events: events.adds_in_place):
        events.add(batch)


def _make_batch(
    rows: Rows, labels: Codes, n_classes: int, weights: Floats | None, n_threads: int | None
) -> Batch:
    check_table_size(n_classes, rows.matrix.shape[1])
    class_weights = np.bincount(labels, weights, n_classes).astype(np.float64)
    return Batch(rows, labels, weights, class_weights, n_threads)
