"""What all the naive Bayes models do alike: labels, priors, batches, merging and prediction."""

import warnings
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.labels import encode_labels
from crosspart._utils.matrix import MatrixView, as_matrix, as_scipy, as_weights
from crosspart.base import Model
from crosspart.kernels.bayes import (
    Answer,
    Floats,
    Likelihood,
    check_rows,
    check_table_size,
    class_scores,
)
from crosspart.naive_bayes.distributed import fit_shards
from crosspart.naive_bayes.events import Batch, Events, Poisson, spread


@dataclass(eq=False)
class Derived:
    """Tables made from the counts when first wanted, so that a small batch costs only its own counts."""

    likelihoods: list[Likelihood] | None = None
    log_probability: Floats | None = None
    of_categories: Likelihood | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Derived, ()


def read_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int32]]:
    if y is None:
        raise ValueError("this classifier requires y to be passed, but the target y is None")
    if not isinstance(y, list | tuple) or (len(y) and np.ndim(y[0])):
        y = np.asarray(y)
        if y.ndim == 2 and y.shape[1] == 1:
            from sklearn.exceptions import DataConversionWarning

            message = "A column-vector y was passed when a 1d array was expected. Please change the shape of y"
            warnings.warn(message, DataConversionWarning, stacklevel=4)
            y = y[:, 0]
    classes, labels = encode_labels(y, "y")
    if len(labels) != n_rows:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{n_rows}, {len(labels)}]"
        )
    if classes.dtype == object and not isinstance(classes[0], str):
        classes = np.array(classes.tolist())
    if classes.dtype.kind in "cf" and not (
        np.isfinite(classes).all() and (classes == classes.real.round()).all()
    ):
        raise ValueError(
            "Unknown label type: continuous. y must hold classes, not measurements or infinity"
        )
    return classes, labels


def places_among(names: NDArray[Any], known: NDArray[Any]) -> NDArray[np.int32]:
    place_of = {name: place for place, name in enumerate(known.tolist())}
    return np.array([place_of.get(name, -1) for name in names.tolist()], np.int32)


