"""The things to cluster, terms or documents, as rows of a count matrix."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart.cluster.clusterer import Clusterer
from crosspart.io.corpus import Corpus
from crosspart.themes.contexts import count_contexts, encode_terms, specificity, spell_terms
from crosspart.themes.key_terms import Term, choose_key_terms
from crosspart.themes.usage import Scanned, Usage

SPARE_TERMS = 1.2
VAGUE_NOUNNESS = 0.02


@dataclass
class Elements:
    names: list[str]
    subsets: list[str]
    subset_of: NDArray[np.int32]
    sizes: NDArray[np.int64]  # a term's occurrences, or a document's words
    counts: sparse.csr_array
    features: list[str]
    notes: list[str] = field(default_factory=list)
    vague: NDArray[np.intp] = field(
        default_factory=lambda: np.empty(0, np.intp)
    )  # features that name nothing

    def typical_words(self, model: Clusterer, n: int) -> list[list[str]]:
        """Each cluster's most typical features. A vague one has to be four times as high in the ranking."""
        columns = model.typical_features(4 * n)
        ranks = np.arange(1, columns.shape[1] + 1) * np.where(np.isin(columns, self.vague), 4, 1)
        chosen = np.take_along_axis(columns, ranks.argsort(axis=1, kind="stable")[:, :n], axis=1)
        return [[self.features[column] for column in row] for row in chosen]


def _shared_features(usage: Usage) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """The content words of two or more subsets, as places in `usage`, and the column of every word id."""
    shared = usage.n_subsets >= 2
    kept = np.flatnonzero(shared & usage.is_content)
    if not len(kept):
        raise ValueError(
            "the subsets have no words in common, apart from function words and numbers, so there is nothing to "
            "compare them by; they need more text, in one language"
        )
    column_of = np.full(len(usage.column_of), -1, np.int32)
    column_of[usage.ids[kept]] = np.arange(len(kept))
    return kept, column_of


def _given_terms(
    terms: Any, scanned: Scanned, fold_diacritics: bool
) -> tuple[list[list[Term]], list[list[str]]]:
    """The user's terms for each subset, encoded; and as spelled, with those that the corpus lacks."""
    if isinstance(terms, str):
        raise ValueError(
            "terms must be a list of terms, or a mapping of subset to terms, not one string"
        )
    if not isinstance(terms, Mapping):
        terms = dict.fromkeys(scanned.subsets, tuple(terms))
    terms = {str(subset).casefold(): listed for subset, listed in terms.items()}
    for subset in terms.keys() ^ {subset.casefold() for subset in scanned.subsets}:
        raise ValueError(
            f"terms must cover exactly the subsets {scanned.subsets}, and {subset!r} is the odd one out"
        )
    spelled = [
        list(
            dict.fromkeys(
                filter(None, spell_terms(list(terms[subset.casefold()]), fold_diacritics))
            )
        )
        for subset in scanned.subsets
    ]
    return [
        list(filter(None, encode_terms(listed, scanned.tokens.lexicon))) for listed in spelled
    ], spelled


def term_elements(
    scanned: Scanned,
    usage: Usage,
    terms: Any,
    n_terms: int,
    window: int,
    fold_diacritics: bool,
    n_threads: int | None,
) -> Elements:
    kept, column_of = _shared_features(usage)
    spelled: Sequence[Sequence[str]] = ()
    if terms is None:
        candidates = choose_key_terms(scanned, usage, int(n_terms * SPARE_TERMS) + 5)
    else:
        candidates, spelled = _given_terms(terms, scanned, fold_diacritics)
    names, sizes, rows = [], [], []
    for subset, listed in enumerate(candidates):
        contexts, occurrences = count_contexts(
            scanned.tokens,
            scanned.texts_of(subset),
            listed,
            column_of,
            len(kept),
            window,
            n_threads,
        )
        usable = np.diff(contexts.indptr) > 0
        if terms is None and usable.any():
            # The last test of a function word, and the only one in text without grammar: it keeps any company.
            distance = specificity(
                contexts, usage.counts[[subset]].toarray()[0, kept].astype(np.float64)
            )
            usable &= (distance >= 0.1 * np.quantile(distance[usable], 0.6)) | (distance.max() <= 0)
            usable &= np.cumsum(usable) <= n_terms
        if not usable.any():
            raise ValueError(
                f"{scanned.subsets[subset]!r} has too little text ({usage.sizes[subset]:,} words) for key terms; "
                "a subset needs a few thousand words"
                if terms is None
                else f"none of the terms occurs in {scanned.subsets[subset]!r} near a word that the subsets share"
            )
        names.append(
            [
                " ".join(scanned.tokens.lexicon.strings(listed[row]))
                for row in np.flatnonzero(usable)
            ]
        )
        sizes.append(occurrences[usable])
        rows.append(contexts[np.flatnonzero(usable)])
    elements = Elements(
        [name for listed in names for name in listed],
        scanned.subsets,
        np.repeat(np.arange(len(names), dtype=np.int32), [len(listed) for listed in names]),
        np.concatenate(sizes),
        sparse.csr_array(sparse.vstack(rows, format="csr")),
        [usage.words[place] for place in kept],
        vague=np.flatnonzero(usage.nounness[kept] < VAGUE_NOUNNESS),
    )
    missing = sorted({term for listed in spelled for term in listed} - set(elements.names))
    if missing:
        elements.notes.append(
            f"{len(missing)} of the terms were not found in use: {', '.join(missing[:12])}"
        )
    return elements


def document_elements(
    corpus: Corpus, scanned: Scanned, usage: Usage, passage_words: int, n_threads: int | None
) -> Elements:
    kept, column_of = _shared_features(usage)
    text, starts, ends = scanned.tokens.chunks(passage_words or 2**40)
    counts = scanned.tokens.count(
        starts, ends, column_of=column_of, n_columns=len(kept), n_threads=n_threads
    )
    n_parts, titles = np.bincount(text), corpus.names
    part = np.arange(len(text)) - np.searchsorted(text, text) + 1
    names = [
        titles[t] if n_parts[t] == 1 else f"{titles[t]} #{p}"
        for t, p in zip(text.tolist(), part.tolist(), strict=True)
    ]
    subset_of = (np.searchsorted(scanned.first_text, text, side="right") - 1).astype(np.int32)
    return Elements(
        names,
        scanned.subsets,
        subset_of,
        ends - starts,
        counts,
        [usage.words[place] for place in kept],
        vague=np.flatnonzero(usage.nounness[kept] < VAGUE_NOUNNESS),
    )
