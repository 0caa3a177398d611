"""Reading corpora and matrices as people save them."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.io.corpus import Corpus, Document, read_corpus
    from crosspart.io.files import read_text
    from crosspart.io.h5ad import annotate_anndata
    from crosspart.io.lists import read_terms
    from crosspart.io.matrices import LabelledMatrix, read_matrix

__all__ = [
    "Corpus",
    "Document",
    "LabelledMatrix",
    "annotate_anndata",
    "read_corpus",
    "read_matrix",
    "read_terms",
    "read_text",
]
__getattr__ = lazy_names(
    __name__,
    {
        "corpus": ["Corpus", "Document", "read_corpus"],
        "files": ["read_text"],
        "h5ad": ["annotate_anndata"],
        "lists": ["read_terms"],
        "matrices": ["LabelledMatrix", "read_matrix"],
    },
)
