"""A class as the geometric mean of its subsets' distributions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.labels import encode_labels
from crosspart.kernels.bayes import Floats, class_counts
from crosspart.naive_bayes.events import LEAST_SMOOTHING, Batch, Multinomial

CELLS_AT_ONCE = 2**22
SparseRow = tuple[NDArray[np.intp], Floats]


def geometric_log_probability(
    rows: Sequence[SparseRow],
    classes: Sequence[int],
    shape: tuple[int, int],
    alpha: float,
    shrinkage: float,
) -> Floats:
    """Smooth each subset's counts, mix in the mean over all subsets, and take each class's geometric mean."""
    n_features = shape[1]
    alpha = max(alpha, LEAST_SMOOTHING)
    scales = [1 / (counts.sum() + alpha * n_features) for _, counts in rows]
    background = np.full(n_features, alpha * sum(scales))
    for (features, counts), scale in zip(rows, scales, strict=True):
        background[features] += counts * scale
    background *= shrinkage / max(len(rows), 1)
    table, mixed = np.zeros(shape), np.empty(n_features)
    for (features, counts), scale, label in zip(rows, scales, classes, strict=True):
        np.add(background, max((1 - shrinkage) * alpha * scale, 1e-305), out=mixed)
        mixed[features] += (1 - shrinkage) * scale * counts
        table[label] += np.log(mixed, out=mixed)
    for row, n_subsets in zip(table, np.bincount(classes, minlength=shape[0]), strict=True):
        row /= max(n_subsets, 1)
        row -= row.max()
        row -= np.log(np.exp(row, out=mixed).sum())
    return table


@dataclass
class Geometric(Multinomial):
    """Counts are kept sparsely for each (class, subset) pair, since subsets may be many."""

    shrinkage: float = 0.3
    shape: tuple[int, int] = (0, 0)
    groups: dict[tuple[int, Any], SparseRow] = field(default_factory=dict)

    def add(self, batch: Batch, sizes: Floats) -> None:
        n_rows, n_features = batch.matrix.shape
        names, codes = np.array([None]), np.zeros(n_rows, np.int32)
        if batch.subsets is not None:
            names, codes = encode_labels(batch.subsets, "subsets")
            if len(codes) != n_rows:
                raise ValueError(f"subsets has {len(codes)} labels, but X has {n_rows} rows")
        pairs, group_of = encode_labels(
            batch.labels.astype(np.int64) * len(names) + codes, "subsets"
        )
        self.shape, step, listed = (
            (batch.n_classes, n_features),
            max(CELLS_AT_ONCE // n_features, 1),
            names.tolist(),
        )
        for first in range(0, len(pairs), step):
            some = pairs[first : first + step].tolist()
            counts = class_counts(
                batch.matrix,
                np.where(group_of < first + step, group_of - first, -1),
                len(some),
                sample_weight=batch.weights,
                n_threads=batch.n_threads,
            )
            for pair, row in zip(some, counts, strict=True):
                self._absorb((pair // len(names), listed[pair % len(names)]), row)

    def _absorb(self, key: tuple[int, Any], row: Floats) -> None:
        if key in self.groups:
            row[self.groups[key][0]] += self.groups[key][1]
        features = np.flatnonzero(row != 0)
        if len(features):
            self.groups[key] = (features, row[features])

    def widen(self, rows: NDArray[np.intp], n_classes: int) -> None:
        self.groups = {(int(rows[label]), name): row for (label, name), row in self.groups.items()}
        self.shape = (n_classes, self.shape[1])

    def merge(self, other: Any, sizes: Floats, other_sizes: Floats) -> None:
        for key, (features, counts) in other.groups.items():
            self._absorb(key, np.bincount(features, counts, self.shape[1]).astype(np.float64))

    def totals(self) -> Floats:
        table = np.zeros(self.shape)
        for (label, _), (features, counts) in self.groups.items():
            table[label, features] += counts
        return table

    def log_probability(self, sizes: Floats) -> Floats:
        classes = [label for label, _ in self.groups]
        return geometric_log_probability(
            list(self.groups.values()), classes, self.shape, self.alpha, self.shrinkage
        )
