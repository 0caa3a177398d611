"""From a scanned corpus to Elements: the words around its terms, or the words in its documents."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from crosspart._utils.types import Codes, Indices, Mask
from crosspart.cluster.overlap import find_shortfall
from crosspart.kernels.problem import Coverage
from crosspart.themes.contexts import count_contexts, encode_terms, specificity, spell_terms
from crosspart.themes.elements import Elements
from crosspart.themes.key_terms import choose_key_terms
from crosspart.themes.scanning import ScannedCorpus
from crosspart.themes.usage import Usage

GivenTerms: TypeAlias = Iterable[str] | Mapping[str, Iterable[str]]

# More key terms are drawn than asked for, since some then fail the test of their contexts.
_SPARE_TERMS_FACTOR = 1.2
_SPARE_TERMS = 5
# A key term needs this share of the specificity of a typical one, which stands at this quantile.
_LEAST_SPECIFICITY = 0.1
_TYPICAL_QUANTILE = 0.6
_LEAST_NOUNNESS = 0.02  # below it, a word has clearly failed one of the tests for a noun
_MISSING_TERMS_SHOWN = 12
_WHOLE_TEXT = 2**40  # a passage length that no text reaches


class _Features(NamedTuple):
    """The content words that two or more sources have. They are the columns."""

    ranks: Indices  # in Usage
    words: list[str]
    of_word: Codes  # each word id's column, or -1
    non_nouns: Indices


def _shared_features(usage: Usage) -> _Features:
    ranks = np.flatnonzero((usage.n_sources >= 2) & usage.is_content)
    if not len(ranks):
        raise ValueError(
            "the subsets have no words in common, apart from function words and numbers, so there "
            "is nothing to compare them by; they need more text, in one language"
        )
    of_word = np.full(len(usage.column_of), -1, np.int32)
    of_word[usage.ids[ranks]] = np.arange(len(ranks))
    return _Features(
        ranks=ranks,
        words=[usage.words[rank] for rank in ranks],
        of_word=of_word,
        non_nouns=np.flatnonzero(usage.nounness[ranks] < _LEAST_NOUNNESS),
    )


def _overlap_notes(usage: Usage, sources: list[str]) -> list[str]:
    """Say so if the sources share too few words. The fit cannot: it sees only the shared ones."""
    shared_words = usage.counts @ (usage.n_sources >= 2).astype(np.float64)
    shortfall = find_shortfall(Coverage(usage.sizes.astype(np.float64), shared_words), sources)
    if shortfall is None:
        return []
    return [
        f"the subsets share too few words to be compared: {shortfall.dropped_share:.0%} of the "
        f"text of {shortfall.subset!r} is in words that no other subset has "
        f"({shortfall.overall_dropped_share:.0%} overall); translate them into one language, or "
        "add text"
    ]


def _spell_given_terms(
    terms: GivenTerms, sources: list[str], fold_diacritics: bool
) -> list[list[str]]:
    """List the user's distinct terms for each source, spelled as the corpus spells them."""
    if isinstance(terms, str):
        raise ValueError(
            "terms must be a list of terms, or a mapping of subset to terms, not one string"
        )
    if not isinstance(terms, Mapping):
        terms = dict.fromkeys(sources, tuple(terms))
    by_source = {str(source).casefold(): listed for source, listed in terms.items()}
    unmatched = by_source.keys() ^ {source.casefold() for source in sources}
    if unmatched:
        raise ValueError(
            f"terms must cover exactly the subsets {sources}, and {min(unmatched)!r} is the odd "
            "one out"
        )
    spelled = (spell_terms(list(by_source[name.casefold()]), fold_diacritics) for name in sources)
    return [list(dict.fromkeys(filter(None, spellings))) for spellings in spelled]


def _has_specific_context(contexts: sparse.csr_array, usable: Mask, source_counts: Indices) -> Mask:
    """Mark the usable terms whose context words differ enough from those of the whole source.

    This is the last test for function words, which occur beside any word. In text without grammar,
    such as lists of tags, it is the only test that works.
    """
    distance = specificity(contexts, source_counts.astype(np.float64))
    if distance.max() <= 0:
        return usable
    typical = np.quantile(distance[usable], _TYPICAL_QUANTILE)
    return usable & (distance >= _LEAST_SPECIFICITY * typical)


