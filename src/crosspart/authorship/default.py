"""The default method: GeometricNB over words, plus a discriminant that ignores what varies within an author."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crosspart._utils.matrix import as_csr
from crosspart.authorship.reading import Chunks, Plan, summing
from crosspart.authorship.style import StyleReader, StyleRows, StyleSpace
from crosspart.kernels.bayes import Floats, Likelihood, class_counts, class_scores
from crosspart.naive_bayes.models import GeometricNB

MOST_SECTIONS = 240
UNEQUAL = (
    2.5  # beyond this ratio between authors' amounts of text, the handicap is worth simulating
)
BETWEEN_WORKS = 3  # variation between an author's works counts this many times that between chunks
NUISANCE = 2  # how far the directions in which an author's sections differ are discounted


@dataclass
class Sections:
    """Runs of chunks, summed once so that each fold needs only these."""

    plan: Plan
    first_chunk: NDArray[np.intp]
    sizes: NDArray[np.float32]
    means: NDArray[np.float32]
    squares: NDArray[
        np.float32
    ]  # each habit's sum of squares, by fold; the first row is never held out

    @classmethod
    def of(
        cls, rows: StyleRows, plan: Plan, fold: NDArray[np.intp], n_threads: int | None
    ) -> "Sections":
        run = plan.runs(max(round(len(plan.group) / MOST_SECTIONS), 2))
        opens = (np.diff(run, prepend=-1) != 0) | (np.diff(fold, prepend=-2) != 0)
        section, first = np.cumsum(opens) - 1, np.flatnonzero(opens)
        sizes = np.bincount(section).astype(np.float32)
        means = class_counts(rows.profile, section, len(first), n_threads=n_threads).astype(
            np.float32
        )
        means /= sizes[:, None]
        squares = as_csr(
            sparse.csr_array,
            (rows.profile.data**2, rows.profile.indices, rows.profile.indptr),
            rows.profile.shape,
        )
        by_fold = class_counts(squares, fold + 1, int(fold.max()) + 2, n_threads=n_threads).astype(
            np.float32
        )
        return cls(
            Plan(plan.author[first], plan.group[first], plan.n_authors),
            first,
            sizes,
            means,
            by_fold,
        )


@dataclass
class Weights:
    """Two linear scores for each author, from the words and from the habits."""

    words: Floats  # authors x words
    habits: Floats  # authors x habits
    centre: Floats  # the mean profile
    handicaps: Floats  # 2 x authors: what each score loses by the noise of a small sample

    @cached_property
    def _likelihoods(self) -> tuple[Likelihood, Likelihood]:
        return Likelihood(self.words), Likelihood(self.habits, -self.habits @ self.centre)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_likelihoods"}

    def parts(self, rows: StyleRows, n_threads: int | None) -> Floats:
        """The two scores of each chunk, as chunks x 2 x authors."""
        none = np.zeros(len(self.words))
        by_words, by_habits = (
            class_scores(matrix, [likelihood], none, n_threads=n_threads)
            for matrix, likelihood in zip(
                (rows.presence, rows.profile), self._likelihoods, strict=True
            )
        )
        by_words /= np.maximum(np.diff(rows.presence.indptr), 1)[:, None]
        has_words = np.diff(rows.profile.indptr) > 0
        return (np.stack([by_words, by_habits], axis=1) + self.handicaps) * has_words[:, None, None]


class Training:
    """The known texts, ready for a model to be fitted with any fold held out."""

    def __init__(
        self, chunks: Chunks, plan: Plan, fold: NDArray[np.intp], space: StyleSpace
    ) -> None:
        self.plan, self.fold, self.n_threads = plan, fold, chunks.n_threads
        self.reader: StyleReader = space.reader(chunks.tokens.lexicon, self.n_threads)
        self.rows = self.reader.rows(chunks)
        self.sections = Sections.of(self.rows, plan, fold, self.n_threads)

    def _geometric(self, kept: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """Each word's weight for each author, and what each author loses by the size of their sample."""
        presence, plan = self.rows.presence, self.plan
        model = GeometricNB(n_threads=self.n_threads).fit(
            presence, plan.author, subsets=plan.group, sample_weight=kept
        )
        table, handicap = model.feature_log_prob_, np.zeros(plan.n_authors)
        sizes = np.bincount(plan.group, np.diff(presence.indptr) * kept)
        totals = np.bincount(plan.group_author, sizes)
        if totals.max() > UNEQUAL * totals.min():
            # Fit the model to works of the same sizes drawn from one common law: any difference is the sizes'.
            common = np.exp(table).mean(axis=0)
            drawn = np.random.default_rng(0).poisson(np.outer(sizes, common))
            null = GeometricNB(n_threads=1).fit(
                drawn, plan.group_author, subsets=np.arange(len(sizes))
            )
            handicap = -null.feature_log_prob_ @ common / common.sum()
        return table - table.mean(axis=0), handicap - handicap.mean()

    def profiles(self, held_out: int | None) -> tuple[NDArray[np.float32], ...]:
        """Each author's mean profile and its noise, each habit's variance, and how sections depart from authors."""
        sections = self.sections
        kept = np.flatnonzero(self.fold[sections.first_chunk] != held_out)
        plan, sizes, means = sections.plan.take(kept), sections.sizes[kept], sections.means[kept]
        group_author = plan.group_author
        group_sizes = np.bincount(plan.group, sizes)
        groups = summing(plan.group, len(group_sizes), sizes / group_sizes[plan.group]) @ means
        # A long work says more of its author than a short one, but far from in proportion.
        say = np.sqrt(group_sizes)
        authors = (
            summing(
                group_author, plan.n_authors, say / np.bincount(group_author, say)[group_author]
            )
            @ groups
        )
        squares = sections.squares[np.arange(len(sections.squares)) - 1 != held_out].sum(axis=0)
        within = (squares - group_sizes.astype(np.float32) @ groups**2) / max(
            sizes.sum() - len(groups), 1
        )
        between = ((groups - authors[group_author]) ** 2).sum(axis=0) / max(
            len(groups) - plan.n_authors, 1
        )
        variance = np.maximum(within, 0) + BETWEEN_WORKS * between
        # No habit is steadier than chance allows: about one entry's worth for each time it is used.
        entry = float(self.rows.profile.data[:100_000].mean())
        floor = 0.05 * entry * authors.mean(axis=0) + entry**2 / max(sizes.sum(), 1)
        variance = (variance + floor).astype(np.float32)
        noise = (np.maximum(within, 0) / variance).sum() / np.bincount(group_author, group_sizes)
        return authors, noise, variance, means - authors[plan.author]

    def fit(self, held_out: int | None) -> tuple[Weights, NDArray[np.float32], NDArray[np.float32]]:
        """The weights, and the authors' profiles with their variances, without the chunks of one fold."""
        authors, noise, variance, departures = self.profiles(held_out)
        centre, deviation = authors.mean(axis=0), np.sqrt(variance)
        targets = (authors - centre) / deviation
        departures = departures[:: -(-len(departures) // (4 * MOST_SECTIONS))]
        departures *= np.float32(np.sqrt(NUISANCE / len(departures))) / deviation
        # (I + D'D)^-1 by the Woodbury identity, so the system is sections x sections, not habits x habits.
        gram = (departures @ departures.T).astype(np.float64) + np.eye(len(departures))
        habits = (
            targets
            - np.linalg.solve(gram, departures @ targets.T).T.astype(np.float32) @ departures
        )
        norms = np.sqrt(np.maximum((targets * habits).sum(axis=1), 1e-12))
        habits /= norms[:, None] * deviation
        # An author's noise is also in the centre, and so counts against them in every text.
        handicap = (noise - noise.mean()) / len(noise) / norms
        habits = habits.astype(np.float64) - habits.mean(axis=0)
        words, word_handicap = self._geometric(self.fold != held_out)
        handicaps = np.array([word_handicap, handicap - handicap.mean()])
        return Weights(words, habits, centre.astype(np.float64), handicaps), authors, variance
