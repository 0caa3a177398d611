"""The themes report."""

from collections.abc import Iterator
from typing import NamedTuple

from crosspart.cluster.sharing import rates
from crosspart.report.hierarchy import lay_out_hierarchy
from crosspart.report.pages import Page
from crosspart.themes import Themes
from crosspart.themes.analogues import AnaloguesBySource
from crosspart.themes.examples import Example

# Finding every row's counterparts takes time in the square of the rows, and the page holds a list
# for each row and source.
_MOST_ROWS_WITH_ANALOGUES = 6000
_MOST_ANALOGUE_LISTS = 50_000
_LEADING_IN_CSV = 12


class _Detail(NamedTuple):
    """What the side panel shows of one row. themes.js reads these fields by position."""

    name: str
    source: str
    membership: float
    theme: int
    size: int
    analogues: AnaloguesBySource
    examples: list[Example]


def _details(themes: Themes) -> list[_Detail]:
    n_rows = len(themes.elements.names)
    n_lists = n_rows * len(themes.subsets)
    if n_rows <= _MOST_ROWS_WITH_ANALOGUES and n_lists <= _MOST_ANALOGUE_LISTS:
        analogues = themes.all_analogues()
    else:
        analogues = [{}] * n_rows
    by_row = {
        member.row: _Detail(
            name=member.name,
            source=member.subset,
            membership=member.membership,
            theme=number,
            size=int(themes.elements.sizes[member.row]),
            analogues=analogues[member.row],
            examples=themes.examples[member.row],
        )
        for number, theme in enumerate(themes, 1)
        for member in theme.members
    }
    return [by_row[row] for row in range(n_rows)]


def _member_rows(themes: Themes) -> Iterator[list[object]]:
    for number, theme in enumerate(themes, 1):
        for member in theme.members:
            size = int(themes.elements.sizes[member.row])
            yield [number, member.subset, member.name, member.membership, size]


def _theme_rows(themes: Themes) -> Iterator[list[object]]:
    for number, theme in enumerate(themes, 1):
        leading = [", ".join(theme.leading(source, _LEADING_IN_CSV)) for source in themes.subsets]
        yield [number, theme.evenness, ", ".join(theme.features), *leading]


def explain_choice(themes: Themes) -> str:
    """Say how the number of themes was chosen, to go above the table of `Themes.stability`."""
    levels = themes.settings.get("stable_levels")
    if levels is None:  # saved by a version that chose by another rule, and listed no levels
        return (
            f"Chose {len(themes)} themes: the most that recur, about as well as any, with a third "
            "of the words left out."
        )
    if not levels:
        return "Chose 1 theme: no division recurs clearly in two separate halves of the words."
    chosen = (
        f"Chose {len(themes)} themes: the most that recur clearly in two separate halves of the "
        "words."
    )
    coarser = ", ".join(map(str, levels[:-1]))
    return f"{chosen} Other numbers that hold: {coarser}." if coarser else chosen


def themes_page(themes: Themes) -> Page:
    """Gather what templates/themes.html and the files beside it need."""
    nodes, links = lay_out_hierarchy(themes)
    context = {
        "themes": themes,
        "rates": rates(themes.clustering.subset_table).tolist(),
        "details": _details(themes),
        "nodes": nodes,
        "links": links,
        "settings": themes.settings,
        "choice": explain_choice(themes) if themes.stability else None,
    }
    tables = {
        "members": (["theme", "subset", "name", "membership", "count"], _member_rows(themes)),
        "themes": (["theme", "evenness", "typical words", *themes.subsets], _theme_rows(themes)),
    }
    return Page("themes", context, themes.to_dict(), tables)
