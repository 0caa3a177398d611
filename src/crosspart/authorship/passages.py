"""Passages: whole texts, or other runs of chunks, judged by the mean of their chunks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from crosspart._utils.types import Floats, Floats32, Indices, Ints64
from crosspart.authorship.calibration import TINY
from crosspart.authorship.grouping import equal_runs, group_starts, summing_matrix
from crosspart.authorship.profiles import AuthorProfiles

LONG_PASSAGE_CHUNKS = 4  # in the longest passages that a fit tests


@dataclass(frozen=True)
class ScoredChunks:
    """All that is known of some chunks once they are scored. Each array has a row for each."""

    n_words: Ints64
    scores: Floats  # a column for each author
    n_out_of_vocabulary: Ints64
    common_profile: Floats32

    def take(self, rows: slice) -> "ScoredChunks":
        """Return some of the chunks."""
        return ScoredChunks(
            n_words=self.n_words[rows],
            scores=self.scores[rows],
            n_out_of_vocabulary=self.n_out_of_vocabulary[rows],
            common_profile=self.common_profile[rows],
        )

    @property
    def oov_rates(self) -> Floats:
        """The out-of-vocabulary rate: the share of each chunk's words that known texts lack."""
        return self.n_out_of_vocabulary / np.maximum(self.n_words, 1)


@dataclass(frozen=True)
class Passages:
    """Means of chunks, weighted by their words. Each array has a row for each passage."""

    chunks: ScoredChunks
    chunk_weights: sparse.csr_array  # a column for each chunk
    n_words: Floats
    scores: Floats  # a column for each author
    oov_rates: Floats

    @classmethod
    def of_runs(cls, chunks: ScoredChunks, passage: Indices) -> Self:
        """Join consecutive chunks. `passage` numbers each chunk's, in order and without gaps."""
        n_words = np.bincount(passage, chunks.n_words).astype(np.float64)
        shares = chunks.n_words / np.maximum(n_words, 1)[passage]
        return cls._average(chunks, summing_matrix(passage, len(n_words), shares), n_words)

    @classmethod
    def of_windows(cls, chunks: ScoredChunks, windows: Indices) -> Self:
        """Join the chunks that each row of `windows` lists. The rows may overlap."""
        n_windows, width = windows.shape
        chunk_words = chunks.n_words[windows]
        n_words = chunk_words.sum(axis=1).astype(np.float64)
        shares = chunk_words / np.maximum(n_words, 1)[:, None]
        offsets = np.arange(n_windows + 1) * width
        chunk_weights = sparse.csr_array(
            (shares.ravel(), windows.ravel(), offsets), shape=(n_windows, len(chunks.n_words))
        )
        return cls._average(chunks, chunk_weights, n_words)

    @classmethod
    def _average(
        cls, chunks: ScoredChunks, chunk_weights: sparse.csr_array, n_words: Floats
    ) -> Self:
        return cls(
            chunks=chunks,
            chunk_weights=chunk_weights,
            n_words=n_words,
            scores=chunk_weights @ chunks.scores,
            oov_rates=chunk_weights @ chunks.oov_rates,
        )

    def distances(self, profiles: AuthorProfiles, authors: Indices) -> Floats:
        """Return the distance from each passage to the author given for it."""
        return profiles.distances(self.chunk_weights @ self.chunks.common_profile, authors)

    def run_distances(self, profiles: AuthorProfiles, authors: Indices) -> Floats:
        """Return the same, but for a long passage the mean distance of its runs of chunks.

        The mean of many chunks is nearer to every author than any passage that was held out.
        """
        weights = self.chunk_weights
        n_chunks = np.diff(weights.indptr)
        if n_chunks.max() < 1.5 * LONG_PASSAGE_CHUNKS:  # each is a single run
            return self.distances(profiles, authors)
        passage = np.repeat(np.arange(len(n_chunks)), n_chunks)
        run = equal_runs(passage, LONG_PASSAGE_CHUNKS)
        run_weights = np.bincount(run, weights.data)
        means = summing_matrix(run, len(run_weights), weights.data / (run_weights[run] + TINY))
        run_passage = passage[group_starts(run)]
        common_profile = means @ self.chunks.common_profile[weights.indices]
        distances = profiles.distances(common_profile, authors[run_passage])
        return np.bincount(run_passage, distances * run_weights).astype(np.float64)
