"""Choosing each subset's key terms: its distinctive ones, and the central ones that it shares."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart import _scan
from crosspart.themes.usage import Scanned, Usage

Term = tuple[int, ...]  # word ids
CENTRAL_SHARE = 0.4
PHRASE_COHESION = 0.08  # of the rarer word's uses
SHARED_PHRASE_BONUS = 3  # phrases are far rarer than words, and few recur across subsets
_BITS = 21


def _least_count(n_words: int) -> int:
    """Fewer occurrences than this give too thin a context."""
    return int(np.clip(np.sqrt(n_words) / 50, 3, 12))


def _find_phrases(scanned: Scanned, usage: Usage) -> tuple[NDArray[np.int64], sparse.csr_array]:
    """Collocations, as rows of three columns (the middle one -1 for a pair), with their counts by subset."""
    may_join = np.append(False, usage.is_content & (usage.totals >= 3)).astype(np.uint8)
    keys, counts = [], []
    for subset in range(len(usage.sizes)):
        found = _scan.list_phrases(
            scanned.tokens.tokens, *scanned.texts_of(subset), usage.column_of, may_join
        )
        found.sort()
        # In sorted order, a phrase that occurs three times is also two places further on.
        found, count = np.unique(found[2:][found[2:] == found[:-2]], return_counts=True)
        keys.append(found)
        counts.append(count + 2)
    distinct, column = np.unique(np.concatenate(keys), return_inverse=True)
    offsets = np.cumsum([0, *map(len, keys)])
    by_subset = sparse.csr_array(
        (np.concatenate(counts), column, offsets), shape=(len(keys), len(distinct))
    )
    return (distinct[:, None] >> np.array([2 * _BITS, _BITS, 0]) & (1 << _BITS) - 1) - 1, by_subset


def _phrase_quality(
    phrases: NDArray[np.int64],
    count: NDArray[np.float64],
    word_counts: NDArray[np.float64],
    usage: Usage,
) -> NDArray[np.float64]:
    """Above 0 for words that keep each other's company and together name something."""
    first, middle, last = phrases.T
    chance = word_counts[first] * word_counts[last] / word_counts.sum()
    cohesion = count / np.maximum(np.minimum(word_counts[first], word_counts[last]), 1)
    linked = usage.is_function[middle] & (middle < 3) & (usage.nounness[first] > 0.25)
    sound = (
        (cohesion > PHRASE_COHESION)
        & (count > 10 * chance)
        & (first != last)
        & ((middle < 0) | linked)
    )
    nounness = np.maximum(usage.can_open[first], usage.can_open[last]) * usage.can_close[last]
    return sound * nounness * np.minimum(usage.breadth[first], usage.breadth[last])


def choose_key_terms(scanned: Scanned, usage: Usage, n_terms: int) -> list[list[Term]]:
    """For each subset, up to `n_terms` terms, the strongest first."""
    phrases, phrase_counts = _find_phrases(scanned, usage)
    counts = sparse.csr_array(sparse.hstack([usage.counts, phrase_counts], format="csr"))
    totals, n_words = counts.sum(axis=0), len(usage.words)
    n_subsets = np.bincount(counts.indices, minlength=counts.shape[1])
    word_quality = usage.nounness * usage.is_content * usage.breadth
    chosen = []
    for subset, size in enumerate(usage.sizes):
        here = counts[[subset]].toarray()[0].astype(np.float64)
        quality = np.append(
            word_quality, _phrase_quality(phrases, here[n_words:], here[:n_words], usage)
        )
        quality *= here >= _least_count(size)
        # A word that hardly occurs outside a phrase is left to the phrase.
        for phrase in np.flatnonzero(quality[n_words:] > 0):
            words = phrases[phrase, [0, 2]]
            absorbed = here[n_words + phrase] > 0.6 * here[words]
            quality[words[absorbed & (quality[words] < 2 * quality[n_words + phrase])]] = 0
        rate, elsewhere = here / size, (totals - here + 1) / (usage.sizes.sum() - size)
        distinctive = quality * np.sqrt(here) * np.log(np.maximum(rate / elsewhere, 1))
        central = (
            quality * np.sqrt(np.minimum(rate, 3 * elsewhere)) * (n_subsets / len(usage.sizes))
        )
        central[n_words:] *= SHARED_PHRASE_BONUS
        columns = _interleave(distinctive, central, n_terms)
        terms = ([column] if column < n_words else phrases[column - n_words] for column in columns)
        chosen.append([tuple(int(usage.ids[word]) for word in term if word >= 0) for term in terms])
    return chosen


def _interleave(
    distinctive: NDArray[np.float64], central: NDArray[np.float64], n_terms: int
) -> list[int]:
    """The best of both rankings, in proportion at every length."""
    place = np.full(len(central), np.inf)
    for score, share in ((distinctive, 1 - CENTRAL_SHARE), (central, CENTRAL_SHARE)):
        candidates = np.flatnonzero(score > 0)
        best = candidates[np.argsort(-score[candidates], kind="stable")[:n_terms]]
        place[best] = np.minimum(place[best], np.arange(1, len(best) + 1) / share)
    ranked = np.flatnonzero(place < np.inf)
    return list(ranked[np.argsort(place[ranked], kind="stable")[:n_terms]])
