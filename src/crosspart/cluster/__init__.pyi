# The public names. Type checkers read this file, and so does `lazy_loader` at run time.

from .annealing import Hierarchy as Hierarchy
from .annealing import anneal as anneal
from .batch import BatchError as BatchError
from .batch import fit_each as fit_each
from .batch import fit_many as fit_many
from .estimators import CrossPartition as CrossPartition
from .estimators import InformationBottleneck as InformationBottleneck
from .jobs import FitFailure as FitFailure
from .stability import Stability as Stability
from .stability import choose_n_clusters as choose_n_clusters
