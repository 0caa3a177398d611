"""The known texts as a user gave them, with their authors and works as codes.

The *candidates* are the authors whom a verdict may name. The *background* is texts by others. Its
authors are fitted like the candidates, and numbered after them, but only ever count against them.
"""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self, TypeAlias, cast

import numpy as np

from crosspart._utils.labels import encode_labels
from crosspart._utils.names import listed
from crosspart._utils.types import Array, Codes, Indices, Label, LabelsLike, Mask, PathLike
from crosspart.authorship.notes import skipped_notes
from crosspart.io.corpus import Corpus, as_corpus
from crosspart.text.tokens import as_texts

TextsOrCorpus: TypeAlias = Iterable[str] | Corpus | PathLike | Mapping[Label, Iterable[str]]

MAX_AUTHORS = 5000  # the fit has tables of authors x authors
# More authors than this in the background are pooled, since each costs as much as a candidate.
MAX_BACKGROUND_AUTHORS = 100


class KnownTexts(NamedTuple):
    """Texts with their labels. All but the last two fields have an item for each text."""

    texts: Sequence[str]
    names: Sequence[str]  # for notes and errors
    author: Codes
    work: Codes  # two authors may use one code, each for a work of their own
    candidates: Array  # their names, distinct and sorted
    notes: list[str]  # on what was left out so far

    @property
    def is_background(self) -> Mask:
        """Mark the texts that are by none of the candidates."""
        return self.author >= len(self.candidates)

    def take(self, rows: Indices) -> Self:
        """Return some of the texts, in this order."""
        chosen = rows.tolist()
        return self._replace(
            texts=[self.texts[row] for row in chosen],
            names=[self.names[row] for row in chosen],
            author=self.author[rows],
            work=self.work[rows],
        )


def label_texts(
    texts: TextsOrCorpus,
    authors: LabelsLike | None = None,
    works: LabelsLike | None = None,
    background: TextsOrCorpus | None = None,
) -> KnownTexts:
    """Check and encode what a user gave: texts with their labels, or a corpus without."""
    if authors is None:
        corpus = as_corpus(texts)
        known = _encode(corpus.texts, corpus.subsets, corpus.works)
        known = known._replace(names=_paths(corpus), notes=_corpus_notes(corpus))
    else:
        known = _encode(cast("Iterable[str]", texts), authors, works)
    if not 1 <= len(known.candidates) <= MAX_AUTHORS:
        raise ValueError(
            "attribution needs texts by at least one candidate author (a sub-folder for each) "
            f"and at most {MAX_AUTHORS:,}, but has {len(known.candidates):,}"
        )
    return known if background is None else _with_background(known, background)


def _encode(texts: Iterable[str], authors: LabelsLike, works: LabelsLike | None) -> KnownTexts:
    texts = as_texts(texts)  # it refuses a path or a mapping
    candidates, author = encode_labels(authors, "authors")
    if works is None:
        work = np.arange(len(texts), dtype=np.int32)
    else:
        _, work = encode_labels(works, "works")
    for name, labels in (("authors", author), ("works", work)):
        if len(labels) != len(texts):
            raise ValueError(f"{name} has {len(labels)} labels, but there are {len(texts)} texts")
    names = [f"known text {index}" for index in range(len(texts))]
    return KnownTexts(texts, names, author, work, candidates, notes=[])


def _paths(corpus: Corpus, prefix: str = "") -> list[str]:
    return [f"{prefix}{source}/{name}" for source, name, _ in corpus.documents]


def _corpus_notes(corpus: Corpus, prefix: str = "") -> list[str]:
    """Name the files that were skipped, and the works that were put together from several."""
    notes = skipped_notes(corpus.skipped, prefix)
    if corpus.has_paths:
        n_files = Counter(zip(corpus.subsets, corpus.works, strict=True))
        books = [f"{prefix}{author}/{work}" for (author, work), n in n_files.items() if n > 1]
        if books:
            notes.append(f"the files of each of these are taken as one work: {listed(books)}")
    return notes


def _with_background(known: KnownTexts, background: TextsOrCorpus) -> KnownTexts:
    """Add the background, less any author who is a candidate too."""
    if not isinstance(background, Mapping | str | os.PathLike):
        texts = as_texts(background)
        background = {"texts": texts} if texts else {}
    corpus = as_corpus(background)
    notes = known.notes + _corpus_notes(corpus, "background/")
    candidates = {str(name).casefold() for name in known.candidates}
    twice = [name for name in corpus if name.casefold() in candidates]
    if twice:
        notes.append(f"left out of the background, being candidates: {listed(twice)}")
        corpus = corpus.only(name for name in corpus if name not in twice)
    if not corpus.documents:
        raise ValueError("background has no texts by others than the candidates")

    # One heap of texts is by many hands, so each work is then an author of its own.
    others = _encode(
        corpus.texts, corpus.subsets if len(corpus) > 1 else corpus.works, corpus.works
    )
    n_others = len(others.candidates)
    pooled = others.author.astype(np.int64) * min(n_others, MAX_BACKGROUND_AUTHORS) // n_others
    return KnownTexts(
        texts=[*known.texts, *others.texts],
        names=[*known.names, *_paths(corpus, "background/")],
        author=np.append(known.author, len(known.candidates) + pooled).astype(np.int32),
        work=np.append(known.work, others.work),
        candidates=known.candidates,
        notes=notes,
    )
