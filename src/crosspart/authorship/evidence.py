"""The words that speak for one author of a text against another."""

from collections.abc import Callable

import numpy as np

from crosspart._utils.types import Indices
from crosspart.authorship.scoring import Contributions
from crosspart.authorship.verdicts import Evidence

N_WORDS_SHOWN = 12  # on each side


def strongest_evidence(
    contributions: Contributions, inverse_temperature: float, spell: Callable[[str], str]
) -> tuple[list[Evidence], list[Evidence]]:
    """Return the words that most favour the first author, and those that most favour the second."""
    log_odds = contributions.values * inverse_temperature
    ascending = np.argsort(contributions.values)
    highest = ascending[::-1][:N_WORDS_SHOWN]
    lowest = ascending[:N_WORDS_SHOWN]

    def as_evidence(places: Indices) -> list[Evidence]:
        return list(
            map(Evidence, map(spell, contributions.names(places)), log_odds[places].tolist())
        )

    return as_evidence(highest[log_odds[highest] > 0]), as_evidence(lowest[log_odds[lowest] < 0])
