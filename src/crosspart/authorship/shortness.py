"""Taking out of a short text's scores what comes from its being short.

A short text has the common markers and few of the rare ones, whoever wrote it. That would favour
the authors with the plainest style, so it is measured on the openings of some known chunks.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Ints64
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.scoring import Scorer

SHARES = (1 / 32, 1 / 8, 1 / 4, 1 / 2)  # of a chunk; the bias is interpolated between them
SAMPLED_CHUNKS = 200  # the error of the bias is then a fourteenth of one text's


class Openings(NamedTuple):
    """A sample of the known chunks, whole and cut short."""

    by_length: list[StyleFeatures]  # ascending, to the whole chunks

    @classmethod
    def sample(cls, style: StyleFeatures, labels: ChunkLabels) -> Self:
        """Take as many evenly spread chunks from each author."""
        rows = _balanced_rows(labels)
        chunks = style.chunks.take(rows)
        shortened = [style.marker_index.measure(chunks.shortened(share)) for share in SHARES]
        return cls([*shortened, style.take(rows)])

    def only(self, share: float) -> "Openings":
        """Keep one of SHARES, beside the whole chunks."""
        return Openings([self.by_length[SHARES.index(share)], self.by_length[-1]])


def _balanced_rows(labels: ChunkLabels) -> Indices:
    n_each = max(SAMPLED_CHUNKS // labels.n_authors, 1)
    n_chunks = np.bincount(labels.author)
    places = (np.arange(n_each) + 0.5) / n_each * n_chunks[:, None]
    rows = (np.cumsum(n_chunks) - n_chunks)[:, None] + places.astype(np.intp)
    return rows[:: max(labels.n_authors // SAMPLED_CHUNKS, 1)].ravel()


@dataclass(frozen=True)
class LengthBias:
    """What a scorer gives to texts of several lengths, beyond what it gives to whole chunks."""

    n_words: Floats  # ascending
    components: Floats  # lengths x components x authors

    @classmethod
    def measure(cls, scorer: Scorer[StyleFeatures], openings: Openings) -> Self:
        """Score the same chunks at each length."""
        means = np.array([scorer.score(style).mean(axis=0) for style in openings.by_length])
        n_words = np.array([style.chunks.n_words.mean() for style in openings.by_length])
        return cls(np.maximum(n_words, 1), means - means[-1])

    def at(self, n_words: Ints64) -> Floats:
        """Return chunks x components x authors. An empty chunk has none."""
        lengths, tested = np.log(np.maximum(n_words, 1)), np.log(self.n_words)
        shares = np.array([np.interp(lengths, tested, one) for one in np.eye(len(tested))])
        return np.tensordot(shares * (n_words > 0), self.components, (0, 0))

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {"n_words": self.n_words, "components": self.components}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(n_words=fields["n_words"], components=fields["components"])
