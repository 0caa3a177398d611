"""The 34 continuous features of the paper's simple model: layout, word lengths and richness."""

import re
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crosspart._scan import Flag
from crosspart._utils.types import Floats, Ints64
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.respelling import TATWEEL

LONGEST_WORD = 15  # as in the paper; longer words are counted with these

# In the order of the columns of `continuous_features`. A hapax legomenon is a word used once.
CONTINUOUS_NAMES = (
    "characters",
    "words",
    "distinct words",
    "punctuation",
    "punctuation / characters",
    "white space",
    "white space / characters",
    "spaces / characters",
    "spaces / white space",
    "tabs / characters",
    "tabs / white space",
    "blank lines / lines",
    "words / sentences",
    "characters / sentences",
    "mean word length",
    *(f"share of words of length {length}" for length in range(1, LONGEST_WORD)),
    f"share of words of length {LONGEST_WORD}+",
    "function words / words",
    "hapax legomena / distinct words",
    "hapax legomena / words",
    "distinct words / words",
)

_BLANK_LINE = re.compile(r"\n(?=[^\S\n]*\n)")
_NO_BREAK_SPACE = "\u00a0"


class _Layout(NamedTuple):
    """Counts of characters, with an item for each chunk."""

    characters: Ints64  # without the tatweel
    spaces: Ints64
    tabs: Ints64
    line_ends: Ints64
    blank_lines: Ints64


def _count_layout(strings: list[str]) -> _Layout:
    texts = [
        text.replace("\r\n", "\n").replace("\r", "\n").replace(_NO_BREAK_SPACE, " ")
        for text in strings
    ]
    return _Layout(
        characters=np.array([len(text) - text.count(TATWEEL) for text in texts]),
        spaces=np.array([text.count(" ") for text in texts]),
        tabs=np.array([text.count("\t") for text in texts]),
        line_ends=np.array([text.count("\n") for text in texts]),
        blank_lines=np.array([len(_BLANK_LINE.findall(text)) for text in texts]),
    )


def _ratio(part: Ints64 | Floats, whole: Ints64) -> Floats:
    """Divide, giving 0 where there is nothing to divide."""
    return part / np.maximum(whole, 1)


def continuous_features(
    chunks: Chunks,
    strings: list[str],
    *,
    word_counts: sparse.csr_array,
    n_marks: Ints64,
    n_function_words: Floats,
) -> Floats:
    """Return chunks x CONTINUOUS_NAMES. `word_counts` has a column for each id of the scan."""
    layout = _count_layout(strings)
    characters = layout.characters
    white_space = layout.spaces + layout.tabs + layout.line_ends
    n_sentences = chunks.tokens.n_flagged(Flag.SENTENCE_START, chunks.starts, chunks.ends)

    n_words = word_counts.sum(axis=1)
    n_distinct = np.diff(word_counts.indptr)
    n_hapaxes = (word_counts == 1).sum(axis=1)
    lengths = chunks.tokens.lexicon.lengths()
    has_length = np.minimum(lengths, LONGEST_WORD)[:, None] == np.arange(1, LONGEST_WORD + 1)
    n_by_length = word_counts @ has_length.astype(np.int8)

    return np.column_stack(
        [
            characters,
            n_words,
            n_distinct,
            n_marks,
            _ratio(n_marks, characters),
            white_space,
            _ratio(white_space, characters),
            _ratio(layout.spaces, characters),
            _ratio(layout.spaces, white_space),
            _ratio(layout.tabs, characters),
            _ratio(layout.tabs, white_space),
            _ratio(layout.blank_lines, layout.line_ends + 1),
            _ratio(n_words, n_sentences),
            _ratio(characters, n_sentences),
            _ratio(word_counts @ lengths, n_words),
            _ratio(n_by_length, n_words[:, None]),
            _ratio(n_function_words, n_words),
            _ratio(n_hapaxes, n_distinct),
            _ratio(n_hapaxes, n_words),
            _ratio(n_distinct, n_words),
        ]
    )
