"""The default method: geometric naive Bayes over words, and a discriminant over style markers."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._utils.types import Codes, Fields, Floats, Indices, Mask
from crosspart.authorship.discriminant import Discriminant, fit_discriminant
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments
from crosspart.authorship.scoring import N_WORDS_SHOWN, Contests, Contributions
from crosspart.authorship.word_model import WordModel, fit_word_model
from crosspart.kernels.bayes import Likelihood, class_scores

WORD_COMPONENT = 0
MARKER_COMPONENT = 1


@dataclass
class DefaultTrainer:
    """The `Trainer` of the default method."""

    style: StyleFeatures
    labels: ChunkLabels

    def fit(self, kept: Mask, moments: ProfileMoments) -> "DefaultScorer":
        """Fit both components to the chunks that are kept."""
        words = fit_word_model(self.style.presence, self.labels, kept, self.style.chunks.n_threads)
        return DefaultScorer(words, fit_discriminant(moments))

    def features(self, rows: Indices) -> StyleFeatures:
        """Return the features of some of the known chunks."""
        return self.style.take(rows)


class _KernelTables(NamedTuple):
    """The weights of both components, laid out for the scoring kernel."""

    words: Likelihood
    markers: Likelihood


@dataclass
class DefaultScorer:
    """The `Scorer` of the default method: two components, both linear."""

    KIND: ClassVar[str] = "default"  # in a saved model

    words: WordModel
    discriminant: Discriminant

    @cached_property
    def _tables(self) -> _KernelTables:
        weights, centre = self.discriminant.weights, self.discriminant.centre
        return _KernelTables(Likelihood(self.words.weights), Likelihood(weights, -weights @ centre))

    def __reduce__(self) -> tuple[type[Self], tuple[WordModel, Discriminant]]:
        # The kernel's tables cannot be pickled or copied, so the copy makes its own.
        return type(self), (self.words, self.discriminant)

    def extract(self, style: StyleFeatures) -> StyleFeatures:
        """Return the features as they are."""
        return style

    def score(self, style: StyleFeatures, /) -> Floats:
        """Return chunks x components x authors."""
        n_authors = len(self.words.weights)
        no_prior = np.zeros(n_authors)
        n_threads = style.chunks.n_threads
        by_words = class_scores(style.presence, [self._tables.words], no_prior, n_threads=n_threads)
        by_words /= _n_distinct_words(style.presence)[:, None]
        by_markers = class_scores(
            style.profile, [self._tables.markers], no_prior, n_threads=n_threads
        )
        components = np.empty((len(style.chunks), 2, n_authors))
        components[:, WORD_COMPONENT] = by_words + self.words.corrections
        components[:, MARKER_COMPONENT] = by_markers + self.discriminant.corrections
        is_empty = np.diff(style.profile.indptr) == 0
        components[is_empty] = 0
        return components

    def explain(self, style: StyleFeatures, contests: Contests, /) -> Contributions:
        """Weigh the distinct words of each text, and its pair markers."""
        chunks, index = style.chunks, style.marker_index
        lexicon, pairs = chunks.tokens.lexicon, index.markers.pairs
        explainer = _scan.Explainer(
            tokens=chunks.tokens.tokens,
            starts=chunks.starts,
            ends=chunks.ends,
            chunk_shares=contests.chunk_shares,
            word_shares=contests.chunk_shares / _n_distinct_words(style.presence),
            profile=style.profile,
            column_of=index.vocabulary_column,
            bounds=index.bounds,
            markers=index.word_markers,
            pairs=pairs.markers,
        )
        items, strengths = explainer.explain(
            np.column_stack(contests[:4]).astype(np.int64),
            word_weights=self.words.weights,
            marker_weights=np.ascontiguousarray(self.discriminant.weights),
            centre=self.discriminant.centre,
            word_scale=contests.component_scales[WORD_COMPONENT],
            marker_scale=contests.component_scales[MARKER_COMPONENT],
            most=N_WORDS_SHOWN,
        )

        def names(chosen: Codes) -> list[str]:
            words = lexicon.strings(np.minimum(chosen, len(lexicon) - 1))
            return [
                word if item < len(lexicon) else pairs.names[item - len(lexicon)]
                for word, item in zip(words, chosen.tolist(), strict=True)
            ]

        return Contributions(items, strengths, names)

    def to_fields(self) -> Fields:
        """Return what is saved."""
        return {
            "kind": self.KIND,
            "word_weights": self.words.weights,
            "word_corrections": self.words.corrections,
            "marker_weights": self.discriminant.weights,
            "marker_centre": self.discriminant.centre,
            "marker_corrections": self.discriminant.corrections,
        }

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Rebuild what `to_fields` described."""
        return cls(
            WordModel(weights=fields["word_weights"], corrections=fields["word_corrections"]),
            Discriminant(
                weights=fields["marker_weights"],
                centre=fields["marker_centre"],
                corrections=fields["marker_corrections"],
            ),
        )


def _n_distinct_words(presence: sparse.csr_array) -> Codes:
    """Return how many words of the vocabulary each chunk has, or 1 for none, as a divisor."""
    return np.maximum(np.diff(presence.indptr), 1)
