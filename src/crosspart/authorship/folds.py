"""How the known works are grouped, and how they are held out.

A *group* is one work, or several short works by one author pooled. Groups are the units that
are held out, and the subsets within an author that the default method compares.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Codes, Indices, Ints64, Mask
from crosspart.authorship.grouping import group_starts, place_in_group

NEVER_HELD_OUT = -1  # in place of a fold

# Pooling. A small group estimates its word rates badly, while each further group costs time. The
# numbers that strike this balance are empirical.
GROUP_WORDS = 2000  # works are pooled until they have this many words,
GROUPS_PER_AUTHOR = 4  # or fewer, if their author could not otherwise have this many groups,
GROUPS_IN_ALL = 300  # or more, if there would be far more groups than this, shared equally
CLOSING_SHARE = 0.75  # of an equal share; a group overshoots, as it takes only whole works
REMAINDER_SHARE = 0.25  # a last group under this share of the usual size joins the one before

# Whole works are held out if enough candidates have two groups for the test to stand for them all.
MIN_TESTED_AUTHORS = 2
AUTHORS_PER_TESTED_AUTHOR = 3


def pool_works(author: Codes, work: Codes, n_words: Ints64) -> list[int]:
    """Pool short works into groups, and return the first text of each group.

    Each array has an item for each text. The texts must be sorted by author, and then by work.
    """
    author_starts = group_starts(author).tolist()
    first_texts = []
    for start, end in pairwise([*author_starts, len(author)]):
        work_starts = group_starts(work[start:end])
        work_words = np.add.reduceat(n_words[start:end], work_starts).tolist()
        wanted = _wanted_group_words(sum(work_words), n_authors=len(author_starts))
        first_works = _first_works(work_words, wanted)
        first_texts += (start + work_starts[first_works]).tolist()
    return first_texts


def _wanted_group_words(author_words: int, n_authors: int) -> float:
    """Return the size at which a group of this author's works is complete."""
    large_enough = min(GROUP_WORDS, author_words / GROUPS_PER_AUTHOR)
    allowed_groups = max(GROUPS_IN_ALL / n_authors, GROUPS_PER_AUTHOR)
    few_enough = CLOSING_SHARE * author_words / allowed_groups
    return max(large_enough, few_enough)


def _first_works(work_words: list[int], wanted: float) -> list[int]:
    """Fill groups with one author's works in turn, and return the first work of each."""
    first_works = [0]
    group_words = 0
    for work, n_words in enumerate(work_words):
        if group_words >= wanted:
            first_works.append(work)
            group_words = 0
        group_words += n_words
    if len(first_works) > 1 and group_words < REMAINDER_SHARE * min(wanted, GROUP_WORDS):
        first_works.pop()
    return first_works


class Folds(NamedTuple):
    """How the known chunks are held out within a fit."""

    fold: Indices  # of each chunk, or NEVER_HELD_OUT
    whole_works: bool  # otherwise parts of one work are on both sides

    def kept(self, held_out: int | None) -> Mask:
        """Mark the chunks that are left to learn from. None holds nothing out."""
        if held_out is None:
            return np.ones(len(self.fold), bool)
        return self.fold != held_out


@dataclass(frozen=True)
class ChunkLabels:
    """The author and the group of each known chunk. Both are numbered in order, without gaps."""

    author: Indices
    group: Indices
    n_authors: int

    @property
    def group_author(self) -> Indices:
        """The author of each group."""
        return self.author[group_starts(self.group)]

    def take(self, rows: Indices) -> "ChunkLabels":
        """Return the labels of some chunks, with the groups that remain numbered anew."""
        _, group = np.unique(self.group[rows], return_inverse=True)
        return ChunkLabels(self.author[rows], group, self.n_authors)

    def folds(self, n_folds: int, n_candidates: int) -> Folds:
        """Deal the chunks into folds, so that every author keeps some text in each training set."""
        group_author = self.group_author
        has_two_groups = np.bincount(group_author) > 1
        n_needed = max(MIN_TESTED_AUTHORS, n_candidates / AUTHORS_PER_TESTED_AUTHOR)
        whole_works = bool(has_two_groups[:n_candidates].sum() >= min(n_needed, n_candidates))
        if whole_works:
            fold = place_in_group(group_author)[self.group] % n_folds
            divisible = has_two_groups[self.author]
        else:
            # Consecutive parts, since neighbouring chunks are the most alike.
            n_chunks = np.bincount(self.author)[self.author]
            fold = place_in_group(self.author) * n_folds // n_chunks
            divisible = n_chunks > 1
        return Folds(np.where(divisible, fold, NEVER_HELD_OUT), whole_works)
