"""Scores for choosing features."""

from typing import Any

import numpy as np

from crosspart._utils.matrix import as_matrix
from crosspart.kernels.bayes import Floats, class_counts
from crosspart.naive_bayes.classifier import read_classes


def chi_square(counts: Floats) -> Floats:
    """For each column of a classes x features table, the statistic of that column against all the rest."""
    lengths, totals = counts.sum(axis=1), counts.sum(axis=0)
    counts, lengths, overall = counts[lengths > 0], lengths[lengths > 0], max(totals.sum(), 1e-300)
    rates = totals / overall
    gaps = counts - np.outer(lengths, rates)
    variance = rates * (1 - rates)
    statistic = np.einsum("cf,cf,c->f", gaps, gaps, 1 / lengths)
    return np.divide(statistic, variance, out=np.zeros(len(totals)), where=variance > 1e-15)


def chi2(X: Any, y: Any) -> tuple[Floats, Floats]:
    """Chi-square scores and p-values for SelectKBest. They compare rates, so text length cannot fool them."""
    from scipy.special import chdtrc

    matrix = as_matrix(X)
    classes, labels = read_classes(y, matrix.shape[0])
    counts = class_counts(matrix, labels, len(classes))
    scores = chi_square(counts)
    return scores, chdtrc(max(np.count_nonzero(counts.any(axis=1)) - 1, 1), scores)
