"""Choosing each source's key terms: its distinctive ones, and the central ones that it shares.

A word is named by its rank in `Usage`, commonest first. `Usage` also defines the scores
*nounness* and *breadth*. The constants are empirical: they were set by reading the terms that they
give.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._utils.types import Floats, Ints64
from crosspart.themes.contexts import Term
from crosspart.themes.scanning import ScannedCorpus
from crosspart.themes.usage import Usage

# Of a source's terms, the share chosen for being common in all sources. They give themes a bridge.
_CENTRAL_SHARE = 0.4
_MOST_LOCAL_EXCESS = 3  # a rate above this times the rate elsewhere makes a term no more central
_CENTRAL_PHRASE_BONUS = 3  # phrases are far rarer than words, and few recur across sources

# A term needs enough uses for its context to mean something: the root of the source's length over
# this divisor, within these bounds.
_USES_DIVISOR = 50
_LEAST_USES_RANGE = (3, 12)

_LEAST_PHRASE_USES = 3  # in one source, to be a candidate at all; `_find_phrases` needs 2 or more
_LEAST_COHESION = 0.08  # the share of its rarer word's uses that a phrase must have
_LEAST_TIMES_CHANCE = 10  # how much more often than independent words would meet
_N_LINKING_WORDS = 3  # only the very commonest words, such as "of", may stand inside a phrase
_LEAST_HEAD_NOUNNESS = 0.25  # and only after a word that is fairly like a noun
# A word gives way to a phrase that has this share of its uses, unless the word is by this factor
# the better term.
_ABSORBING_SHARE = 0.6
_ABSORPTION_MARGIN = 2

_RANK_BITS = 21  # `_scan.list_phrases` packs three ranks, each plus 1, into one integer
_NO_WORD = -1


class _Phrases(NamedTuple):
    """Pairs of content words that occur together, perhaps around one other word."""

    first: Ints64
    middle: Ints64  # or _NO_WORD
    last: Ints64
    counts: sparse.csr_array  # sources x phrases


def _find_phrases(scanned: ScannedCorpus, usage: Usage) -> _Phrases:
    may_join = usage.is_content & (usage.totals >= _LEAST_PHRASE_USES)
    may_join_by_rank_plus_one = np.append(False, may_join).astype(np.uint8)
    lag = _LEAST_PHRASE_USES - 1
    keys, counts = [], []
    for source in range(len(scanned.sources)):
        uses = _scan.list_phrases(
            scanned.tokens.tokens,
            *scanned.texts_of(source),
            usage.column_of,
            may_join_by_rank_plus_one,
        )
        uses.sort()
        # In sorted order, a phrase with enough uses is also `lag` places further on. Dropping the
        # rest first spares `unique` most of its work.
        repeated, n_repeats = np.unique(uses[lag:][uses[lag:] == uses[:-lag]], return_counts=True)
        keys.append(repeated)
        counts.append(n_repeats + lag)

    distinct, columns = np.unique(np.concatenate(keys), return_inverse=True)
    offsets = np.cumsum([0, *map(len, keys)])
    shape = (len(keys), len(distinct))

    def unpack(place: int) -> Ints64:
        return (distinct >> place * _RANK_BITS) % (1 << _RANK_BITS) - 1

    by_source = sparse.csr_array((np.concatenate(counts), columns, offsets), shape=shape)
    return _Phrases(first=unpack(2), middle=unpack(1), last=unpack(0), counts=by_source)


def _phrase_quality(phrases: _Phrases, uses: Floats, word_uses: Floats, usage: Usage) -> Floats:
    """Score above 0 the phrases whose words keep each other's company and name something."""
    first, middle, last = phrases.first, phrases.middle, phrases.last
    by_chance = word_uses[first] * word_uses[last] / word_uses.sum()
    cohesion = uses / np.maximum(np.minimum(word_uses[first], word_uses[last]), 1)
    is_collocation = (cohesion > _LEAST_COHESION) & (uses > _LEAST_TIMES_CHANCE * by_chance)
    is_linked = (
        usage.is_function[middle]
        & (middle < _N_LINKING_WORDS)
        & (usage.nounness[first] > _LEAST_HEAD_NOUNNESS)
    )
    is_well_formed = (first != last) & ((middle == _NO_WORD) | is_linked)
    nounness = np.maximum(usage.can_open[first], usage.can_open[last]) * usage.can_close[last]
    breadth = np.minimum(usage.breadth[first], usage.breadth[last])
    return np.where(is_collocation & is_well_formed, nounness * breadth, 0)