class NaiveBayes(Model):
    n_threads: int | None
    classes_: NDArray[Any]
    class_count_: Floats
    _events: list[Any]
    _closed: bool  # the classes were declared, so no new ones are taken

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        raise NotImplementedError

    def _given_prior(self, n_classes: int) -> Floats | None:
        """The prior that the parameters fix, or None to use the classes' shares."""
        given = getattr(self, "class_prior", None)
        if given is None:
            return None if getattr(self, "fit_prior", True) else np.full(n_classes, 1 / n_classes)
        return checked_prior(given, n_classes)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return self._learn(X, y, sample_weight, None, anew=True)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch; any batching gives the model of `fit`. Without `classes`, new ones are taken as they come."""
        return self._learn(X, y, sample_weight, classes, anew=not self.__sklearn_is_fitted__())

    def _read(self, X: Any, anew: bool) -> tuple[MatrixView, Any]:
        """The numbers of X, and its categorical columns if the model has any."""
        return as_matrix(X) if anew else self._query(X), None

    def _head_start(self, categories: Any) -> Floats | None:
        """The log-likelihood of the categorical columns."""
        return None

    def _learn(
        self, X: Any, y: Any, sample_weight: Any, classes: Any, anew: bool, **by_row: Any
    ) -> Self:
        if hasattr(X, "__dask_graph__"):
            fitted = fit_shards(self, X, y, sample_weight, classes, by_row)
            fitted._closed = classes is not None
            vars(self).update(vars(fitted if anew else self.merge(fitted)))
            return self
        # A refused batch must leave the model as it was: work on a stand-in, or else check first.
        model = self._unfitted() if anew else self
        matrix, categories = model._read(X, anew)
        n_rows, n_columns = matrix.shape
        seen, labels = read_classes(y, n_rows)
        weights = as_weights(sample_weight, n_rows)
        if anew and classes is None and weights is not None and not weights.any():
            raise ValueError("sample_weight must contain at least one non-zero weight")
        known = model._classes_with(seen, classes, anew)
        check_table_size(len(known), n_columns)
        labels = labels if known is seen else places_among(seen, known)[labels]
        sizes = np.bincount(labels, weights, len(known)).astype(np.float64)
        exposure = as_weights(by_row.get("exposure"), n_rows, "exposure")
        batch = Batch(
            matrix,
            labels,
            len(known),
            weights,
            sizes,
            exposure,
            by_row.get("subsets"),
            categories,
            self.n_threads,
        )
        prior = self._given_prior(len(known))
        if anew:
            model.classes_, model.class_count_, model._closed = (
                known,
                np.zeros(len(known)),
                classes is not None,
            )
            model._events = model._new_events(X, n_columns)
        else:
            asked = self._new_events(X, n_columns)
            for events in asked:
                check_rows(matrix, events.reading, self.n_threads)
            if len(known) > len(self.classes_):
                model = copy(self)
                model._events = deepcopy(self._events)
                model._widen(known)
            for events, current in zip(model._events, asked, strict=True):
                events.take_settings(current)
        # Categorical events come last in the list, and go first: only they can still refuse the batch.
        for events in reversed(model._events):
            events.add(batch, model.class_count_)
        model._settle(model.class_count_ + sizes, prior)
        self.__dict__.update(model.__dict__)
        if anew:
            self._remember_columns(X, n_columns)
        return self

    def _classes_with(self, seen: NDArray[Any], declared: Any, anew: bool) -> NDArray[Any]:
        if declared is not None:
            declared = read_classes(declared, len(declared))[0]
            if not anew and not np.array_equal(declared, self.classes_):
                raise ValueError(
                    f"classes={declared!r} is not the same as on the last call: {self.classes_!r}"
                )
        known = declared if anew else self.classes_
        if known is None:
            return seen
        new = seen[places_among(seen, known) < 0]
        if len(new) and (anew or self._closed):
            raise ValueError(
                f"The target label(s) {new} in y do not exist in the initial classes {known}"
            )
        return encode_labels(known.tolist() + new.tolist(), "y")[0] if len(new) else known

    def _widen(self, classes: NDArray[Any]) -> None:
        if len(classes) > len(self.classes_):
            rows = places_among(self.classes_, classes).astype(np.intp)
            for events in self._events:
                events.widen(rows, len(classes))
            self.classes_, self.class_count_ = (
                classes,
                spread(self.class_count_, rows, len(classes)),
            )

    def _settle(self, sizes: Floats, prior: Floats | None) -> None:
        self.class_count_, self._derived = sizes, Derived()
        if prior is None:
            prior = sizes / sizes.sum() if sizes.any() else np.full(len(sizes), 1 / len(sizes))
        self.class_log_prior_ = np.log(prior, out=np.full(len(prior), -np.inf), where=prior > 0)

    def merge(self, *others: Self) -> Self:
        """A new model: the one that a single fit on all these models' rows would give."""
        self._require_fit()
        merged = deepcopy(self)
        for other in others:
            self._check_mergeable(other)
            other = deepcopy(other)
            classes = encode_labels(merged.classes_.tolist() + other.classes_.tolist(), "y")[0]
            merged._widen(classes)
            other._widen(classes)
            for mine, theirs in zip(merged._events, other._events, strict=True):
                mine.merge(theirs, merged.class_count_, other.class_count_)
            merged._settle(
                merged.class_count_ + other.class_count_, self._given_prior(len(classes))
            )
        return merged

    def _check_mergeable(self, other: Self) -> None:
        if type(other) is not type(self):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        other._require_fit()
        compared = {
            *self._parameters(),
            "n_features_in_",
            "feature_names_in_",
            "kinds_",
            "_needs_exposure",
        } - {"n_threads"}
        for name in sorted(compared):
            if not np.array_equal(
                np.array(getattr(self, name, None), object),
                np.array(getattr(other, name, None), object),
            ):
                raise ValueError(
                    f"cannot merge models that differ in {name.removeprefix('_needs_')}"
                )

    def _likelihoods(self) -> list[Likelihood]:
        if self._derived.likelihoods is None:
            self._derived.likelihoods = [
                events.likelihood(self.class_count_) for events in self._events
            ]
        return self._derived.likelihoods

    def _exposure(self, given: Any) -> Any:
        return 1.0 if any(isinstance(events, Poisson) for events in self._events) else None

    def _answer(self, X: Any, answer: Answer, exposure: Any = None) -> NDArray[Any]:
        matrix, categories = self._read(X, False)
        exposure = self._exposure(exposure)
        scores = class_scores(
            matrix,
            self._likelihoods(),
            self.class_log_prior_,
            answer=answer,
            exposure=exposure,
            start=self._head_start(categories),
            n_threads=self.n_threads,
        )
        for events in self._events if answer == "joint" else ():
            if isinstance(events, Poisson):
                scores += _poisson_constant(matrix, events, exposure)[:, None]
        return self.classes_[scores] if answer == "labels" else scores

    def predict(self, X: Any) -> NDArray[Any]:
        return self._answer(X, "labels")

    def predict_proba(self, X: Any) -> Floats:
        return self._answer(X, "posterior")

    def predict_log_proba(self, X: Any) -> Floats:
        return self._answer(X, "log_posterior")

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log p(class) + log p(row|class)."""
        return self._answer(X, "joint")

    def contributions(self, X: Any, *, exposure: float | None = None) -> Floats:
        """For one row, log p(feature|class) as classes x features.

        Summed over features and added to `class_log_prior_`, it is `predict_joint_log_proba`. The difference
        of two classes' rows shows which features speak for one against the other.
        """
        matrix, categories = self._read(X, False)
        if matrix.shape[0] != 1:
            raise ValueError(
                f"contributions explains one row at a time, but X has {matrix.shape[0]}"
            )
        for events in self._events:
            check_rows(matrix, events.reading)
        return self._terms(matrix, categories, self._exposure(exposure))

    def _terms(self, matrix: MatrixView, categories: Any, exposure: Any) -> Floats:
        values = only_row(matrix)
        terms = np.zeros((len(self.classes_), len(values)))
        for events in self._events:
            columns = _columns_of(events, len(values))
            terms[:, columns] = events.terms(values[columns], self.class_count_, exposure)
        return terms


def only_row(matrix: MatrixView) -> Floats:
    if matrix.offsets is None:
        return matrix.values[0].astype(np.float64)
    entries = slice(*matrix.offsets)
    return np.bincount(matrix.columns[entries], matrix.values[entries], matrix.shape[1]).astype(
        np.float64, copy=False
    )


def checked_prior(given: Any, n_classes: int) -> Floats:
    prior = np.asarray(given, np.float64)
    if prior.shape != (n_classes,):
        raise ValueError("Number of priors must match number of classes.")
    if not ((prior >= 0).all() and 0 < prior.sum() < np.inf):
        raise ValueError("Priors must be non-negative, finite and not all zero.")
    return prior


def _columns_of(events: Events, n_columns: int) -> NDArray[np.intp]:
    feature_of = events.reading.feature_of
    return np.arange(n_columns) if feature_of is None else np.flatnonzero(feature_of >= 0)


def _poisson_constant(matrix: MatrixView, events: Poisson, exposure: Any) -> Floats:
    """The part of a Poisson log-likelihood that is the same for every class."""
    from scipy import sparse
    from scipy.special import gammaln, xlogy

    counts = sparse.csr_array(as_scipy(matrix), dtype=np.float64)[
        :, _columns_of(events, matrix.shape[1])
    ]
    counts.sum_duplicates()
    totals = counts.sum(axis=1)
    counts.data = gammaln(counts.data + 1)
    return xlogy(totals, totals if exposure is None else exposure) - counts.sum(axis=1)
