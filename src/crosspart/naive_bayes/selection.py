"""Scores for choosing features."""

import numpy as np

from crosspart._utils.matrix import as_matrix
from crosspart._utils.types import Floats, LabelsLike, MatrixLike
from crosspart.kernels.bayes import class_counts
from crosspart.naive_bayes.classes import read_classes
from crosspart.naive_bayes.events.base import TINY

# Under this, a feature has none of the events or, to within rounding, all of them. It scores 0.
_MIN_VARIANCE = 1e-15


def chi_square(counts: Floats) -> Floats:
    """Score each column of a table of counts, classes by features.

    The score is Pearson's statistic for the table with two columns: that one, and all the rest.
    """
    class_totals = counts.sum(axis=1)
    feature_totals = counts.sum(axis=0)
    rates = feature_totals / max(feature_totals.sum(), TINY)
    has_events = class_totals > 0
    class_totals = class_totals[has_events]
    residuals = counts[has_events] - np.outer(class_totals, rates)
    squares = np.einsum("cf,cf,c->f", residuals, residuals, 1 / class_totals)
    variances = rates * (1 - rates)
    return np.divide(squares, variances, out=np.zeros(len(rates)), where=variances > _MIN_VARIANCE)


def chi2(X: MatrixLike, y: LabelsLike) -> tuple[Floats, Floats]:
    """Score each feature by how much its rate differs between classes.

    It can be the `score_func` of scikit-learn's `SelectKBest`. A rate is the feature's share of all
    the counts in a class, so a class of longer texts does not make every word look informative.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_rows, n_features)
        Counts, none negative.
    y : array-like of shape (n_rows,)
        The class of each row.

    Returns
    -------
    scores : ndarray of shape (n_features,)
        The chi-square statistic of each feature against all the others together.
    p_values : ndarray of shape (n_features,)
        The chance of so high a score if the rate were the same in every class.

    Examples
    --------
    The first feature is a tenth of both classes, though one has ten times the counts.

    >>> from crosspart.naive_bayes import chi2
    >>> scores, p_values = chi2([[100, 800, 100], [10, 10, 80]], ["long", "short"])
    >>> scores.round().tolist()
    [0.0, 229.0, 325.0]
    """
    from scipy.special import chdtrc  # slow to import, and the commands need only `chi_square`

    matrix = as_matrix(X)
    classes, labels = read_classes(y, matrix.shape[0])
    counts = class_counts(matrix, labels, len(classes))
    scores = chi_square(counts)
    degrees_of_freedom = max(np.count_nonzero(counts.any(axis=1)) - 1, 1)
    return scores, chdtrc(degrees_of_freedom, scores)
