"""Texts as scanned chunks, and known texts arranged by author and work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._scan import Flag
from crosspart._utils.matrix import as_csr
from crosspart.text.spelling import ARABIC_VOWELS, arabic_stemmer, normalize_arabic
from crosspart.text.tokens import Places, Tokens, scan

LEAST_GROUP_WORDS = 2000
MOST_GROUPS = 300  # shared among the authors, though each may have four


@cache
def _named_stemmer(name: str) -> Callable[[str], str]:
    return lru_cache(maxsize=2**19)(arabic_stemmer(name))


def respeller(
    normalize: bool, stem: Any, strip_vowels: bool = False
) -> Callable[[str], str] | None:
    """The paper's optional steps as one function of a word; None if there are none."""
    steps: list[Callable[[str], str]] = (
        [lambda word: ARABIC_VOWELS.sub("", word)] if strip_vowels else []
    )
    steps += [normalize_arabic] if normalize else []
    steps += [] if stem is None else [stem if callable(stem) else _named_stemmer(stem)]

    def respell(word: str) -> str:
        for step in steps if word[:1].isalpha() else ():
            word = step(word) or word
        return word

    return respell if steps else None


def summing(groups: NDArray[Any], n_groups: int, weights: NDArray[Any]) -> sparse.csr_array:
    """The matrix that adds rows up by group. The groups must be in order."""
    offsets = np.searchsorted(groups, np.arange(n_groups + 1)).astype(np.int32)
    parts = weights.astype(np.float32), np.arange(len(groups), dtype=np.int32), offsets
    return as_csr(sparse.csr_array, parts, (n_groups, len(groups)))


@dataclass(frozen=True)
class Chunks:
    """Ranges of tokens, each within one text."""

    texts: Sequence[str]
    tokens: Tokens
    text: NDArray[np.intp]
    starts: Places
    ends: Places
    n_words: NDArray[np.int64]
    n_threads: int | None

    @classmethod
    def cut(
        cls, texts: Sequence[str], tokens: Tokens, size: int, n_threads: int | None
    ) -> "Chunks":
        text, starts, ends = tokens.chunks(size)
        return cls(
            texts,
            tokens,
            text,
            starts,
            ends,
            ends - starts - tokens.n_flagged(Flag.MARK, starts, ends),
            n_threads,
        )

    @classmethod
    def read(
        cls,
        texts: Sequence[str],
        size: int,
        respell: Callable[[str], str] | None,
        places: bool,
        n_threads: int | None,
        names: Sequence[str] | None = None,
    ) -> "Chunks":
        tokens = scan(texts, punctuation=True, places=places, names=names, n_threads=n_threads)
        return cls.cut(
            texts, tokens if respell is None else tokens.respelled(respell), size, n_threads
        )

    def joined(self, first_texts: Sequence[int], size: int) -> "Chunks":
        """Run each text together with those that follow it, up to the next of `first_texts`, and cut anew."""
        tokens, edges = self.tokens, [*first_texts, len(self.texts)]
        texts, places = self.texts, tokens.places
        if places is not None:  # only then are the strings read again
            offsets = np.cumsum([0, *(len(text) + 2 for text in texts)])
            shifts = offsets[:-1] - np.repeat(offsets[edges[:-1]], np.diff(edges))
            places = places + np.repeat(shifts, np.diff(tokens.bounds))
            texts = ["\n\n".join(texts[first:last]) for first, last in pairwise(edges)]
        return Chunks.cut(
            texts,
            Tokens(tokens.tokens, tokens.bounds[edges], places, tokens.lexicon),
            size,
            self.n_threads,
        )

    def openings(self, rows: NDArray[np.intp], share: float) -> "Chunks":
        """The first part of some of the chunks."""
        starts = self.starts[rows]
        ends = starts + np.ceil((self.ends[rows] - starts) * share).astype(np.int64)
        n_words = np.maximum((self.n_words[rows] * share).astype(np.int64), 1)
        return Chunks(
            self.texts, self.tokens, self.text[rows], starts, ends, n_words, self.n_threads
        )

    def count(
        self, column_of: NDArray[np.int32], n_columns: int, binary: bool = False
    ) -> sparse.csr_array:
        return self.tokens.count(
            self.starts,
            self.ends,
            column_of=column_of,
            n_columns=n_columns,
            binary=binary,
            n_threads=self.n_threads,
        )


def pool_works(
    authors: NDArray[np.int32], works: NDArray[np.int32], n_words: NDArray[np.int64]
) -> list[tuple[int, list[int]]]:
    """Groups of whole works, as (author, texts). Short works are pooled: alone they say too little to intersect."""
    groups: list[tuple[int, list[int]]] = []
    order = np.lexsort((works, authors))
    for indices in np.split(order, np.flatnonzero(np.diff(authors[order])) + 1):
        author, total = int(authors[indices[0]]), int(n_words[indices].sum())
        wanted = max(
            min(LEAST_GROUP_WORDS, total / 4),
            0.75 * total / max(MOST_GROUPS / (authors.max() + 1), 4),
        )
        mine: list[list[int]] = [[]]
        size = 0
        for work in np.split(indices, np.flatnonzero(np.diff(works[indices])) + 1):
            if size >= wanted:
                mine, size = [*mine, []], 0
            mine[-1] += work.tolist()
            size += int(n_words[work].sum())
        if len(mine) > 1 and size < min(wanted, LEAST_GROUP_WORDS) / 4:
            mine[-2:] = [mine[-2] + mine[-1]]
        groups += [(author, members) for members in mine]
    return groups


@dataclass(frozen=True)
class Plan:
    """Whose each training chunk is, and in which group of works."""

    author: NDArray[np.intp]
    group: NDArray[np.intp]
    n_authors: int

    def take(self, rows: NDArray[np.intp]) -> "Plan":
        return Plan(
            self.author[rows], np.unique(self.group[rows], return_inverse=True)[1], self.n_authors
        )

    @property
    def group_author(self) -> NDArray[np.intp]:
        return self.author[np.flatnonzero(np.diff(self.group, prepend=-1))]

    @property
    def place_in_group(self) -> NDArray[np.intp]:
        return np.arange(len(self.group)) - np.searchsorted(self.group, self.group)

    def runs(self, length: int) -> NDArray[np.intp]:
        """Number the runs of about `length` consecutive chunks within each group."""
        sizes = np.bincount(self.group)
        n_runs = np.maximum(np.round(sizes / length).astype(np.intp), 1)
        return (np.cumsum(n_runs) - n_runs)[self.group] + self.place_in_group * n_runs[
            self.group
        ] // sizes[self.group]

    def folds(self, n_folds: int) -> tuple[NDArray[np.intp], bool]:
        """Each chunk's fold, or -1 if it is never held out; and whether the folds hold out whole works."""
        group_author = self.group_author
        n_groups = np.bincount(group_author)
        if np.count_nonzero(n_groups > 1) >= max(2, self.n_authors / 3):
            rank = np.arange(len(group_author)) - np.searchsorted(group_author, group_author)
            return np.where(n_groups[self.author] > 1, rank[self.group] % n_folds, -1), True
        n_chunks = np.bincount(self.author)[self.author]
        place = np.arange(len(self.author)) - np.searchsorted(self.author, self.author)
        return np.where(n_chunks > 1, place * n_folds // n_chunks, -1), False
