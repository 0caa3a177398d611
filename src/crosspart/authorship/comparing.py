"""Which texts are near which, when nobody knows who wrote them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from crosspart._utils import checks
from crosspart._utils.names import listed, name_texts
from crosspart._utils.seeds import draw_seed
from crosspart._utils.types import Floats, Floats32, Indices, Label, PathLike, RandomState
from crosspart.authorship.chunks import ScannedTexts
from crosspart.authorship.comparison import Comparison
from crosspart.authorship.conventions import Conventions
from crosspart.authorship.discriminant import whiten
from crosspart.authorship.folds import ChunkLabels, Folds
from crosspart.authorship.known import KnownTexts
from crosspart.authorship.markers import choose_markers
from crosspart.authorship.notes import ignored_notes, skipped_notes
from crosspart.authorship.options import DEFAULT_CHUNK_WORDS, Options
from crosspart.authorship.profiles import BlockStatistics
from crosspart.authorship.reading import clean_known
from crosspart.authorship.repeats import NO_TEXT
from crosspart.authorship.trees import cosine_distances, grow_tree, measure_support
from crosspart.io.corpus import Corpus, as_corpus
from crosspart.io.piles import Pile, read_pile
from crosspart.text.tokens import as_texts

Texts: TypeAlias = Iterable[str] | Pile | Corpus | PathLike | Mapping[Label, str | Iterable[str]]

MIN_TEXTS = 3  # distances are from the pile's own average, so two texts are always opposites
MAX_TEXTS = 3000  # the tables of texts x texts then take a gigabyte
# Chunks are no longer than this quantile of the texts, so that nearly all are of one length.
CHUNK_QUANTILE = 0.1
# A marker that hardly varies between texts is given this share of its variance within them.
LEAST_VARIANCE_SHARE = 1e-3
# A copy stands where its original does, unless they differ by more than this share of its words.
TWIN_SHARE = 0.25
FEW_WORDS = 2000  # neighbours by the same author are about as likely as not at this length


def compare(
    texts: Texts,
    names: Iterable[str] | None = None,
    *,
    min_words: int = 50,
    random_state: RandomState = 0,
    n_threads: int | None = None,
) -> Comparison:
    """Measure how near some texts are to one another in style, without knowing their authors.

    The texts are read as `Attributor` reads them, and described by the same style markers. Those
    that rise and fall together within a text, as they do between dialogue and narration, count for
    less. A copy of a text stands where its original does.

    Parameters
    ----------
    texts : iterable of str, Corpus, path or mapping
        From 3 to 3,000 texts. A path is a folder with one text a file, or a table with one a row. A
        mapping has each text under its name, or several under one.
    names : iterable of str, default=None
        What to call the texts. By default their files, keys or numbers.
    min_words : int, default=50
        A text with fewer words of its own is left out, and named in the notes.
    random_state : int, Generator, RandomState or None, default=0
        Seeds the support of the branches. Nothing else is random.
    n_threads : int or None, default=None
        How many threads to use; None means all that are allowed.

    Returns
    -------
    Comparison
        The distances, each text's neighbours, a tree and a map.

    Examples
    --------
    >>> from crosspart import compare
    >>> from crosspart.datasets import make_authors
    >>> ann, bob, _ = make_authors(random_state=0).values()
    >>> result = compare({"a": ann[0], "b": bob[0], "c": ann[1], "d": bob[1]})
    >>> [nearest[0].name for nearest in result.neighbours.values()]
    ['c', 'd', 'a', 'b']
    """
    checks.whole("min_words", min_words, 1)
    pile = _as_pile(texts, names)
    n_texts = len(pile.texts)
    if not MIN_TEXTS <= n_texts <= MAX_TEXTS:
        raise ValueError(f"a comparison needs {MIN_TEXTS} to {MAX_TEXTS:,} texts, not {n_texts:,}")
    # As parts of one work they keep their order, and any of them may be a copy of another.
    same = np.zeros(n_texts, np.int32)
    known = KnownTexts(pile.texts, pile.names, same, same, np.zeros(1), skipped_notes(pile.skipped))
    clean = clean_known(known, Options(n_threads=n_threads), keep_parts=True)

    n_words = clean.scanned.uncut().n_words
    is_twin = (clean.original != NO_TEXT) & (n_words <= TWIN_SHARE * clean.n_words)
    is_twin &= clean.n_words[clean.original] >= (1 - TWIN_SHARE) * clean.n_words
    is_measured = (n_words >= min_words) & ~is_twin
    stand_in = np.where(is_twin, clean.original, np.arange(n_texts))
    while (stand_in[stand_in] != stand_in).any():  # a copy of a copy
        stand_in = stand_in[stand_in]
    shown = np.flatnonzero(is_measured[stand_in])
    if np.count_nonzero(is_measured) < MIN_TEXTS:
        raise ValueError(
            f"a comparison needs {MIN_TEXTS} different texts of at least {min_words} words "
            f"(min_words), but has {np.count_nonzero(is_measured)}"
        )
    chunk_words = int(min(np.quantile(n_words[is_measured], CHUNK_QUANTILE), DEFAULT_CHUNK_WORDS))
    vectors, ignored = _style_vectors(clean.scanned.take(np.flatnonzero(is_measured)), chunk_words)
    vectors = vectors[(np.cumsum(is_measured) - 1)[stand_in[shown]]]

    distances = cosine_distances(vectors @ vectors.T)
    tree = grow_tree(distances)
    coordinates, explained = _principal_components(1 - distances)
    notes = clean.known.notes + ignored_notes([clean.spellings.get(one, one) for one in ignored])
    return Comparison(
        names=[pile.names[text] for text in shown],
        n_words=n_words[stand_in[shown]].tolist(),
        distances=distances,
        tree=tree,
        support=measure_support(tree, vectors, np.random.default_rng(draw_seed(random_state))),
        coordinates=coordinates,
        explained=explained,
        notes=notes + _length_notes(pile.names, n_words[stand_in], shown, min_words),
        settings={"min_words": min_words, "chunk_words": chunk_words},
    )


def _as_pile(texts: Texts, names: Iterable[str] | None) -> Pile:
    if isinstance(texts, Pile):
        pile = texts
    elif isinstance(texts, str | os.PathLike):
        pile = read_pile([texts])
    elif isinstance(texts, Mapping):
        corpus = as_corpus(texts)
        is_flat = len(corpus) == len(corpus.documents)
        paths = [source if is_flat else f"{source}/{name}" for source, name, _ in corpus.documents]
        pile = Pile(corpus.texts, paths, corpus.skipped)
    else:
        strings = list(as_texts(texts))
        pile = Pile(strings, name_texts(None, len(strings)), [])
    given = name_texts(pile.names if names is None else map(str, names), len(pile.texts))
    return pile._replace(names=_told_apart(given))


def _told_apart(names: list[str]) -> list[str]:
    """Add a number to the names that several texts share."""
    n_uses, n_met = Counter(names), Counter[str]()
    numbered = []
    for name in names:
        n_met[name] += 1
        numbered.append(name if n_uses[name] == 1 else f"{name} ({n_met[name]})")
    return numbered


def _style_vectors(scanned: ScannedTexts, chunk_words: int) -> tuple[Floats32, list[str]]:
    """Return each text's whitened z-scores of the markers, and the words that were passed over."""
    n_texts = len(scanned.tokens.bounds) - 1
    each_its_own = np.arange(n_texts, dtype=np.int32)
    conventions = Conventions.find(scanned.tokens, each_its_own, scanned.n_threads)
    chunks = scanned.only(conventions.select(scanned.tokens)).cut(chunk_words)
    labels = ChunkLabels(author=chunks.text, group=chunks.text, n_authors=n_texts)
    style = choose_markers(chunks, labels).measure(chunks)
    one_fold = Folds(np.zeros(len(chunks), np.intp), whole_works=True)
    moments = BlockStatistics.gather(style, labels, one_fold).moments(held_out=None)

    profiles = moments.author_means
    deviations = np.sqrt(profiles.var(axis=0) + LEAST_VARIANCE_SHARE * moments.variance)
    z_scores = (profiles - profiles.mean(axis=0)) / deviations
    return whiten(z_scores, moments, deviations), conventions.ignored


def _principal_components(cosines: Floats) -> tuple[Floats, Floats]:
    """Return the first two components of unit vectors, and the share of the variance of each."""
    centred = cosines - cosines.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    values, vectors = np.linalg.eigh(centred)
    values, vectors = np.maximum(values[:-3:-1], 0), vectors[:, :-3:-1]
    signs = np.where(vectors[0] > 0, -1, 1)  # either would do; this one is the same everywhere
    return vectors * signs * np.sqrt(values), values / max(np.trace(centred), np.finfo(float).tiny)


def _length_notes(names: list[str], n_words: Indices, shown: Indices, min_words: int) -> list[str]:
    notes = []
    if left_out := [names[text] for text in np.delete(np.arange(len(names)), shown)]:
        notes.append(f"left out, having under {min_words} words of their own: {listed(left_out)}")
    if short := [names[text] for text in shown if n_words[text] < FEW_WORDS]:
        notes.append(f"under {FEW_WORDS:,} words, so their places are unsure: {listed(short)}")
    return notes
