"""Rendering a page. Every value is escaped."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from crosspart import __version__


class Page(NamedTuple):
    name: str  # of the template and of the JSON file
    context: dict[str, Any]
    data: dict[str, Any]
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]]


def colour(index: int) -> str:
    """Hues a golden angle apart, so that neighbours differ however many there are."""
    return f"hsl({(210 + 137.5 * index) % 360:.0f} 55% 48%)"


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
    return _TEMPLATES.get_template(f"{page.name}.html").render(page.context, command=command)
