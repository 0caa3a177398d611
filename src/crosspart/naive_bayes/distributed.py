"""Naive Bayes on a Dask array: fit each block where it is, and merge."""

from typing import Any

import numpy as np

from crosspart._utils.extras import import_extra
from crosspart._utils.matrix import as_weights

MERGED_AT_ONCE = 4


def fit_shards(
    model: Any, X: Any, y: Any, sample_weight: Any, classes: Any, by_row: dict[str, Any]
) -> Any:
    """A new model fitted to all of X. Labels and weights are small, so they are brought to the client."""
    dask = import_extra("dask", "dask")
    if X.ndim != 2 or X.numblocks[1] > 1 or not np.isfinite(X.shape).all():
        raise ValueError("X must be a 2D Dask array in blocks of whole rows, of known sizes")
    y, weights = np.asarray(y), as_weights(sample_weight, X.shape[0])
    if len(y) != X.shape[0]:
        raise ValueError(
            f"Found input variables with inconsistent numbers of samples: [{X.shape[0]}, {len(y)}]"
        )
    by_row = {name: np.asarray(values) for name, values in by_row.items() if values is not None}
    by_row |= {} if weights is None else {"sample_weight": weights}
    classes = np.unique(y) if classes is None else classes
    template, edges = model._unfitted(), np.cumsum([0, *X.chunks[0]])

    def fit(block: Any, labels: Any, arguments: dict[str, Any]) -> Any:
        return template._unfitted().partial_fit(block, labels, classes, **arguments)

    parts = [
        dask.delayed(fit)(
            block, y[first:end], {name: values[first:end] for name, values in by_row.items()}
        )
        for block, first, end in zip(X.to_delayed().ravel(), edges, edges[1:], strict=False)
        if end > first
    ]
    while len(parts) > 1:
        parts = [
            dask.delayed(type(model).merge)(*parts[first : first + MERGED_AT_ONCE])
            for first in range(0, len(parts), MERGED_AT_ONCE)
        ]
    return parts[0].compute()
