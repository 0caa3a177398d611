"""The words that speak for one author of a text against another."""

from collections.abc import Callable

import numpy as np

from crosspart import _scan
from crosspart.authorship.scoring import Contributions
from crosspart.authorship.verdicts import Evidence

N_WORDS_SHOWN = 12  # on each side


def strongest_evidence(
    contributions: Contributions, inverse_temperature: float, spell: Callable[[str], str]
) -> tuple[list[Evidence], list[Evidence]]:
    """Return the words that most favour the first author, and those that most favour the second."""
    highest, lowest = (
        _scan.highest_places(contributions.values, sign, N_WORDS_SHOWN) for sign in (1, -1)
    )
    places = np.concatenate([highest, lowest])
    log_odds = (contributions.values[places] * inverse_temperature).tolist()
    evidence = list(map(Evidence, map(spell, contributions.names(places)), log_odds))
    return evidence[: len(highest)], evidence[len(highest) :]
