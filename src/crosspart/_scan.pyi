from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

_I32 = NDArray[np.int32]
_I64 = NDArray[np.int64]
_F32 = NDArray[np.float32]
_U8 = NDArray[np.uint8]
_Csr = tuple[_I64, _I32, NDArray[Any]]

class Flag(IntEnum):
    ID_MASK = ...
    SENTENCE_START = ...
    AFTER_MARK = ...
    CAPITAL = ...
    ELONGATED = ...
    MARK = ...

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

class LongWord(ValueError): ...

class Lexicon:
    def __init__(self, strings: Iterable[str] = ...) -> None: ...
    def __len__(self) -> int: ...
    def find(self, other: Lexicon) -> _I32: ...
    def take(self, ids: Any) -> Lexicon: ...
    def strings(self, ids: Any = ...) -> list[str]: ...
    def lengths(self) -> _I32: ...
    def in_order(self) -> tuple[Lexicon, _I32]: ...

def number_strings(strings: Iterable[str]) -> tuple[Lexicon, _I32]: ...
def scan(
    strings: Sequence[str],
    lowercase: bool,
    marks: bool,
    want_places: bool,
    ordered: bool,
    n_threads: int,
) -> tuple[_I32, _I64, _I64 | None, Lexicon]: ...
def count_words(
    tokens: _I32,
    starts: _I64,
    ends: _I64,
    column_of: _I32,
    n_columns: int,
    binary: bool,
    n_threads: int,
) -> _Csr: ...
def count_word_ngrams(
    tokens: _I32,
    starts: _I64,
    ends: _I64,
    kept: _I32,
    words: Lexicon,
    shortest: int,
    longest: int,
    vocabulary: Lexicon | None,
    binary: bool,
    n_threads: int,
) -> tuple[_Csr, Lexicon]: ...
def count_character_ngrams(
    strings: Sequence[str],
    lowercase: bool,
    within_words: bool,
    shortest: int,
    longest: int,
    vocabulary: Lexicon | None,
    binary: bool,
    n_threads: int,
) -> tuple[_Csr, Lexicon]: ...
def count_usage(
    tokens: _I32, starts: _I64, ends: _I64, column_of: _I32, role: _U8, n_columns: int, block: int
) -> NDArray[np.float64]: ...
def list_phrases(
    tokens: _I32, starts: _I64, ends: _I64, column_of: _I32, is_content: _U8
) -> _I64: ...
def find_terms(
    tokens: _I32,
    starts: _I64,
    ends: _I64,
    first_term: _I32,
    next_term: _I32,
    word_bounds: _I64,
    words: _I32,
) -> tuple[_I32, _I64]: ...
def count_windows(
    tokens: _I32,
    places: _I64,
    bounds: _I64,
    term_lengths: _I64,
    column_of: _I32,
    n_columns: int,
    reach: int,
    n_threads: int,
) -> _Csr: ...
def count_style(
    tokens: _I32,
    starts: _I64,
    ends: _I64,
    bounds: _I64,
    columns: _I32,
    pair_class: _I32,
    pair_column: _I32,
    n_columns: int,
    n_threads: int,
) -> _Csr: ...
def find_affixes(
    words: Lexicon, longest: int, known: Lexicon | None, n_threads: int
) -> tuple[_I32, Lexicon]: ...
def read_regular_rows(
    source: str, start: int, separator: str, is_text: _U8
) -> tuple[list[list[str]], NDArray[np.float64]] | None: ...
def to_profile(counts: _I64, columns: _I32, offsets: Any, n_dense: int) -> tuple[_F32, _F32]: ...
def list_markers(
    column_of: _I32, word_habit: _I32, affix_ids: _I32, affix_habit: _I32
) -> tuple[_I64, _I32]: ...
def rank_shared_words(
    queries: _F32, neighbours: _I64, rows: Any, means: _F32, subset_of: _I32, n_best: int
) -> _I32: ...
