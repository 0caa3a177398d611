"""Where a disputed text's chunks and repeats lie, counted in the words that its reader sees."""

from collections.abc import Iterable, Sequence

import numpy as np

from crosspart._scan import Flag, find_flagged
from crosspart._utils.names import listed
from crosspart._utils.types import Indices, Ints64, Label
from crosspart.authorship.chunks import Chunks
from crosspart.authorship.reading import DisputedTexts, Reader
from crosspart.authorship.verdicts import Repeat, Stretch

LONG_REPEAT_WORDS = 100  # a shorter one stays within the stretch around it
N_REPEATS_NOTED = 5


class Placer:
    """Positions in some disputed texts. The lists have an item for each text."""

    def __init__(
        self, read: DisputedTexts, chunks: Chunks, reader: Reader | None, candidates: list[Label]
    ) -> None:
        self._read = read
        tokens = read.whole.tokens
        self._marks = find_flagged(tokens.tokens, Flag.MARK)
        self._first_words = self._words_before(tokens.bounds)
        self.n_words: list[int] = np.diff(self._first_words).tolist()

        # A judged token stands later in the whole by the number that were passed over before it.
        passed_over = np.flatnonzero(~read.is_judged)
        judged_before = passed_over - np.arange(len(passed_over))
        starts = chunks.starts + np.searchsorted(judged_before, chunks.starts, side="right")
        self._chunk_starts = self._word_numbers(chunks.text, starts)

        self.repeats: list[list[Repeat]] = [[] for _ in self.n_words]
        self.n_new_words = self.n_words.copy()
        if reader is None or read.repeats is None:
            return
        (texts, starts, ends), known_texts, are_shared = read.repeats
        words = self._word_numbers(texts, starts), self._word_numbers(texts, ends)
        for text, start, end, known, is_shared in zip(
            texts, *words, known_texts, are_shared, strict=True
        ):
            author = reader.text_authors[known]
            is_theirs = author < len(candidates) and not is_shared
            source = reader.text_names[known] + (" and other known texts" if is_shared else "")
            repeat = Repeat(start, end, source, candidates[author] if is_theirs else None)
            self.repeats[text].append(repeat)
            self.n_new_words[text] -= end - start

    def _words_before(self, tokens: Ints64) -> Ints64:
        return tokens - np.searchsorted(self._marks, tokens)

    def _word_numbers(self, text: Indices, tokens: Ints64) -> list[int]:
        numbers: list[int] = (self._words_before(tokens) - self._first_words[text]).tolist()
        return numbers

    def edges(self, text: int, first_chunks: Iterable[int]) -> list[int]:
        """Return where some runs of a text's chunks start, and where the last one ends."""
        _, *later = (self._chunk_starts[chunk] for chunk in first_chunks)
        return [0, *later, self.n_words[text]]

    def with_repeats(self, text: int, stretches: Sequence[Stretch]) -> list[Stretch]:
        """Give each long repeat a stretch of its own, since no chunk's label is about it."""
        repeats = [one for one in self.repeats[text] if one.end - one.start >= LONG_REPEAT_WORDS]
        parts = [
            Stretch(one.start, one.end, one.author, float(one.author is not None))
            for one in repeats
        ]
        repeats.reverse()  # so that the next is the last
        for start, end, author, probability in stretches:
            while repeats and repeats[-1].start < end:
                repeat = repeats.pop()
                parts.append(Stretch(start, repeat.start, author, probability))
                start = repeat.end
            parts.append(Stretch(start, end, author, probability))
        return sorted((part for part in parts if part.start < part.end), key=lambda one: one.start)

    def notes(self, text: int) -> list[str]:
        """Say what was left out of a text."""
        notes = [f"left out {kind}" for kind in self._read.plain[text].removed]
        if self.repeats[text]:
            longest_first = sorted(self.repeats[text], key=lambda one: one.start - one.end)
            places = [f"words {a:,} to {b:,} are in {source}" for a, b, source, _ in longest_first]
            notes.append(
                f"what the known texts have is no evidence: {listed(places, N_REPEATS_NOTED)}"
            )
        return notes
