"""Learning from the known texts: from strings and labels to an AuthorModel."""

from functools import cache
from typing import Any, get_args

import numpy as np
from threadpoolctl import ThreadpoolController

from crosspart._utils import checks
from crosspart._utils.types import Floats, Ints64, LabelsLike
from crosspart.authorship.chunks import Chunks, ScannedTexts
from crosspart.authorship.conventions import Conventions
from crosspart.authorship.default import DefaultTrainer
from crosspart.authorship.folds import ChunkLabels, pool_works
from crosspart.authorship.known import KnownTexts, TextsOrCorpus, label_texts
from crosspart.authorship.markers import StyleFeatures, choose_markers
from crosspart.authorship.messages import MessageTrainer
from crosspart.authorship.model import AuthorModel
from crosspart.authorship.notes import fit_notes
from crosspart.authorship.options import DEFAULT_CHUNK_WORDS, PAPER_CHUNK_WORDS, ModelName, Options
from crosspart.authorship.paper_models import PaperTrainer
from crosspart.authorship.profiles import BlockStatistics
from crosspart.authorship.reading import CleanTexts, Reader, clean_known
from crosspart.authorship.scoring import Trainer
from crosspart.authorship.shortness import LengthBias, Openings
from crosspart.authorship.validation import N_FOLDS, validate

MIN_CHUNK_WORDS = 10
MIN_AUTHOR_WORDS = 2 * MIN_CHUNK_WORDS  # a chunk to hold out, and one to learn from
# With little known text, chunks are shortened until the median author has two for each fold.
MIN_MEDIAN_CHUNKS = 2 * N_FOLDS

