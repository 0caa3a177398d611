"""A corpus as tokens, with each source's texts together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crosspart._utils.types import Indices, Ints64
from crosspart.io.corpus import Corpus
from crosspart.text.spelling import fold_latin
from crosspart.text.tokens import Tokens, scan

# Whether a word comes in bursts shows only over a long stretch of text, so short texts are joined.
_STRETCH_WORDS = 20_000
_LONG_TEXT_WORDS = _STRETCH_WORDS // 4  # such a text always starts a stretch of its own


@dataclass
class ScannedCorpus:
    """The tokens of a corpus. Ranges of tokens are given as (starts, ends)."""

    tokens: Tokens
    sources: list[str]
    first_text: Indices  # of each source, and then the number of texts

    def texts_of(self, source: int) -> tuple[Ints64, Ints64]:
        """Return the range of each of a source's texts."""
        bounds = self.tokens.bounds[self.first_text[source] : self.first_text[source + 1] + 1]
        return bounds[:-1], bounds[1:]

    def stretches_of(self, source: int) -> tuple[Ints64, Ints64]:
        """Return the ranges of a source's long texts, and of runs of its short ones."""
        starts, ends = self.texts_of(source)
        crosses_boundary = np.diff(starts // _STRETCH_WORDS, prepend=-1) > 0
        stretch_starts = starts[crosses_boundary | (ends - starts > _LONG_TEXT_WORDS)]
        return stretch_starts, np.append(stretch_starts[1:], ends[-1])


def group_by_source(corpus: Corpus) -> Corpus:
    """Put each source's texts together, keeping the order in which the sources first appear."""
    rank = {source: rank for rank, source in enumerate(corpus)}
    documents = sorted(corpus.documents, key=lambda document: rank[document.subset])
    return Corpus(documents, corpus.skipped)


def scan_words(
    texts: Sequence[str],
    fold_diacritics: bool,
    *,
    places: bool = False,
    names: Sequence[str] | None = None,
    n_threads: int | None = None,
) -> Tokens:
    """Scan texts as every part of this workflow must, so that their words match."""
    tokens = scan(texts, places=places, names=names, n_threads=n_threads)
    return tokens.respelled(fold_latin) if fold_diacritics else tokens


def scan_corpus(corpus: Corpus, fold_diacritics: bool, n_threads: int | None) -> ScannedCorpus:
    """Scan a corpus that `group_by_source` has put in order."""
    tokens = scan_words(corpus.texts, fold_diacritics, names=corpus.names, n_threads=n_threads)
    text_counts = [len(texts) for texts in corpus.values()]
    return ScannedCorpus(tokens, list(corpus), np.cumsum([0, *text_counts]))