def _term_quality(phrases: _Phrases, uses: Floats, source_size: int, usage: Usage) -> Floats:
    """Score how well each word, and then each phrase, would serve as a term of one source."""
    n_words = len(usage.words)
    word_uses, phrase_uses = uses[:n_words], uses[n_words:]
    quality = np.append(
        usage.nounness * usage.is_content * usage.breadth,
        _phrase_quality(phrases, phrase_uses, word_uses, usage),
    )
    least_uses = int(np.clip(np.sqrt(source_size) / _USES_DIVISOR, *_LEAST_USES_RANGE))
    quality[uses < least_uses] = 0

    # A word that hardly occurs outside a phrase is left to the phrase.
    word_quality, phrase_quality = quality[:n_words], quality[n_words:]
    for phrase in np.flatnonzero(phrase_quality > 0):
        for word in (phrases.first[phrase], phrases.last[phrase]):
            is_absorbed = phrase_uses[phrase] > _ABSORBING_SHARE * word_uses[word]
            if is_absorbed and word_quality[word] < _ABSORPTION_MARGIN * phrase_quality[phrase]:
                word_quality[word] = 0
    return quality


def choose_key_terms(scanned: ScannedCorpus, usage: Usage, n_terms: int) -> list[list[Term]]:
    """For each source, choose up to `n_terms` terms, the strongest first."""
    phrases = _find_phrases(scanned, usage)
    n_words = len(usage.words)
    # The candidates are the words and then the phrases.
    counts = sparse.csr_array(sparse.hstack([usage.counts, phrases.counts], format="csr"))
    total_uses = counts.sum(axis=0)
    share_of_sources = np.bincount(counts.indices, minlength=counts.shape[1]) / len(usage.sizes)

    def as_term(candidate: int) -> Term:
        if candidate < n_words:
            ranks = [candidate]
        else:
            phrase = candidate - n_words
            ranks = [phrases.first[phrase], phrases.middle[phrase], phrases.last[phrase]]
        return tuple(int(usage.ids[rank]) for rank in ranks if rank != _NO_WORD)

    chosen = []
    for source, size in enumerate(usage.sizes):
        uses = counts[[source]].toarray()[0].astype(np.float64)
        quality = _term_quality(phrases, uses, size, usage)
        rate = uses / size
        rate_elsewhere = (total_uses - uses + 1) / (usage.sizes.sum() - size)
        distinctive = quality * np.sqrt(uses) * np.log(np.maximum(rate / rate_elsewhere, 1))
        shared_rate = np.minimum(rate, _MOST_LOCAL_EXCESS * rate_elsewhere)
        central = quality * np.sqrt(shared_rate) * share_of_sources
        central[n_words:] *= _CENTRAL_PHRASE_BONUS
        chosen.append([as_term(one) for one in _interleave(distinctive, central, n_terms)])
    return chosen


def _interleave(distinctive: Floats, central: Floats, n_terms: int) -> list[int]:
    """Merge the best of two rankings, so that any first part has them in proportion."""
    place = np.full(len(central), np.inf)
    for score, share in ((distinctive, 1 - _CENTRAL_SHARE), (central, _CENTRAL_SHARE)):
        candidates = np.flatnonzero(score > 0)
        best = candidates[np.argsort(-score[candidates], kind="stable")[:n_terms]]
        place[best] = np.minimum(place[best], np.arange(1, len(best) + 1) / share)
    ranked = np.flatnonzero(place < np.inf)
    return ranked[np.argsort(place[ranked], kind="stable")[:n_terms]].tolist()
