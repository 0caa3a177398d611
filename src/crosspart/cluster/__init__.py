"""Cross-partition clustering and the information bottleneck."""

from typing import TYPE_CHECKING

from crosspart._lazy import lazy_names

if TYPE_CHECKING:
    from crosspart.cluster.annealing import Hierarchy, anneal
    from crosspart.cluster.batch import BatchError, FitFailure, fit_each, fit_many
    from crosspart.cluster.estimators import CrossPartition, InformationBottleneck
    from crosspart.cluster.stability import choose_n_clusters

__all__ = [
    "BatchError",
    "CrossPartition",
    "FitFailure",
    "Hierarchy",
    "InformationBottleneck",
    "anneal",
    "choose_n_clusters",
    "fit_each",
    "fit_many",
]
__getattr__ = lazy_names(
    __name__,
    {
        "annealing": ["Hierarchy", "anneal"],
        "batch": ["BatchError", "FitFailure", "fit_each", "fit_many"],
        "estimators": ["CrossPartition", "InformationBottleneck"],
        "stability": ["choose_n_clusters"],
    },
)
