"""What `Attributor.attribute` returns."""

from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeAlias

from crosspart._utils.types import Fields, Label

Outcome: TypeAlias = Literal[
    "attributed",
    "mixed",
    "undecided",
    "may be none of these",
    "none of these",
    "already known",
    "too little text",
]
ATTRIBUTED: Final = "attributed"
MIXED: Final = "mixed"
UNDECIDED: Final = "undecided"
MAY_BE_NONE: Final = "may be none of these"
NONE_OF_THESE: Final = "none of these"
ALREADY_KNOWN: Final = "already known"
TOO_LITTLE_TEXT: Final = "too little text"
BACKGROUND: Final = "the background"  # as a rival

N_CANDIDATES_SHOWN = 3  # in a one-line summary


class Candidate(NamedTuple):
    """One of the known authors, as a possible author of a text.

    Attributes
    ----------
    author : label
        The author, as named among the known texts.
    probability : float
        That they wrote the text, given that a candidate or an author of the background did.
    """

    author: Label
    probability: float


class Evidence(NamedTuple):
    """A word's part in the lead of the first candidate over their nearest rival.

    Attributes
    ----------
    word : str
        A word, a punctuation mark or a pair of words, in which "…" is any uncommon word. For the
        paper's models, the name of a feature.
    weight : float
        What it adds to the log odds of the first candidate against the rival.
    """

    word: str
    weight: float


class Stretch(NamedTuple):
    """A part of a long text, judged by its own words.

    Attributes
    ----------
    start, end : int
        Where it lies in the text, counted in words.
    author : label or None
        Who it is given to, or None.
    probability : float
        That of the best candidate.
    """

    start: int
    end: int
    author: Label | None
    probability: float


class Repeat(NamedTuple):
    """A passage of a text that is in the known texts too, word for word.

    Attributes
    ----------
    start, end : int
        Where it lies in the text, counted in words.
    source : str
        The name of the known text that has it.
    author : label or None
        That text's author, or None if several texts have it or only the background does.
    """

    start: int
    end: int
    source: str
    author: Label | None


