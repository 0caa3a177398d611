"""Whether the subsets share enough features to be compared."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Array
from crosspart.kernels.problem import Coverage

# A source in another language than the rest loses 80% or more. In one language, the worst of 10
# rows against 2,000, or of 40 rows in all, was 66%, and whole data sets lose under 20%.
MOST_DROPPED_SHARE = 0.7
# A subset of a few short rows can lose most of them by chance, and says nothing of the others.
LEAST_JUDGED_SIZE = 100


class Shortfall(NamedTuple):
    """The subset that has the least in common with the others."""

    subset: str
    dropped_share: float
    overall_dropped_share: float  # of all the subsets together


def find_shortfall(coverage: Coverage, names: Sequence[str] | Array) -> Shortfall | None:
    """Find the subset that loses the most with the dropped columns, if it loses too much.

    Each is judged apart, since the overall share would hide one stranger among several subsets.
    """
    total, kept = coverage
    is_short = kept < (1 - MOST_DROPPED_SHARE) * total
    suspects = np.flatnonzero(is_short & (total >= LEAST_JUDGED_SIZE))
    if not len(suspects):
        return None
    worst = suspects[np.argmin(kept[suspects] / total[suspects])]
    return Shortfall(
        subset=str(names[worst]),
        dropped_share=float(1 - kept[worst] / total[worst]),
        overall_dropped_share=float(1 - kept.sum() / total.sum()),
    )