def term_elements(
    scanned: ScannedCorpus,
    usage: Usage,
    *,
    terms: GivenTerms | None,
    n_terms: int,
    window: int,
    fold_diacritics: bool,
    n_threads: int | None,
) -> Elements:
    """Make a row for each term in each source. Without `terms`, choose `n_terms` a source."""
    features, lexicon = _shared_features(usage), scanned.tokens.lexicon
    notes = _overlap_notes(usage, scanned.sources)
    given: list[list[str]] = []
    if terms is None:
        n_candidates = int(n_terms * _SPARE_TERMS_FACTOR) + _SPARE_TERMS
        candidates = choose_key_terms(scanned, usage, n_candidates)
    else:
        given = _spell_given_terms(terms, scanned.sources, fold_diacritics)
        candidates = [list(filter(None, encode_terms(listed, lexicon))) for listed in given]

    names: list[str] = []
    source_of: list[int] = []
    sizes, rows = [], []
    for source, source_name in enumerate(scanned.sources):
        contexts = count_contexts(
            scanned.tokens,
            scanned.texts_of(source),
            candidates[source],
            feature_of=features.of_word,
            n_features=len(features.words),
            window=window,
            n_threads=n_threads,
        )
        usable = np.diff(contexts.counts.indptr) > 0
        if terms is None and usable.any():
            source_counts = usage.counts[[source]].toarray()[0, features.ranks]
            is_specific = _has_specific_context(contexts.counts, usable, source_counts)
            kept = np.flatnonzero(is_specific)[:n_terms]
        else:
            kept = np.flatnonzero(usable)
        if not len(kept) and notes:
            raise ValueError(notes[0])
        if not len(kept) and terms is None:
            raise ValueError(
                f"{source_name!r} has too little text ({usage.sizes[source]:,} words) for key "
                "terms; a subset needs a few thousand words"
            )
        if not len(kept):
            raise ValueError(
                f"none of the terms occurs in {source_name!r} near a word that the subsets share"
            )
        names += [" ".join(lexicon.strings(candidates[source][row])) for row in kept]
        source_of += [source] * len(kept)
        sizes.append(contexts.n_occurrences[kept])
        rows.append(contexts.counts[kept])

    missing = sorted({term for listed in given for term in listed} - set(names))
    if missing:
        shown = ", ".join(missing[:_MISSING_TERMS_SHOWN])
        notes.append(f"{len(missing)} of the terms were not found in use: {shown}")
    return Elements(
        names=names,
        subsets=scanned.sources,
        subset_of=np.array(source_of, np.int32),
        sizes=np.concatenate(sizes),
        counts=sparse.csr_array(sparse.vstack(rows, format="csr")),
        features=features.words,
        non_nouns=features.non_nouns,
        notes=notes,
    )


def document_elements(
    scanned: ScannedCorpus,
    usage: Usage,
    *,
    titles: Sequence[str],
    passage_words: int,
    n_threads: int | None,
) -> Elements:
    """Make a row for each text; or, unless `passage_words` is 0, for each passage that long."""
    features = _shared_features(usage)
    text_of, starts, ends = scanned.tokens.chunks(passage_words or _WHOLE_TEXT)
    counts = scanned.tokens.count(
        starts, ends, column_of=features.of_word, n_columns=len(features.words), n_threads=n_threads
    )
    names = []
    for title, n_passages in zip(titles, np.bincount(text_of).tolist(), strict=True):
        if n_passages == 1:
            names.append(title)
        else:
            names += [f"{title} #{number}" for number in range(1, n_passages + 1)]
    source_of = np.searchsorted(scanned.first_text, text_of, side="right") - 1
    return Elements(
        names=names,
        subsets=scanned.sources,
        subset_of=source_of.astype(np.int32),
        sizes=ends - starts,
        counts=counts,
        features=features.words,
        non_nouns=features.non_nouns,
        notes=_overlap_notes(usage, scanned.sources),
    )
