"""The cross-validation inside a fit, which scores known chunks as if they were disputed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from crosspart._utils.types import Floats, Floats32, Indices, Ints64, Mask
from crosspart.authorship.calibration import TINY, Calibration, HeldOutScores
from crosspart.authorship.folds import NEVER_HELD_OUT, ChunkLabels, Folds
from crosspart.authorship.grouping import equal_runs, group_starts, thinning_step
from crosspart.authorship.intercepts import fit_intercepts, one_work_intercepts
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.outsiders import OutsiderBar
from crosspart.authorship.passages import LONG_PASSAGE_CHUNKS, Passages, ScoredChunks
from crosspart.authorship.profiles import AuthorProfiles, BlockStatistics
from crosspart.authorship.scoring import Features, Trainer
from crosspart.authorship.shortness import LengthBias, Openings

N_FOLDS = 3  # each costs a fit; calibration.ALL_WORKS_BONUS follows from this number

# Passages are tested at three lengths, a factor of four apart: part of a chunk, a chunk, and a run.
SHORT_PASSAGE_SHARE = 0.25
SHORT_PASSAGES_PER_FOLD = 200  # at most; unlike the others, they have to be counted anew
MAX_FOLD_SCORES = 2**21  # chunks x authors; with more, only some groups are tested


class _HeldOutChunks(NamedTuple):
    """Chunks of one fold, as the model without that fold sees them. Arrays have a row for each."""

    rows: Indices  # among the known chunks
    n_words: Ints64
    n_out_of_vocabulary: Ints64
    common_profile: Floats32
    components: Floats  # chunks x components x authors
    profiles: AuthorProfiles  # of that model


class _FoldResult(NamedTuple):
    shortened: _HeldOutChunks
    whole: _HeldOutChunks


class Validated(NamedTuple):
    """What the held-out chunks teach. A chunk's scores are `scales @ components + intercepts`."""

    component_scales: Floats
    intercepts: Floats
    calibration: Calibration
    bar: OutsiderBar


def validate(
    trainer: Trainer[Features],
    style: StyleFeatures,
    blocks: BlockStatistics,
    labels: ChunkLabels,
    folds: Folds,
    openings: Openings | None,
) -> Validated:
    """Hold out each fold in turn, and learn from the scores how to combine and calibrate them."""
    results = list(_score_folds(trainer, style, blocks, labels, folds, openings))
    shortened = [result.shortened for result in results]
    whole = [result.whole for result in results]

    # Each component counts alike: it is scaled to a deviation of 1 on held-out chunks.
    deviations = np.concatenate([chunks.components for chunks in whole]).std(axis=(0, 2))
    scales = 1 / np.maximum(deviations, TINY)
    no_intercepts = np.zeros(labels.n_authors)
    unlevelled = _as_passages(whole, labels, scales, no_intercepts)
    intercepts = fit_intercepts(unlevelled)
    one_work = one_work_intercepts(unlevelled, np.bincount(labels.group_author) == 1)
    by_length = [
        _as_passages(shortened, labels, scales, intercepts),
        _as_passages(whole, labels, scales, intercepts),
        _as_passages(whole, labels, scales, intercepts, run_length=LONG_PASSAGE_CHUNKS),
    ]
    calibration = Calibration.learn(by_length, folds.whole_works)
    return Validated(
        scales,
        intercepts + one_work * folds.whole_works,
        calibration,
        OutsiderBar.learn(by_length, folds.whole_works),
    )


def _score_folds(
    trainer: Trainer[Any],
    style: StyleFeatures,
    blocks: BlockStatistics,
    labels: ChunkLabels,
    folds: Folds,
    openings: Openings | None,
) -> Iterator[_FoldResult]:
    """Fit a scorer without each fold, and score that fold's chunks and the openings of some."""
    n_chunks_with_word = _n_chunks_with_word(style.presence)
    for fold in np.unique(folds.fold[folds.fold != NEVER_HELD_OUT]).tolist():
        moments = blocks.moments(held_out=fold)
        scorer = trainer.fit(folds.kept(held_out=fold), moments)
        profiles = moments.common_profiles()

        rows = np.flatnonzero(folds.fold == fold)
        presence = style.presence[rows]
        # Words that only this fold has are as new to its model as those outside the vocabulary.
        unseen: Mask = _n_chunks_with_word(presence) == n_chunks_with_word
        if (step := thinning_step(len(rows) * labels.n_authors, MAX_FOLD_SCORES)) > 1:
            rows = rows[labels.take(rows).group % step == 0]
            presence = style.presence[rows]
        whole = _HeldOutChunks(
            rows=rows,
            n_words=style.chunks.n_words[rows],
            n_out_of_vocabulary=style.n_out_of_vocabulary[rows] + presence @ unseen,
            common_profile=style.common_profile[rows],
            components=scorer.score(trainer.features(rows)),
            profiles=profiles,
        )

        sample = rows[:: thinning_step(len(rows), SHORT_PASSAGES_PER_FOLD)]
        short = style.marker_index.measure(style.chunks.take(sample).shortened(SHORT_PASSAGE_SHARE))
        components = scorer.score(scorer.extract(short))
        if openings is not None:
            components -= LengthBias.measure(scorer, openings.only(SHORT_PASSAGE_SHARE)).at(
                short.chunks.n_words
            )
        shortened = _HeldOutChunks(
            rows=sample,
            n_words=short.chunks.n_words,
            n_out_of_vocabulary=short.n_out_of_vocabulary + short.presence @ unseen,
            common_profile=short.common_profile,
            components=components,
            profiles=profiles,
        )
        del scorer, moments  # with many authors, there is no room for two of each
        yield _FoldResult(shortened=shortened, whole=whole)


def _n_chunks_with_word(presence: sparse.csr_array) -> Indices:
    return np.bincount(presence.indices, minlength=presence.shape[1])


def _as_passages(
    by_fold: Sequence[_HeldOutChunks],
    labels: ChunkLabels,
    component_scales: Floats,
    intercepts: Floats,
    run_length: int = 1,
) -> HeldOutScores:
    """Join held-out chunks into passages of about `run_length` chunks, each within one group."""
    parts = []
    for held_out in by_fold:
        chunks = ScoredChunks(
            n_words=held_out.n_words,
            scores=component_scales @ held_out.components + intercepts,
            n_out_of_vocabulary=held_out.n_out_of_vocabulary,
            common_profile=held_out.common_profile,
        )
        passage = equal_runs(labels.group[held_out.rows], run_length)
        passages = Passages.of_runs(chunks, passage)
        first_rows = held_out.rows[group_starts(passage)]
        parts.append(
            HeldOutScores(
                n_words=passages.n_words,
                author=labels.author[first_rows],
                group=labels.group[first_rows],
                scores=passages.scores,
                distances=passages.distances(held_out.profiles, passages.scores.argmax(axis=1)),
                oov_rates=passages.oov_rates,
            )
        )
    return HeldOutScores.concatenate(parts)
