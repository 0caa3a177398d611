"""From the scores of some passages to their probabilities and outcomes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Floats, Indices, Mask
from crosspart.authorship.calibration import Calibration
from crosspart.authorship.outsiders import OutsiderBar
from crosspart.authorship.passages import Passages
from crosspart.authorship.profiles import AuthorProfiles
from crosspart.authorship.verdicts import ATTRIBUTED, MAY_BE_NONE, NONE_OF_THESE, UNDECIDED, Outcome

# To be named, an author must be as likely as all the others together, and clearly likelier than the
# next. Higher bars would name fewer authors wrongly, and leave more texts undecided.
MIN_PROBABILITY = 0.5
MIN_LEAD = 1.5  # as a ratio of probabilities


class Judgements(NamedTuple):
    """What is decided of some passages. Each array has a row for each."""

    probabilities: Floats  # a column for each author, the background's last
    best: Indices  # among the candidates
    is_outsider: Mask  # no candidate fits
    is_doubtful: Mask  # one fits, but no better than an outsider might
    is_close: Mask  # the best is not clearly ahead

    def outcome(self, passage: int) -> Outcome:
        """Say whether a passage's best candidate is named, or why not."""
        if self.is_outsider[passage]:
            return NONE_OF_THESE
        if self.is_close[passage]:
            return UNDECIDED
        return MAY_BE_NONE if self.is_doubtful[passage] else ATTRIBUTED

    @property
    def is_attributed(self) -> list[bool]:
        """Whether each passage's best candidate is named."""
        return [self.outcome(passage) == ATTRIBUTED for passage in range(len(self.best))]


@dataclass(frozen=True)
class Judge:
    """The parts of a model that decide."""

    n_candidates: int
    profiles: AuthorProfiles
    calibration: Calibration
    bar: OutsiderBar | None  # a model that was saved without one never doubts

    def judge(self, passages: Passages) -> Judgements:
        """Decide on each passage by itself."""
        scores, n_words = passages.scores, passages.n_words
        best = scores[:, : self.n_candidates].argmax(axis=1)
        if self.bar is None:
            distances = passages.distances(self.profiles, best)
            is_doubtful = np.zeros(len(best), bool)
        else:
            distances = passages.run_distances(self.profiles, best)
            is_doubtful = ~self.bar.is_cleared(scores[:, : self.n_candidates], distances, n_words)
        is_outsider = (scores.argmax(axis=1) != best) | self.calibration.is_outsider(
            scores=scores, distances=distances, oov_rates=passages.oov_rates, n_words=n_words
        )

        probabilities = self.calibration.probabilities(scores, n_words)
        ranked = np.sort(probabilities, axis=1)
        runner_up = ranked[:, -2] if scores.shape[1] > 1 else 0
        is_close = ranked[:, -1] < np.maximum(MIN_PROBABILITY, MIN_LEAD * runner_up)
        return Judgements(probabilities, best, is_outsider, is_doubtful, is_close)
