"""The bar that a text must clear before an outsider is ruled out.

Some candidate always scores highest, even for a text by none of them. A fit has no outsiders to
learn how high from, so the constants here were chosen once, on panels drawn from corpora in five
languages; docs/methods.md says which. Scores are in units of their spread on held-out chunks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Mask
from crosspart.authorship.calibration import TINY, HeldOutScores

# The score needed against one rival, by a long text at the usual distance. About one outsider in
# seven gets it.
BASE_BAR = 1.43
# The best of more candidates is higher by chance, and the more so if the known works are uneven.
PER_LOG_CANDIDATES = 0.7
BACKGROUND_SHARE = 0.25  # of a candidate; an outsider who is nearest to one of them is not named
# If only parts of works were held out, any new work is further off and scores lower than they did.
ONE_WORK_ALLOWANCE = 1.1
PER_LOG_SHORTNESS = 0.25  # a shorter text's scores are noisier
AMPLE_WORDS = 2000  # no text so long counts as short
PER_LOG_DISTANCE = 1.6  # an outsider is further from the best candidate than their own works are
USUAL_DISTANCE = 0.3  # of the longest passages, when whole works are held out
# Known works can be very alike because they share a subject. That earns credit only down to here.
LEAST_CREDITED_DISTANCE = 0.2

# Many works show how near an author keeps to their own style, and that sets a second bar. It is
# half as high with the next number of works.
WELL_KNOWN_BAR = 1.75
HALF_KNOWN_WORKS = 4


@dataclass(frozen=True)
class OutsiderBar:
    """What the held-out passages were like. Distances are to the best candidate."""

    n_words: Floats  # of each length that was tested, ascending
    distances: Floats  # for each: the median
    unevenness: float  # the deviation of the logarithms of the longest passages' distances
    n_works: Indices  # for each author: how many were held out whole
    looseness: Floats  # for each author: the log of their usual distance, less that of all

    @classmethod
    def learn(cls, by_length: Sequence[HeldOutScores], whole_works: bool) -> Self:
        """Describe passages of several lengths, in ascending order."""
        longest = by_length[-1]
        n_authors = longest.scores.shape[1]
        logs = np.log(longest.distances + TINY)
        looseness = np.zeros(n_authors)
        for author in np.unique(longest.author):
            looseness[author] = np.median(logs[longest.author == author])
        n_groups = longest.groups_per_author
        return cls(
            n_words=np.array([max(np.median(held_out.n_words), 1) for held_out in by_length]),
            distances=np.array([np.median(held_out.distances) for held_out in by_length]) + TINY,
            unevenness=min(float(logs.std()), 1.0),  # more comes of a distance next to 0
            n_works=n_groups * whole_works,
            looseness=np.where(n_groups, looseness - np.median(logs), 0),
        )

    def is_cleared(self, scores: Floats, distances: Floats, n_words: Floats) -> Mask:
        """Mark the texts whose best candidate stands out more than for most outsiders.

        `scores` are texts x candidates, and `distances` are to the best of them.
        """
        if len(self.n_works) == 1:  # nothing shows what another author is like
            return np.zeros(len(scores), bool)
        log_length, tested = np.log(np.maximum(n_words, 1)), np.log(self.n_words)
        # A squared distance is like a variance: it goes with 1 / length.
        usual = np.interp(log_length, tested, np.log(self.distances))
        usual += np.maximum(tested[0] - log_length, 0)
        merits = scores.max(axis=1) - PER_LOG_DISTANCE * (np.log(distances + TINY) - usual)

        shortness = np.maximum(min(tested[-1], np.log(AMPLE_WORDS)) - log_length, 0)
        first_bars = self._bar_for_long_texts(scores.shape[1]) + PER_LOG_SHORTNESS * shortness
        best = scores.argmax(axis=1)
        sureness = self.n_works[best] / (self.n_works[best] + HALF_KNOWN_WORKS)
        second_bars = sureness * (WELL_KNOWN_BAR - PER_LOG_DISTANCE * self.looseness[best])
        return np.asarray(merits >= np.maximum(first_bars, second_bars))

    def _bar_for_long_texts(self, n_candidates: int) -> float:
        n_contenders = n_candidates + BACKGROUND_SHARE * (len(self.n_works) - n_candidates)
        bar = BASE_BAR + (PER_LOG_CANDIDATES + self.unevenness) * np.log(max(n_contenders / 2, 1))
        if self.n_works.any():
            distance = max(self.distances[-1], LEAST_CREDITED_DISTANCE)
        else:
            distance, bar = self.distances[-1], bar - ONE_WORK_ALLOWANCE
        return float(bar + PER_LOG_DISTANCE * np.log(distance / USUAL_DISTANCE))

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "n_words": self.n_words,
            "distances": self.distances,
            "unevenness": self.unevenness,
            "n_works": self.n_works,
            "looseness": self.looseness,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            n_words=fields["n_words"],
            distances=fields["distances"],
            unevenness=fields["unevenness"],
            n_works=fields["n_works"],
            looseness=fields["looseness"],
        )
