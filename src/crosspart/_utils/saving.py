"""What a model hands to `crosspart.storage`, and gets back from it."""

from typing import NamedTuple

from crosspart._utils.types import Fields


class Saved(NamedTuple):
    """A fitted model as plain data. docs/format.md lists the fields of each kind.

    A savable public class has `to_saved()` and the class method `from_saved(saved)`. Its parts have
    `to_fields()` and `from_fields(fields)`. They spell out each field's name, so renaming an
    attribute never changes the file format.

    A field holds None, a number, a string, an array, a CSR matrix, a dtype, or a list, tuple, set
    or dict of these.
    """

    kind: str  # the name of the public class
    parameters: Fields  # what the user chose
    fitted: Fields  # what was learnt
    attributes: Fields | None = None  # any that the user set on an estimator; storage fills it
