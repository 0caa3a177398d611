"""What `Attributor.attribute` returns."""

from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, TypeAlias

from crosspart._utils.types import Fields, Label

Outcome: TypeAlias = Literal["attributed", "undecided", "none of these", "too little text"]
ATTRIBUTED: Final = "attributed"
UNDECIDED: Final = "undecided"
NONE_OF_THESE: Final = "none of these"
TOO_LITTLE_TEXT: Final = "too little text"

N_CANDIDATES_SHOWN = 3  # in a one-line summary


class Candidate(NamedTuple):
    """One of the known authors, as a possible author of a text.

    Attributes
    ----------
    author : label
        The author, as named among the known texts.
    probability : float
        That they wrote the text, given that one of the candidates did.
    """

    author: Label
    probability: float


class Evidence(NamedTuple):
    """A word's part in the lead of the first candidate over the second.

    Attributes
    ----------
    word : str
        A word, a punctuation mark or a pair of words, in which "…" is any uncommon word. For the
        paper's models, the name of a feature.
    weight : float
        What it adds to the log odds of the first candidate against the second.
    """

    word: str
    weight: float


class Stretch(NamedTuple):
    """One chunk of a long text, judged together with its neighbours.

    Attributes
    ----------
    start, end : int
        Where it lies in the text, counted in words.
    author : label or None
        The best candidate, or None if no candidate fits.
    probability : float
        That of the best candidate.
    """

    start: int
    end: int
    author: Label | None
    probability: float


@dataclass
class Verdict:
    """Who wrote one text, how sure that is, and why.

    Attributes
    ----------
    name : str
        The name of the text.
    author : label or None
        The author if `outcome` is "attributed", and otherwise None.
    outcome : {"attributed", "undecided", "none of these", "too little text"}
        A text is "attributed" if the best candidate has a probability of at least 0.5, and 1.5
        times that of the next; otherwise it is "undecided". It is "none of these" if it is further
        from its best candidate than the known authors' held-out works were from theirs, and "too
        little text" if it has fewer than `min_words` words.
    n_words : int
        The length of the text.
    candidates : list of (author, probability)
        All the known authors, best first, whatever the outcome.
    foreign : bool
        Whether hardly any of its words are in the known texts, as happens with another language or
        a wrong encoding. The outcome is then "none of these", and all candidates are level.
    words_for, words_against : list of (word, weight)
        What speaks most for the first candidate against the second, and most for the second,
        strongest first. A weight is in log odds. Both are empty if the text is too short or
        foreign.
    rolling : list of (start, end, author, probability)
        The best candidate for each chunk, which can show a change of hand. The author is None
        where no candidate fits. It is empty for a text of fewer than four chunks.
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

    def to_dict(self) -> Fields:
        """Return the verdict as plain values, ready for JSON.

        Returns
        -------
        dict
            Every attribute but `settings`. Each item of a list is a dict too.
        """
        return {
            name: [item._asdict() for item in value] if isinstance(value, list) else value
            for name, value in vars(self).items()
            if name != "settings"
        }

    def __str__(self) -> str:
        if self.outcome == TOO_LITTLE_TEXT:
            return f"{self.name}: too little text ({self.n_words} words)"
        return f"{self.name}: {author_or_outcome(self)} ({leading_candidates(self)})"


def author_or_outcome(verdict: Verdict) -> Label:
    """Return the author if one is named, and otherwise why none is."""
    return verdict.outcome if verdict.author is None else verdict.author


def leading_candidates(verdict: Verdict) -> str:
    """List the best few candidates with their probabilities."""
    leading = verdict.candidates[:N_CANDIDATES_SHOWN]
    return ", ".join(f"{author} {probability:.2f}" for author, probability in leading)
