"""Counting the terms of texts, and choosing which to keep. `TextVectorizer` is the front for this.

A *term* is what gets a column: a word, or an n-gram of words or of characters.
"""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._scan import Lexicon
from crosspart._utils import checks
from crosspart._utils.matrix import as_csr
from crosspart._utils.types import Codes, Indices
from crosspart.text.tokens import as_texts, normal_terms

Analyzer: TypeAlias = Literal["word", "char", "char_wb"]
VocabularyLike: TypeAlias = Iterable[str] | Mapping[str, int]

# The kernel links a new n-gram to its prefixes by recursion, so the length needs some limit.
MAX_NGRAM = 32


class TermCounts(NamedTuple):
    """How often each text has each term."""

    counts: sparse.csr_matrix  # texts by terms
    terms: Lexicon  # a term's id is its column


def check_term_options(analyzer: Analyzer, ngram_range: tuple[int, int]) -> None:
    """Refuse options that describe no kind of term."""
    checks.one_of("analyzer", analyzer, get_args(Analyzer))
    if np.shape(ngram_range) != (2,):
        raise ValueError(f"ngram_range must be a pair such as (1, 2), not {ngram_range!r}")
    shortest = checks.whole("the start of ngram_range", ngram_range[0], 1, MAX_NGRAM)
    checks.whole("the end of ngram_range", ngram_range[1], shortest, MAX_NGRAM)


def spell_listed_words(words: Iterable[str], lowercase: bool) -> list[str]:
    """Spell the entries of a user's list of words or phrases as they would be found in a text."""
    # Punctuation stays, so that "c++" matches nothing rather than "c".
    return normal_terms(words, lowercase, punctuation=True)


def list_vocabulary(vocabulary: VocabularyLike) -> list[str]:
    """Return the terms of a given vocabulary in the order of their columns."""
    if isinstance(vocabulary, Mapping):
        if sorted(vocabulary.values()) != list(range(len(vocabulary))):
            raise ValueError(
                "vocabulary must map its terms to the columns 0, 1, 2 ... without gaps"
            )
        return sorted(vocabulary, key=vocabulary.__getitem__)
    if isinstance(vocabulary, set | frozenset):
        return sorted(vocabulary)
    return list(as_texts(vocabulary))


def spell_vocabulary(names: list[str], analyzer: Analyzer, lowercase: bool) -> Lexicon:
    """Return the term to count for each name of a given vocabulary. No two may be the same."""
    if not names:
        raise ValueError("vocabulary is empty")
    spellings = spell_listed_words(names, lowercase) if analyzer == "word" else names
    name_of: dict[str, str] = {}
    for name, spelling in zip(names, spellings, strict=True):
        if not spelling:
            raise ValueError(f"in vocabulary, {name!r} has no word in it")
        if spelling in name_of:
            raise ValueError(f"in vocabulary, {name!r} is the same term as {name_of[spelling]!r}")
        name_of[spelling] = name
    return Lexicon(spellings)


def count_terms(
    texts: Sequence[str],
    terms: Lexicon | None,
    *,
    analyzer: Analyzer,
    ngram_range: tuple[int, int],
    lowercase: bool,
    stop_words: Lexicon,
    binary: bool,
    n_threads: int,
) -> TermCounts:
    """Count `terms` in each text; or if it is None, all terms, in code-point order."""
    shortest, longest = ngram_range
    if analyzer != "word":
        parts, terms = _scan.count_character_ngrams(
            texts,
            lowercase=lowercase,
            within_words=analyzer == "char_wb",
            shortest=shortest,
            longest=longest,
            vocabulary=terms,
            binary=binary,
            n_threads=n_threads,
        )
    elif longest > 1:
        tokens, bounds, _, words = _scan.scan(
            texts, lowercase, marks=False, want_places=False, ordered=False, n_threads=n_threads
        )
        parts, terms = _scan.count_word_ngrams(
            tokens,
            starts=bounds[:-1],
            ends=bounds[1:],
            kept=_without_stop_words(np.arange(len(words), dtype=np.int32), words, stop_words),
            words=words,
            shortest=shortest,
            longest=longest,
            vocabulary=terms,
            binary=binary,
            n_threads=n_threads,
        )
    else:
        # The words need sorting only if they are to become the terms.
        ordered = terms is None
        tokens, bounds, _, words = _scan.scan(
            texts, lowercase, marks=False, want_places=False, ordered=ordered, n_threads=n_threads
        )
        terms, column_of = _columns_of_words(words, terms, stop_words)
        parts = _scan.count_words(
            tokens, bounds[:-1], bounds[1:], column_of, len(terms), binary, n_threads
        )
    return TermCounts(as_csr(sparse.csr_matrix, parts, (len(texts), len(terms))), terms)


def _without_stop_words(column_of: Codes, words: Lexicon, stop_words: Lexicon) -> Codes:
    """Set the entry of each stop word among `words` to -1, in place."""
    if len(stop_words):
        column_of[stop_words.find(words) >= 0] = -1
    return column_of


def _columns_of_words(
    words: Lexicon, terms: Lexicon | None, stop_words: Lexicon
) -> tuple[Lexicon, Codes]:
    """Return the terms, which by default are all but the stop words, and each word's column."""
    if terms is not None:
        return terms, _without_stop_words(terms.find(words), words, stop_words)
    if not len(stop_words):
        return words, np.arange(len(words), dtype=np.int32)
    terms = words.take(np.flatnonzero(stop_words.find(words) < 0))
    return terms, terms.find(words)


def prune_terms(
    found: TermCounts, *, min_df: float, max_df: float, max_features: int | None
) -> TermCounts:
    """Keep the terms that are in neither too few nor too many texts, and of those the commonest."""
    n_texts, n_terms = found.counts.shape
    fewest = _as_number_of_texts("min_df", min_df, n_texts)
    most = _as_number_of_texts("max_df", max_df, n_texts)
    if most < fewest:
        raise ValueError("max_df corresponds to < documents than min_df")
    kept: Indices = np.arange(n_terms)
    if fewest > 1 or most < n_texts:
        texts_with_term = np.bincount(found.counts.indices, minlength=n_terms)
        kept = np.flatnonzero((texts_with_term >= fewest) & (texts_with_term <= most))
    if max_features is not None and checks.whole("max_features", max_features, 1) < len(kept):
        totals = np.asarray(found.counts.sum(axis=0)).ravel()[kept]
        commonest = np.argsort(-totals, kind="stable")[:max_features]
        kept = np.sort(kept[commonest])
    if not len(kept):
        raise ValueError("After pruning, no terms remain. Try a lower min_df or a higher max_df.")
    if len(kept) == n_terms:
        return found
    return TermCounts(found.counts[:, kept], found.terms.take(kept))


def _as_number_of_texts(name: str, limit: float, n_texts: int) -> float:
    """Read a limit that is a number of texts if it is an integer, and otherwise a share of them."""
    if isinstance(limit, Integral):
        return checks.whole(name, limit, 0)
    return checks.number(name, limit, 0, 1) * n_texts
