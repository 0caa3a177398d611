"""Typed functions over NumPy and SciPy arrays, with caller-owned outputs. Nothing here imports scikit-learn."""

from crosspart._core import build_info
from crosspart._utils.threads import thread_count
from crosspart.kernels.bayes import Likelihood, Reading, class_counts, class_moments, class_scores
from crosspart.kernels.clustering import (
    Centroids,
    Fit,
    Settings,
    assign,
    fit,
    predict,
    subset_centroids,
    update_centroids,
)
from crosspart.kernels.problem import Problem, Vocabulary, prepare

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
