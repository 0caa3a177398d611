"""Decoding format 1, which stored each object's attributes under their names in release 0.1.0."""

from typing import Any, NamedTuple

from crosspart._utils.types import Fields
from crosspart.storage.values import ArrayReader, Json, decode_tagged


class Stored(NamedTuple):
    """A model, or a part of one: the name of its class, and its attributes.

    An attribute that was a vocabulary is a list of strings, and one that was a part is a Stored.
    """

    kind: str
    state: Fields

    def pick(self, *names: str) -> Fields:
        """Return the attributes that keep their names, such as a model's parameters."""
        return {name: self.state[name] for name in names}


def decode(value: Json, read_array: ArrayReader) -> Any:
    """Decode a value. Its tags are those of format 2 without the "$", and four more."""
    if isinstance(value, list):
        return [item if type(item) is str else decode(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    tag = next(iter(value), None)
    body = decode(value[tag], read_array)
    if tag in ("model", "record"):
        state = {name: decode(item, read_array) for name, item in value["state"].items()}
        return Stored(body, state)
    if tag == "strings":
        return body
    if tag == "objects":
        body = [body, value["shape"]]
    return decode_tagged(f"${tag}", body, read_array)
