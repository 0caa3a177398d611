"""The weights for very short works, such as tweets: ridge regression on words and markers.

A message has too few words for their rates to mean much. What tells is which ones it has, and those
come in bundles, as the parts of a link do. A regression counts each bundle once.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crosspart._utils.matrix import as_csr
from crosspart._utils.types import Floats, Indices, Mask
from crosspart.authorship.calibration import TINY
from crosspart.authorship.default import DefaultScorer
from crosspart.authorship.discriminant import Discriminant
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments
from crosspart.authorship.word_model import WordModel
from crosspart.kernels.bayes import Likelihood, class_scores

RIDGE = 1.5  # beside rows whose two halves each have a length of about 1. Empirical
N_ITERATIONS = 16  # of conjugate gradients; more change hardly a label


@dataclass
class MessageTrainer:
    """The `Trainer` of the default method when the works are messages. Each chunk is one."""

    style: StyleFeatures
    labels: ChunkLabels

    def fit(self, kept: Mask, moments: ProfileMoments) -> DefaultScorer:
        """Fit both components at once, to the chunks that are kept."""
        rows = np.flatnonzero(kept)
        presence, profile = self.style.presence[rows], self.style.profile[rows]
        # The scorer's rows each sum to 1. Longer ones are stretched here, as they are surer.
        stretch = np.sqrt(np.maximum(np.diff(presence.indptr), 1))
        halves = [_scaled(presence, 1 / stretch), _scaled(profile, stretch)]
        features = sparse.hstack([half for half, _ in halves], format="csr")
        scales = np.concatenate([column_scales for _, column_scales in halves])

        author, n_authors = self.labels.author[rows], self.labels.n_authors
        shares = len(rows) / n_authors / np.bincount(author)[author]  # every author counts alike
        targets = (author == np.arange(n_authors)[:, None]) - 1 / n_authors
        weights = _ridge(features, targets, shares, self.style.chunks.n_threads) * scales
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


def _scaled(rows: sparse.csr_array, row_scales: Floats) -> tuple[sparse.csr_array, Floats]:
    """Scale the rows, and the columns by idf so that a row's mean square is 1. Return the idf."""
    n_rows, n_columns = rows.shape
    idf = 1 + np.log((1 + n_rows) / (1 + np.bincount(rows.indices, minlength=n_columns)))
    values = rows.data * np.repeat(row_scales, np.diff(rows.indptr)) * idf[rows.indices]
    norm = np.sqrt(max(values @ values / n_rows, TINY))
    parts = (values / norm).astype(np.float32), rows.indices, rows.indptr
    return as_csr(sparse.csr_array, parts, rows.shape), idf / norm


def _ridge(
    features: sparse.csr_array, targets: Floats, row_weights: Floats, n_threads: int | None
) -> Floats:
    """Solve B (X'WX + RIDGE I) = YWX by conjugate gradients, for all the rows of Y at once."""
    transposed = features.T.tocsr()

    def times(rows: Floats, matrix: sparse.csr_array) -> Floats:
        """Return rows @ matrix.T. The scoring kernel is several times as quick as SciPy."""
        no_prior = np.zeros(len(rows))
        return class_scores(matrix, [Likelihood(rows)], no_prior, n_threads=n_threads).T.copy()

    residual = times(targets * row_weights, transposed)
    solution, direction = np.zeros_like(residual), residual.copy()
    squares = (residual**2).sum(axis=1, keepdims=True)
    for _ in range(N_ITERATIONS):
        product = times(times(direction, features) * row_weights, transposed) + RIDGE * direction
        step = squares / ((direction * product).sum(axis=1, keepdims=True) + TINY)
        solution += step * direction
        residual -= step * product
        squares, earlier = (residual**2).sum(axis=1, keepdims=True), squares
        direction = residual + squares / (earlier + TINY) * direction
    return solution
