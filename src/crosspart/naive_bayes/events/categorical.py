"""Columns of labels, each with a distribution of its own over its categories."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart._utils.labels import encode_labels
from crosspart._utils.types import Array, Codes, Fields, Floats, Label, Mask
from crosspart.kernels.bayes import COUNTS, Likelihood, class_scores
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events.base import ScoreRequest
from crosspart.naive_bayes.events.discrete import Counted, log_smoothed
from crosspart.naive_bayes.rows import Batch, Rows


class EncodedColumn(NamedTuple):
    """One categorical column of some rows."""

    categories: Array  # its distinct values
    codes: Codes  # each row's index in them


class Categorical(Counted):
    """Each feature takes one of the categories seen in training, or an unseen one.

    The rows are one-hot encoded, and the columns of `counts` are the indicators. The first ones
    stand for "any unseen category" of each feature in turn, and are never counted. After them comes
    one for each (feature, category), in the order in which these were met.
    """

    kind = "categorical"
    adds_in_place = False
    indicator_of: dict[tuple[int, Label], int]  # by (feature, category)

    def __init__(self, *, columns: Mask, alpha: float = defaults.ALPHA) -> None:
        # Where the kernels check these columns, negative numbers are as good as any other label.
        super().__init__(columns, "measurements")
        self.alpha = alpha
        self.category_columns = np.flatnonzero(columns).tolist()

    @property
    def _n_features(self) -> int:
        return len(self.category_columns)

    def start(self, n_classes: int, n_features: int) -> None:
        """Begin with no categories."""
        self.indicator_of = {}
        super().start(n_classes, n_features)

    def continue_from(self, earlier: Self) -> None:
        """Take over the categories too."""
        self.indicator_of = earlier.indicator_of
        super().continue_from(earlier)

    def _learn_categories(self, pairs: Iterable[tuple[int, Label]]) -> Floats:
        """Give each new (feature, category) an indicator, and return zero counts for them all."""
        indicator_of = self.indicator_of.copy()
        n_features = self._n_features
        for pair in pairs:
            indicator_of.setdefault(pair, n_features + len(indicator_of))
        self.indicator_of = indicator_of
        return np.zeros((len(self.class_weights), n_features + len(indicator_of)))

    def _add_counts(self, counts: Floats) -> None:
        """Add a table that may have more indicators than the present one, and keep it."""
        counts[:, : self.counts.shape[1]] += self.counts
        self.counts = counts

    def _count(self, batch: Batch) -> None:
        encoded = self._encode(batch.rows)
        counts = self._learn_categories(
            (feature, category)
            for feature, column in enumerate(encoded)
            for category in column.categories.tolist()
        )
        batch.add_counts(self._one_hot(encoded), COUNTS, out=counts)
        self._add_counts(counts)

    def _merge_counts(self, other: Self) -> None:
        counts = self._learn_categories(other.indicator_of)
        indicators = [self.indicator_of[pair] for pair in other.indicator_of]
        counts[:, indicators] = other.counts[:, self._n_features :]
        self._add_counts(counts)

    def _encode(self, rows: Rows) -> list[EncodedColumn]:
        """Find each column's distinct values, refusing a missing one."""
        return [
            EncodedColumn(*encode_labels(cells, f"column {column} of X"))
            for column, cells in zip(self.category_columns, rows.category_cells, strict=True)
        ]

    def _one_hot(self, encoded: list[EncodedColumn]) -> sparse.csr_array:
        """Return rows by indicators, with one entry a feature in each row."""
        by_feature = []
        for feature, column in enumerate(encoded):
            unseen = feature
            of_category = [
                self.indicator_of.get((feature, category), unseen)
                for category in column.categories.tolist()
            ]
            by_feature.append(np.array(of_category, np.int32)[column.codes])
        indicators = np.column_stack(by_feature)
        n_rows, n_features = indicators.shape
        n_entries = indicators.size
        index_type = np.int32 if n_entries < 2**31 else np.int64
        offsets = np.arange(0, n_entries + 1, n_features, dtype=index_type)
        return sparse.csr_array(
            (np.ones(n_entries, np.uint8), indicators.ravel(), offsets),
            shape=(n_rows, n_features + len(self.indicator_of)),
        )

    def estimate_log_table(self) -> Floats:
        """Return log p(category|class) for each indicator."""
        of_seen = [feature for feature, _ in self.indicator_of]
        feature_of = np.array([*range(self._n_features), *of_seen])
        # A category met only in rows of no weight does not count.
        n_categories = np.bincount(feature_of, self.counts.any(axis=0))
        smoothing = self.alpha * np.maximum(n_categories, 1)[feature_of]
        return log_smoothed(self.counts, self.alpha, self.class_weights[:, None] + smoothing)

    def _make_likelihood(self) -> Likelihood:
        return Likelihood(self.log_table())  # of the one-hot rows

    def add_to_request(self, request: ScoreRequest, rows: Rows) -> None:
        """Score the one-hot rows now, since a request reads only the matrix of numbers."""
        one_hot = self._one_hot(self._encode(rows))
        no_prior = np.zeros(len(self.class_weights))
        request.start = class_scores(
            one_hot, [self.likelihood()], no_prior, n_threads=request.n_threads
        )

    def contributions(self, values: Floats, row: Rows) -> Floats:
        """Return the log-probability of each feature's category."""
        return self.log_table()[:, self._one_hot(self._encode(row)).indices]

    def to_fields(self) -> Fields:
        """Include the smoothing and the categories."""
        return super().to_fields() | {
            "alpha": self.alpha,
            "category_features": [feature for feature, _ in self.indicator_of],
            "categories": [category for _, category in self.indicator_of],
        }

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        events = cls(alpha=fields["alpha"], columns=fields["columns"])
        pairs = zip(fields["category_features"], fields["categories"], strict=True)
        events.indicator_of = {
            pair: indicator for indicator, pair in enumerate(pairs, start=events._n_features)
        }
        return events.restore_counts(fields, class_weights)
