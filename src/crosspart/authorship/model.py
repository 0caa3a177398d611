"""AuthorModel: all that a fit learns, and the probabilities and verdicts that follow from it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from crosspart._utils.saving import Saved
from crosspart._utils.types import Array, Fields, Floats, Mask
from crosspart.authorship import deciding
from crosspart.authorship.calibration import Calibration
from crosspart.authorship.chunks import ScannedTexts
from crosspart.authorship.default import DefaultScorer
from crosspart.authorship.grouping import group_starts
from crosspart.authorship.markers import StyleMarkers
from crosspart.authorship.options import Options, reported_settings
from crosspart.authorship.paper_models import PaperScorer
from crosspart.authorship.passages import Passages, ScoredChunks
from crosspart.authorship.profiles import AuthorProfiles
from crosspart.authorship.scoring import Comparison, Scorer
from crosspart.authorship.verdicts import ATTRIBUTED, Candidate, Evidence, Stretch, Verdict
from crosspart.text.tokens import as_texts

SAVED_KIND = "Attributor"
CHARACTERS_AT_ONCE = 2**24  # bounds the memory that predictions take for the chunks' features


class _ScoredTexts(NamedTuple):
    """Some disputed texts, read and scored."""

    passages: Passages  # one for each text
    out_of_vocabulary: Mask
    chunk_rows: list[slice]  # of each text
    features: object  # of the chunks, in the scorer's own form


@dataclass(frozen=True, kw_only=True)
class AuthorModel:
    """The candidate authors, as `learn_authors` found them. `Attributor` documents its use."""

    options: Options
    authors: Array
    notes: list[str]
    chunk_words: int  # the length that was used, even if the options left it open
    markers: StyleMarkers
    scorer: Scorer[Any]
    component_scales: Floats
    intercepts: Floats
    profiles: AuthorProfiles
    calibration: Calibration

    def predict(self, texts: Iterable[str]) -> Array:
        """Return the best candidate for each text."""
        scores, _ = self._score_in_batches(as_texts(texts))
        return self.authors[scores.argmax(axis=1)]

    def predict_proba(self, texts: Iterable[str]) -> Floats:
        """Return calibrated probabilities, as texts x authors."""
        scores, n_words = self._score_in_batches(as_texts(texts))
        return self.calibration.probabilities(scores, n_words)

    def attribute(
        self,
        texts: Iterable[str],
        names: Iterable[str] | None = None,
        parameters: Fields | None = None,
    ) -> list[Verdict]:
        """Return the verdict on each text. Its settings show `parameters`, or else the options."""
        texts = as_texts(texts)
        names = _name_texts(names, len(texts))
        if not texts:
            return []
        if parameters is None:
            parameters = vars(self.options)
        settings = reported_settings(
            parameters | {"chunk_words": self.chunk_words}, self.options.model
        )
        scored = self._score(texts, names)
        probabilities, outsider = self._judge(scored.passages)
        return [
            self._verdict(
                scored,
                text,
                name=name,
                probabilities=probabilities[text],
                outsider=bool(outsider[text]),
                settings=settings,
            )
            for text, name in enumerate(names)
        ]

    def _score(self, texts: Sequence[str], names: Sequence[str] | None = None) -> _ScoredTexts:
        """Cut at least one text into chunks, score them, and average the scores of each text."""
        chunks = ScannedTexts.for_model(texts, self.options, names).cut(self.chunk_words)
        style = self.markers.measure(chunks)
        features = self.scorer.extract(style)
        scored_chunks = ScoredChunks(
            n_words=chunks.n_words,
            scores=self.component_scales @ self.scorer.score(features) + self.intercepts,
            n_out_of_vocabulary=style.n_out_of_vocabulary,
            common_profile=style.common_profile,
        )
        passages = Passages.of_runs(scored_chunks, chunks.text)
        out_of_vocabulary = self.calibration.is_out_of_vocabulary(
            passages.oov_rates, passages.n_words
        )
        passages.scores[out_of_vocabulary] = 0  # a text that cannot be read favours nobody
        edges = [*group_starts(chunks.text).tolist(), len(chunks)]
        chunk_rows = [slice(start, end) for start, end in pairwise(edges)]
        return _ScoredTexts(passages, out_of_vocabulary, chunk_rows, features)

    def _score_in_batches(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Return the scores and the length of each text, and keep nothing else."""
        scores = np.zeros((len(texts), len(self.authors)))
        n_words = np.zeros(len(texts))
        for batch in _batches(texts):
            passages = self._score(texts[batch]).passages
            scores[batch] = passages.scores
            n_words[batch] = passages.n_words
        return scores, n_words

    def _judge(self, passages: Passages) -> tuple[Floats, Mask]:
        """Return the probabilities for each passage, and whether no candidate fits it."""
        outsider = self.calibration.is_outsider(
            scores=passages.scores,
            distances=passages.distances(self.profiles),
            oov_rates=passages.oov_rates,
            n_words=passages.n_words,
        )
        return self.calibration.probabilities(passages.scores, passages.n_words), outsider

    def _verdict(
        self,
        scored: _ScoredTexts,
        text: int,
        *,
        name: str,
        probabilities: Floats,
        outsider: bool,
        settings: Fields,
    ) -> Verdict:
        n_words = int(scored.passages.n_words[text])
        too_short = n_words < self.options.min_words
        out_of_vocabulary = bool(scored.out_of_vocabulary[text])
        if out_of_vocabulary:
            # They are level already; this drops the rounding error of the calibration.
            probabilities = np.full(len(self.authors), 1 / len(self.authors))

        ranking = np.argsort(-probabilities, kind="stable")
        candidates = list(
            map(Candidate, self.authors[ranking].tolist(), probabilities[ranking].tolist())
        )
        outcome = deciding.choose_outcome(
            candidates, too_short=too_short, outsider=outsider or out_of_vocabulary
        )
        verdict = Verdict(
            name=name,
            author=candidates[0].author if outcome == ATTRIBUTED else None,
            outcome=outcome,
            n_words=n_words,
            candidates=candidates,
            foreign=out_of_vocabulary and not too_short,
            settings=settings,
        )
        if too_short or out_of_vocabulary:
            return verdict
        words_for, words_against = self._evidence(scored, text, ranking[0], ranking[1])
        rolling = self._rolling(scored.passages.chunks, scored.chunk_rows[text])
        return replace(verdict, words_for=words_for, words_against=words_against, rolling=rolling)

    def _evidence(
        self, scored: _ScoredTexts, text: int, first_author: int, second_author: int
    ) -> tuple[list[Evidence], list[Evidence]]:
        """Return the words of a text that speak for the first author, and for the second."""
        rows = scored.chunk_rows[text]
        n_words = scored.passages.n_words[text]
        comparison = Comparison(
            rows=rows,
            chunk_shares=scored.passages.chunks.n_words[rows] / max(n_words, 1),
            first_author=first_author,
            second_author=second_author,
            component_scales=self.component_scales,
        )
        contributions = self.scorer.explain(scored.features, comparison)
        inverse_temperature = float(self.calibration.inverse_temperature(n_words))
        return deciding.strongest_evidence(contributions, inverse_temperature)

    def _rolling(self, chunks: ScoredChunks, rows: slice) -> list[Stretch]:
        """Judge each chunk of a long text together with its neighbours."""
        if rows.stop - rows.start < deciding.MIN_ROLLING_CHUNKS:
            return []
        windows = Passages.of_windows(chunks, deciding.rolling_windows(rows))
        probabilities, outsider = self._judge(windows)
        return deciding.list_stretches(
            chunks.n_words[rows], probabilities, outsider, self.authors.tolist()
        )

    def to_saved(self) -> Saved:
        """Describe the model as plain data, which loads as an `Attributor` too."""
        fitted = {
            "authors": self.authors,
            "notes": self.notes,
            "chunk_words": self.chunk_words,
            "markers": self.markers.to_fields(),
            "scorer": self.scorer.to_fields(),
            "component_scales": self.component_scales,
            "intercepts": self.intercepts,
            "profiles": self.profiles.to_fields(),
            "calibration": self.calibration.to_fields(),
        }
        return Saved(SAVED_KIND, dict(vars(self.options)), fitted)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        """Rebuild what `to_saved` described."""
        fitted = saved.fitted
        return cls(
            options=Options(**saved.parameters),
            authors=fitted["authors"],
            notes=fitted["notes"],
            chunk_words=fitted["chunk_words"],
            markers=StyleMarkers.from_fields(fitted["markers"]),
            scorer=_scorer_from_fields(fitted["scorer"]),
            component_scales=fitted["component_scales"],
            intercepts=fitted["intercepts"],
            profiles=AuthorProfiles.from_fields(fitted["profiles"]),
            calibration=Calibration.from_fields(fitted["calibration"]),
        )


def _scorer_from_fields(fields: Fields) -> Scorer[Any]:
    if fields["kind"] == DefaultScorer.KIND:
        return DefaultScorer.from_fields(fields)
    if fields["kind"] == PaperScorer.KIND:
        return PaperScorer.from_fields(fields)
    raise ValueError(f"{fields['kind']!r} is not a kind of scorer")


def _name_texts(names: Iterable[str] | None, n_texts: int) -> list[str]:
    if names is None:
        return [f"text {index}" for index in range(n_texts)]
    names = list(names)
    if len(names) != n_texts:
        raise ValueError(f"there are {len(names)} names for {n_texts} texts")
    return names


def _batches(texts: Sequence[str]) -> Iterator[slice]:
    """Divide the texts into runs of about CHARACTERS_AT_ONCE."""
    # What is not a string is left for the scanner to refuse.
    lengths = [len(text) if isinstance(text, str) else 0 for text in texts]
    batch = np.array(lengths, np.int64).cumsum() // CHARACTERS_AT_ONCE
    for start, end in pairwise([*group_starts(batch).tolist(), len(texts)]):
        yield slice(start, end)
