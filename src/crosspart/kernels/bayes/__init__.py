"""The naive Bayes kernels: counting rows by class, and scoring rows against classes."""

from crosspart.kernels.bayes.counting import (
    check_rows,
    check_table_size,
    class_counts,
    class_moments,
)
from crosspart.kernels.bayes.likelihood import Likelihood
from crosspart.kernels.bayes.reading import COUNTS, Event, Reading
from crosspart.kernels.bayes.scoring import Answer, class_scores

__all__ = [
    "COUNTS",
    "Answer",
    "Event",
    "Likelihood",
    "Reading",
    "check_rows",
    "check_table_size",
    "class_counts",
    "class_moments",
    "class_scores",
]
