"""From scores to honest probabilities and to "none of these", learnt from held-out works at several lengths."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosspart.kernels.bayes import Floats

KEPT_SHARE = (
    0.98  # of held-out texts by known authors, how many each test for an outsider lets through
)
STRANGENESS_MARGIN = 1.1
NOVELTY_MARGIN = 1.4  # a new subject brings new words
FOREIGN_NOVELTY = 0.7
ALL_WORKS_BONUS = 1.5**0.5  # the final model has half as much text again as those that were tested
SAME_WORK_DISCOUNT = 0.4


class Trials(NamedTuple):
    """Held-out passages of about one length."""

    n_words: Floats
    author: NDArray[np.intp]
    group: NDArray[np.intp]
    scores: Floats
    strangeness: Floats
    novelty: Floats  # the share of words that the known texts lack


def softmax(logits: Floats) -> Floats:
    odds = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -700))
    return odds / odds.sum(axis=-1, keepdims=True)


def _doubt(trials: Trials) -> float:
    """Errors come by the work, so a few works without one prove little: two imagined works share one surprise."""
    return 1 / (len(np.unique(trials.group)) + 2)


def _sharpness(trials: Trials) -> float:
    """The mildest factor on the scores whose log loss is close to the least, every author counting alike."""
    weights, doubt = 1 / np.bincount(trials.author)[trials.author], _doubt(trials)
    step = -(-trials.scores.size // 200_000)
    scores, author, weights = trials.scores[::step], trials.author[::step], weights[::step]
    factors = np.geomspace(0.03, 60, 34) / max(scores.std(), 1e-12)
    gaps, rows = (
        np.ascontiguousarray((scores - scores.max(axis=1, keepdims=True)).T),
        np.arange(len(scores)),
    )
    odds = (np.exp(np.maximum(factor * gaps, -700)) for factor in factors)
    right = np.array([by_author[author, rows] / by_author.sum(axis=0) for by_author in odds])
    losses = -np.log((1 - doubt) * right + doubt / scores.shape[1]) @ weights / weights.sum()
    return float(factors[np.argmax(losses <= losses.min() + doubt / 8)])


def margin_offsets(trials: Trials) -> Floats:
    """What to add to each author's score so that the border between two authors lies midway between their works.

    It is trusted as far as both have many held-out works.
    """
    n_authors = trials.scores.shape[1]
    tested = np.unique(trials.author)
    means = np.array([trials.scores[trials.author == author].mean(axis=0) for author in tested])[
        :, tested
    ]
    n_groups = np.bincount(trials.author[np.unique(trials.group, return_index=True)[1]])[tested]
    # Two authors are level when each one's works favour them over the other by the same margin.
    margins = np.diag(means)[:, None] - means
    closeness = 1 / np.maximum(margins + margins.T, 0.1 * np.abs(margins).mean() + 1e-12) ** 2
    np.fill_diagonal(closeness, 0)
    trust = np.minimum.outer(n_groups, n_groups) ** 2
    tilt = (margins.T - margins) / 2 * trust / (trust + 25)
    offsets = np.zeros(n_authors)
    laplacian = np.diag(closeness.sum(axis=1) * (1 + 1e-6) + 1e-12) - closeness
    offsets[tested] = np.linalg.solve(laplacian, (closeness * tilt).sum(axis=1))
    return offsets - offsets.mean()


@dataclass
class Calibration:
    """At a few lengths: the sharpness, and the limits within which held-out works by known authors stay."""

    n_words: Floats
    sharpness: Floats
    strangeness: Floats
    novelty: Floats
    top_score: Floats
    doubt: float
    whole_works: bool

    @classmethod
    def learn(cls, levels: list[Trials], whole_works: bool) -> "Calibration":
        def describe(trials: Trials) -> tuple[float, ...]:
            return (
                float(np.median(trials.n_words)),
                _sharpness(trials) * (ALL_WORKS_BONUS if whole_works else SAME_WORK_DISCOUNT),
                float(np.quantile(trials.strangeness, KEPT_SHARE)) * STRANGENESS_MARGIN,
                float(np.quantile(trials.novelty, KEPT_SHARE)) * NOVELTY_MARGIN + 0.02,
                float(np.quantile(trials.scores.max(axis=1), 1 - KEPT_SHARE)),
            )

        n_words, sharpness, strangeness, novelty, top_score = np.array(
            sorted(map(describe, levels))
        ).T
        if not whole_works:
            # Another work by the same author differs more than another part of the same work.
            strangeness, novelty = strangeness + strangeness.min(), novelty + novelty.min()
            top_score = top_score * SAME_WORK_DISCOUNT
        return cls(
            n_words,
            sharpness,
            np.maximum(strangeness, 1e-9),
            novelty,
            top_score,
            _doubt(levels[-1]),
            whole_works,
        )

    def _at(
        self, values: Floats, n_words: Floats, power_below: float, geometric: bool = False
    ) -> Floats:
        """Interpolate between the lengths tried. Longer texts earn no more trust; shorter ones follow a power law."""
        n_words = np.maximum(n_words, 1)
        shortfall = np.minimum(n_words / self.n_words[0], 1)
        between = np.interp(
            np.log(n_words), np.log(self.n_words), np.log(values) if geometric else values
        )
        return (np.exp(between) if geometric else between) * shortfall**power_below

    def sharpness_at(self, n_words: Floats) -> Floats:
        return self._at(self.sharpness, n_words, 1)

    def probabilities(self, scores: Floats, n_words: Floats) -> Floats:
        return (1 - self.doubt) * softmax(
            scores * self.sharpness_at(n_words)[:, None]
        ) + self.doubt / scores.shape[1]

    def foreign(self, novelty: Floats, n_words: Floats) -> NDArray[np.bool_]:
        """Whether so few of a text's words are known that it must be in another language or misread."""
        return novelty > np.maximum(
            (1 + self._at(self.novelty, n_words, -0.5)) / 2, FOREIGN_NOVELTY
        )

    def outsider(
        self, scores: Floats, strangeness: Floats, novelty: Floats, n_words: Floats
    ) -> NDArray[np.bool_]:
        """Whether a text is further from its best candidate, or less like them, than their own works are."""
        too_strange = strangeness > self._at(self.strangeness, n_words, -1, geometric=True)
        too_strange |= novelty > self._at(self.novelty, n_words, -0.5)
        # With few candidates, a low top score only means a close call.
        return too_strange | (
            (scores.max(axis=1) < self._at(self.top_score, n_words, 0)) & (scores.shape[1] > 3)
        )
