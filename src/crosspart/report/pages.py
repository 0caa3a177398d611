"""Rendering a page. Every value is escaped."""

from collections.abc import Iterable, Mapping, Sequence
from math import floor, log10
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from crosspart import __version__
from crosspart._utils.types import Fields

_FIRST_HUE = 210  # blue
_GOLDEN_ANGLE = 137.5  # hues this far apart keep neighbours distinct, however many there are
_MOST_STEPS = 5
_LEAST_AXIS = 1e-9


class Page(NamedTuple):
    """A result in the forms that are written out."""

    name: str  # of the template and of the JSON file
    context: Fields  # for the template
    data: Fields  # for the JSON file
    tables: Mapping[str, tuple[Sequence[str], Iterable[Sequence[object]]]]  # CSV header and rows


def colour(index: int) -> str:
    """Return the CSS colour of the theme or author with this number."""
    return f"hsl({(_FIRST_HUE + _GOLDEN_ANGLE * index) % 360:.0f} 55% 48%)"


def round_ticks(highest: float) -> list[float]:
    """Return from three to six round numbers for an axis that starts at 0."""
    power = 10.0 ** floor(log10(max(highest, _LEAST_AXIS) / _MOST_STEPS))
    step = next(power * size for size in (1, 2, 5, 10, 20) if highest <= power * size * _MOST_STEPS)
    return [step * count for count in range(int(highest / step) + 1)]


_TEMPLATES = Environment(
    loader=PackageLoader("crosspart.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["percent"] = lambda value, digits=0: f"{value:.{digits}%}"
_TEMPLATES.globals |= {"colour": colour, "version": __version__, "zip": zip}
_TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


def render(page: Page, command: str | None) -> str:
    """Fill in the page's template. `command` is shown as the way to repeat the run."""
    return _TEMPLATES.get_template(f"{page.name}.html").render(page.context, command=command)
