"""Putting into words what a fit set aside, and what makes it less reliable than it looks."""

from collections.abc import Iterable, Sequence

import numpy as np

from crosspart._utils.names import listed
from crosspart._utils.types import Array, Floats

FEW_AUTHOR_WORDS = 1000  # an author with fewer is named
MAX_AUTHORS_NOTED = 10
LEFT_TO_RIGHT = "\u200e"  # keeps a list of Arabic words in order, within an English sentence


def skipped_notes(skipped: Iterable[tuple[str, str]], prefix: str = "") -> list[str]:
    """Name the files or lines that were not read, with one note for each reason."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in skipped:
        names_by_reason.setdefault(reason, []).append(prefix + name)
    return [f"skipped {listed(names)}: {reason}" for reason, names in names_by_reason.items()]


def ignored_notes(ignored: Sequence[str]) -> list[str]:
    """Name the marks and words that are taken for an edition's, if there are any."""
    quoted = listed([f"“{word}”" + LEFT_TO_RIGHT * (not word.isascii()) for word in ignored])
    note = f"left out, being common in some texts and all but absent from others: {quoted}"
    return [note] if ignored else []


def fit_notes(
    candidates: Array, author_words: Floats, ignored: list[str], n_authors: int, whole_works: bool
) -> list[str]:
    """Say what a fit passes over, and what it lacks. `n_authors` includes the background's."""
    notes = [
        f"{candidates[author]} has only {author_words[author]:,.0f} words of known text"
        for author in np.flatnonzero(author_words < FEW_AUTHOR_WORDS)
    ]
    if len(notes) > MAX_AUTHORS_NOTED:
        n_more = len(notes) - MAX_AUTHORS_NOTED
        notes[MAX_AUTHORS_NOTED:] = [f"{n_more:,} more have under {FEW_AUTHOR_WORDS:,} words"]
    notes += ignored_notes(ignored)
    if n_authors == 1:
        notes.append(
            f"{candidates[0]} is the only author, and can be ruled out but not confirmed; "
            "add texts by others as background"
        )
    elif not whole_works:
        notes.append(
            "too few authors have two works to test on a held-out one, "
            "so the probabilities are rough"
        )
    return notes