# The works are *messages* if most are this short, and the median candidate has this many. Each is
# then a chunk, and as no editor stands between writer and reader, every mark counts.
MESSAGE_WORDS = 100
LEAST_MESSAGES = 20
MESSAGE_CHUNK_MEDIANS = 2  # the chunk length, in median works, so that few of them are cut
MAX_REGRESSED_AUTHORS = 200  # the regression's time grows with messages x authors


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the loaded thread pools once, since the search takes milliseconds."""
    return ThreadpoolController()


def learn_authors(
    options: Options,
    texts: TextsOrCorpus,
    authors: LabelsLike | None = None,
    works: LabelsLike | None = None,
    background: TextsOrCorpus | None = None,
) -> AuthorModel:
    """Fit the chosen method to the known texts, and calibrate it. See `Attributor.fit`."""
    checks.one_of("model", options.model, get_args(ModelName))
    checks.whole("min_words", options.min_words, 1)
    clean = clean_known(label_texts(texts, authors, works, background), options)
    text_words = clean.scanned.uncut().n_words
    known = _with_enough_words(clean, text_words)
    scanned = clean.scanned
    author_words = np.bincount(known.author, text_words)[: len(known.candidates)].astype(np.float64)

    message_words = _message_words(known, text_words, options)
    conventions = None
    if options.model == "default" and not message_words:
        conventions = Conventions.find(scanned.tokens, known.author, options.n_threads)
        scanned = scanned.only(conventions.select(scanned.tokens))
    chunk_words = message_words or _choose_chunk_words(options, author_words)
    chunks, labels = _cut(known, scanned, text_words, chunk_words, each_text=bool(message_words))
    folds = labels.folds(N_FOLDS, len(known.candidates))

    # The products are small, and idle BLAS threads would spin on the cores that the kernels need.
    with _thread_pools().limit(limits=1, user_api="blas"):
        markers = choose_markers(chunks, labels)
        style = markers.measure(chunks)
        blocks = BlockStatistics.gather(style, labels, folds)
        trainer = _choose_trainer(options, style, labels, are_messages=bool(message_words))
        openings = Openings.sample(style, labels) if isinstance(trainer, DefaultTrainer) else None
        validated = validate(trainer, style, blocks, labels, folds, openings)
        moments = blocks.moments(held_out=None)
        scorer = trainer.fit(folds.kept(held_out=None), moments)
        length_bias = LengthBias.measure(scorer, openings) if openings else None

    reader = Reader(clean.shingles, list(known.names), known.author, conventions, clean.spellings)
    ignored = list(map(reader.as_written, conventions.ignored)) if conventions else []
    notes = fit_notes(known.candidates, author_words, ignored, labels.n_authors, folds.whole_works)
    return AuthorModel(
        options=options,
        authors=known.candidates,
        notes=known.notes + notes,
        chunk_words=chunk_words,
        reader=reader,
        markers=markers,
        scorer=scorer,
        length_bias=length_bias,
        component_scales=validated.component_scales,
        intercepts=validated.intercepts,
        profiles=moments.common_profiles(),
        calibration=validated.calibration,
        bar=validated.bar,
    )


def _with_enough_words(clean: CleanTexts, text_words: Ints64) -> KnownTexts:
    """Refuse a candidate with next to no text. In the background, join them to a neighbour."""
    known, n_candidates = clean.known, len(clean.known.candidates)
    author_words = np.bincount(known.author, text_words)
    poorest = author_words[:n_candidates].argmin()
    if author_words[poorest] < MIN_AUTHOR_WORDS:
        raise ValueError(
            f"{known.candidates[poorest]!s:.60} has only {author_words[poorest]:.0f} words of "
            "known text that no other text has; an author needs a few hundred at the least, and "
            "thousands for a reliable verdict"
        )
    has_enough = author_words >= MIN_AUTHOR_WORDS
    if len(has_enough) > n_candidates and not has_enough[n_candidates:].any():
        raise ValueError(
            f"no author of the background has {MIN_AUTHOR_WORDS} words that the known texts lack"
        )
    number = np.cumsum(has_enough, dtype=np.int32) - 1
    number[n_candidates:] = np.maximum(number[n_candidates:], n_candidates)
    return known._replace(author=number[known.author])


def _message_words(known: KnownTexts, text_words: Ints64, options: Options) -> int | None:
    """Return the chunk length if the works are messages, and the options leave it open."""
    if options.model != "default" or options.chunk_words is not None:
        return None
    starts_work = np.append(True, (np.diff(known.work) != 0) | (np.diff(known.author) != 0))
    work_words = np.add.reduceat(text_words, np.flatnonzero(starts_work))
    n_works = np.bincount(known.author[starts_work])[: len(known.candidates)]
    # Half of all the words must be in short works, or some books would be cut to shreds.
    is_short = work_words < MESSAGE_WORDS
    if 2 * work_words[is_short].sum() < work_words.sum() or np.median(n_works) < LEAST_MESSAGES:
        return None
    return max(int(MESSAGE_CHUNK_MEDIANS * np.median(work_words)), MIN_CHUNK_WORDS)


def _choose_chunk_words(options: Options, author_words: Floats) -> int:
    if options.chunk_words is not None:
        return checks.whole("chunk_words", options.chunk_words, MIN_CHUNK_WORDS)
    usual = DEFAULT_CHUNK_WORDS if options.model == "default" else PAPER_CHUNK_WORDS
    return int(np.clip(np.median(author_words) / MIN_MEDIAN_CHUNKS, MIN_CHUNK_WORDS, usual))


def _cut(
    known: KnownTexts, scanned: ScannedTexts, text_words: Ints64, chunk_words: int, each_text: bool
) -> tuple[Chunks, ChunkLabels]:
    """Pool the works into groups, and cut each group, or else each text, into labelled chunks."""
    first_texts = pool_works(known.author, known.work, text_words)
    if each_text:
        chunks = scanned.cut(chunk_words)
        group = np.searchsorted(first_texts, chunks.text, side="right") - 1
    else:
        chunks = scanned.joined(first_texts).cut(chunk_words)
        group = chunks.text
    group_author = known.author[first_texts].astype(np.intp)
    n_authors = int(group_author[-1]) + 1
    if len(chunks) == n_authors:
        raise ValueError(
            f"every author has only one chunk of {chunk_words} words; add text or lower chunk_words"
        )
    return chunks, ChunkLabels(author=group_author[group], group=group, n_authors=n_authors)


def _choose_trainer(
    options: Options, style: StyleFeatures, labels: ChunkLabels, are_messages: bool
) -> Trainer[Any]:
    if options.model != "default":
        return PaperTrainer(options.model, style.chunks, labels, options)
    if are_messages and labels.n_authors <= MAX_REGRESSED_AUTHORS:
        return MessageTrainer(style, labels)
    return DefaultTrainer(style, labels)
