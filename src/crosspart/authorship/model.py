"""AuthorModel: all that a fit learns, and the scores and probabilities that follow from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from crosspart._utils.saving import Saved
from crosspart._utils.types import Array, Fields, Floats, Mask
from crosspart.authorship.calibration import Calibration
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.default import DefaultScorer
from crosspart.authorship.grouping import group_starts
from crosspart.authorship.judging import Judge
from crosspart.authorship.markers import StyleMarkers
from crosspart.authorship.options import Options
from crosspart.authorship.outsiders import OutsiderBar
from crosspart.authorship.paper_models import PaperScorer
from crosspart.authorship.passages import Passages, ScoredChunks
from crosspart.authorship.profiles import AuthorProfiles
from crosspart.authorship.reading import DisputedTexts, Reader, read_disputed
from crosspart.authorship.scoring import Scorer
from crosspart.authorship.shortness import LengthBias
from crosspart.text.tokens import as_texts

SAVED_KIND = "Attributor"
# These bound the memory that predictions take for the chunks' features, and for their scores.
CHARACTERS_AT_ONCE = 2**24
CHARACTERS_TIMES_AUTHORS_AT_ONCE = 2**31
CHARACTERS_FOR_A_TEXT = 500  # each takes as much memory as this many, however short it is


class ScoredTexts(NamedTuple):
    """Some disputed texts, read and scored."""

    read: DisputedTexts
    chunks: Chunks
    features: object  # of the chunks, in the scorer's own form
    passages: Passages  # one for each text
    out_of_vocabulary: Mask


@dataclass(frozen=True, kw_only=True)
class AuthorModel:
    """The authors, as `learn_authors` found them. `Attributor` documents its use.

    Its tables have a row for each candidate, and then for each author of the background. The parts
    that may be None are lacking in models of format 1, and `length_bias` also in the paper's models
    and in those of short messages.
    """

    options: Options
    authors: Array  # the candidates
    notes: list[str]
    chunk_words: int  # the length that was used, even if the options left it open
    window_chunks: int = 1  # how many are judged together, for each stretch of a long text
    reader: Reader | None
    markers: StyleMarkers
    scorer: Scorer[Any]
    length_bias: LengthBias | None
    component_scales: Floats
    intercepts: Floats
    profiles: AuthorProfiles
    calibration: Calibration
    bar: OutsiderBar | None

    @property
    def n_authors(self) -> int:
        """The candidates and the background's authors together."""
        return len(self.intercepts)

    @property
    def judge(self) -> Judge:
        """What decides on scored passages."""
        return Judge(len(self.authors), self.profiles, self.calibration, self.bar)

    def predict(self, texts: Iterable[str]) -> Array:
        """Return the best candidate for each text."""
        scores, _ = self._score_in_batches(as_texts(texts))
        return self.authors[scores.argmax(axis=1)]

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Return calibrated probabilities, as texts x candidates."""
        scores, n_words = self._score_in_batches(as_texts(texts))
        return self.calibration.probabilities(scores, n_words)

    def score(self, texts: Sequence[str], names: Sequence[str] | None = None) -> ScoredTexts:
        """Cut at least one text into chunks, score them, and average the scores of each text."""
        read = read_disputed(self.reader, texts, self.options, names)
        chunks = read.judged.cut(self.chunk_words)
        style = self.markers.measure(chunks)
        features = self.scorer.extract(style)
        components = self.scorer.score(features)
        if self.length_bias is not None:
            components -= self.length_bias.at(chunks.n_words)
        scored_chunks = ScoredChunks(
            n_words=chunks.n_words,
            scores=self.component_scales @ components + self.intercepts,
            n_out_of_vocabulary=style.n_out_of_vocabulary,
            common_profile=style.common_profile,
        )
        passages = Passages.of_runs(scored_chunks, chunks.text)
        out_of_vocabulary = self.calibration.is_out_of_vocabulary(
            passages.oov_rates, passages.n_words
        )
        passages.scores[out_of_vocabulary] = 0  # a text that cannot be read favours nobody
        return ScoredTexts(read, chunks, features, passages, out_of_vocabulary)

    def _score_in_batches(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the candidates' scores and the length of each text, and keep nothing else."""
        scores = np.zeros((len(texts), len(self.authors)))
        n_words = np.zeros(len(texts))
        for batch in batches(texts, self.n_authors):
            passages = self.score(texts[batch]).passages
            scores[batch] = passages.scores[:, : len(self.authors)]
            n_words[batch] = passages.n_words
        return scores, n_words

    def to_saved(self) -> Saved:
        """Describe the model as plain data, which loads as an `Attributor` too."""
        fitted = {
            "authors": self.authors,
            "notes": self.notes,
            "chunk_words": self.chunk_words,
            "window_chunks": self.window_chunks,
            "reader": self.reader and self.reader.to_fields(),
            "markers": self.markers.to_fields(),
            "scorer": self.scorer.to_fields(),
            "length_bias": self.length_bias and self.length_bias.to_fields(),
            "component_scales": self.component_scales,
            "intercepts": self.intercepts,
            "profiles": self.profiles.to_fields(),
            "calibration": self.calibration.to_fields(),
            "bar": self.bar and self.bar.to_fields(),
        }
        return Saved(SAVED_KIND, dict(vars(self.options)), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved` described."""
        fitted = saved.fitted
        reader, length_bias, bar = map(fitted.get, ("reader", "length_bias", "bar"))
        return cls(
            options=Options(**saved.parameters),
            authors=fitted["authors"],
            notes=fitted["notes"],
            chunk_words=fitted["chunk_words"],
            window_chunks=fitted.get("window_chunks", 3),
            reader=Reader.from_fields(reader) if reader else None,
            markers=StyleMarkers.from_fields(fitted["markers"]),
            scorer=_scorer_from_fields(fitted["scorer"]),
            length_bias=LengthBias.from_fields(length_bias) if length_bias else None,
            component_scales=fitted["component_scales"],
            intercepts=fitted["intercepts"],
            profiles=AuthorProfiles.from_fields(fitted["profiles"]),
            calibration=Calibration.from_fields(fitted["calibration"]),
            bar=OutsiderBar.from_fields(bar) if bar else None,
        )


def _scorer_from_fields(fields: Fields) -> Scorer[Any]:
    if fields["kind"] == DefaultScorer.KIND:
        return DefaultScorer.from_fields(fields)
    if fields["kind"] == PaperScorer.KIND:
        return PaperScorer.from_fields(fields)
    raise ValueError(f"{fields['kind']!r} is not a kind of scorer")


def batches(texts: Sequence[str], n_authors: int) -> Iterator[slice]:
    """Divide the texts into runs that can each be scored in little memory."""
    # What is not a string is left for the scanner to refuse.
    lengths = np.array([len(text) if isinstance(text, str) else 0 for text in texts], np.int64)
    at_once = min(CHARACTERS_AT_ONCE, CHARACTERS_TIMES_AUTHORS_AT_ONCE // n_authors)
    batch = np.maximum(lengths, CHARACTERS_FOR_A_TEXT).cumsum() // at_once
    for start, end in pairwise([*group_starts(batch).tolist(), len(texts)]):
        yield slice(start, end)
