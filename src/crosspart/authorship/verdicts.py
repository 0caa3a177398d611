"""What `Attributor.attribute` returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

ATTRIBUTED = "attributed"
UNDECIDED = "undecided"
NONE_OF_THESE = "none of these"
TOO_LITTLE_TEXT = "too little text"


class Candidate(NamedTuple):
    author: Any
    probability: float


class Evidence(NamedTuple):
    word: str
    weight: float  # log odds, of the first candidate against the second


class Stretch(NamedTuple):
    start: int  # in words
    end: int
    author: Any  # None where no candidate fits
    probability: float


@dataclass
class Verdict:
    """`author` is None unless `outcome` is "attributed"; `candidates` are always ranked, best first."""

    name: str
    author: Any
    outcome: str
    n_words: int
    candidates: list[Candidate]
    foreign: bool = (
        False  # hardly any of its words are in the known texts, so all candidates are level
    )
    words_for: list[Evidence] = field(default_factory=list, repr=False)
    words_against: list[Evidence] = field(default_factory=list, repr=False)
    rolling: list[Stretch] = field(default_factory=list, repr=False)
    settings: dict[str, Any] = field(default_factory=dict, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: [item._asdict() for item in value] if isinstance(value, list) else value
            for name, value in vars(self).items()
            if name != "settings"
        }

    def __str__(self) -> str:
        if self.outcome == TOO_LITTLE_TEXT:
            return f"{self.name}: too little text ({self.n_words} words)"
        ranked = ", ".join(
            f"{author} {probability:.2f}" for author, probability in self.candidates[:3]
        )
        return f"{self.name}: {self.outcome if self.author is None else self.author} ({ranked})"
