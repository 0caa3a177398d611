"""MixedNB: a law of its own for each column."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from crosspart._utils import checks
from crosspart._utils.labels import encode_labels
from crosspart._utils.matrix import MatrixView, as_matrix, as_scipy, check_shape
from crosspart.kernels.bayes import COUNTS, Floats, Likelihood, Reading, check_rows, class_scores
from crosspart.naive_bayes.classifier import NaiveBayes
from crosspart.naive_bayes.events import (
    Batch,
    Bernoulli,
    Counted,
    Gaussian,
    Multinomial,
    Poisson,
    spread,
)

KINDS = ("gaussian", "bernoulli", "categorical", "multinomial", "poisson")


@dataclass
class Categorical(Counted):
    """Each categorical column becomes one indicator for any unseen value, and one for each value seen."""

    columns: list[int] = field(default_factory=list)
    slots: dict[tuple[int, Any], int] = field(
        default_factory=dict
    )  # (place among columns, value) to indicator

    def one_hot(self, values: list[Any], learn: bool) -> sparse.csr_array:
        encoded = [
            encode_labels(cells, f"column {column} of X")
            for column, cells in zip(self.columns, values, strict=True)
        ]
        found = []
        for place, (names, codes) in enumerate(encoded):
            for name in names.tolist() if learn else ():
                self.slots.setdefault((place, name), len(self.columns) + len(self.slots))
            found.append(
                np.array(
                    [self.slots.get((place, name), place) for name in names.tolist()], np.int32
                )[codes]
            )
        indicators = np.column_stack(found)
        offsets = np.arange(
            0,
            indicators.size + 1,
            len(found),
            dtype=np.int32 if indicators.size < 2**31 else np.int64,
        )
        shape = (len(indicators), len(self.columns) + len(self.slots))
        return sparse.csr_array(
            (np.ones(indicators.size, np.uint8), indicators.ravel(), offsets), shape=shape
        )

    def _grow(self, counts: Floats) -> None:
        if self.counts is not None:
            counts[:, : self.counts.shape[1]] += self.counts
        self.counts = counts

    def add(self, batch: Batch, sizes: Floats) -> None:
        self._grow(
            batch._replace(matrix=as_matrix(self.one_hot(batch.categories, learn=True))).counts(
                COUNTS
            )
        )

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        n_columns = len(self.columns)
        slots = [self.slots.setdefault(key, n_columns + len(self.slots)) for key in other.slots]
        self._grow(
            spread(
                other.counts[:, n_columns:].T, np.array(slots), n_columns + len(self.slots)
            ).T.copy()
        )

    def terms(self, values: Floats, sizes: Floats, exposure: float | None) -> Floats:
        return np.zeros(
            (len(sizes), len(values))
        )  # MixedNB fills these in from the values as given

    def log_probability(self, sizes: Floats) -> Floats:
        owners = np.array([*range(len(self.columns)), *(place for place, _ in self.slots)])
        n_values = np.bincount(owners, self.counts.any(axis=0))
        return self.log_smoothed(
            self.counts, sizes[:, None] + self.alpha * np.maximum(n_values, 1)[owners]
        )


class MixedNB(NaiveBayes):
    """Naive Bayes in which each column is "gaussian", "bernoulli", "categorical", "multinomial" or "poisson".

    `kinds` is one kind a column; or a mapping from a column's index or name to its kind; or a mapping from a
    kind to its columns. Other columns are of kind `default`, except that a DataFrame's text and category
    columns are categorical. The multinomial columns form one distribution. `alpha` smooths the discrete kinds,
    and a category unseen in training gets the estimate of a zero count. `kinds_` lists every column's kind.
    """

    def __init__(
        self,
        kinds: Any = None,
        *,
        default: str = "gaussian",
        alpha: float = 1.0,
        var_smoothing: float = 1e-9,
        c1: float = 0.5,
        c2: float = 0.01,
        fit_prior: bool = True,
        class_prior: Any = None,
        n_threads: int | None = None,
    ) -> None:
        self.kinds, self.default, self.alpha, self.var_smoothing = (
            kinds,
            default,
            alpha,
            var_smoothing,
        )
        self.c1, self.c2, self.fit_prior, self.class_prior, self.n_threads = (
            c1,
            c2,
            fit_prior,
            class_prior,
            n_threads,
        )

    def _resolve_kinds(self, X: Any, n_columns: int) -> list[str]:
        kinds = [checks.one_of("default", self.default, KINDS)] * n_columns
        if hasattr(X, "iloc"):
            kinds = [self.default if dtype.kind in "biuf" else "categorical" for dtype in X.dtypes]
        if self.kinds is not None and not isinstance(self.kinds, Mapping):
            kinds = [self.kinds] * n_columns if isinstance(self.kinds, str) else list(self.kinds)
            if len(kinds) != n_columns:
                raise ValueError(f"kinds has {len(kinds)} entries, but X has {n_columns} columns")
        elif self.kinds is not None:
            names = {name: place for place, name in enumerate(getattr(X, "columns", ()))}
            named: dict[Any, str] = {}
            for key, value in self.kinds.items():
                kind, columns = (value, [key]) if isinstance(value, str) else (key, value)
                for column in columns:
                    place = (
                        column % n_columns
                        if isinstance(column, Integral) and -n_columns <= int(column) < n_columns
                        else names.get(column)
                    )
                    if place is None:
                        raise ValueError(
                            f"kinds names the column {column!r}, which X does not have"
                        )
                    if named.setdefault(place, kind) != kind:
                        raise ValueError(f"kinds gives the column {column!r} two kinds")
            kinds = [named.get(place, kind) for place, kind in enumerate(kinds)]
        return [checks.one_of("each of kinds", kind, KINDS) for kind in kinds]

    def _new_events(self, X: Any, n_columns: int) -> list[Any]:
        alpha, kinds = checks.number("alpha", self.alpha), np.array(self.kinds_)

        def reading(kind: str, event: Any) -> Reading:
            return Reading(
                event, 0, np.where(kinds == kind, np.cumsum(kinds == kind) - 1, -1).astype(np.int32)
            )

        events = {
            "gaussian": Gaussian(
                reading("gaussian", "measurements"),
                checks.number("var_smoothing", self.var_smoothing),
            ),
            "bernoulli": Bernoulli(reading("bernoulli", "presence"), alpha),
            "multinomial": Multinomial(reading("multinomial", "counts"), alpha),
            "poisson": Poisson(
                reading("poisson", "counts"),
                checks.number("c1", self.c1),
                None,
                checks.number("c2", self.c2),
            ),
            "categorical": Categorical(
                reading("categorical", "measurements"), alpha, None, self._categorical_columns()
            ),
        }
        return [events[kind] for kind in events if kind in self.kinds_]

    def _categorical_columns(self) -> list[int]:
        return [column for column, kind in enumerate(self.kinds_) if kind == "categorical"]

    def _read(self, X: Any, anew: bool) -> tuple[MatrixView, Any]:
        """The numbers, with zeros in place of any text; and the categorical columns."""
        if not hasattr(X, "shape"):
            X = np.asarray(X) if np.asarray(X).dtype.kind not in "SU" else np.asarray(X, object)
        n_columns = check_shape(X.shape)[1]
        if anew:
            self.kinds_ = self._resolve_kinds(X, n_columns)
        else:
            self._require_fit()
            self._check_columns(X, n_columns)
        columns = self._categorical_columns()
        if not columns:
            return as_matrix(X), None
        if sparse.issparse(X):
            matrix = as_matrix(X)
            check_rows(matrix, Reading("measurements"))
            return matrix, list(as_scipy(matrix)[:, columns].toarray().T)
        if hasattr(X, "iloc"):
            numbers, others = np.zeros(X.shape), sorted(set(range(n_columns)) - set(columns))
            numbers[:, others] = as_matrix(X.iloc[:, others]).values if others else 0
            return as_matrix(numbers), [X.iloc[:, column].to_numpy() for column in columns]
        numbers = X = np.asarray(X)
        if X.dtype.kind not in "biuf":
            numbers = X.astype(object)
            numbers[:, columns] = 0
        return as_matrix(numbers), [X[:, column] for column in columns]

    def _likelihoods(self) -> list[Likelihood]:
        if self._derived.likelihoods is None:
            numeric = [events for events in self._events if not isinstance(events, Categorical)]
            self._derived.likelihoods = [events.likelihood(self.class_count_) for events in numeric]
        return self._derived.likelihoods

    def _category_terms(self, categories: Any) -> tuple[sparse.csr_array, Floats]:
        events = self._events[-1]
        if self._derived.log_probability is None:
            self._derived.log_probability = events.log_probability(self.class_count_)
        return events.one_hot(categories, learn=False), self._derived.log_probability

    def _head_start(self, categories: Any) -> Floats | None:
        if categories is None:
            return None
        indicators, log_probability = self._category_terms(categories)
        likelihood = self._derived.of_categories = self._derived.of_categories or Likelihood(
            log_probability
        )
        return class_scores(
            indicators, [likelihood], np.zeros(len(self.classes_)), n_threads=self.n_threads
        )

    def _terms(self, matrix: MatrixView, categories: Any, exposure: Any) -> Floats:
        terms = super()._terms(matrix, categories, exposure)
        if categories is not None:
            indicators, log_probability = self._category_terms(categories)
            terms[:, self._categorical_columns()] = log_probability[:, indicators.indices]
        return terms
