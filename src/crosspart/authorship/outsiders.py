"""The bar that a text must clear before an outsider is ruled out.

Some candidate always scores highest, even for a text by none of them. A fit has no outsiders to
learn how high from, so the constants here were fitted once, to panels drawn from corpora in five
languages; docs/methods.md says which. Scores are in units of their spread on held-out chunks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Mask
from crosspart.authorship.calibration import TINY, HeldOutScores

# The score needed against one rival, by a text that is as long as the longest passages tested, and
# at the usual distance. About one outsider in seven gets it.
BASE_BAR = 1.45
PER_LOG_CANDIDATES = 1.1  # the best of more is higher by chance
BACKGROUND_SHARE = 0.25  # of a candidate; an outsider who is nearest to one of them is not named
PER_LOG_SHORTNESS = 0.25  # a shorter text's scores are noisier
AMPLE_WORDS = 2000  # no text so long counts as short
PER_LOG_DISTANCE = 1.6  # an outsider is further from the best candidate than their own works are
USUAL_DISTANCE = 0.3  # of the longest passages, when whole works are held out
# Known works can be very alike because they share a subject. That earns credit only down to here.
LEAST_CREDITED_DISTANCE = 0.2
# Parts of one work are far more alike than two works, so a new work then scores only this share.
ONE_WORK_SHARE = 0.55
# An author with many works sets a second bar, since all their own passages are known to pass it.
# It is half as high with this many works.
WELL_KNOWN_BAR = 1.5
HALF_KNOWN_WORKS = 3


@dataclass(frozen=True)
class OutsiderBar:
    """What the held-out passages were like."""

    n_words: Floats  # of each length that was tested, ascending
    distances: Floats  # for each: the median distance to the best candidate
    n_works: Indices  # for each author: how many were held out whole

    @classmethod
    def learn(cls, by_length: Sequence[HeldOutScores], whole_works: bool) -> Self:
        """Describe passages of several lengths, in ascending order."""
        longest = by_length[-1]
        _, first_passages = np.unique(longest.group, return_index=True)
        n_groups = np.bincount(longest.author[first_passages], minlength=longest.scores.shape[1])
        return cls(
            n_words=np.array([max(np.median(held_out.n_words), 1) for held_out in by_length]),
            distances=np.array([np.median(held_out.distances) for held_out in by_length]) + TINY,
            n_works=n_groups * whole_works,
        )

    def is_cleared(self, scores: Floats, distances: Floats, n_words: Floats) -> Mask:
        """Mark the texts whose best candidate stands out more than for most outsiders.

        `scores` are texts x candidates, and `distances` are to the best of them.
        """
        n_candidates, n_authors = scores.shape[1], len(self.n_works)
        if n_authors == 1:
            return np.zeros(len(scores), bool)
        log_length, tested = np.log(np.maximum(n_words, 1)), np.log(self.n_words)
        # A squared distance is like a variance: it goes with 1 / length.
        usual = np.interp(log_length, tested, np.log(self.distances))
        usual += np.maximum(tested[0] - log_length, 0)
        merits = scores.max(axis=1) - PER_LOG_DISTANCE * (np.log(distances + TINY) - usual)

        n_contenders = n_candidates + BACKGROUND_SHARE * (n_authors - n_candidates)
        looseness = max(self.distances[-1], LEAST_CREDITED_DISTANCE) / USUAL_DISTANCE
        bars = BASE_BAR + PER_LOG_CANDIDATES * np.log(max(n_contenders / 2, 1))
        bars *= 1 if self.n_works.any() else ONE_WORK_SHARE
        bars += PER_LOG_DISTANCE * np.log(looseness)
        bars += PER_LOG_SHORTNESS * np.maximum(min(tested[-1], np.log(AMPLE_WORDS)) - log_length, 0)
        n_works = self.n_works[scores.argmax(axis=1)]
        second_bars = WELL_KNOWN_BAR * n_works / (n_works + HALF_KNOWN_WORKS)
        return np.asarray(merits >= np.maximum(bars, second_bars))

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {"n_words": self.n_words, "distances": self.distances, "n_works": self.n_works}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            n_words=fields["n_words"], distances=fields["distances"], n_works=fields["n_works"]
        )
