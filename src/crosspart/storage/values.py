"""Plain data as JSON, with its arrays kept beside it.

What JSON lacks becomes an object with a single key that starts with "$", such as {"$array": 0}.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from crosspart._utils.matrix import to_csr
from crosspart._utils.types import Array

Json: TypeAlias = Any
ArrayReader: TypeAlias = Callable[[int], Array]

_TAG_MARK = "$"
_CONTAINERS = {"$tuple": tuple, "$set": set, "$frozenset": frozenset}


def encode(value: object, arrays: list[Array], name: str) -> Json:
    """Return a value as JSON, and append its arrays to `arrays`. Errors call the value `name`."""

    def encode_each(items: Iterable[object]) -> list[Json]:
        # Vocabularies are long, so their strings are spared a call.
        return [item if type(item) is str else encode(item, arrays, name) for item in items]

    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else {"$float": repr(value)}
    if isinstance(value, list | range):
        return encode_each(value)
    for tag, container in _CONTAINERS.items():
        if isinstance(value, container):
            return {tag: encode_each(value)}
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith(_TAG_MARK) for key in value):
            return {key: encode(item, arrays, key) for key, item in value.items()}
        return {"$dict": [encode_each(value), encode_each(value.values())]}
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        return {"$csr": encode_each([matrix.data, matrix.indices, matrix.indptr, matrix.shape])}
    if isinstance(value, np.dtype):
        return {"$dtype": value.name}
    if isinstance(value, type) and issubclass(value, np.generic | int | float):
        return {"$type": np.dtype(value).name}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "OT":  # NumPy could only pickle these
            return {"$objects": [encode_each(array.ravel().tolist()), list(array.shape)]}
        arrays.append(array)
        return {"$array": len(arrays) - 1}
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # a fitted model has no more use for it
    raise ValueError(
        f"{name} is a {type(value).__name__}, which cannot be saved without pickle; "
        "use a named option or plain values"
    )


def decode(value: Json, read_array: ArrayReader) -> Any:
    """Undo `encode`."""
    if isinstance(value, list):
        return [item if type(item) is str else decode(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    tag = next(iter(value), "")
    if not tag.startswith(_TAG_MARK):
        return {name: decode(item, read_array) for name, item in value.items()}
    return decode_tagged(tag, decode(value[tag], read_array), read_array)


def decode_tagged(tag: str, body: Any, read_array: ArrayReader) -> object:
    """Build the value that a tag stands for, from its decoded body."""
    match tag:
        case "$array":
            return read_array(int(body))
        case "$objects":
            items, shape = body
            return np.fromiter(items, object).reshape(shape)
        case "$csr":
            data, indices, indptr, shape = body
            return to_csr(sparse.csr_array((data, indices, indptr), shape=shape))
        case "$dict":
            keys, values = body
            return dict(zip(keys, values, strict=True))
        case "$float":
            return float(body)
        case "$dtype":
            return np.dtype(body)
        case "$type":
            return np.dtype(body).type
    return _CONTAINERS[tag](body)
