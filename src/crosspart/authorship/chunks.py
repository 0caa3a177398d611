"""Texts as chunks: ranges of tokens of about equal length, which are scored one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from crosspart._scan import Flag
from crosspart._utils.types import Codes, Indices, Ints64
from crosspart.authorship.options import Options
from crosspart.authorship.respelling import Respell, any_vocalised, respeller
from crosspart.text.tokens import Tokens, scan

TEXT_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class ScannedTexts:
    """Texts with their tokens, punctuation marks included."""

    # Only the paper's features look at the strings again, and for that the tokens have places.
    # Otherwise nothing is kept here.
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

    @classmethod
    def for_model(
        cls, texts: Sequence[str], options: Options, names: Sequence[str] | None = None
    ) -> Self:
        """Scan known or disputed texts as the chosen model reads them."""
        is_paper = options.model != "default"
        # Vowel signs are an editor's choice more often than an author's. The paper keeps them.
        respell = respeller(
            normalize=options.normalize,
            stem=options.stem,
            strip_vowels=not is_paper and any_vocalised(texts),
        )
        return cls.scan(
            texts, respell, keep_strings=is_paper, n_threads=options.n_threads, names=names
        )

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
        return self._chunks(*self.tokens.chunks(chunk_words))

    def uncut(self) -> "Chunks":
        """Take each text as a single chunk."""
        bounds = self.tokens.bounds
        return self._chunks(np.arange(len(bounds) - 1), bounds[:-1], bounds[1:])

    def _chunks(self, text: Indices, starts: Ints64, ends: Ints64) -> "Chunks":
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
