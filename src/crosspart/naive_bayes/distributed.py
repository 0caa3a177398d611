"""Naive Bayes on a Dask array: fit each block where it is, and merge the results."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from crosspart._utils.extras import import_extra
from crosspart._utils.matrix import as_weights
from crosspart._utils.types import Array, Floats, LabelsLike, MatrixLike
from crosspart.naive_bayes.classes import PriorRule, check_label_count
from crosspart.naive_bayes.model import BayesModel, Events
from crosspart.naive_bayes.rows import RowMetadata, Table

# The fan-in of the tree of merges. More means fewer tasks, but more models in one worker's memory.
_MERGED_AT_ONCE = 4


def is_dask_array(X: object) -> bool:
    """Tell whether X belongs to Dask, without importing it."""
    return hasattr(X, "__dask_graph__")


def check_blocks(X: Table) -> None:
    """Refuse a Dask array whose blocks cannot be fitted one by one."""
    if X.ndim != 2 or X.numblocks[1] > 1 or not np.isfinite(X.shape).all():
        raise ValueError("X must be a 2D Dask array in blocks of whole rows, of known sizes")


def fit_blocks(
    X: Table,
    y: LabelsLike,
    event_models: Sequence[Events],
    *,
    sample_weight: ArrayLike | None,
    metadata: RowMetadata,
    classes: LabelsLike | None,
    prior: PriorRule,
    n_threads: int | None,
) -> BayesModel[Events]:
    """Do what `BayesModel.fit` does, for an X that has passed `check_blocks`.

    Labels, weights and metadata are small, so they are brought to the client.
    """
    dask = import_extra("dask", "dask")
    labels = np.asarray(y)
    weights = as_weights(sample_weight, X.shape[0])
    check_label_count(len(labels), X.shape[0])
    metadata = metadata.as_arrays()
    # Every block gets all the classes, so that a prior of that length fits each.
    fit = partial(
        BayesModel.fit,
        event_models=event_models,
        classes=np.unique(labels) if classes is None else classes,
        prior=prior,
        n_threads=n_threads,
    )

    def fit_block(
        block: MatrixLike, labels: Array, weights: Floats | None, metadata: RowMetadata
    ) -> BayesModel[Events]:
        return fit(block, labels, sample_weight=weights, metadata=metadata)

    def merge(merged: BayesModel[Events], *others: BayesModel[Events]) -> BayesModel[Events]:
        for other in others:
            merged = merged.merged_with(other, prior)
        return merged

    tasks = []
    bounds = pairwise(np.cumsum([0, *X.chunks[0]]))
    for block, (first, end) in zip(X.to_delayed().ravel(), bounds, strict=True):
        if end > first:
            rows = slice(first, end)
            block_weights = None if weights is None else weights[rows]
            tasks.append(
                dask.delayed(fit_block)(block, labels[rows], block_weights, metadata.take(rows))
            )
    while len(tasks) > 1:
        tasks = [
            dask.delayed(merge)(*tasks[first : first + _MERGED_AT_ONCE])
            for first in range(0, len(tasks), _MERGED_AT_ONCE)
        ]
    model = tasks[0].compute()
    model.classes_declared = classes is not None
    return model
