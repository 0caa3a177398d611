# The docstrings, and the shape of each array, are beside the code in _native/text and
# _native/features.

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from crosspart._utils.types import Codes, Floats, Floats32, Ints64, Mask

_Bytes: TypeAlias = NDArray[np.uint8]
# Both are int32 unless the matrix has 2**31 entries or more.
_CsrIndices: TypeAlias = NDArray[np.int32 | np.int64]
_Csr: TypeAlias = tuple[Ints64, _CsrIndices, _CsrIndices]  # data, indices and indptr

# Numbering distinct strings.

class Lexicon:
    def __init__(self, strings: Iterable[str] = ()) -> None: ...
    def __len__(self) -> int: ...
    def find(self, other: Lexicon) -> Codes: ...
    def take(self, ids: ArrayLike) -> Lexicon: ...
    def strings(self, ids: ArrayLike | None = None) -> list[str]: ...
    def lengths(self) -> NDArray[np.int32]: ...
    def are_numbers(self) -> Mask: ...
    def in_order(self) -> tuple[Lexicon, Codes]: ...

def number_strings(strings: Iterable[str]) -> tuple[Lexicon, Codes]: ...

# From texts to tokens.

class Flag(IntEnum):
    ID_MASK = ...
    SENTENCE_START = ...
    AFTER_MARK = ...
    CAPITAL = ...
    ELONGATED = ...
    MARK = ...

class LongWord(ValueError): ...

def scan(
    strings: Iterable[str],
    lowercase: bool,
    marks: bool,
    want_places: bool,
    ordered: bool,
    n_threads: int,
) -> tuple[Codes, Ints64, Ints64 | None, Lexicon]: ...
def translate_lexicon(
    lexicon: Lexicon, spellings: NDArray[np.uint32], sizes: Codes
) -> tuple[Lexicon, Codes]: ...
def renumber_tokens(tokens: Codes, new_id: Codes) -> Codes: ...
def find_flagged(tokens: Codes, flags: int) -> Ints64: ...
def select_tokens(tokens: Codes, bounds: Ints64, is_wanted: Codes) -> Mask: ...
def replace_words(
    strings: Iterable[str], respell: Callable[[str], str], n_threads: int
) -> list[str]: ...

# Counting words and n-grams.

def count_words(
    tokens: Codes,
    starts: Ints64,
    ends: Ints64,
    column_of: Codes,
    n_columns: int,
    binary: bool,
    n_threads: int,
) -> _Csr: ...
def count_word_ngrams(
    tokens: Codes,
    starts: Ints64,
    ends: Ints64,
    kept: Codes,
    words: Lexicon,
    shortest: int,
    longest: int,
    vocabulary: Lexicon | None,
    binary: bool,
    n_threads: int,
) -> tuple[_Csr, Lexicon]: ...
def count_character_ngrams(
    strings: Iterable[str],
    lowercase: bool,
    within_words: bool,
    shortest: int,
    longest: int,
    vocabulary: Lexicon | None,
    binary: bool,
    n_threads: int,
) -> tuple[_Csr, Lexicon]: ...

# For themes.

class Statistic(IntEnum):
    COUNT = ...
    CAPITALISED = ...
    INSIDE = ...
    BEFORE_MARK = ...
    BEFORE_NUMBER = ...
    AFTER_COMMONEST = ...
    BLOCKS = ...
    EXPECTED_BLOCKS = ...
    MOST_IN_A_ROW = ...
    N_STATISTICS = ...

class Role(IntEnum):
    COMMONEST = ...
    NUMBER = ...

def count_usage(
    tokens: Codes,
    starts: Ints64,
    ends: Ints64,
    column_of: Codes,
    role: _Bytes,
    n_columns: int,
    block: int,
) -> Floats: ...
def list_phrases(
    tokens: Codes, starts: Ints64, ends: Ints64, column_of: Codes, is_content: _Bytes
) -> Ints64: ...
def find_terms(
    tokens: Codes,
    starts: Ints64,
    ends: Ints64,
    first_term: Codes,
    next_term: Codes,
    word_bounds: Ints64,
    words: Codes,
) -> tuple[Codes, Ints64]: ...
def count_windows(
    tokens: Codes,
    places: Ints64,
    bounds: Ints64,
    term_lengths: Ints64,
    column_of: Codes,
    n_columns: int,
    reach: int,
    n_threads: int,
) -> _Csr: ...
def rank_shared_words(
    queries: Floats32,
    neighbours: Ints64,
    rows: sparse.csr_array,
    means: Floats32,
    subset_of: Codes,
    n_best: int,
) -> Codes: ...

# For authorship.

def find_affixes(
    words: Lexicon, longest: int, known: Lexicon | None, n_threads: int
) -> tuple[Codes, Lexicon]: ...
def list_markers(
    column_of: Codes, word_marker: Codes, affix_ids: Codes, affix_marker: Codes
) -> tuple[Ints64, Codes]: ...
def count_style(
    tokens: Codes,
    starts: Ints64,
    ends: Ints64,
    bounds: Ints64,
    columns: Codes,
    pair_class: Codes,
    pair_column: Codes,
    n_columns: int,
    n_threads: int,
) -> _Csr: ...
def to_profile(
    counts: Ints64, columns: _CsrIndices, offsets: _CsrIndices, n_dense: int
) -> tuple[Floats32, Floats32]: ...

class Explainer:
    def __init__(
        self,
        tokens: Codes,
        starts: Ints64,
        ends: Ints64,
        chunk_shares: Floats,
        word_shares: Floats,
        profile: sparse.csr_array,
        column_of: Codes,
        bounds: Ints64,
        markers: Codes,
        pairs: Codes,
    ) -> None: ...
    def explain(
        self,
        contests: Ints64,
        word_weights: Floats,
        marker_weights: Floats,
        centre: Floats,
        word_scale: float,
        marker_scale: float,
        most: int,
    ) -> tuple[Codes, Floats]: ...

def find_shingles(
    tokens: Codes, starts: Ints64, ends: Ints64, lexicon: Lexicon
) -> tuple[NDArray[np.uint64], Ints64, Ints64, Ints64]: ...

class RootFinder:
    def __init__(
        self,
        codes: _Bytes,
        prefixes: Ints64,
        suffixes: Ints64,
        patterns: Ints64,
        first_pattern: Ints64,
        opening_costs: Ints64,
        readings: tuple[dict[int, tuple[int, str]], dict[int, tuple[int, str]]],
        stop_words: frozenset[int],
    ) -> None: ...
    def __call__(self, word: str) -> str: ...

# For reading tables.

def read_regular_rows(
    source: str, start: int, separator: str, is_text: _Bytes
) -> tuple[list[list[str]], Floats] | None: ...
