"""The weights for very short works, such as tweets: ridge regression on words and markers.

A message has too few words for their rates to mean much. What tells is which ones it has, and those
come in bundles, as the parts of a link do. A regression counts each bundle once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crosspart._utils.types import Floats, Floats32, Indices, Mask
from crosspart.authorship.calibration import TINY
from crosspart.authorship.default import DefaultScorer
from crosspart.authorship.discriminant import Discriminant
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments
from crosspart.authorship.word_model import WordModel

RIDGE = 1.5  # beside rows whose two halves each have a length of about 1. Empirical
N_ITERATIONS = 20  # of conjugate gradients; more change hardly a label


@dataclass
class MessageTrainer:
    """The `Trainer` of the default method when the works are messages. Each chunk is one."""

    style: StyleFeatures
    labels: ChunkLabels

    def fit(self, kept: Mask, moments: ProfileMoments) -> DefaultScorer:
        """Fit both components at once, to the chunks that are kept."""
        rows = np.flatnonzero(kept)
        presence, profile = self.style.presence[rows], self.style.profile[rows]
        n_distinct = np.maximum(np.diff(presence.indptr), 1)
        # The scorer's rows each sum to 1. Longer ones are stretched here, as they are surer.
        stretch = sparse.diags_array(np.sqrt(n_distinct))
        halves = [sparse.diags_array(1 / np.sqrt(n_distinct)) @ presence, stretch @ profile]
        scales = np.concatenate([_column_scales(half) for half in halves])
        features = sparse.hstack(halves, format="csr") @ sparse.diags_array(scales)

        author, n_authors = self.labels.author[rows], self.labels.n_authors
        shares = len(rows) / n_authors / np.bincount(author)[author]  # every author counts alike
        targets = (author[:, None] == np.arange(n_authors)) - np.float32(1 / n_authors)
        weights = _ridge(features.astype(np.float32), targets, shares).T * scales
        word_weights, marker_weights = np.split(
            weights - weights.mean(axis=0), [presence.shape[1]], 1
        )
        no_corrections = np.zeros(n_authors)
        return DefaultScorer(
            WordModel(word_weights, no_corrections),
            Discriminant(marker_weights, np.zeros(profile.shape[1]), no_corrections),
        )

    def features(self, rows: Indices) -> StyleFeatures:
        """Return the features of some of the known chunks."""
        return self.style.take(rows)


def _column_scales(rows: sparse.csr_array) -> Floats:
    """Return the inverse document frequencies, scaled so that the rows' mean square is 1."""
    n_rows, n_columns = rows.shape
    idf = 1 + np.log((1 + n_rows) / (1 + np.bincount(rows.indices, minlength=n_columns)))
    mean_square = ((rows.data * idf[rows.indices]) ** 2).sum() / n_rows
    return np.asarray(idf / np.sqrt(max(mean_square, TINY)), np.float64)


def _ridge(features: sparse.csr_array, targets: Floats32, row_weights: Floats) -> Floats32:
    """Solve (X'WX + RIDGE I) B = X'WY by conjugate gradients, for all the columns of Y at once."""
    weighted = sparse.csr_array(features.T.multiply(row_weights.astype(np.float32)))
    residual = weighted @ targets
    solution, direction = np.zeros_like(residual), residual.copy()
    squares = (residual**2).sum(axis=0)
    for _ in range(N_ITERATIONS):
        product = weighted @ (features @ direction) + RIDGE * direction
        step = squares / ((direction * product).sum(axis=0) + TINY)
        solution += step * direction
        residual -= step * product
        squares, earlier = (residual**2).sum(axis=0), squares
        direction = residual + squares / (earlier + TINY) * direction
    return solution
