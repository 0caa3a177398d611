"""The interface that the default method and the paper's models share.

A scorer gives each chunk one or more *components*, each a score for every author. Scaling and
adding them, and turning the sum into probabilities, is the same for all scorers.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from crosspart._utils.types import Codes, Fields, Floats, Indices, Mask
from crosspart.authorship.markers import StyleFeatures
from crosspart.authorship.profiles import ProfileMoments

Features = TypeVar("Features")  # a scorer's own description of some chunks


N_WORDS_SHOWN = 12  # on each side
NO_ITEM = -1


class Contests(NamedTuple):
    """Some texts, each with two authors whose scores for it are to be explained."""

    first_chunks: Indices  # the first four have an item for each text
    end_chunks: Indices
    first_authors: Indices
    second_authors: Indices
    chunk_shares: Floats  # for every chunk, its share of its text's words
    component_scales: Floats


class Contributions(NamedTuple):
    """The words or features that add most to each author's score, as texts x 2 x N_WORDS_SHOWN."""

    items: Codes  # strongest first; then NO_ITEM
    strengths: Floats  # what each adds to that author's lead
    names: Callable[[Codes], list[str]]  # of some items, on demand, since only a few are shown


class Scorer(Protocol[Features]):
    """A fitted method of scoring chunks."""

    def extract(self, style: StyleFeatures) -> Features:
        """Describe chunks in the form that `score` and `explain` read."""

    def score(self, features: Features, /) -> Floats:
        """Return chunks x components x authors. Each component is centred over the authors."""

    def explain(self, features: Features, contests: Contests, /) -> Contributions:
        """Split the difference between two authors' scores, for each of some texts."""

    def to_fields(self) -> Fields:
        """Return what is saved."""


class Trainer(Protocol[Features]):
    """The known chunks, described once so that a scorer can be fitted to any part of them."""

    def fit(self, kept: Mask, moments: ProfileMoments) -> Scorer[Features]:
        """Fit a scorer to the chunks that are kept. `moments` are those of the same chunks."""

    def features(self, rows: Indices) -> Features:
        """Return what the scorer would extract from some of the known chunks."""
