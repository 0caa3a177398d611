"""From scores to honest probabilities, and to "none of these", as held-out works teach.

The probabilities come from temperature scaling: a softmax of the scores times an *inverse
temperature*, mixed with a little of the uniform distribution. An *outsider* is a text that is less
like its best candidate than nearly all held-out passages were like theirs. Both depend on the
length of the text, so both are learnt at several lengths and interpolated.

A text's *oov rate* is the share of its words that are out of vocabulary: the known texts lack them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Mask
from crosspart.authorship.grouping import thinning_step

TINY = 1e-12  # keeps a divisor above zero

# The search for the inverse temperature. The grid is in units of 1 / (deviation of the scores),
# and runs from nearly uniform probabilities to nearly certain ones in steps of about a quarter.
INVERSE_TEMPERATURE_GRID = np.geomspace(0.03, 60, 34)
MAX_SEARCHED_SCORES = 200_000  # passages x authors; bounds the time of the search
LOWEST_EXPONENT = -80  # float32's exp underflows a little below this
# A log loss within this multiple of the uniform share counts as no worse than the least, so the
# fewer works were tested, the milder the choice. Empirical.
LOSS_TOLERANCE = 1 / 8
# The final model has half as much text again as those that were tested, on two folds of three.
ALL_WORKS_BONUS = 1.5**0.5
# Another part of the same work is easier than another work, so scores are trusted this much when
# only such parts could be held out. Empirical.
SAME_WORK_DISCOUNT = 0.4

# The limits for outsiders. All are empirical: wider ones wrongly decline fewer texts by the
# candidates, and catch fewer texts by others.
ACCEPTED_SHARE = 0.98  # of the held-out passages, by each test, before the margins below
DISTANCE_MARGIN = 1.1
FEW_WORKS_MARGIN = 3  # over the number tested, is added: the next work may be further than any
OOV_MARGIN = 1.4  # a new subject brings new words
OOV_ALLOWANCE = 0.02  # added, for known texts that happen to share nearly all their words
MIN_DISTANCE_LIMIT = 1e-9  # its logarithm is interpolated
MIN_AUTHORS_FOR_TOP_SCORE = 4  # with fewer, a low top score only means a close call
MIN_UNREADABLE_OOV_RATE = 0.7  # no text with a lower rate is taken for another language


class HeldOutScores(NamedTuple):
    """Passages of about one length, each scored by a model that had not seen it."""

    n_words: Floats
    author: Indices  # who really wrote it
    group: Indices
    scores: Floats  # passages x authors
    distances: Floats  # to the best candidate
    oov_rates: Floats

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """Join the passages of several folds."""
        return cls(*(np.concatenate(field) for field in zip(*parts, strict=True)))

    @property
    def groups_per_author(self) -> Indices:
        """How many groups of each author were held out."""
        _, first_passages = np.unique(self.group, return_index=True)
        return np.bincount(self.author[first_passages], minlength=self.scores.shape[1])


class _AtOneLength(NamedTuple):
    """One point of each curve in a Calibration."""

    n_words: float
    inverse_temperature: float
    distance_limit: float
    oov_limit: float


@dataclass
class Calibration:
    """Curves over the length of a text. Each array has an item for each length that was tested."""

    n_words: Floats  # ascending
    inverse_temperatures: Floats
    distance_limits: Floats  # an outsider is above one of these two,
    oov_limits: Floats
    top_score_limits: Floats | None  # or below this; an OutsiderBar does that job better
    uniform_share: float  # of the probability, which is spread evenly over the authors
    whole_works: bool  # whether those were held out, or only parts of works

    @classmethod
    def learn(cls, by_length: Sequence[HeldOutScores], whole_works: bool) -> Self:
        """Learn the curves from passages of several lengths."""
        points = sorted(_learn_one_length(held_out, whole_works) for held_out in by_length)
        distance_limits = np.array([point.distance_limit for point in points])
        oov_limits = np.array([point.oov_limit for point in points])
        if not whole_works:
            # Another work by the same author differs more than another part of the same work.
            distance_limits += distance_limits.min()
            oov_limits += oov_limits.min()
        return cls(
            n_words=np.array([point.n_words for point in points]),
            inverse_temperatures=np.array([point.inverse_temperature for point in points]),
            distance_limits=np.maximum(distance_limits, MIN_DISTANCE_LIMIT),
            oov_limits=oov_limits,
            top_score_limits=None,
            uniform_share=_uniform_share(by_length[-1]),
            whole_works=whole_works,
        )

    def probabilities(self, scores: Floats, n_words: Floats) -> Floats:
        """Return texts x authors, given that one of the authors wrote each text."""
        from scipy.special import softmax  # slow to import, and a fit does not need it

        logits = scores * self.inverse_temperature(n_words)[:, None]
        return _mix_with_uniform(softmax(logits, axis=1), self.uniform_share, scores.shape[1])

    def inverse_temperature(self, n_words: Floats) -> Floats:
        """Return the factor that turns the scores of a text of each length into log odds."""
        # A score is a mean over the text, so the evidence behind it shrinks with the length.
        return self._interpolate(self.inverse_temperatures, n_words) * self._shortness(n_words)

    def is_out_of_vocabulary(self, oov_rates: Floats, n_words: Floats) -> Mask:
        """Mark texts with so few known words that they must be in another language, or misread."""
        halfway_to_all = (1 + self._oov_limit(n_words)) / 2
        return oov_rates > np.maximum(halfway_to_all, MIN_UNREADABLE_OOV_RATE)

    def is_outsider(
        self, *, scores: Floats, distances: Floats, oov_rates: Floats, n_words: Floats
    ) -> Mask:
        """Mark texts that are less like their best candidate than held-out works were."""
        outsider = distances > self._distance_limit(n_words)
        outsider |= oov_rates > self._oov_limit(n_words)
        if self.top_score_limits is not None and scores.shape[1] >= MIN_AUTHORS_FOR_TOP_SCORE:
            outsider |= scores.max(axis=1) < self._interpolate(self.top_score_limits, n_words)
        return outsider

    def _distance_limit(self, n_words: Floats) -> Floats:
        # A squared distance is like a variance: it goes with 1 / length.
        limits = np.exp(self._interpolate(np.log(self.distance_limits), n_words))
        return limits * self._shortness(n_words) ** -1

    def _oov_limit(self, n_words: Floats) -> Floats:
        # The standard error of a rate goes with 1 / sqrt(length).
        return self._interpolate(self.oov_limits, n_words) * self._shortness(n_words) ** -0.5

    def _interpolate(self, curve: Floats, n_words: Floats) -> Floats:
        """Read a curve by log length. It is flat past its ends: longer texts earn no more trust."""
        return np.interp(np.log(np.maximum(n_words, 1)), np.log(self.n_words), curve)

    def _shortness(self, n_words: Floats) -> Floats:
        """Return each length as a share of the shortest that was tested, and at most 1."""
        return np.minimum(np.maximum(n_words, 1) / self.n_words[0], 1)

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "n_words": self.n_words,
            "inverse_temperatures": self.inverse_temperatures,
            "distance_limits": self.distance_limits,
            "oov_limits": self.oov_limits,
            "top_score_limits": self.top_score_limits,
            "uniform_share": self.uniform_share,
            "whole_works": self.whole_works,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            n_words=fields["n_words"],
            inverse_temperatures=fields["inverse_temperatures"],
            distance_limits=fields["distance_limits"],
            oov_limits=fields["oov_limits"],
            top_score_limits=fields["top_score_limits"],
            uniform_share=fields["uniform_share"],
            whole_works=fields["whole_works"],
        )


def _learn_one_length(held_out: HeldOutScores, whole_works: bool) -> _AtOneLength:
    correction = ALL_WORKS_BONUS if whole_works else SAME_WORK_DISCOUNT
    n_groups = len(np.unique(held_out.group))
    high_distance = float(np.quantile(held_out.distances, ACCEPTED_SHARE))
    high_oov_rate = float(np.quantile(held_out.oov_rates, ACCEPTED_SHARE))
    return _AtOneLength(
        n_words=float(np.median(held_out.n_words)),
        inverse_temperature=_fit_inverse_temperature(held_out) * correction,
        distance_limit=high_distance * (DISTANCE_MARGIN + FEW_WORKS_MARGIN / n_groups),
        oov_limit=high_oov_rate * OOV_MARGIN + OOV_ALLOWANCE,
    )


def _uniform_share(held_out: HeldOutScores) -> float:
    """Return the chance that the next work misleads, by Laplace's rule of succession.

    Errors come by the work, so a few works without one prove little, however many chunks they have.
    """
    return 1 / (len(np.unique(held_out.group)) + 2)


def _mix_with_uniform(probabilities: Floats, uniform_share: float, n_authors: int) -> Floats:
    return (1 - uniform_share) * probabilities + uniform_share / n_authors


def _fit_inverse_temperature(held_out: HeldOutScores) -> float:
    """Return the lowest inverse temperature whose log loss is close to the least."""
    sample = slice(None, None, thinning_step(held_out.scores.size, MAX_SEARCHED_SCORES))
    scores = held_out.scores[sample]
    author = held_out.author[sample]
    weights = 1 / np.bincount(held_out.author)[author]  # every author counts alike
    uniform_share = _uniform_share(held_out)

    candidates = INVERSE_TEMPERATURE_GRID / max(scores.std(), TINY)
    of_true_author = _true_author_softmax(scores, author, candidates)
    likelihoods = _mix_with_uniform(of_true_author, uniform_share, n_authors=scores.shape[1])
    losses = -np.log(likelihoods) @ weights / weights.sum()
    good_enough = losses <= losses.min() + LOSS_TOLERANCE * uniform_share
    return float(candidates[good_enough.argmax()])


def _true_author_softmax(scores: Floats, author: Indices, inverse_temperatures: Floats) -> Floats:
    """Return the softmax at each passage's true author, as inverse temperatures x passages.

    A general softmax would find the maxima again each time, and divide for every author.
    """
    # Authors x passages, so that the sums run along long rows.
    gaps = np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T, np.float32)
    passages = np.arange(len(scores))
    rows = []
    for inverse_temperature in inverse_temperatures.tolist():
        odds = np.exp(np.maximum(inverse_temperature * gaps, LOWEST_EXPONENT))
        rows.append(odds[author, passages] / odds.sum(axis=0))
    return np.array(rows, np.float64)
