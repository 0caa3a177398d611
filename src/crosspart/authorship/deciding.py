"""The rules by which probabilities and contributions become the parts of a verdict."""

from collections.abc import Sequence

import numpy as np

from crosspart._utils.types import Floats, Indices, Ints64, Label, Mask
from crosspart.authorship.scoring import Contributions
from crosspart.authorship.verdicts import (
    ATTRIBUTED,
    NONE_OF_THESE,
    TOO_LITTLE_TEXT,
    UNDECIDED,
    Candidate,
    Evidence,
    Outcome,
    Stretch,
)

# To be named, an author must be as likely as all the others together, and clearly likelier than the
# next. Higher bars would name fewer authors wrongly, and leave more texts undecided.
MIN_PROBABILITY = 0.5
MIN_LEAD = 1.5  # as a ratio of probabilities

N_WORDS_SHOWN = 12  # on each side
WINDOW_CHUNKS = 3  # a chunk and its two neighbours
MIN_ROLLING_CHUNKS = WINDOW_CHUNKS + 1  # in a shorter text, every window would be the whole


def choose_outcome(candidates: Sequence[Candidate], *, too_short: bool, outsider: bool) -> Outcome:
    """Decide whether to name the first of the ranked candidates."""
    if too_short:
        return TOO_LITTLE_TEXT
    if outsider:
        return NONE_OF_THESE
    best, runner_up = candidates[:2]
    if best.probability < max(MIN_PROBABILITY, MIN_LEAD * runner_up.probability):
        return UNDECIDED
    return ATTRIBUTED


def strongest_evidence(
    contributions: Contributions, inverse_temperature: float
) -> tuple[list[Evidence], list[Evidence]]:
    """Return the words that most favour the first author, and those that most favour the second."""
    log_odds = contributions.values * inverse_temperature
    ascending = np.argsort(contributions.values)
    highest = ascending[::-1][:N_WORDS_SHOWN]
    lowest = ascending[:N_WORDS_SHOWN]

    def as_evidence(places: Indices) -> list[Evidence]:
        return [Evidence(contributions.name(place), float(log_odds[place])) for place in places]

    return as_evidence(highest[log_odds[highest] > 0]), as_evidence(lowest[log_odds[lowest] < 0])


def rolling_windows(rows: slice) -> Indices:
    """List, for each chunk of a text, the chunks around it. At either end the window stays full."""
    centred_starts = np.arange(rows.start, rows.stop) - WINDOW_CHUNKS // 2
    starts = np.clip(centred_starts, rows.start, rows.stop - WINDOW_CHUNKS)
    return starts[:, None] + np.arange(WINDOW_CHUNKS)


def list_stretches(
    chunk_words: Ints64, probabilities: Floats, outsider: Mask, authors: Sequence[Label]
) -> list[Stretch]:
    """Name the best candidate for each chunk of a text, given the judgement of its window."""
    stretches = []
    start = 0
    for chunk, n_words in enumerate(chunk_words.tolist()):
        best = probabilities[chunk].argmax()
        author = None if outsider[chunk] else authors[best]
        stretches.append(Stretch(start, start + n_words, author, float(probabilities[chunk, best])))
        start += n_words
    return stretches
