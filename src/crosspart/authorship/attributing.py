"""The verdict on each disputed text: its outcome, its evidence, and who wrote which part."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from crosspart._utils.types import Fields, Floats, Indices, Label
from crosspart.authorship.evidence import strongest_evidence
from crosspart.authorship.judging import Judgements
from crosspart.authorship.model import AuthorModel, batches
from crosspart.authorship.options import reported_settings
from crosspart.authorship.passages import Passages
from crosspart.authorship.placing import Placer
from crosspart.authorship.scoring import Contest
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
    names = _name_texts(names, len(texts))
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


def _name_texts(names: Iterable[str] | None, n_texts: int) -> list[str]:
    if names is None:
        return [f"text {index}" for index in range(n_texts)]
    names = list(names)
    if len(names) != n_texts:
        raise ValueError(f"there are {len(names)} names for {n_texts} texts")
    return names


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
        self.inverse_temperatures = model.calibration.inverse_temperature(
            self.scored.passages.n_words
        )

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
        contests = [self._contest(text) for text in judged]
        explained = self.model.scorer.explain(self.scored.features, contests)
        spell = cache(self.model.reader.as_written) if self.model.reader else str
        for text, contest, contributions in zip(judged, contests, explained, strict=True):
            verdict, rival = verdicts[text], contest.second_author
            verdict.rival = self.authors[rival] if rival < len(self.authors) else BACKGROUND
            verdict.words_for, verdict.words_against = strongest_evidence(
                contributions, self.inverse_temperatures[text], spell
            )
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
        candidates = self._candidates(text)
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

    def _candidates(self, text: int) -> list[Candidate]:
        probabilities = self.judgements.probabilities[text, : len(self.authors)]
        if self.scored.out_of_vocabulary[text]:
            # They are level already; this drops the rounding error of the calibration.
            probabilities = np.full(len(self.authors), 1 / self.model.n_authors)
        ranking = np.argsort(-probabilities, kind="stable")
        authors = [self.authors[author] for author in ranking.tolist()]
        return list(map(Candidate, authors, probabilities[ranking].tolist()))

    def _contest(self, text: int) -> Contest:
        """Set a text's best candidate against their nearest rival."""
        best = int(self.judgements.best[text])
        ranking = np.argsort(-self.judgements.probabilities[text], kind="stable")
        rival = int(ranking[1] if ranking[0] == best else ranking[0])
        rows = self.scored.chunk_rows[text]
        return Contest(
            rows=rows,
            chunk_shares=self.chunks.n_words[rows] / max(self.scored.passages.n_words[text], 1),
            first_author=best,
            second_author=rival,
            component_scales=self.model.component_scales,
        )

    @cached_property
    def _chunk_labels(self) -> list[tuple[Label | None, float]]:
        """The best candidate for each chunk of the batch, or None, with their probability."""
        windows = [_windows(rows, self.model.window_chunks) for rows in self.scored.chunk_rows]
        judgements = self.model.judge.judge(
            Passages.of_windows(self.chunks, np.concatenate(windows))
        )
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
        rows = self.scored.chunk_rows[text]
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
        first_chunks = np.array([rows.start for rows in self.scored.chunk_rows])
        return may_change_hands(self._chunk_log_odds, first_chunks)

    def _segments(self, text: int) -> list[Stretch]:
        # Without a bar, any part would be given to some candidate.
        if self.model.bar is None or not self._may_be_mixed[text]:
            return []
        rows = self.scored.chunk_rows[text]
        found = find_segments(self.model.judge, self.chunks.take(rows), self._chunk_log_odds[rows])
        if found is None:
            return []
        first_chunks, judgements = found
        is_named = [judgements.outcome(part) == ATTRIBUTED for part in range(len(first_chunks))]
        edges = self.placer.edges(text, (rows.start + first_chunks).tolist())
        labelled = zip(pairwise(edges), self._labels(judgements, is_named), strict=True)
        return [Stretch(*words, *label) for words, label in labelled]


def _windows(rows: slice, width: int) -> Indices:
    """List, for each chunk of a text, the chunks around it. At either end the window stays full."""
    centred_starts = np.arange(rows.start, rows.stop) - width // 2
    starts = np.maximum(np.minimum(centred_starts, rows.stop - width), rows.start)
    return np.minimum(starts[:, None] + np.arange(width), rows.stop - 1)
