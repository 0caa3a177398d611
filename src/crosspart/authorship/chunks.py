"""Texts as chunks: ranges of tokens of about equal length, which are scored one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from crosspart._scan import Flag
from crosspart._utils.types import Codes, Indices, Ints64, Mask
from crosspart.authorship.respelling import Respell
from crosspart.text.tokens import TokenRanges, Tokens, scan

TEXT_SEPARATOR = "\n\n"


def mark_ranges(ranges: TokenRanges, n_tokens: int) -> Mask:
    """Mark the tokens of some ranges, which are in order and do not overlap."""
    edges = np.column_stack([ranges.starts, ranges.ends]).ravel()
    lengths = np.diff(edges, prepend=0, append=n_tokens)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


@dataclass(frozen=True)
class ScannedTexts:
    """Texts with their tokens, punctuation marks included."""

    # Strings are kept only for what looks at them again, such as the paper's features, and for that
    # the tokens have places.
    strings: Sequence[str]
    tokens: Tokens
    n_threads: int | None

    @classmethod
    def scan(
        cls,
        texts: Sequence[str],
        respell: Respell | None,
        *,
        keep_strings: bool,
        n_threads: int | None,
        names: Sequence[str] | None = None,
    ) -> Self:
        """Find and respell the tokens of each text. `names` serve error messages."""
        tokens = scan(
            texts, punctuation=True, places=keep_strings, names=names, n_threads=n_threads
        )
        if respell is not None:
            tokens = tokens.respelled(respell)
        return cls(texts if keep_strings else (), tokens, n_threads)

    def without(self, passages: TokenRanges) -> Self:
        """Cut out some passages, which must be in order, from the tokens and any strings."""
        if not len(passages.text):
            return self
        is_kept = ~mark_ranges(passages, len(self.tokens.tokens))
        places, bounds = self.tokens.places, self.tokens.bounds
        if places is None:
            return self.only(is_kept)
        strings, places = list(self.strings), places.copy()
        for text in np.unique(passages.text).tolist():
            own = slice(bounds[text], bounds[text + 1])
            # A token's characters reach up to the next token.
            widths = np.diff(places[own], append=len(strings[text]))
            edges = np.append(places[own], len(strings[text]))
            changes = np.flatnonzero(np.diff(is_kept[own], prepend=False, append=False))
            pieces = (strings[text][start:end] for start, end in edges[changes].reshape(-1, 2))
            strings[text] = "".join(pieces)
            kept_widths = widths * is_kept[own]
            places[own] = np.cumsum(kept_widths) - kept_widths
        shortened = replace(self, strings=strings, tokens=replace(self.tokens, places=places))
        return shortened.only(is_kept)

    def only(self, is_kept: Mask) -> Self:
        """Keep the marked tokens. The strings stay as they are."""
        tokens = self.tokens
        bounds = tokens.bounds - np.searchsorted(np.flatnonzero(~is_kept), tokens.bounds)
        places = None if tokens.places is None else tokens.places[is_kept]
        return replace(self, tokens=Tokens(tokens.tokens[is_kept], bounds, places, tokens.lexicon))

    def take(self, texts: Indices) -> Self:
        """Return some of the texts, in this order."""
        tokens = self.tokens
        lengths = np.diff(tokens.bounds)[texts]
        bounds = np.append(0, np.cumsum(lengths))
        old = np.arange(bounds[-1]) + np.repeat(tokens.bounds[texts] - bounds[:-1], lengths)
        places = None if tokens.places is None else tokens.places[old]
        strings = [self.strings[text] for text in texts.tolist()] if self.strings else ()
        taken = Tokens(tokens.tokens[old], bounds, places, tokens.lexicon)
        return replace(self, strings=strings, tokens=taken)

    def joined(self, first_texts: Sequence[int]) -> Self:
        """Join each of `first_texts` and the texts that follow it, up to the next, into one."""
        bounds, places, strings = self.tokens.bounds, self.tokens.places, self.strings
        edges = [*first_texts, len(bounds) - 1]
        if places is not None:
            offsets = np.cumsum([0, *(len(text) + len(TEXT_SEPARATOR) for text in strings)])
            offsets_in_joined = offsets[:-1] - np.repeat(offsets[edges[:-1]], np.diff(edges))
            places = places + np.repeat(offsets_in_joined, np.diff(bounds))
            strings = [TEXT_SEPARATOR.join(strings[start:end]) for start, end in pairwise(edges)]
        tokens = replace(self.tokens, bounds=bounds[edges], places=places)
        return replace(self, strings=strings, tokens=tokens)

    def cut(self, chunk_words: int) -> "Chunks":
        """Cut each text into equal chunks of about this many words. An empty text has one."""
        return self.ranges(self.tokens.chunks(chunk_words))

    def uncut(self) -> "Chunks":
        """Take each text as a single chunk."""
        bounds = self.tokens.bounds
        return self.ranges(TokenRanges(np.arange(len(bounds) - 1), bounds[:-1], bounds[1:]))

    def ranges(self, ranges: TokenRanges) -> "Chunks":
        """Take each of some ranges as a chunk."""
        text, starts, ends = ranges
        n_marks = self.tokens.n_flagged(Flag.MARK, starts, ends)
        return Chunks(self, text=text, starts=starts, ends=ends, n_words=ends - starts - n_marks)


@dataclass(frozen=True)
class Chunks:
    """Ranges of tokens, each within one text. Every array has an item for each chunk."""

    scanned: ScannedTexts
    text: Indices  # the number of the text that it is part of
    starts: Ints64
    ends: Ints64
    n_words: Ints64  # its tokens, less the punctuation marks

    def __len__(self) -> int:
        return len(self.text)

    @property
    def tokens(self) -> Tokens:
        """The tokens that `starts` and `ends` point into."""
        return self.scanned.tokens

    @property
    def n_threads(self) -> int | None:
        """The threads that work on these chunks may use."""
        return self.scanned.n_threads

    def take(self, rows: Indices) -> "Chunks":
        """Return some of the chunks."""
        return Chunks(
            self.scanned,
            text=self.text[rows],
            starts=self.starts[rows],
            ends=self.ends[rows],
            n_words=self.n_words[rows],
        )

    def shortened(self, share: float) -> Self:
        """Return the first part of each chunk. Its words are estimated, not counted again."""
        n_tokens = np.ceil((self.ends - self.starts) * share).astype(np.int64)
        n_words = np.maximum((self.n_words * share).astype(np.int64), 1)
        return replace(self, ends=self.starts + n_tokens, n_words=n_words)

    def strings(self) -> list[str]:
        """Return each chunk as it was written. The scan must have kept the strings."""
        return self.tokens.stretches(self.scanned.strings, self.text, self.starts, self.ends)

    def count(self, column_of: Codes, n_columns: int, binary: bool = False) -> sparse.csr_array:
        """Count tokens, as chunks x columns. `column_of` maps each id to a column, or to -1."""
        return self.tokens.count(
            self.starts,
            self.ends,
            column_of=column_of,
            n_columns=n_columns,
            binary=binary,
            n_threads=self.n_threads,
        )
