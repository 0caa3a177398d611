"""The two ways of scoring chunks, behind one interface: train with a fold held out, score, and explain."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart.authorship.calibration import Calibration, Trials, margin_offsets
from crosspart.authorship.default import Training, Weights
from crosspart.authorship.paper import Measured, PaperModel, PaperSpace, assemble
from crosspart.authorship.reading import Chunks, Plan, summing
from crosspart.authorship.style import N_TELLING_HABITS, StyleReader, StyleRows, StyleSpace
from crosspart.kernels.bayes import Floats

N_FOLDS = 3
SHORT_SHARE = 0.25
LONG_CHUNKS = 4
MOST_SHORT_TRIALS = 600


class PaperChoice(NamedTuple):
    name: str
    space: PaperSpace
    selection: str | None
    n_selected: int


class Observed(NamedTuple):
    """Chunks in the forms that a Scorer reads."""

    n_words: NDArray[np.int64]
    style: StyleRows
    paper: Measured | None

    @classmethod
    def of(cls, chunks: Chunks, style: StyleRows, paper: PaperSpace | None) -> "Observed":
        return cls(chunks.n_words, style, None if paper is None else paper.measure(chunks))

    @property
    def novelty(self) -> Floats:
        return self.style.unknown / np.maximum(self.n_words, 1)

    def take(self, rows: NDArray[np.intp]) -> "Observed":
        style = StyleRows._make(part[rows] for part in self.style)
        return Observed(self.n_words[rows], style, self.paper and self.paper.take(rows))


@dataclass
class Scorer:
    """One fitted model, and the authors' profiles that tell how strange a text is to them."""

    weights: Weights | None  # one of these two
    paper: PaperModel | None
    profiles: NDArray[np.float32]
    variances: NDArray[np.float32]

    def parts(self, observed: Observed, n_threads: int | None) -> Floats:
        """Chunks x parts x authors; each part is centred over the authors."""
        if self.weights is not None:
            return self.weights.parts(observed.style, n_threads)
        assert self.paper is not None and observed.paper is not None
        return self.paper.scores(observed.paper)[:, None]

    def strangeness(self, common: NDArray[np.float32], authors: NDArray[np.intp]) -> Floats:
        return ((common - self.profiles[authors]) ** 2 / self.variances).mean(
            axis=1, dtype=np.float64
        )


def averaging(
    groups: NDArray[np.intp], n_words: NDArray[np.int64], n_groups: int
) -> tuple[Any, Floats]:
    """The matrix that averages chunks into passages by their words, and each passage's words."""
    totals = np.bincount(groups, n_words, n_groups).astype(np.float64)
    return summing(groups, n_groups, n_words / np.maximum(totals, 1)[groups]), totals


