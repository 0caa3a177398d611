"""Scores that compare a clustering with a reference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._utils.labels import is_missing

__all__ = ["hierarchy_jaccard", "matched_accuracy", "pair_jaccard"]
MAX_MATCHED_PAIRS = 2**26


def _codes(labels: Any, name: str) -> NDArray[np.intp]:
    """Small non-negative integers, and -1 for an element that has no label. Linear in the elements."""
    array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one label an element, not shape {array.shape}")
    if (
        array.dtype.kind in "iu"
        and array.min(initial=0) >= -1
        and array.max(initial=0) <= 2 * len(array)
    ):
        return array.astype(np.intp, copy=False)
    items = array.tolist()
    places = {
        label: -1 if is_missing(label) or label == -1 else place
        for place, label in enumerate(dict.fromkeys(items))
    }
    return np.fromiter(map(places.__getitem__, items), np.intp, len(items))


def _contingency(reference: Any, labels: Any) -> Any:
    truth, found = _codes(reference, "reference"), _codes(labels, "labels")
    if len(truth) != len(found):
        raise ValueError(f"reference has {len(truth)} elements, but labels has {len(found)}")
    if truth.min(initial=0) < 0:
        truth, found = truth[truth >= 0], found[truth >= 0]
    if not len(truth):
        raise ValueError("the reference labels no element")
    if found.min() < 0:
        found = np.where(found < 0, found.max() + np.cumsum(found < 0), found)  # each on its own
    shape = (int(truth.max()) + 1, int(found.max()) + 1)
    if shape[0] * shape[1] <= 4 * len(truth) + 1024:
        return np.bincount(truth * shape[1] + found, minlength=shape[0] * shape[1]).reshape(shape)
    return sparse.csr_array((np.ones(len(truth), np.int64), (truth, found)), shape=shape)


def pair_jaccard(reference: Any, labels: Any) -> float:
    """n11 / (n11 + n10 + n01) over pairs of elements; 1 if neither side joins any pair.

    Elements that the reference marks None, NaN, "" or -1 are left out. In `labels`, such an element is alone.
    """
    table = _contingency(reference, labels)
    sizes = (table.data if sparse.issparse(table) else table, table.sum(axis=1), table.sum(axis=0))
    both, first, second = (int(np.sum(size * (size - 1) // 2)) for size in sizes)
    return both / (first + second - both) if first + second else 1.0


def matched_accuracy(reference: Any, labels: Any) -> float:
    """The share of elements placed rightly under the best one-to-one matching of clusters."""
    from scipy.optimize import linear_sum_assignment

    table = _contingency(reference, labels)
    if sparse.issparse(table):
        table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
        if table.shape[0] * table.shape[1] > MAX_MATCHED_PAIRS:
            raise ValueError(
                f"{table.shape[0]:,} x {table.shape[1]:,} clusters is over the limit of {MAX_MATCHED_PAIRS:,}"
            )
    table = table.toarray() if sparse.issparse(table) else table
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def hierarchy_jaccard(reference: Any, hierarchy: Mapping[int, Any]) -> float:
    """The 2005 paper's score: `pair_jaccard` averaged over the levels that `anneal` made."""
    return float(np.mean([pair_jaccard(reference, model.labels_) for model in hierarchy.values()]))
