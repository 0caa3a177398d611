"""Checks of scalar arguments, worded alike everywhere. Each returns the value that it accepts."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

_Choice = TypeVar("_Choice", bound=str)
_LARGEST_C_INT = 2**31 - 1  # the kernels take sizes as C ints; messages do not bother to say so


def whole(name: str, value: object, lowest: int, highest: int = _LARGEST_C_INT) -> int:
    """Require a whole number from `lowest` to `highest`. True and False are not numbers here."""
    # `int` comes first because a test against an abstract class is slow.
    if isinstance(value, int | Integral) and not isinstance(value, bool):
        accepted = int(value)
        if lowest <= accepted <= highest:
            return accepted
    if highest == _LARGEST_C_INT:
        limits = f"of at least {lowest}"
    else:
        limits = f"from {lowest} to {highest:,}"
    raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")


def number(
    name: str, value: object, lowest: float = 0, highest: float = math.inf, *, above: bool = False
) -> float:
    """Require a finite number from `lowest` to `highest`; with `above`, not `lowest` itself."""
    if isinstance(value, float | int | Real) and math.isfinite(value):
        accepted = float(value)
        if lowest <= accepted <= highest and not (above and accepted == lowest):
            return accepted
    limits = f"above {lowest:g}" if above else f"of at least {lowest:g}"
    if highest < math.inf:
        limits += f" and at most {highest:g}"
    raise ValueError(f"{name} must be a finite number {limits}, not {value!r}")


def one_of(name: str, value: _Choice, choices: Collection[str]) -> _Choice:
    """Require one of a few strings."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value
