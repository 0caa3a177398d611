"""An intercept for each author, which puts the border between two midway between their works."""

import numpy as np

from crosspart._utils.types import Floats, Indices, Mask
from crosspart.authorship.calibration import TINY, HeldOutScores

# A pair of authors gets half of its shift when the one with fewer held-out groups has this many.
# With few, the shift would mostly reflect those particular works. Empirical.
HALF_TRUST_GROUPS = 5
# A pair's separation counts as at least this share of the mean margin, so that two authors who
# cannot be told apart do not get all the weight. Empirical.
MIN_SEPARATION_SHARE = 0.1
# An author with one work cannot be held out, and their new works score lower than other authors'
# do, by about this share. Empirical.
ONE_WORK_LOSS = 0.15
RIDGE = 1e-6  # only differences are fitted, so the system would be singular without it


def fit_intercepts(held_out: HeldOutScores) -> Floats:
    """Return what to add to each author's score. The intercepts sum to zero.

    Two authors are level when the works of each favour their own author over the other by the same
    margin. Not all pairs can be level at once, so the pairs that are easiest to confuse count most.
    """
    tested = np.unique(held_out.author)
    margins = _mean_margins(held_out, tested)
    levelling_shifts = (margins.T - margins) / 2
    trust = _pair_trust(held_out, tested)
    shifts = levelling_shifts * trust / (trust + HALF_TRUST_GROUPS**2)

    min_separation = MIN_SEPARATION_SHARE * np.abs(margins).mean() + TINY
    weights = 1 / np.maximum(margins + margins.T, min_separation) ** 2
    np.fill_diagonal(weights, 0)

    intercepts = np.zeros(held_out.scores.shape[1])
    intercepts[tested] = _fit_differences(shifts, weights)
    return intercepts - intercepts.mean()


def one_work_intercepts(held_out: HeldOutScores, has_one_work: Mask) -> Floats:
    """Return what to add to each author's score to make up for being known from only one work."""
    own_score = held_out.scores[np.arange(len(held_out.author)), held_out.author].mean()
    return np.asarray(ONE_WORK_LOSS * max(own_score, 0) * (has_one_work - has_one_work.mean()))


def _mean_margins(held_out: HeldOutScores, tested: Indices) -> Floats:
    """Return at [a, b] how far the passages of author a favour a over b, on average."""
    by_author = [held_out.scores[held_out.author == author].mean(axis=0) for author in tested]
    mean_scores = np.array(by_author)[:, tested]
    return np.diag(mean_scores)[:, None] - mean_scores


def _pair_trust(held_out: HeldOutScores, tested: Indices) -> Indices:
    """Return for each pair of authors the square of the lesser number of held-out groups."""
    n_groups = held_out.groups_per_author[tested]
    return np.minimum.outer(n_groups, n_groups) ** 2


def _fit_differences(differences: Floats, weights: Floats) -> Floats:
    """Solve x[a] - x[b] = differences[a, b] by weighted least squares."""
    laplacian = np.diag(weights.sum(axis=1) * (1 + RIDGE) + TINY) - weights
    return np.linalg.solve(laplacian, (weights * differences).sum(axis=1))
