"""A linear discriminant over the style markers, which discounts what varies within an author.

It is linear discriminant analysis with a shrunk covariance. In z-scores, the covariance is taken
to be I + R'R, where the rows of R are the scaled residuals of blocks from their authors' means.
"""

from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Floats, Floats32
from crosspart.authorship.calibration import TINY
from crosspart.authorship.grouping import thinning_step
from crosspart.authorship.profiles import TARGET_BLOCKS, ProfileMoments

# The weight of the residuals' covariance beside the identity. More of it discounts an author's own
# variation further, but trusts an estimate from few blocks more. Empirical.
COVARIANCE_WEIGHT = 2
# No marker may set an author further apart than this many times the usual, so that none can decide
# a verdict, as one of an edition's would. Empirical.
MOST_Z_RATIO = 2.5
# Every group has a block, so there can be far more than the target. This bounds the system's size.
MAX_RESIDUALS = 4 * TARGET_BLOCKS


class Discriminant(NamedTuple):
    """A chunk's scores are `weights @ (profile - centre) + corrections`, centred over authors."""

    weights: Floats  # authors x markers
    centre: Floats  # the mean of the authors' profiles
    corrections: Floats  # for the bias of small samples


def fit_discriminant(moments: ProfileMoments) -> Discriminant:
    """Find for each author the direction in which their profile stands out from the centre."""
    centre = moments.author_means.mean(axis=0)
    deviations = np.sqrt(moments.variance)
    z_scores = (moments.author_means - centre) / deviations
    # A marker that stands out far more than the rest is given more variance, so much more that
    # the most extreme count the least.
    highest = np.abs(z_scores).max(axis=0)
    excess = np.maximum(highest / (MOST_Z_RATIO * np.sqrt((highest**2).mean()) + TINY), 1) ** 2
    deviations *= excess
    z_scores /= excess
    directions = _divide_by_covariance(z_scores, _scaled_residuals(moments, deviations))

    # Each direction gets unit length, so that an author far from the centre gains nothing by it.
    mahalanobis_lengths = np.sqrt(np.maximum((z_scores * directions).sum(axis=1), TINY))
    weights = directions / (mahalanobis_lengths[:, None] * deviations)

    # The sampling error of an author's mean is also in the centre, which it joins with a weight of
    # 1 / authors. So it counts against that author in every text, and the more for less text.
    chunk_error = (moments.within_variance / moments.variance).sum()
    squared_errors = chunk_error / moments.author_chunks
    n_authors = len(squared_errors)
    corrections = (squared_errors - squared_errors.mean()) / n_authors / mahalanobis_lengths
    return Discriminant(
        weights=weights.astype(np.float64) - weights.mean(axis=0),
        centre=centre.astype(np.float64),
        corrections=corrections - corrections.mean(),
    )


def whiten(z_scores: Floats32, moments: ProfileMoments, deviations: Floats32) -> Floats32:
    """Multiply rows by the inverse square root of I + R'R, so that their products discount it."""
    residuals = _scaled_residuals(moments, deviations)
    values, vectors = np.linalg.eigh((residuals @ residuals.T).astype(np.float64))
    roots = np.sqrt(1 + np.maximum(values, 0))
    # This is (1 - 1 / root) / value, in a form that holds where the value is 0.
    shrinking = ((vectors / (roots * (1 + roots))) @ vectors.T).astype(np.float32)
    return z_scores - (z_scores @ residuals.T @ shrinking) @ residuals


def _scaled_residuals(moments: ProfileMoments, deviations: Floats32) -> Floats32:
    """Return R, for which R'R is COVARIANCE_WEIGHT times the covariance of blocks in z-scores."""
    sample = slice(None, None, thinning_step(len(moments.block_means), MAX_RESIDUALS))
    residuals = moments.block_means[sample] - moments.author_means[moments.block_author[sample]]
    residuals *= np.float32(np.sqrt(COVARIANCE_WEIGHT / len(residuals))) / deviations
    return residuals


def _divide_by_covariance(rows: Floats32, residuals: Floats32) -> Floats32:
    """Multiply rows by the inverse of I + R'R.

    By the Woodbury identity that is I - R'(I + RR')^-1 R, so the system to solve is
    blocks x blocks, not markers x markers.
    """
    gram = (residuals @ residuals.T).astype(np.float64) + np.eye(len(residuals))
    coefficients = np.linalg.solve(gram, residuals @ rows.T).T.astype(np.float32)
    return rows - coefficients @ residuals
