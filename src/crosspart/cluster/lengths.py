"""Whether long rows differ from short ones in what they hold, or only in how much."""

import numpy as np

from crosspart import kernels
from crosspart._core import MatrixView
from crosspart._utils.matrix import as_scipy, sum_rows
from crosspart._utils.types import Codes, Floats, Indices, Mask

# Long rows differ in content from short ones if two samples of the rows agree this well on how.
# The cosine is near 0 if they do not differ, and near 1 for kinds of row with their own lengths.
_LEAST_CONTENT_COSINE = 0.5
# Clusters follow length if they explain this share of the variance of its logarithm. With less,
# each spans enough lengths for the test of structure to see past them.
_LEAST_EXPLAINED = 0.3
_SAMPLING_SEED = 0x6C656E677468  # not a small one, which may have generated the data too
_BLOCK_ROWS = 4096  # read at a time, so that the matrix is never copied whole


def main_subsets(problem: kernels.Problem, rows: Indices) -> Indices:
    """Return the subset with the largest share of each row, or zeros if the fit ignores subsets."""
    if problem.subsets is None or problem.pooled:
        return np.zeros(len(rows), np.intp)
    if problem.subsets.shares is None:
        return problem.subsets.codes[rows].astype(np.intp)
    return np.asarray(problem.subsets.to_matrix()[rows].argmax(axis=1), np.intp).ravel()


def row_lengths(matrix: MatrixView, is_feature: Mask) -> Floats:
    """Add up each row's counts of the features."""
    counts, counted = as_scipy(matrix), is_feature.astype(np.float64)
    if matrix.shape[0] <= _BLOCK_ROWS:  # slicing would be most of the work
        return np.asarray(counts @ counted, np.float64)
    return np.concatenate([counts[block] @ counted for block in _blocks(matrix)])


def length_hides_content(matrix: MatrixView, problem: kernels.Problem, labels: Codes) -> bool:
    """Say whether these clusters follow the rows' lengths, and the rows' content does too."""
    is_feature = problem.vocabulary.feature_of >= 0
    rows = np.flatnonzero(problem.row_weight)
    lengths = row_lengths(matrix, is_feature)[rows]
    logs = np.log(lengths)
    logs -= logs.mean()
    sums, sizes = np.bincount(labels[rows], logs), np.bincount(labels[rows])
    if (sums**2 / np.maximum(sizes, 1)).sum() <= _LEAST_EXPLAINED * (logs**2).sum():
        return False
    subset_of, random = main_subsets(problem, rows), np.random.default_rng(_SAMPLING_SEED)
    return content_follows_length(matrix, is_feature, rows, subset_of, lengths, random)


def content_follows_length(
    matrix: MatrixView,
    is_feature: Mask,
    rows: Indices,
    subset_of: Indices,
    lengths: Floats,
    random: np.random.Generator,
) -> bool:
    """Say whether long rows use the features in other proportions than short rows of their subset.

    If so, clusters that differ in length are real. If not, a fit may still sort the rows by length,
    because short rows are sparser, and both halves would agree on that.
    """
    sample_of = random.integers(2, size=len(rows))
    cell_of = 2 * subset_of + sample_of
    log_lengths = np.log(lengths)
    cell_means = np.bincount(cell_of, lengths * log_lengths)[cell_of]
    cell_means /= np.bincount(cell_of, lengths)[cell_of]

    def weighted_sum(row_weights: Floats) -> Floats:
        weights = np.zeros(matrix.shape[0])
        weights[rows] = row_weights
        total = np.zeros(matrix.shape[1])
        for block in _blocks(matrix):
            total += sum_rows(matrix, block, weights[block])
        return total[is_feature]

    # With these weights, rows that have the same proportions cancel, whatever their lengths.
    first, second = (weighted_sum((log_lengths - cell_means) * (sample_of == n)) for n in (0, 1))
    totals = weighted_sum(np.ones(len(rows)))
    precision = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
    norms = np.sqrt((precision * first**2).sum() * (precision * second**2).sum())
    return bool((precision * first * second).sum() > _LEAST_CONTENT_COSINE * norms)


def _blocks(matrix: MatrixView) -> list[slice]:
    return [slice(first, first + _BLOCK_ROWS) for first in range(0, matrix.shape[0], _BLOCK_ROWS)]
