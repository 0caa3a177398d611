"""The words that speak for one author of a text against another."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from crosspart._utils.types import Floats
from crosspart.authorship.scoring import NO_ITEM, Contributions
from crosspart.authorship.verdicts import Evidence


def list_evidence(
    contributions: Contributions, inverse_temperatures: Floats, spell: Callable[[str], str]
) -> list[tuple[list[Evidence], list[Evidence]]]:
    """Return for each text the words that most favour the first author, and the second."""
    is_listed = contributions.items != NO_ITEM
    log_odds = contributions.strengths * np.outer(inverse_temperatures, [1, -1])[..., None]
    distinct, places = np.unique(contributions.items[is_listed], return_inverse=True)
    words = np.array(list(map(spell, contributions.names(distinct))), object)[places]
    evidence = list(map(Evidence, words.tolist(), log_odds[is_listed].tolist()))
    edges = [0, *is_listed.sum(axis=2).cumsum().tolist()]
    sides = [evidence[start:end] for start, end in pairwise(edges)]
    return list(zip(sides[::2], sides[1::2], strict=True))
