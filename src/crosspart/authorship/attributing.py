"""The verdict on each disputed text: its outcome, its evidence, and who wrote which part."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from crosspart._utils.names import name_texts
from crosspart._utils.types import Fields, Floats, Indices, Label
from crosspart.authorship.evidence import list_evidence
from crosspart.authorship.judging import Judgements
from crosspart.authorship.model import AuthorModel, batches
from crosspart.authorship.options import reported_settings
from crosspart.authorship.passages import Passages
from crosspart.authorship.placing import Placer
from crosspart.authorship.scoring import Contests
from crosspart.authorship.segments import find_segments, may_change_hands
from crosspart.authorship.verdicts import (
    ALREADY_KNOWN,
    ATTRIBUTED,
    BACKGROUND,
    MIXED,
    NONE_OF_THESE,
    TOO_LITTLE_TEXT,
    Candidate,
    Stretch,
    Verdict,
)
from crosspart.text.tokens import as_texts

MIN_ROLLING_CHUNKS = 4  # a shorter text has too few for a pattern to show


def attribute_texts(
    model: AuthorModel,
    texts: Iterable[str],
    names: Iterable[str] | None = None,
    parameters: Fields | None = None,
) -> list[Verdict]:
    """Return the verdict on each text. Its settings show `parameters`, or else the options."""
    texts = as_texts(texts)
    names = name_texts(names, len(texts))
    if parameters is None:
        parameters = vars(model.options)
    settings = reported_settings(
        parameters | {"chunk_words": model.chunk_words}, model.options.model
    )
    return [
        verdict
        for batch in batches(texts, model.n_authors)
        for verdict in _Batch(model, texts[batch], names[batch]).verdicts(settings)
    ]


class _Batch:
    """Some texts, scored together. Each method takes the number of one of them."""

    def __init__(self, model: AuthorModel, texts: Sequence[str], names: list[str]) -> None:
        self.model = model
        self.names = names
        self.authors: list[Label] = model.authors.tolist()
        self.scored = model.score(texts, names)
        self.chunks = self.scored.passages.chunks
        self.judgements = model.judge.judge(self.scored.passages)
        self.placer = Placer(self.scored.read, self.scored.chunks, model.reader, self.authors)
        self.chunk_bounds = np.searchsorted(self.scored.chunks.text, np.arange(len(names) + 1))
        self.chunk_rows = [slice(*bounds) for bounds in pairwise(self.chunk_bounds.tolist())]

    def verdicts(self, settings: Fields) -> list[Verdict]:
        known_notes = list(self.model.notes)
        verdicts = [
            self._bare_verdict(text, known_notes, settings) for text in range(len(self.names))
        ]
        judged = [
            text
            for text, verdict in enumerate(verdicts)
            if verdict.outcome not in (ALREADY_KNOWN, TOO_LITTLE_TEXT) and not verdict.foreign
        ]
        if self.model.n_authors == 1:  # there is nobody to compare with
            return verdicts
        contests = self._contests(np.array(judged, np.intp))
        evidence = list_evidence(
            self.model.scorer.explain(self.scored.features, contests),
            self.model.calibration.inverse_temperature(self.scored.passages.n_words[judged]),
            self.model.reader.as_written if self.model.reader else str,
        )
        for text, rival, words in zip(
            judged, contests.second_authors.tolist(), evidence, strict=True
        ):
            verdict = verdicts[text]
            verdict.rival = self.authors[rival] if rival < len(self.authors) else BACKGROUND
            verdict.words_for, verdict.words_against = words
            verdict.rolling, verdict.segments = self._rolling(text), self._segments(text)
            if verdict.segments:
                verdict.outcome, verdict.author = MIXED, None
        return verdicts

    def _bare_verdict(self, text: int, known_notes: list[str], settings: Fields) -> Verdict:
        """Judge a text as a whole, without giving reasons."""
        outcome, is_foreign = self.judgements.outcome(text), False
        if self.scored.read.is_known[text]:
            outcome = ALREADY_KNOWN
        elif self.placer.n_new_words[text] < self.model.options.min_words:
            outcome = TOO_LITTLE_TEXT
        elif self.scored.out_of_vocabulary[text]:
            outcome, is_foreign = NONE_OF_THESE, True
        candidates = self._candidates[text]
        return Verdict(
            name=self.names[text],
            author=candidates[0].author if outcome == ATTRIBUTED else None,
            outcome=outcome,
            n_words=self.placer.n_words[text],
            candidates=candidates,
            foreign=is_foreign,
            repeats=self.placer.repeats[text],
            notes=self.placer.notes(text),
            known_notes=known_notes,
            text=self.scored.read.plain[text].text,
            settings=settings,
        )

    @cached_property
    def _candidates(self) -> list[list[Candidate]]:
        """The candidates for each text, best first."""
        probabilities = self.judgements.probabilities[:, : len(self.authors)].copy()
        # They are level already; this drops the rounding error of the calibration.
        probabilities[self.scored.out_of_vocabulary] = 1 / self.model.n_authors
        ranking = np.argsort(-probabilities, kind="stable")
        authors = np.array(self.authors, object)[ranking].tolist()
        ranked = np.take_along_axis(probabilities, ranking, axis=1).tolist()
        return [list(map(Candidate, *row)) for row in zip(authors, ranked, strict=True)]

    def _contests(self, texts: Indices) -> Contests:
        """Set the best candidate of each text against their nearest rival."""
        best, others = self.judgements.best[texts], self.judgements.probabilities[texts]
        others[np.arange(len(texts)), best] = -1
        text_words = np.maximum(self.scored.passages.n_words, 1)[self.scored.chunks.text]
        return Contests(
            first_chunks=self.chunk_bounds[texts],
            end_chunks=self.chunk_bounds[texts + 1],
            first_authors=best,
            second_authors=others.argmax(axis=1),
            chunk_shares=self.chunks.n_words / text_words,
            component_scales=self.model.component_scales,
        )

    @cached_property
    def _chunk_labels(self) -> list[tuple[Label | None, float]]:
        """The best candidate for each chunk of the batch, or None, with their probability."""
        # At either end of a text, a window stays full.
        text, width = self.scored.chunks.text, self.model.window_chunks
        firsts, lasts = self.chunk_bounds[text], self.chunk_bounds[text + 1] - 1
        starts = np.maximum(
            np.minimum(np.arange(len(text)) - width // 2, lasts + 1 - width), firsts
        )
        windows = np.minimum(starts[:, None] + np.arange(width), lasts[:, None])
        judgements = self.model.judge.judge(Passages.of_windows(self.chunks, windows))
        return self._labels(judgements, (~judgements.is_outsider).tolist())

    def _labels(
        self, judgements: Judgements, is_named: list[bool]
    ) -> list[tuple[Label | None, float]]:
        best = judgements.best
        authors = [
            self.authors[one] if named else None for one, named in zip(best, is_named, strict=True)
        ]
        probabilities = judgements.probabilities[np.arange(len(best)), best]
        return list(zip(authors, probabilities.tolist(), strict=True))

    def _rolling(self, text: int) -> list[Stretch]:
        rows = self.chunk_rows[text]
        if rows.stop - rows.start < MIN_ROLLING_CHUNKS and not self.placer.repeats[text]:
            return []
        edges = self.placer.edges(text, range(rows.start, rows.stop))
        labelled = zip(pairwise(edges), self._chunk_labels[rows], strict=True)
        stretches = [Stretch(*words, *label) for words, label in labelled]
        return self.placer.with_repeats(text, stretches)

    @cached_property
    def _chunk_log_odds(self) -> Floats:
        n_words = self.chunks.n_words.astype(np.float64)
        return self.chunks.scores * self.model.calibration.inverse_temperature(n_words)[:, None]

    @cached_property
    def _may_be_mixed(self) -> list[bool]:
        return may_change_hands(self._chunk_log_odds, self.chunk_bounds[:-1])

    def _segments(self, text: int) -> list[Stretch]:
        # Without a bar, any part would be given to some candidate.
        if self.model.bar is None or not self._may_be_mixed[text]:
            return []
        rows = self.chunk_rows[text]
        found = find_segments(self.model.judge, self.chunks.take(rows), self._chunk_log_odds[rows])
        if found is None:
            return []
        first_chunks, judgements = found
        edges = self.placer.edges(text, (rows.start + first_chunks).tolist())
        labels = self._labels(judgements, judgements.is_attributed)
        labelled = zip(pairwise(edges), labels, strict=True)
        return [Stretch(*words, *label) for words, label in labelled]
