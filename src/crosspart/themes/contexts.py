"""Finding terms among tokens, and counting the words around them."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils.threads import thread_count
from crosspart._utils.types import Codes, Floats, Ints64
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import Tokens, normal_terms

Term: TypeAlias = tuple[int, ...]  # a word or phrase, as the ids of its words

_COMPARED_WORDS = 1000  # rarer words would add noise to the specificity, and little else


class Occurrences(NamedTuple):
    """Where terms start: term i at the tokens `places[bounds[i]:bounds[i + 1]]`, in order."""

    places: Ints64
    bounds: Ints64


class Contexts(NamedTuple):
    """The words around some terms."""

    counts: sparse.csr_array  # terms x features
    n_occurrences: Ints64  # of each term


def spell_terms(terms: Sequence[str], fold_diacritics: bool) -> list[str]:
    """Spell typed terms as the corpus's tokens are spelled."""
    spellings = normal_terms(terms)
    return [fold_latin(term) for term in spellings] if fold_diacritics else spellings


def encode_terms(spellings: Sequence[str], lexicon: Lexicon) -> list[Term | None]:
    """Turn each term into word ids, or into None if the lexicon lacks one of its words."""
    words = Lexicon(word for term in spellings for word in term.split(" "))
    id_of = dict(zip(words.strings(), lexicon.find(words).tolist(), strict=True))
    terms = (tuple(id_of[word] for word in term.split(" ")) for term in spellings)
    return [term if min(term) >= 0 else None for term in terms]


def locate(tokens: Tokens, starts: Ints64, ends: Ints64, terms: Sequence[Term]) -> Occurrences:
    """Find every occurrence of the terms within these ranges of tokens."""
    # The terms that begin with one word form a linked list, which ends at -1.
    first_term = np.full(len(tokens.lexicon) + 1, -1, np.int32)
    next_term = np.full(len(terms), -1, np.int32)
    for number, term in enumerate(terms):
        next_term[number] = first_term[term[0]]
        first_term[term[0]] = number
    words = np.array([word for term in terms for word in term], np.int32)
    word_bounds = np.cumsum([0, *map(len, terms)], dtype=np.int64)
    found, places = _scan.find_terms(
        tokens.tokens, starts, ends, first_term, next_term, word_bounds, words
    )
    # NumPy sorts narrow integers by radix, in linear time.
    by_term = np.argsort(found.astype(np.min_scalar_type(len(terms))), kind="stable")
    n_occurrences = np.bincount(found, minlength=len(terms))
    return Occurrences(places[by_term], np.append(0, np.cumsum(n_occurrences)).astype(np.int64))


def count_contexts(
    tokens: Tokens,
    texts: tuple[Ints64, Ints64],
    terms: Sequence[Term],
    *,
    feature_of: Codes,
    n_features: int,
    window: int,
    n_threads: int | None,
) -> Contexts:
    """Count the features within `window` words of each term, and in the same sentence.

    `texts` are the ranges of tokens to search. `feature_of` gives each word id's column, or -1.
    """
    places, bounds = locate(tokens, *texts, terms)
    lengths = np.array([len(term) for term in terms], np.int64)
    parts = _scan.count_windows(
        tokens.tokens,
        places,
        bounds,
        lengths,
        feature_of,
        n_features,
        window,
        thread_count(n_threads),
    )
    return Contexts(sparse.csr_array(parts, shape=(len(terms), n_features)), np.diff(bounds))


def specificity(contexts: sparse.csr_array, frequency: Floats) -> Floats:
    """Estimate each row's chi-square distance from `frequency`, whose features go commonest first.

    It is about 0 for a term that is used anywhere. The distance is the sum of p² / q, less 1; and
    n (n - 1) / (N (N - 1)) estimates p² without the bias that would favour rare terms.
    """
    compared = np.flatnonzero(frequency)[:_COMPARED_WORDS]
    counts = contexts[:, compared].astype(np.float64)
    totals = counts.sum(axis=1)
    counts.data *= counts.data - 1
    inverse_rates = frequency[compared].sum() / frequency[compared]
    return counts @ inverse_rates / np.maximum(totals * (totals - 1), 1) - 1
