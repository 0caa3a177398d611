"""Learning from the known texts: from strings and labels to an AuthorModel."""

from functools import cache
from typing import Any, get_args

import numpy as np
from threadpoolctl import ThreadpoolController

from crosspart._utils import checks
from crosspart._utils.types import Array, Floats, LabelsLike
from crosspart.authorship.chunks import Chunks, ScannedTexts
from crosspart.authorship.default import DefaultTrainer
from crosspart.authorship.known import (
    ChunkLabels,
    KnownTexts,
    TextsOrCorpus,
    label_texts,
    pool_works,
)
from crosspart.authorship.markers import StyleFeatures, choose_markers
from crosspart.authorship.model import AuthorModel
from crosspart.authorship.options import DEFAULT_CHUNK_WORDS, PAPER_CHUNK_WORDS, ModelName, Options
from crosspart.authorship.paper_models import PaperTrainer
from crosspart.authorship.profiles import BlockStatistics
from crosspart.authorship.scoring import Trainer
from crosspart.authorship.validation import N_FOLDS, validate

MIN_CHUNK_WORDS = 10
MIN_AUTHOR_WORDS = 2 * MIN_CHUNK_WORDS  # a chunk to hold out, and one to learn from
# With little known text, chunks are shortened until the median author has two for each fold.
MIN_MEDIAN_CHUNKS = 2 * N_FOLDS
FEW_AUTHOR_WORDS = 1000  # an author with fewer is named in the notes
MAX_AUTHORS_NOTED = 10


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the loaded thread pools once, since the search takes milliseconds."""
    return ThreadpoolController()


def learn_authors(
    options: Options,
    texts: TextsOrCorpus,
    authors: LabelsLike | None = None,
    works: LabelsLike | None = None,
) -> AuthorModel:
    """Fit the chosen method to the known texts, and calibrate it. See `Attributor.fit`."""
    checks.one_of("model", options.model, get_args(ModelName))
    checks.whole("min_words", options.min_words, 1)
    known, scanned = _scan_in_order(label_texts(texts, authors, works), options)

    text_words = scanned.uncut().n_words
    author_words = np.bincount(known.author, text_words).astype(np.float64)
    _check_enough_words(known.author_names, author_words)
    chunk_words = _choose_chunk_words(options, author_words)
    first_texts = pool_works(known.author, known.work, text_words)
    chunks, labels = _cut_groups(known, scanned, first_texts, chunk_words)
    folds = labels.folds(N_FOLDS)

    # The products are small, and idle BLAS threads would spin on the cores that the kernels need.
    with _thread_pools().limit(limits=1, user_api="blas"):
        markers = choose_markers(chunks, labels)
        style = markers.measure(chunks)
        blocks = BlockStatistics.gather(style, labels, folds)
        trainer = _choose_trainer(options, style, labels)
        validated = validate(trainer, style, blocks, labels, folds)
        moments = blocks.moments(held_out=None)
        scorer = trainer.fit(folds.kept(held_out=None), moments)

    return AuthorModel(
        options=options,
        authors=known.author_names,
        notes=_notes(known.author_names, author_words, folds.whole_works),
        chunk_words=chunk_words,
        markers=markers,
        scorer=scorer,
        component_scales=validated.component_scales,
        intercepts=validated.intercepts,
        profiles=moments.common_profiles(),
        calibration=validated.calibration,
    )


def _scan_in_order(known: KnownTexts, options: Options) -> tuple[KnownTexts, ScannedTexts]:
    """Sort the texts by author and then by work, and scan them."""
    order = np.lexsort((known.work, known.author))
    known = known._replace(
        texts=[known.texts[index] for index in order],
        author=known.author[order],
        work=known.work[order],
    )
    given_places = [str(index) for index in order]  # by which an error names a text
    return known, ScannedTexts.for_model(known.texts, options, names=given_places)


def _check_enough_words(author_names: Array, author_words: Floats) -> None:
    poorest = author_words.argmin()
    if author_words[poorest] < MIN_AUTHOR_WORDS:
        raise ValueError(
            f"{author_names[poorest]!s:.60} has only {author_words[poorest]:.0f} words of known "
            "text; an author needs a few hundred at the least, and thousands for a reliable verdict"
        )


def _choose_chunk_words(options: Options, author_words: Floats) -> int:
    if options.chunk_words is not None:
        return checks.whole("chunk_words", options.chunk_words, MIN_CHUNK_WORDS)
    usual = DEFAULT_CHUNK_WORDS if options.model == "default" else PAPER_CHUNK_WORDS
    return int(np.clip(np.median(author_words) / MIN_MEDIAN_CHUNKS, MIN_CHUNK_WORDS, usual))


def _cut_groups(
    known: KnownTexts, scanned: ScannedTexts, first_texts: list[int], chunk_words: int
) -> tuple[Chunks, ChunkLabels]:
    """Join the texts of each group, cut the groups into chunks, and label those."""
    chunks = scanned.joined(first_texts).cut(chunk_words)
    n_authors = len(known.author_names)
    if len(chunks) == n_authors:
        raise ValueError(
            f"every author has only one chunk of {chunk_words} words; add text or lower chunk_words"
        )
    group = chunks.text
    group_author = known.author[first_texts].astype(np.intp)
    return chunks, ChunkLabels(author=group_author[group], group=group, n_authors=n_authors)


def _choose_trainer(options: Options, style: StyleFeatures, labels: ChunkLabels) -> Trainer[Any]:
    if options.model == "default":
        return DefaultTrainer(style, labels)
    return PaperTrainer(options.model, style.chunks, labels, options)


def _notes(author_names: Array, author_words: Floats, whole_works: bool) -> list[str]:
    """Say what makes the fit less reliable than it looks."""
    notes = [
        f"{author_names[author]} has only {author_words[author]:,.0f} words of known text"
        for author in np.flatnonzero(author_words < FEW_AUTHOR_WORDS)[:MAX_AUTHORS_NOTED]
    ]
    if not whole_works:
        notes.append(
            "too few authors have two works to test on a held-out one, "
            "so the probabilities are rough"
        )
    return notes
