"""Passages that recur word for word: a licence, a quotation, or a whole text filed twice.

They say nothing about who wrote the text around them, and would let a held-out work be recognised.
They are found by their *shingles*, which are hashes of eight words in a row.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crosspart import _scan
from crosspart._utils.types import Codes, Fields, Indices, Ints64, Mask
from crosspart.authorship.grouping import group_starts
from crosspart.text.tokens import TokenRanges, Tokens

WORDS_PER_SHINGLE = 8  # on average, since only a sample is kept
# A passage is repeated if this many shingles in a row are, which is some 25 words. Shorter matches
# are mostly set phrases, and those are style.
LEAST_SHINGLES = 3
# The sample misses the ends of a passage, and a variant reading breaks it. So a gap of up to this
# many tokens, to the next passage or to the edge of the text, is taken as repeated too.
WIDEST_GAP = 24
# Text that is in three or more known texts is boilerplate unless there is more of it than this.
# Project Gutenberg's licence has 3,000 words.
LONGEST_BOILERPLATE_WORDS = 5000
SEEN_PER_OWN = 4  # in a shorter copy, which may have a preface or a header of its own
NO_TEXT = -1


class Shingles(NamedTuple):
    """A sample from some texts, in order. The last one of each text stands for the whole of it."""

    hashes: NDArray[np.uint64]
    starts: Ints64  # among the tokens
    ends: Ints64
    bounds: Ints64  # of each text's shingles
    text: Indices

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        """Sample the shingles of each text."""
        hashes, starts, ends, bounds = _scan.find_shingles(
            tokens.tokens, tokens.bounds[:-1], tokens.bounds[1:], tokens.lexicon
        )
        text = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        return cls(hashes, starts, ends, bounds, text)

    def count_by_text(self, is_counted: Mask) -> Indices:
        """Count the marked shingles of each text."""
        return np.bincount(self.text[is_counted], minlength=len(self.bounds) - 1)

    def passages(self, is_repeated: Mask) -> TokenRanges:
        """Join the marked shingles into passages, in order."""
        wholes = self.bounds[1:] - 1
        is_whole = is_repeated[wholes] & (self.ends[wholes] > self.starts[wholes])
        is_part = is_repeated & ~is_whole[self.text]
        is_part[wholes] = False  # so no run reaches from one text into the next
        edges = np.flatnonzero(np.diff(is_part, prepend=False))
        firsts, ends = edges[::2], edges[1::2]
        is_long = ends - firsts >= LEAST_SHINGLES
        firsts = np.sort(np.append(firsts[is_long], wholes[is_whole]))
        lasts = np.sort(np.append(ends[is_long] - 1, wholes[is_whole]))
        text, starts, ends = self.text[firsts], self.starts[firsts], self.ends[lasts]

        text_starts, text_ends = self.starts[wholes][text], self.ends[wholes][text]
        starts = np.where(starts - text_starts <= WIDEST_GAP, text_starts, starts)
        ends = np.where(text_ends - ends <= WIDEST_GAP, text_ends, ends)
        opens = np.ones(len(text), bool)
        opens[1:] = (text[1:] != text[:-1]) | (starts[1:] - ends[:-1] > WIDEST_GAP)
        return TokenRanges(text[opens], starts[opens], ends[np.roll(opens, -1)])


class Found(NamedTuple):
    """Passages of disputed texts that are in the known texts too."""

    passages: TokenRanges
    known_text: Codes  # of each passage: one text that has it
    is_shared: Mask  # whether other known texts have it as well


@dataclass(frozen=True)
class ShingleIndex:
    """The distinct shingles of the known texts. Each array has an item for each."""

    hashes: NDArray[np.uint64]  # ascending
    text: Codes  # one that has it
    is_shared: Mask  # whether others do, apart from copies

    def find(self, tokens: Tokens) -> Found:
        """Find the passages of some disputed texts that the known texts have."""
        shingles = Shingles.of(tokens)
        order = np.argsort(shingles.hashes)  # a search for sorted keys stays in the cache
        places = np.empty_like(order)
        places[order] = np.searchsorted(self.hashes[:-1], shingles.hashes[order])
        is_known = self.hashes[places] == shingles.hashes
        passages = shingles.passages(is_known)

        # A passage is traced by its middle shingle, since its ends may be anyone's phrases.
        known = np.flatnonzero(is_known)
        first = np.searchsorted(shingles.ends[known], passages.starts, side="right")
        last = np.searchsorted(shingles.ends[known], passages.ends, side="right") - 1
        middle = places[known[(first + last) // 2]]
        return Found(passages, self.text[middle], self.is_shared[middle])

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {"hashes": self.hashes, "text": self.text, "is_shared": self.is_shared}

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(hashes=fields["hashes"], text=fields["text"], is_shared=fields["is_shared"])


class Repeats(NamedTuple):
    """What recurs among the known texts."""

    passages: TokenRanges  # to be cut out
    original: Indices  # of each text that is a copy; otherwise NO_TEXT
    shingles: ShingleIndex


class _Occurrences:
    """The shingles of the known texts, grouped by hash."""

    def __init__(self, shingles: Shingles) -> None:
        self.shingles = shingles
        self._order = np.argsort(shingles.hashes)
        self._starts = group_starts(shingles.hashes[self._order])
        self.distinct = self._order[self._starts]  # one shingle of each group
        sizes = np.diff(self._starts, append=len(self._order))
        self.group = np.empty_like(self._order)
        self.group[self._order] = np.repeat(np.arange(len(sizes)), sizes)
        self._recurring = self._order[np.repeat(sizes > 1, sizes)]  # few do

    def first_text(self, rank: Indices) -> Indices:
        """Return, for each shingle, the text of the least rank that has it."""
        first_text, chosen = self.shingles.text.copy(), self._recurring
        least = np.full(len(self.distinct), len(rank))
        np.minimum.at(least, self.group[chosen], rank[first_text[chosen]])
        first_text[chosen] = np.argsort(rank)[least[self.group[chosen]]]
        return first_text

    def n_texts(self, is_counted: Mask) -> Indices:
        """Return, for each shingle that recurs, how many of the counted texts have it."""
        chosen = self._recurring[is_counted[self.shingles.text[self._recurring]]]
        pairs = np.unique(self.group[chosen] * len(is_counted) + self.shingles.text[chosen])
        return np.bincount(pairs // len(is_counted), minlength=len(self._starts))[self.group]


def find_repeats(
    tokens: Tokens, author: Codes, is_background: Mask, keep_parts: bool = False
) -> Repeats:
    """Find what the known texts share. The arrays have an item for each text.

    A *copy* is mostly the same as a longer or earlier text of its author, or of anyone if it is in
    the background. It loses what the original has. Any other shared passage goes from every text.
    With `keep_parts` the shorter is the original, so an anthology goes and its parts stay.
    """
    shingles = Shingles.of(tokens)
    occurrences = _Occurrences(shingles)
    lengths = np.diff(tokens.bounds)
    rank = np.argsort(np.lexsort((lengths if keep_parts else -lengths, is_background)))
    first_text = occurrences.first_text(rank)
    is_seen = first_text != shingles.text

    original = _find_originals(occurrences, first_text, is_seen)
    is_own = (author[original] == author) | is_background
    original[~is_own | (lengths == 0)] = NO_TEXT
    is_copy = original != NO_TEXT
    is_shared = occurrences.n_texts(~is_copy) > 1
    passages = shingles.passages(np.where(is_copy[shingles.text], is_seen, is_shared))

    distinct = occurrences.distinct
    index = ShingleIndex(
        shingles.hashes[distinct], first_text[distinct].astype(np.int32), is_shared[distinct]
    )
    return Repeats(passages, original, index)


def _find_originals(occurrences: _Occurrences, first_text: Indices, is_seen: Mask) -> Indices:
    """Return the text that each is mostly a copy of, or NO_TEXT."""
    shingles = occurrences.shingles
    n_texts = occurrences.n_texts(np.ones(len(shingles.bounds) - 1, bool))
    n_seen = shingles.count_by_text(is_seen)
    n_new = np.diff(shingles.bounds) - n_seen
    # A short letter under a long licence is mostly seen too, but in many texts and not in one.
    n_seen_once = shingles.count_by_text(is_seen & (n_texts == 2))
    is_long = n_seen * WORDS_PER_SHINGLE > LONGEST_BOILERPLATE_WORDS
    # Variant readings are scattered, but a text of its own makes whole runs of shingles new.
    n_own = shingles.count_by_text(~(is_seen | np.roll(is_seen, 1) | np.roll(is_seen, -1)))
    is_copy = np.maximum(n_new, SEEN_PER_OWN * n_own) <= n_seen_once
    is_copy |= is_long & (n_new <= 2 * n_seen)

    # The original is where most of the copy's least widespread shingles are.
    seen = np.flatnonzero(is_seen & is_copy[shingles.text])
    pairs, pair_of = np.unique(
        shingles.text[seen] * len(is_copy) + first_text[seen], return_inverse=True
    )
    votes = np.bincount(pair_of, 1 / n_texts[seen] ** 2, len(pairs))
    copies, originals = np.divmod(pairs, len(is_copy))
    order = np.lexsort((-votes, copies))
    best = order[group_starts(copies[order])]
    original = np.full(len(is_copy), NO_TEXT)
    original[copies[best]] = originals[best]
    return original
