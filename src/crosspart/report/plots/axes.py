"""Somewhere to draw."""

from typing import TYPE_CHECKING

from crosspart._utils.extras import import_extra

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def given_or_new(ax: "Axes | None", inches: tuple[float, float] = (9, 5)) -> "Axes":
    """Return the user's axes, or those of a new figure of this size."""
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        _, ax = pyplot.subplots(figsize=inches, layout="constrained")
    return ax
