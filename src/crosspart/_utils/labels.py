"""Labels of any type as integer codes."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from crosspart._utils.types import Array, Codes, Label, LabelsLike

# NumPy makes every string of an array as wide as the longest, so longer names stay objects.
_LONGEST_FIXED_WIDTH = 256
# Counting integers beats sorting them while the table of counts is not much longer than they are.
_COUNTED_RANGE_PER_ROW = 4


def is_list_of_strings(labels: object) -> TypeGuard[Sequence[str]]:
    """Tell whether converting to an array could make every item as wide as the longest."""
    return isinstance(labels, list | tuple) and bool(labels) and isinstance(labels[0], str)


def is_missing(label: Label) -> bool:
    """Tell whether a label is None, NaN, pandas' NA or a blank string."""
    if isinstance(label, str | bytes):
        return not label.strip()
    same = label == label  # NaN answers False, and pandas' NA answers NA
    return label is None or not (same is True or same is np.True_)


def encode_labels(labels: LabelsLike, name: str) -> tuple[Array, Codes]:
    """Return the sorted distinct labels, and each row's place among them.

    A missing label is an error, whose message calls the labels `name`.
    """
    if is_list_of_strings(labels):
        names, codes = _encode_objects(labels, np.dtype(object), name)
        if max(map(len, names)) <= _LONGEST_FIXED_WIDTH:
            names = names.astype(str)
        return names, codes

    array = np.asarray(labels)
    if array.ndim != 1:
        raise ValueError(f"{name} must have one label a row, not shape {array.shape}")
    if _are_small_integers(array):
        used = np.bincount(array.astype(np.intp, copy=False)) > 0
        code_of = np.cumsum(used, dtype=np.int32) - 1
        return np.flatnonzero(used).astype(array.dtype), code_of[array]
    if array.dtype.kind in "OUST":
        # Hashing beats sorting strings; and NumPy would have turned a NaN among them into "nan".
        items = labels if isinstance(labels, list | tuple) else array.tolist()
        return _encode_objects(items, array.dtype, name)
    missing = array != array
    if missing.any():
        raise ValueError(f"{name} contains NaN: row {missing.argmax()} has a missing label")
    names, places = np.unique(array, return_inverse=True)
    return names, places.astype(np.int32)


def _are_small_integers(array: Array) -> bool:
    if array.dtype.kind not in "iu" or not len(array):
        return False
    return array.min() >= 0 and array.max() <= _COUNTED_RANGE_PER_ROW * len(array)


def _encode_objects(items: Sequence[Label], dtype: np.dtype, name: str) -> tuple[Array, Codes]:
    distinct = dict.fromkeys(items)
    for label in distinct:
        if is_missing(label):
            row = next(row for row, item in enumerate(items) if is_missing(item))
            raise ValueError(f"{name} has a missing label at row {row}: {label!r}")
    try:
        ordered = sorted(distinct)
    except TypeError:
        raise ValueError(
            f"{name} mixes labels of different types, such as strings and numbers"
        ) from None
    code_of = {label: code for code, label in enumerate(ordered)}
    names = np.fromiter(ordered, dtype, len(ordered))
    return names, np.fromiter(map(code_of.get, items), np.int32, len(items))
