"""Finding terms among tokens, and counting the words around them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils.threads import thread_count
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import Places, Tokens, normal_terms
from crosspart.themes.key_terms import Term


def spell_terms(terms: Sequence[str], fold_diacritics: bool) -> list[str]:
    """Typed terms as the corpus's tokens spell them."""
    return [fold_latin(term) if fold_diacritics else term for term in normal_terms(terms)]


def encode_terms(spellings: Sequence[str], lexicon: Lexicon) -> list[Term | None]:
    """Each term's word ids, or None if the corpus lacks one of its words."""
    words = Lexicon(word for term in spellings for word in term.split(" "))
    id_of = dict(zip(words.strings(), lexicon.find(words).tolist(), strict=True))
    terms = (tuple(id_of[word] for word in term.split(" ")) for term in spellings)
    return [term if min(term) >= 0 else None for term in terms]


def locate(
    tokens: Tokens, starts: Places, ends: Places, terms: Sequence[Term]
) -> tuple[Places, Places]:
    """The places of every occurrence, grouped by term, and the bounds of each term's group."""
    first_term, next_term = (
        np.full(len(tokens.lexicon) + 1, -1, np.int32),
        np.full(len(terms), -1, np.int32),
    )
    for number, term in enumerate(terms):
        next_term[number], first_term[term[0]] = first_term[term[0]], number
    words = np.array([word for term in terms for word in term], np.int32)
    word_bounds = np.cumsum([0, *map(len, terms)], dtype=np.int64)
    found, places = _scan.find_terms(
        tokens.tokens, starts, ends, first_term, next_term, word_bounds, words
    )
    order = np.argsort(found.astype(np.min_scalar_type(len(terms))), kind="stable")
    return places[order], np.append(0, np.cumsum(np.bincount(found, minlength=len(terms)))).astype(
        np.int64
    )


def count_contexts(
    tokens: Tokens,
    texts: tuple[Places, Places],
    terms: Sequence[Term],
    column_of: NDArray[np.int32],
    n_columns: int,
    window: int,
    n_threads: int | None,
) -> tuple[sparse.csr_array, Places]:
    """A row of context counts for each term, and how often each term occurs."""
    places, bounds = locate(tokens, *texts, terms)
    lengths = np.array([len(term) for term in terms], np.int64)
    parts = _scan.count_windows(
        tokens.tokens,
        places,
        bounds,
        lengths,
        column_of,
        n_columns,
        window,
        thread_count(n_threads),
    )
    return sparse.csr_array(parts, shape=(len(terms), n_columns)), np.diff(bounds)


def specificity(contexts: sparse.csr_array, frequency: NDArray[np.float64]) -> NDArray[np.float64]:
    """An unbiased estimate of each row's chi-square distance from `frequency`; about 0 for a word used anywhere."""
    common = np.flatnonzero(frequency)[:1000]
    counts = contexts[:, common].astype(np.float64)
    size = counts.sum(axis=1)
    counts.data *= counts.data - 1
    return (
        counts @ (frequency[common].sum() / frequency[common]) / np.maximum(size * (size - 1), 1)
        - 1
    )
