"""The interface that the default method and the paper's models share.

A scorer gives each chunk one or more *components*, each a score for every author. Scaling and
adding them, and turning the sum into probabilities, is the same for all scorers.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from crosspart._utils.types import Fields, Floats, Indices, Mask
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments

Features = TypeVar("Features")  # a scorer's own description of some chunks


class Contest(NamedTuple):
    """A text, and two authors whose scores for it are to be explained."""

    rows: slice  # the text's chunks
    chunk_shares: Floats  # each one's share of the text's words
    first_author: int
    second_author: int
    component_scales: Floats


class Contributions(NamedTuple):
    """What each word or feature adds to the first author's lead."""

    values: Floats
    names: Callable[[Indices], list[str]]  # of some values, on demand, as only a few are shown


class Scorer(Protocol[Features]):
    """A fitted method of scoring chunks."""

    def extract(self, style: StyleFeatures) -> Features:
        """Describe chunks in the form that `score` and `explain` read."""

    def score(self, features: Features, /) -> Floats:
        """Return chunks x components x authors. Each component is centred over the authors."""

    def explain(
        self, features: Features, contests: Sequence[Contest], /
    ) -> Iterator[Contributions]:
        """Split the difference between two authors' scores, for each of some texts."""

    def to_fields(self) -> Fields:
        """Return what is saved."""


class Trainer(Protocol[Features]):
    """The known chunks, described once so that a scorer can be fitted to any part of them."""

    def fit(self, kept: Mask, moments: ProfileMoments) -> Scorer[Features]:
        """Fit a scorer to the chunks that are kept. `moments` are those of the same chunks."""

    def features(self, rows: Indices) -> Features:
        """Return what the scorer would extract from some of the known chunks."""