@dataclass
class Judge:
    """All that a fit learns."""

    space: StyleSpace
    paper_space: PaperSpace | None
    scorer: Scorer
    part_scales: Floats
    offsets: Floats
    calibration: Calibration

    @classmethod
    def train(cls, chunks: Chunks, plan: Plan, paper: PaperChoice | None) -> "Judge":
        fold, whole_works = plan.folds(N_FOLDS)
        space, paper_space = StyleSpace.learn(chunks, plan), paper and paper.space
        training = Training(chunks, plan, fold, space)
        observed = Observed.of(chunks, training.rows, paper_space)

        def fit(held_out: int | None) -> Scorer:
            weights = model = None
            if paper is not None and observed.paper is not None:
                profiles, _, variances, _ = training.profiles(held_out)
                kept = np.flatnonzero(fold != held_out)
                model = PaperModel.fit(
                    paper.name,
                    paper.space,
                    observed.paper.take(kept),
                    plan.author[kept],
                    *paper[2:],
                )
            else:
                weights, profiles, variances = training.fit(held_out)
            return Scorer(
                weights,
                model,
                profiles[:, :N_TELLING_HABITS].copy(),
                variances[:N_TELLING_HABITS].copy(),
            )

        tried, chunks_with_word = (
            [],
            np.bincount(training.rows.presence.indices, minlength=len(space.words)),
        )
        for held_out in np.unique(fold[fold >= 0]).tolist():
            scorer, rows = fit(held_out), np.flatnonzero(fold == held_out)
            some = rows[:: -(-len(rows) * N_FOLDS // MOST_SHORT_TRIALS)]
            openings = chunks.openings(some, SHORT_SHARE)
            short, whole = (
                Observed.of(openings, training.reader.rows(openings), paper_space),
                observed.take(rows),
            )
            # Words that only this fold has are as new to its model as unknown ones.
            unseen = (
                np.bincount(whole.style.presence.indices, minlength=len(space.words))
                == chunks_with_word
            )
            for seen in (short, whole):
                seen.style.unknown[:] += seen.style.presence @ unseen
            parts = scorer.parts(whole, chunks.n_threads)
            tried.append(
                [
                    (
                        scorer,
                        short,
                        scorer.parts(short, chunks.n_threads),
                        some,
                        np.arange(len(some)),
                    ),
                    (scorer, whole, parts, rows, np.arange(len(rows))),
                    (scorer, whole, parts, rows, plan.take(rows).runs(LONG_CHUNKS)),
                ]
            )
        # Each part gets an equal say: as much spread on held-out chunks as the other.
        spread = np.concatenate([levels[1][2] for levels in tried]).std(axis=(0, 2))
        scales = 1 / np.maximum(spread, 1e-12)

        def trials(level: int, offsets: Any) -> Trials:
            by_fold = (_trials(*levels[level], plan, scales, offsets) for levels in tried)
            return Trials(*map(np.concatenate, zip(*by_fold, strict=True)))

        offsets = margin_offsets(trials(1, 0))
        calibration = Calibration.learn([trials(level, offsets) for level in range(3)], whole_works)
        return cls(space, paper_space, fit(None), scales, offsets, calibration)

    def observe(self, chunks: Chunks) -> tuple[Observed, Floats, StyleReader]:
        """The chunks' features and their scores for each author."""
        reader = self.space.reader(chunks.tokens.lexicon, chunks.n_threads)
        observed = Observed.of(chunks, reader.rows(chunks), self.paper_space)
        return (
            observed,
            self.part_scales @ self.scorer.parts(observed, chunks.n_threads) + self.offsets,
            reader,
        )

    def evidence(
        self,
        chunks: Chunks,
        reader: StyleReader,
        observed: Observed,
        rows: slice,
        first: int,
        second: int,
    ) -> tuple[Floats, Callable[[int], str]]:
        """What each word of one text adds to the score of one author over another's, and a way to name each."""
        share = observed.n_words[rows] / max(observed.n_words[rows].sum(), 1)
        weights, model = self.scorer.weights, self.scorer.paper
        if weights is None:
            assert model is not None and observed.paper is not None and self.paper_space is not None
            features = assemble(observed.paper.take(rows), model.selected)
            terms = np.tensordot(
                share, [model.classifier.contributions(row[None]) for row in features], 1
            )
            return self.part_scales[0] * (terms[first] - terms[second]), self.paper_space.names(
                model.selected
            ).__getitem__
        # Only the words that the text has are looked at, since the vocabulary may be far larger.
        counts = chunks.tokens.count(chunks.starts[rows][:1], chunks.ends[rows][-1:], n_threads=1)
        ids, uses, presence = counts.indices, counts.data, observed.style.presence
        columns = reader.column_of[ids]
        used = _weighted_sum(
            presence,
            rows,
            share / np.maximum(np.diff(presence.indptr[rows.start : rows.stop + 1]), 1),
        )
        by_word = (
            used[columns]
            * (columns >= 0)
            * (weights.words[first, columns] - weights.words[second, columns])
        )
        mean = _weighted_sum(observed.style.profile, rows, share)
        by_habit = (
            self.part_scales[1]
            * (mean - weights.centre)
            * (weights.habits[first] - weights.habits[second])
        )
        # A habit's part is shared among the words that have it, by how often each occurs.
        owner = np.repeat(np.arange(len(ids)), reader.bounds[ids + 1] - reader.bounds[ids])
        habits = reader.habits[
            reader.bounds[ids][owner] + np.arange(len(owner)) - np.searchsorted(owner, owner)
        ]
        shares = uses[owner] / np.bincount(habits, uses[owner])[habits]
        totals = self.part_scales[0] * by_word + np.bincount(
            owner, by_habit[habits] * shares, len(ids)
        )
        pairs, pair_names = self.space.pairs

        def name(place: int) -> str:
            return (
                chunks.tokens.lexicon.strings([ids[place]])[0]
                if place < len(ids)
                else pair_names[place - len(ids)]
            )

        return np.append(totals, by_habit[pairs] * (mean[pairs] > 0)), name


def _weighted_sum(matrix: sparse.csr_array, rows: slice, weights: Floats) -> NDArray[Any]:
    bounds = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(bounds[0], bounds[-1])
    return np.bincount(
        matrix.indices[entries],
        matrix.data[entries] * weights.repeat(np.diff(bounds)),
        matrix.shape[1],
    )


def _trials(
    scorer: Scorer,
    observed: Observed,
    parts: Floats,
    rows: NDArray[np.intp],
    passage: NDArray[np.intp],
    plan: Plan,
    scales: Floats,
    offsets: Any,
) -> Trials:
    mean, n_words = averaging(passage, observed.n_words, int(passage[-1]) + 1)
    first = rows[np.flatnonzero(np.diff(passage, prepend=-1))]
    scores = mean @ (scales @ parts + offsets)
    strangeness = scorer.strangeness(mean @ observed.style.common, scores.argmax(axis=1))
    return Trials(
        n_words, plan.author[first], plan.group[first], scores, strangeness, mean @ observed.novelty
    )
