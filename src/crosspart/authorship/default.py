"""The default method: geometric naive Bayes over words, and a discriminant over style markers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from crosspart import _scan
from crosspart._utils.matrix import sum_rows
from crosspart._utils.types import Codes, Fields, Floats, Indices, Mask
from crosspart.authorship.discriminant import Discriminant, fit_discriminant
from crosspart.authorship.folds import ChunkLabels
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments
from crosspart.authorship.scoring import Contest, Contributions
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

    def explain(
        self, style: StyleFeatures, contests: Sequence[Contest], /
    ) -> Iterator[Contributions]:
        """Give a value to each distinct word of each text, and then to each pair marker."""
        scratch = np.full(len(style.chunks.tokens.lexicon), -1, np.int32)
        return (self._explain_text(style, contest, scratch) for contest in contests)

    def _explain_text(
        self, style: StyleFeatures, contest: Contest, scratch: Codes
    ) -> Contributions:
        chunks, index, rows = style.chunks, style.marker_index, contest.rows
        # Only the words that the text has are looked at, since the vocabulary may be far larger.
        chunk_weights = contest.chunk_shares / _n_distinct_words(style.presence, rows)
        word_ids, word_counts, presence = _scan.weigh_words(
            chunks.tokens.tokens, chunks.starts[rows], chunks.ends[rows], chunk_weights, scratch
        )
        text_profile = sum_rows(style.profile, rows, contest.chunk_shares)
        by_marker = self._marker_contributions(text_profile, contest)
        by_word = self._word_contributions(index.vocabulary_column[word_ids], presence, contest)
        by_word += _scan.share_among_words(
            by_marker, index.bounds, index.word_markers, word_ids, word_counts
        )
        pairs = index.markers.pairs
        by_pair = by_marker[pairs.markers] * (text_profile[pairs.markers] > 0)  # 0 if absent

        def names(places: Indices) -> list[str]:
            words = chunks.tokens.lexicon.strings(word_ids.take(places, mode="clip"))
            return [
                word if place < len(word_ids) else pairs.names[place - len(word_ids)]
                for word, place in zip(words, places.tolist(), strict=True)
            ]

        return Contributions(np.append(by_word, by_pair), names)

    def _word_contributions(self, columns: Codes, presence: Floats, contest: Contest) -> Floats:
        """Return what each of the text's words adds through the word component."""
        weights = self.words.weights
        lead = weights[contest.first_author].take(columns) - weights[contest.second_author].take(
            columns
        )
        return contest.component_scales[WORD_COMPONENT] * (presence * lead) * (columns >= 0)

    def _marker_contributions(self, text_profile: Floats, contest: Contest) -> Floats:
        """Return what each marker adds by being more or less used than at the centre."""
        weights = self.discriminant.weights
        lead = weights[contest.first_author] - weights[contest.second_author]
        excess = text_profile - self.discriminant.centre
        return contest.component_scales[MARKER_COMPONENT] * excess * lead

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


def _n_distinct_words(presence: sparse.csr_array, rows: slice = slice(None)) -> Codes:
    """Return how many words of the vocabulary each chunk has, or 1 for none, as a divisor."""
    starts, ends = presence.indptr[:-1], presence.indptr[1:]
    return np.maximum(ends[rows] - starts[rows], 1)
