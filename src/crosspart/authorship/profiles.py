"""Each author's mean profile, and how much each marker varies within an author.

Every model uses these to measure the distance from a text to an author. The default method also
builds its discriminant on them.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart._utils.matrix import as_csr
from crosspart._utils.types import Fields, Floats, Floats32, Indices
from crosspart.authorship.folds import NEVER_HELD_OUT, ChunkLabels, Folds
from crosspart.authorship.grouping import equal_runs, summing_matrix
from crosspart.authorship.markers import N_COMMON_MARKERS, StyleFeatures
from crosspart.kernels.bayes import class_counts

# More blocks show more of the ways in which an author varies, but the discriminant solves a system
# of blocks x blocks. Empirical.
TARGET_BLOCKS = 240
MIN_BLOCK_CHUNKS = 2
# A disputed text is a new work, so variance between an author's works counts this many times that
# between the chunks of one. Empirical.
BETWEEN_WORKS_WEIGHT = 3
# The least variance of a marker, as a share of what chance alone would give it. It keeps a marker
# that happens to be steady from outweighing the rest. Empirical.
CHANCE_VARIANCE_SHARE = 0.05
ENTRY_SAMPLE_SIZE = 100_000  # enough entries of the profiles to estimate their mean


@dataclass
class AuthorProfiles:
    """What is needed to measure the distance to an author: the commonest markers only."""

    means: Floats32  # authors x markers
    variances: Floats32  # of each marker, pooled over the authors

    def distances(self, common_profiles: Floats32 | Floats, authors: Indices) -> Floats:
        """Return the mean squared z-score of each profile, against the author given for it."""
        squared_z_scores = (common_profiles - self.means[authors]) ** 2 / self.variances
        return squared_z_scores.mean(axis=1, dtype=np.float64)

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {"means": self.means, "variances": self.variances}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(means=fields["means"], variances=fields["variances"])


class ProfileMoments(NamedTuple):
    """The means and variances of all the markers, over the chunks of one training set."""

    author_means: Floats32  # authors x markers
    author_chunks: Floats  # how many chunks each mean rests on
    within_variance: Floats32  # between the chunks of a group
    variance: Floats32  # the whole of it: within groups, between them, and a floor
    block_means: Floats32  # blocks x markers
    block_author: Indices

    def common_profiles(self) -> AuthorProfiles:
        """Keep the commonest markers. They are copied, so that the rest can be freed."""
        return AuthorProfiles(
            means=self.author_means[:, :N_COMMON_MARKERS].copy(),
            variances=self.variance[:N_COMMON_MARKERS].copy(),
        )


@dataclass
class BlockStatistics:
    """The known profiles, summed once so that each fold need not read them again.

    A *block* is a run of consecutive chunks within one group and one fold.
    """

    labels: ChunkLabels  # with an item for each block, as have the next three
    folds: Folds
    n_chunks: Floats32
    means: Floats32  # blocks x markers
    # Each marker's sum of squares, with a row for NEVER_HELD_OUT and then for each fold.
    fold_squares: Floats32
    mean_entry: float  # of the profiles' entries that are not zero

    @classmethod
    def gather(cls, style: StyleFeatures, labels: ChunkLabels, folds: Folds) -> Self:
        """Divide the known chunks into blocks, and sum their profiles."""
        profile, n_threads = style.profile, style.chunks.n_threads
        run = equal_runs(
            labels.group, max(round(len(style.chunks) / TARGET_BLOCKS), MIN_BLOCK_CHUNKS)
        )
        starts_block = np.append(True, (np.diff(run) != 0) | (np.diff(folds.fold) != 0))
        block = np.cumsum(starts_block) - 1
        first_chunks = np.flatnonzero(starts_block)

        n_chunks = np.bincount(block).astype(np.float32)
        means = _sum_by_label(profile, block, n_threads)
        means /= n_chunks[:, None]
        squares = as_csr(
            sparse.csr_array, (profile.data**2, profile.indices, profile.indptr), profile.shape
        )
        return cls(
            labels=labels.take(first_chunks),
            folds=Folds(folds.fold[first_chunks], folds.whole_works),
            n_chunks=n_chunks,
            means=means,
            fold_squares=_sum_by_label(squares, folds.fold - NEVER_HELD_OUT, n_threads),
            mean_entry=float(profile.data[:ENTRY_SAMPLE_SIZE].mean()),
        )

    def moments(self, held_out: int | None) -> ProfileMoments:
        """Analyse the variance of the profiles, without the chunks of one fold."""
        kept = np.flatnonzero(self.folds.kept(held_out))
        labels = self.labels.take(kept)
        block_chunks = self.n_chunks[kept]
        block_means = self.means[kept]
        n_chunks = block_chunks.sum()

        group_author = labels.group_author
        group_chunks = np.bincount(labels.group, block_chunks)
        group_means = _weighted_means(block_means, labels.group, block_chunks)
        # A long work says more of its author than a short one, but far from in proportion.
        author_means = _weighted_means(group_means, group_author, np.sqrt(group_chunks))
        n_groups = len(group_means)

        within_squares = self._squares(held_out) - group_chunks.astype(np.float32) @ group_means**2
        # Rounding may have taken the difference below zero.
        within = np.maximum(within_squares / max(n_chunks - n_groups, 1), 0)
        between_squares = ((group_means - author_means[group_author]) ** 2).sum(axis=0)
        between = between_squares / max(n_groups - labels.n_authors, 1)
        variance = within + BETWEEN_WORKS_WEIGHT * between + self._floor(author_means, n_chunks)
        return ProfileMoments(
            author_means=author_means,
            author_chunks=np.bincount(group_author, group_chunks).astype(np.float64),
            within_variance=within,
            variance=variance.astype(np.float32),
            block_means=block_means,
            block_author=labels.author,
        )

    def _squares(self, held_out: int | None) -> Floats32:
        """Return each marker's sum of squares over the chunks that are kept."""
        squares = self.fold_squares
        if held_out is not None:
            squares = np.delete(squares, held_out - NEVER_HELD_OUT, axis=0)
        return squares.sum(axis=0)

    def _floor(self, author_means: Floats32, n_chunks: np.float32) -> Floats32:
        """Return what is added to each variance, since no marker is steadier than chance allows."""
        # A marker that is either absent or one entry has a variance of about entry x mean.
        by_chance = CHANCE_VARIANCE_SHARE * self.mean_entry * author_means.mean(axis=0)
        of_one_use = self.mean_entry**2 / n_chunks
        return by_chance + of_one_use


def _sum_by_label(rows: sparse.csr_array, labels: Indices, n_threads: int | None) -> Floats32:
    sums = class_counts(rows, labels, int(labels.max()) + 1, n_threads=n_threads)
    return sums.astype(np.float32)


def _weighted_means(rows: Floats32, labels: Indices, weights: Floats32 | Floats) -> Floats32:
    """Average the rows of each label. The labels must be in order."""
    totals = np.bincount(labels, weights)
    return summing_matrix(labels, len(totals), weights / totals[labels]) @ rows
