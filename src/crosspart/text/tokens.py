"""Texts as arrays of integer tokens."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Flag, Lexicon
from crosspart._utils import checks
from crosspart._utils.matrix import as_csr
from crosspart._utils.threads import thread_count

Places = NDArray[np.int64]
ID_MASK = int(Flag.ID_MASK)


@dataclass(frozen=True)
class Tokens:
    """All texts' tokens in one array. A token is an id in `lexicon`, under the bits of `Flag`."""

    tokens: NDArray[np.int32]
    bounds: Places  # text i has tokens[bounds[i]:bounds[i + 1]]
    places: Places | None  # where each token starts in its text
    lexicon: Lexicon

    @property
    def ids(self) -> NDArray[np.int32]:
        return self.tokens & ID_MASK

    def flagged(self, flag: int) -> NDArray[np.bool_]:
        return self.tokens & int(flag) != 0

    def n_flagged(self, flag: int, starts: Places, ends: Places) -> NDArray[np.intp]:
        """How many tokens of each range have the flag."""
        flagged = np.flatnonzero(self.flagged(flag))
        return np.searchsorted(flagged, ends) - np.searchsorted(flagged, starts)

    def stretches(
        self, texts: Sequence[str], text: NDArray[np.intp], starts: Places, ends: Places
    ) -> list[str]:
        """What stands in `texts` for ranges of tokens, each within the text given. The tokens must have places."""
        assert self.places is not None
        places = self.places if len(self.places) else np.zeros(1, np.int64)
        firsts = np.where(starts == self.bounds[text], 0, places.take(starts, mode="clip")).tolist()
        lasts = np.where(ends == self.bounds[text + 1], -1, places.take(ends, mode="clip")).tolist()
        return [
            texts[number][first : None if last < 0 else last]
            for number, first, last in zip(text.tolist(), firsts, lasts, strict=True)
        ]

    def count(
        self,
        starts: Places | None = None,
        ends: Places | None = None,
        *,
        column_of: NDArray[np.int32] | None = None,
        n_columns: int | None = None,
        binary: bool = False,
        n_threads: int | None = None,
    ) -> sparse.csr_array:
        """A row of counts for each range of tokens, or each text. `column_of` maps ids to columns, or to -1."""
        if starts is None or ends is None:
            starts, ends = self.bounds[:-1], self.bounds[1:]
        if column_of is None:
            column_of, n_columns = np.arange(len(self.lexicon), dtype=np.int32), len(self.lexicon)
        highest = int(column_of.max(initial=-1))
        n_columns = highest + 1 if n_columns is None else n_columns
        if len(column_of) != len(self.lexicon) or highest >= n_columns:
            raise ValueError(
                "column_of needs one entry, below n_columns, for each string of the lexicon"
            )
        parts = _scan.count_words(
            self.tokens, starts, ends, column_of, n_columns, binary, thread_count(n_threads)
        )
        return as_csr(sparse.csr_array, parts, (len(starts), n_columns))

    def respelled(self, respell: Callable[[str], str]) -> "Tokens":
        """The same tokens with `respell` applied once to each distinct word. An empty result keeps the word."""
        lexicon, new_id = _scan.number_strings(
            [respell(word) or word for word in self.lexicon.strings()]
        )
        tokens = np.empty_like(self.tokens)
        for start in range(0, len(tokens), 1 << 18):
            part = self.tokens[start : start + (1 << 18)]
            tokens[start : start + (1 << 18)] = new_id[part & ID_MASK] | part & ~ID_MASK
        return replace(self, tokens=tokens, lexicon=lexicon)

    def chunks(self, size: int) -> tuple[NDArray[np.intp], Places, Places]:
        """Cut each text into equal parts of about `size` words: their text, first token and end."""
        marks = np.flatnonzero(self.flagged(Flag.MARK))
        bounds = self.bounds - np.searchsorted(marks, self.bounds)  # in words
        lengths = np.diff(bounds)
        counts = np.maximum(np.round(lengths / size).astype(np.int64), 1)
        text = np.repeat(np.arange(len(counts)), counts)
        part = np.arange(len(text)) - (np.cumsum(counts) - counts)[text]
        starts = bounds[text] + lengths[text] * part // counts[text]
        starts += np.searchsorted(marks - np.arange(len(marks)), starts, side="right")
        starts = np.where(part == 0, self.bounds[text], starts)
        return text, starts, np.append(starts, self.bounds[-1])[1:]


def as_texts(texts: Any) -> Sequence[str]:
    if isinstance(texts, bytes | PathLike):
        raise ValueError(
            f"texts must be strings, not {type(texts).__name__}; crosspart.io.read_text reads a file"
        )
    if isinstance(texts, str):
        raise ValueError("Iterable over raw text documents expected, string object received.")
    if len(getattr(texts, "shape", ())) > 1 or (
        hasattr(texts, "keys") and not hasattr(texts, "tolist")
    ):
        raise ValueError(
            'texts must be a list of strings, or a column such as frame["text"], not a table or a mapping'
        )
    return (
        texts
        if isinstance(texts, list | tuple)
        else texts.tolist()
        if hasattr(texts, "tolist")
        else list(texts)
    )


def scan(
    texts: Iterable[str],
    *,
    lowercase: bool = True,
    punctuation: bool = False,
    places: bool = False,
    names: Sequence[str] | None = None,
    n_threads: int | None = None,
) -> Tokens:
    """Find the words of each text, with the starts of sentences flagged. `names` serve error messages."""
    try:
        return Tokens(
            *_scan.scan(
                as_texts(texts), lowercase, punctuation, places, True, thread_count(n_threads)
            )
        )
    except _scan.LongWord as error:
        raise (error if names is None else _scan.LongWord(repr(names[error.args[0]]))) from None


def tokenize(text: str, *, lowercase: bool = True, punctuation: bool = False) -> list[str]:
    """The words of one text, as every part of crosspart sees them."""
    tokens, _, _, lexicon = _scan.scan(
        (text,), lowercase, punctuation, False, False, thread_count()
    )
    return lexicon.strings(tokens & ID_MASK)


def normal_terms(
    terms: Iterable[str], lowercase: bool = True, punctuation: bool = False
) -> list[str]:
    """Each term as the scanner would spell it, with single spaces between its words."""
    tokens = Tokens(*_scan.scan(list(terms), lowercase, punctuation, False, False, 1))
    words = tokens.lexicon.strings(tokens.ids)
    return [" ".join(words[start:end]) for start, end in pairwise(tokens.bounds.tolist())]


def cut_texts(texts: Sequence[str], chunk_words: int) -> tuple[list[str], NDArray[np.intp], Places]:
    """`split_chunks`, and the words in each chunk."""
    tokens = Tokens(*_scan.scan(texts, True, False, True, False, thread_count()))
    source, starts, ends = tokens.chunks(checks.whole("chunk_words", chunk_words, 1))
    return tokens.stretches(texts, source, starts, ends), source, ends - starts


def split_chunks(
    texts: Iterable[str], chunk_words: int = 2000
) -> tuple[list[str], NDArray[np.intp]]:
    """Cut each text into equal parts of about `chunk_words` words; also return the text that each came from."""
    return cut_texts(as_texts(texts), chunk_words)[:2]