@dataclass
class Verdict:
    """Who wrote one text, how sure that is, and why.

    Attributes
    ----------
    name : str
        The name of the text.
    author : label or None
        The author if `outcome` is "attributed", and otherwise None.
    outcome : str
        - "attributed": the best candidate has a probability of at least 0.5 and 1.5 times the
          next, and the text is more like them than an outsider's would be.
        - "mixed": a good part of it is by one candidate, and another is not; see `segments`.
        - "undecided": no candidate is far enough ahead to be named.
        - "may be none of these": one is, but the evidence cannot rule out an outsider.
        - "none of these": it is further from its best candidate than the known authors' held-out
          works were from theirs, or nearer to an author of the background.
        - "already known": it is in the known texts; `repeats` says where.
        - "too little text": it has fewer than `min_words` words that they lack.
    n_words : int
        The length of the text.
    candidates : list of (author, probability)
        All the known authors, best first, whatever the outcome.
    foreign : bool
        Whether hardly any of its words are in the known texts, as happens with another language or
        a wrong encoding. The outcome is then "none of these", and all candidates are level.
    rival : label or None
        The nearest rival of the first candidate: another candidate, or "the background".
    words_for, words_against : list of (word, weight)
        What speaks most for the first candidate against the rival, and most for the rival,
        strongest first. A weight is in log odds. Both are empty, and there is no rival, if the text
        is too short, foreign or already known, or if the fit had only one author.
    rolling : list of (start, end, author, probability)
        The best candidate for each chunk by itself, or None where no candidate fits. A long repeat
        is a stretch of its own, with the author that it is filed under. The list is empty for a
        text of fewer than four chunks and no repeat.
    segments : list of (start, end, author, probability)
        If the outcome is "mixed", the parts of the text. The author is None unless that part by
        itself would be attributed.
    repeats : list of (start, end, source, author)
        The passages that the known texts have too. They are no evidence.
    notes : list of str
        All that was left out of this text.
    known_notes : list of str
        The attributor's `notes_`: all that was left out of the known texts, and whatever else makes
        the verdict less reliable than it looks.
    text : str
        The text without its markup, in which the positions are counted.
    settings : dict
        The parameters that the verdict was reached with.

    Examples
    --------
    >>> from crosspart import Attributor
    >>> from crosspart.datasets import make_authors
    >>> attributor = Attributor().fit(make_authors(random_state=0))
    >>> disputed = make_authors(random_state=1)["Bob"][0]
    >>> verdict = attributor.attribute(disputed, "letter")
    >>> verdict.name, verdict.outcome, verdict.author
    ('letter', 'attributed', 'Bob')
    >>> verdict.candidates[0].probability > 0.5, verdict.words_for[0].weight > 0
    (True, True)
    """

    name: str
    author: Label | None
    outcome: Outcome
    n_words: int
    candidates: list[Candidate]
    foreign: bool = False
    words_for: list[Evidence] = field(default_factory=list, repr=False)
    words_against: list[Evidence] = field(default_factory=list, repr=False)
    rolling: list[Stretch] = field(default_factory=list, repr=False)
    settings: Fields = field(default_factory=dict, repr=False)
    rival: Label | None = field(default=None, repr=False)
    segments: list[Stretch] = field(default_factory=list, repr=False)
    repeats: list[Repeat] = field(default_factory=list, repr=False)
    notes: list[str] = field(default_factory=list, repr=False)
    known_notes: list[str] = field(default_factory=list, repr=False)
    text: str = field(default="", repr=False)

    def to_dict(self) -> Fields:
        """Return the verdict as plain values, ready for JSON.

        Returns
        -------
        dict
            Every attribute but `settings` and `text`. Each record in a list is a dict too.
        """
        return {
            name: list(map(_plain, value)) if isinstance(value, list) else value
            for name, value in vars(self).items()
            if name not in ("settings", "text")
        }

    def __str__(self) -> str:
        grounds = brief_grounds(self)
        return f"{self.name}: {author_or_outcome(self)}" + (f" ({grounds})" if grounds else "")


def _plain(item: str | Candidate | Evidence | Stretch | Repeat) -> object:
    return item if isinstance(item, str) else item._asdict()


def shared_notes(verdicts: list[Verdict]) -> list[str]:
    """Return the distinct notes on the known texts of some verdicts."""
    return list(dict.fromkeys(note for verdict in verdicts for note in verdict.known_notes))


def verdicts_to_dict(verdicts: list[Verdict]) -> Fields:
    """Return some verdicts as plain values, with the notes on the known texts given once."""
    texts = [verdict.to_dict() for verdict in verdicts]
    for text in texts:
        del text["known_notes"]
    return {"texts": texts, "notes": shared_notes(verdicts)}


def author_or_outcome(verdict: Verdict) -> Label:
    """Return the author if one is named, and otherwise why none is."""
    return verdict.outcome if verdict.author is None else verdict.author


def brief_grounds(verdict: Verdict) -> str:
    """Say in a line what the outcome rests on, which is mostly the leading candidates."""
    if verdict.outcome == TOO_LITTLE_TEXT:
        n_new = verdict.n_words - sum(one.end - one.start for one in verdict.repeats)
        return f"{n_new} new words" if verdict.repeats else f"{n_new} words"
    if verdict.outcome == ALREADY_KNOWN:
        return "in " + max(verdict.repeats, key=lambda one: one.end - one.start).source
    if verdict.outcome == MIXED:
        return "; ".join(map(describe_stretch, verdict.segments))
    if verdict.rival is None:  # the ranking then means nothing
        return ""
    leading = verdict.candidates[:N_CANDIDATES_SHOWN]
    return ", ".join(f"{author} {probability:.2f}" for author, probability in leading)


def describe_stretch(stretch: Stretch) -> str:
    """Give a stretch's range and its label."""
    start, end, author, probability = stretch
    label = "not attributed" if author is None else f"{author} {probability:.2f}"
    return f"words {start:,} to {end:,}: {label}"
