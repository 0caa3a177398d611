"""Finding where a text changes hands."""

from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Floats, Indices
from crosspart.authorship.grouping import group_starts
from crosspart.authorship.judging import Judge, Judgements
from crosspart.authorship.passages import Passages, ScoredChunks

# All are empirical. A book by one author has stretches that are unlike the rest, and lower bars
# would call more such books mixed.
CHANGE_COST = 2.0  # in log odds
LEAST_SHARE = 0.2  # of the words, both for the main author and for the parts that are not theirs
RULED_OUT = 0.25  # a part is not the main author's if their probability is under this


class Segments(NamedTuple):
    """The parts of a text of mixed authorship."""

    first_chunks: Indices
    judgements: Judgements


def may_change_hands(log_odds: Floats, first_chunks: Indices) -> list[bool]:
    """Tell for each of some texts whether its chunks could gain enough to pay for a change."""
    best_of_each = np.add.reduceat(log_odds.max(axis=1), first_chunks)
    best_of_one = np.add.reduceat(log_odds, first_chunks).max(axis=1)
    return list(best_of_each - best_of_one > CHANGE_COST)


def find_segments(judge: Judge, chunks: ScoredChunks, log_odds: Floats) -> Segments | None:
    """Divide one text's chunks among authors, or return None if it may be by one hand.

    `log_odds` are the chunks' calibrated scores. The text is mixed if a good part of it can be
    attributed, and another good part is not by that author.
    """
    hand = best_path(log_odds, CHANGE_COST)
    segment = np.cumsum(np.diff(hand, prepend=hand[0]) != 0)
    if not segment[-1]:
        return None
    passages = Passages.of_runs(chunks, segment)
    judgements = judge.judge(passages)
    shares = passages.n_words / passages.n_words.sum()
    named_shares = np.bincount(judgements.best, shares * judgements.is_attributed)
    main_author = named_shares.argmax()
    other_share = shares[judgements.probabilities[:, main_author] < RULED_OUT].sum()
    if min(named_shares[main_author], other_share) < LEAST_SHARE:
        return None
    return Segments(group_starts(segment), judgements)


def best_path(log_odds: Floats, change_cost: float) -> Indices:
    """Give each row the column that makes the best total, less a cost for each change (Viterbi)."""
    columns = np.unique(log_odds.argmax(axis=1))  # one that leads in no row is seldom on the path
    totals = np.zeros(len(columns))
    leaders = np.empty(len(log_odds), np.intp)
    changes = np.empty((len(log_odds), len(columns)), bool)
    for row, gains in enumerate(log_odds[:, columns]):
        leaders[row] = totals.argmax()
        after_change = totals[leaders[row]] - change_cost
        changes[row] = totals < after_change
        totals = np.maximum(totals, after_change) + gains
    path = np.empty(len(log_odds), np.intp)
    state = totals.argmax()
    for row in reversed(range(len(path))):
        path[row] = state
        if changes[row, state]:
            state = leaders[row]
    return columns[path]
