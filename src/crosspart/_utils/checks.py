"""Checks of scalar arguments, worded alike everywhere."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any


def whole(name: str, value: Any, lowest: int, highest: int = 2**31 - 1) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | Integral)
        or not lowest <= int(value) <= highest
    ):
        limits = (
            f"of at least {lowest}" if highest == 2**31 - 1 else f"from {lowest} to {highest:,}"
        )
        raise ValueError(f"{name} must be a whole number {limits}, not {value!r}")
    return int(value)


def number(
    name: str, value: Any, lowest: float = 0, highest: float = math.inf, *, above: bool = False
) -> float:
    """A finite number in a range; with `above`, one that exceeds `lowest`."""
    real = isinstance(value, float | int | Real) and math.isfinite(value)
    if not real or not lowest <= value <= highest or (above and value == lowest):
        limits = f"above {lowest:g}" if above else f"of at least {lowest:g}"
        limits += f" and at most {highest:g}" if highest < math.inf else ""
        raise ValueError(f"{name} must be a finite number {limits}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value
