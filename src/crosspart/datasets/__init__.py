"""Generated matrices and texts whose right answers are known, for examples and tests."""

from crosspart.datasets.matrices import (
    EQUAL_SIZES,
    UNEQUAL_SIZES,
    Planted,
    make_documents,
    make_masked,
)
from crosspart.datasets.texts import make_authors, make_corpus

__all__ = [
    "EQUAL_SIZES",
    "UNEQUAL_SIZES",
    "Planted",
    "make_authors",
    "make_corpus",
    "make_documents",
    "make_masked",
]
