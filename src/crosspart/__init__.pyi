# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from . import authorship as authorship
from . import cluster as cluster
from . import datasets as datasets
from . import io as io
from . import kernels as kernels
from . import metrics as metrics
from . import naive_bayes as naive_bayes
from . import report as report
from . import storage as storage
from . import text as text
from . import themes as themes
from .authorship import Attributor as Attributor
from .authorship import compare as compare
from .authorship import evaluate as evaluate
from .cluster import CrossPartition as CrossPartition
from .cluster import InformationBottleneck as InformationBottleneck
from .cluster import anneal as anneal
from .cluster import choose_n_clusters as choose_n_clusters
from .cluster import fit_each as fit_each
from .cluster import fit_many as fit_many
from .io import read_corpus as read_corpus
from .storage import load as load
from .storage import save as save
from .themes import find_themes as find_themes

__version__: str
