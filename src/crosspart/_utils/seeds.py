"""From a `random_state` to the whole number that seeds the kernels."""

from numbers import Integral

import numpy as np

from crosspart._utils import checks
from crosspart._utils.types import RandomState

MAX_SEED = 2**63 - 1
_DRAWN_BELOW = 2**31  # the most that RandomState.randint takes on every platform


def draw_seed(random_state: RandomState) -> int:
    """Return a seed for what scikit-learn accepts as `random_state`, or for a NumPy Generator."""
    if isinstance(random_state, int | Integral):
        return checks.whole("random_state", random_state, 0, MAX_SEED)
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int((random_state or np.random).randint(_DRAWN_BELOW))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_DRAWN_BELOW))
    raise ValueError(
        f"random_state must be None, a whole number or a NumPy generator, not {random_state!r}"
    )
