# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .corpus import Corpus as Corpus
from .corpus import Document as Document
from .corpus import read_corpus as read_corpus
from .files import read_text as read_text
from .h5ad import annotate_anndata as annotate_anndata
from .lists import read_terms as read_terms
from .matrices import LabelledMatrix as LabelledMatrix
from .matrices import read_matrix as read_matrix
