"""A class as the geometric mean of its subsets' distributions."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart._utils.labels import encode_labels
from crosspart._utils.types import Codes, Fields, Floats, Indices, Label
from crosspart.kernels.bayes import class_counts
from crosspart.naive_bayes import defaults
from crosspart.naive_bayes.events.base import TINY
from crosspart.naive_bayes.events.discrete import Discrete
from crosspart.naive_bayes.rows import Batch

# Groups are counted into a dense table. This holds it to 32 MB, at one pass over X for each fill.
_CELLS_AT_ONCE = 2**22
# The smoothing of an unseen feature can underflow; this keeps its log finite.
_MIN_PROBABILITY = 1e-305


class Group(NamedTuple):
    """The rows of one class in one subset."""

    label: int  # the index of the class
    subset: Label  # None for rows that came without subsets


class SparseCounts(NamedTuple):
    """A group's totals for the features that it has."""

    features: Indices
    counts: Floats


class Geometric(Discrete):
    """A multinomial model in which a feature is likely only if all of a class's subsets have it.

    Each group's counts are smoothed by `alpha`, normalised, and mixed with `shrinkage` of the mean
    over all groups. A class's distribution is the normalised geometric mean of its groups'.
    """

    kind = "geometric"
    adds_in_place = True
    n_features: int
    groups: dict[Group, SparseCounts]  # sparse, since subsets may be many; none is empty

    def __init__(
        self, *, alpha: float = defaults.GEOMETRIC_ALPHA, shrinkage: float = defaults.SHRINKAGE
    ) -> None:
        super().__init__(None, "counts")
        self.alpha = alpha
        self.shrinkage = shrinkage

    def start(self, n_classes: int, n_features: int) -> None:
        """Begin with no groups."""
        self.n_features = n_features
        self.groups = {}
        super().start(n_classes, n_features)

    def continue_from(self, earlier: Self) -> None:
        """Take over the groups, without copying them."""
        self.n_features = earlier.n_features
        self.groups = earlier.groups
        super().continue_from(earlier)

    def add(self, batch: Batch) -> None:
        """Add each row to its group, in place."""
        groups, group_of_row = _find_groups(batch)
        step = max(_CELLS_AT_ONCE // self.n_features, 1)
        for first in range(0, len(groups), step):
            some_groups = groups[first : first + step]
            # The rows of other groups get negative labels, which the kernel passes over.
            labels = np.where(group_of_row < first + step, group_of_row - first, -1)
            counts = class_counts(
                batch.rows.matrix,
                labels,
                len(some_groups),
                sample_weight=batch.weights,
                n_threads=batch.n_threads,
            )
            for group, group_counts in zip(some_groups, counts, strict=True):
                self._add_to_group(group, group_counts)
        super().add(batch)

    def _add_to_group(self, group: Group, counts: Floats) -> None:
        """Add a dense row of counts, which is overwritten."""
        earlier = self.groups.get(group)
        if earlier is not None:
            counts[earlier.features] += earlier.counts
        features = np.flatnonzero(counts != 0)  # NumPy finds booleans faster than floats
        if len(features):
            self.groups[group] = SparseCounts(features, counts[features])

    def widen(self, places: Codes, n_classes: int) -> None:
        """Renumber the groups' classes."""
        self.groups = {
            Group(int(places[group.label]), group.subset): counts
            for group, counts in self.groups.items()
        }
        super().widen(places, n_classes)

    def merge(self, other: Self) -> None:
        """Add the other's groups."""
        self.groups = self.groups.copy()
        for group, (features, counts) in other.groups.items():
            dense = np.zeros(self.n_features)
            dense[features] = counts
            self._add_to_group(group, dense)
        super().merge(other)

    def feature_counts(self) -> Floats:
        """Return the counts summed over each class's subsets."""
        table = np.zeros((len(self.class_weights), self.n_features))
        for group, (features, counts) in self.groups.items():
            table[group.label, features] += counts
        return table

    def estimate_log_table(self) -> Floats:
        """Return log p(feature|class)."""
        n_classes = len(self.class_weights)
        alpha = max(self.alpha, TINY)
        own_share = 1 - self.shrinkage
        # A group's smoothed distribution is (counts + alpha) * scale.
        scales = [
            1 / (counts.sum() + alpha * self.n_features) for _, counts in self.groups.values()
        ]
        background = self._sum_distributions(alpha, scales)
        background *= self.shrinkage / max(len(self.groups), 1)

        table = np.zeros((n_classes, self.n_features))
        n_groups = [0] * n_classes
        scratch = np.empty(self.n_features)
        for (group, (features, counts)), scale in zip(self.groups.items(), scales, strict=True):
            unseen = max(own_share * alpha * scale, _MIN_PROBABILITY)
            mixture = np.add(background, unseen, out=scratch)
            mixture[features] += own_share * scale * counts
            table[group.label] += np.log(mixture, out=scratch)
            n_groups[group.label] += 1

        for row, count in zip(table, n_groups, strict=True):
            row /= max(count, 1)
            # A log-softmax, in place and while the row is in cache.
            row -= row.max()
            row -= np.log(np.exp(row, out=scratch).sum())
        return table

    def _sum_distributions(self, alpha: float, scales: list[float]) -> Floats:
        total = np.full(self.n_features, alpha * sum(scales))
        for (features, counts), scale in zip(self.groups.values(), scales, strict=True):
            total[features] += counts * scale
        return total

    def to_fields(self) -> Fields:
        """Include the smoothing, and the groups' counts as the rows of one sparse matrix."""
        rows = self.groups.values()
        offsets = np.cumsum([0, *(len(row.features) for row in rows)])
        # The empty arrays are for a model with no groups.
        features = np.concatenate([np.empty(0, np.intp), *(row.features for row in rows)])
        counts = np.concatenate([np.empty(0), *(row.counts for row in rows)])
        return super().to_fields() | {
            "alpha": self.alpha,
            "shrinkage": self.shrinkage,
            "group_classes": [group.label for group in self.groups],
            "group_subsets": [group.subset for group in self.groups],
            "group_counts": sparse.csr_array(
                (counts, features, offsets), shape=(len(rows), self.n_features)
            ),
        }

    @classmethod
    def from_fields(cls, fields: Fields, class_weights: Floats) -> Self:
        """Rebuild what `to_fields` described."""
        matrix = fields["group_counts"]
        features = matrix.indices.astype(np.intp)
        events = cls(alpha=fields["alpha"], shrinkage=fields["shrinkage"])
        events.n_features = matrix.shape[1]
        events.groups = {
            Group(label, subset): SparseCounts(features[first:end], matrix.data[first:end])
            for label, subset, (first, end) in zip(
                fields["group_classes"],
                fields["group_subsets"],
                pairwise(matrix.indptr.tolist()),
                strict=True,
            )
        }
        events.set_class_weights(class_weights)
        return events


def _find_groups(batch: Batch) -> tuple[list[Group], Codes]:
    """Return the groups that the batch has, and each row's index among them."""
    n_rows = len(batch.labels)
    subsets = [None]
    subset_of_row = np.zeros(n_rows, np.int32)
    if batch.rows.metadata.subsets is not None:
        names, subset_of_row = encode_labels(batch.rows.metadata.subsets, "subsets")
        subsets = names.tolist()
        if len(subset_of_row) != n_rows:
            raise ValueError(f"subsets has {len(subset_of_row)} labels, but X has {n_rows} rows")
    n_subsets = len(subsets)
    pair_of_row = batch.labels.astype(np.int64) * n_subsets + subset_of_row
    pairs, group_of_row = encode_labels(pair_of_row, "subsets")
    groups = [Group(pair // n_subsets, subsets[pair % n_subsets]) for pair in pairs.tolist()]
    return groups, group_of_row
