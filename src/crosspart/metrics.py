"""Scores that compare a clustering with a reference."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
from scipy import sparse

from crosspart._utils.labels import is_missing
from crosspart._utils.types import Codes, Indices, Ints64, LabelsLike

__all__ = ["hierarchy_jaccard", "matched_accuracy", "pair_jaccard"]

MAX_MATCHED_PAIRS = 2**26  # matching needs a dense table: half a gigabyte at this size
_UNLABELLED = -1
# A table of counts is kept dense while it is not much larger than the labels themselves.
_DENSE_CELLS_PER_ELEMENT = 4
_ALWAYS_DENSE_CELLS = 1024


class _HasLabels(Protocol):
    @property
    def labels_(self) -> Codes: ...


def _codes(labels: LabelsLike, name: str) -> Indices:
    """Turn labels into small integers, in time linear in their number."""
    array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one label an element, not shape {array.shape}")
    is_integer = array.dtype.kind in "iu"
    if is_integer and _UNLABELLED <= array.min(initial=0) <= array.max(initial=0) <= 2 * len(array):
        return array.astype(np.intp, copy=False)  # they can serve as they are
    items = array.tolist()
    code_of = {
        label: _UNLABELLED if is_missing(label) or label == _UNLABELLED else code
        for code, label in enumerate(dict.fromkeys(items))
    }
    return np.fromiter(map(code_of.__getitem__, items), np.intp, len(items))


def _contingency(reference: LabelsLike, labels: LabelsLike) -> Ints64 | sparse.csr_array:
    """Count the elements in each pair of a reference cluster and a found one."""
    truth, found = _codes(reference, "reference"), _codes(labels, "labels")
    if len(truth) != len(found):
        raise ValueError(f"reference has {len(truth)} elements, but labels has {len(found)}")
    if truth.min(initial=0) == _UNLABELLED:
        labelled = truth != _UNLABELLED
        truth, found = truth[labelled], found[labelled]
    if not len(truth):
        raise ValueError("the reference labels no element")
    if found.min() == _UNLABELLED:
        alone = found == _UNLABELLED
        found = np.where(alone, found.max() + np.cumsum(alone), found)

    n_true, n_found = int(truth.max()) + 1, int(found.max()) + 1
    if n_true * n_found <= _DENSE_CELLS_PER_ELEMENT * len(truth) + _ALWAYS_DENSE_CELLS:
        cells = np.bincount(truth * n_found + found, minlength=n_true * n_found)
        return cells.reshape(n_true, n_found)
    ones = np.ones(len(truth), np.int64)
    return sparse.csr_array((ones, (truth, found)), shape=(n_true, n_found))


def _count_pairs(sizes: Ints64) -> int:
    return int(np.sum(sizes * (sizes - 1) // 2))


def pair_jaccard(reference: LabelsLike, labels: LabelsLike) -> float:
    """Of the pairs of elements that either clustering puts together, the share that both do.

    Parameters
    ----------
    reference : array-like of shape (n_elements,)
        The right clusters. An element marked None, NaN, "" or -1 is left out of the score.
    labels : array-like of shape (n_elements,)
        The clusters found. An element marked in one of those ways is a cluster of its own.

    Returns
    -------
    float
        From 0 to 1. It is 1 if neither clustering puts any two elements together.

    Examples
    --------
    >>> from crosspart.metrics import pair_jaccard
    >>> pair_jaccard(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.25
    """
    table = _contingency(reference, labels)
    in_both = _count_pairs(table if isinstance(table, np.ndarray) else table.data)
    in_either = _count_pairs(table.sum(axis=1)) + _count_pairs(table.sum(axis=0)) - in_both
    return in_both / in_either if in_either else 1.0


def matched_accuracy(reference: LabelsLike, labels: LabelsLike) -> float:
    """Match the clusters one to one as well as possible, and score the elements placed rightly.

    Parameters
    ----------
    reference : array-like of shape (n_elements,)
        The right clusters. An element marked None, NaN, "" or -1 is left out of the score.
    labels : array-like of shape (n_elements,)
        The clusters found. An element marked in one of those ways is a cluster of its own.

    Returns
    -------
    float
        The share of the elements, from 0 to 1.

    Examples
    --------
    >>> from crosspart.metrics import matched_accuracy
    >>> matched_accuracy(["a", "a", "b", "b"], [1, 1, 1, 0])
    0.75
    """
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    table = _contingency(reference, labels)
    if not isinstance(table, np.ndarray):
        table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
        n_true, n_found = table.shape
        if n_true * n_found > MAX_MATCHED_PAIRS:
            raise ValueError(
                f"{n_true:,} x {n_found:,} clusters is over the limit of {MAX_MATCHED_PAIRS:,}"
            )
        table = table.toarray()
    return float(table[linear_sum_assignment(table, maximize=True)].sum() / table.sum())


def hierarchy_jaccard(reference: LabelsLike, hierarchy: Mapping[int, _HasLabels]) -> float:
    """Average `pair_jaccard` over the levels of a hierarchy, as Marx, Dagan and Shamir (2005) do.

    Parameters
    ----------
    reference : array-like of shape (n_elements,)
        The right clusters. An element marked None, NaN, "" or -1 is left out of the score.
    hierarchy : Hierarchy, or a mapping of the number of clusters to a fitted model
        What `crosspart.anneal` returned.

    Returns
    -------
    float
        From 0 to 1. Even perfect results stay below 1, since only one level can have the right
        number of clusters.

    Examples
    --------
    >>> from crosspart import CrossPartition, anneal
    >>> from crosspart.datasets import make_masked
    >>> from crosspart.metrics import hierarchy_jaccard
    >>> X, subsets, themes = make_masked(random_state=0)
    >>> hierarchy = anneal(CrossPartition(random_state=0), X, subsets=subsets, max_clusters=5)
    >>> hierarchy_jaccard(themes, hierarchy) > 0.5
    True
    """
    return float(np.mean([pair_jaccard(reference, model.labels_) for model in hierarchy.values()]))
