"""Typed functions over NumPy and SciPy arrays, with outputs that the caller may own.

Nothing here imports scikit-learn. The docstrings use the notation of docs/methods.md: x is a row, y
a feature, c a cluster and w a subset, and "steps 1 to 4" are those of one iteration there.
"""

from crosspart._utils.threads import thread_count
from crosspart.kernels.bayes import Likelihood, Reading, class_counts, class_moments, class_scores
from crosspart.kernels.build import build_info
from crosspart.kernels.centroids import Centroids
from crosspart.kernels.clustering import Fit, fit, predict
from crosspart.kernels.problem import Problem, Vocabulary, prepare
from crosspart.kernels.settings import Settings
from crosspart.kernels.steps import assign, subset_centroids, update_centroids

__all__ = [
    "Centroids",
    "Fit",
    "Likelihood",
    "Problem",
    "Reading",
    "Settings",
    "Vocabulary",
    "assign",
    "build_info",
    "class_counts",
    "class_moments",
    "class_scores",
    "fit",
    "predict",
    "prepare",
    "subset_centroids",
    "thread_count",
    "update_centroids",
]
