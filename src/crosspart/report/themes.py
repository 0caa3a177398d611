"""The themes report."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from crosspart.cluster.sharing import rates
from crosspart.report.pages import Page
from crosspart.themes import Themes

MOST_WITH_ANALOGUES = 6000
FAINTEST_LINK = 0.08


class Node(NamedTuple):
    level: int
    cluster: int
    x: float  # the middle, from 0 to 1
    width: float
    words: list[str]


class Link(NamedTuple):
    parent: Node
    child: Node
    share: float


def lay_out_hierarchy(themes: Themes) -> tuple[list[Node], list[Link]]:
    """Rows of boxes, each as wide as its cluster is large and set beneath the clusters that it comes from."""
    hierarchy = themes.hierarchy
    rows: dict[int, dict[int, Node]] = {}
    for level, (k, model) in enumerate(hierarchy.items()):
        above = list(rows)[-1] if rows else None
        pull = (
            np.arange(k)
            if above is None
            else hierarchy.shares(k, above) @ [rows[above][c].x for c in range(above)]
        )
        order = np.argsort(pull, kind="stable")
        widths = (0.6 * model.membership_.mean(axis=0) + 0.4 / k)[order]
        words = themes.elements.typical_words(model, 6)
        rows[k] = {
            int(cluster): Node(level, int(cluster), float(x), float(width), words[cluster])
            for cluster, x, width in zip(order, np.cumsum(widths) - widths / 2, widths, strict=True)
        }
    links = [
        Link(rows[coarse][parent], rows[fine][child], float(share))
        for coarse, fine in pairwise(rows)
        for (child, parent), share in np.ndenumerate(hierarchy.shares(fine, coarse))
        if share >= FAINTEST_LINK
    ]
    return [node for row in rows.values() for node in row.values()], links


def themes_page(themes: Themes) -> Page:
    elements, model = themes.elements, themes.model
    small = (
        len(elements.names) <= MOST_WITH_ANALOGUES
        and len(elements.names) * len(themes.subsets) <= 50_000
    )
    analogues = themes.all_analogues() if small else [{} for _ in elements.names]
    details: list[Any] = [None] * len(elements.names)
    for number, theme in enumerate(themes, 1):
        for member in theme.members:
            row = member.row
            details[row] = [
                *member[:3],
                number,
                int(elements.sizes[row]),
                analogues[row],
                themes.examples[row],
            ]
    nodes, links = lay_out_hierarchy(themes)
    context = {
        "themes": themes,
        "rates": rates(model.subset_table_).tolist(),
        "details": details,
        "nodes": nodes,
        "links": links,
        "settings": themes.settings,
    }
    members = (
        [number, member.subset, member.name, member.membership, int(elements.sizes[member.row])]
        for number, theme in enumerate(themes, 1)
        for member in theme.members
    )
    grid = (
        [
            number,
            theme.evenness,
            ", ".join(theme.features),
            *(", ".join(theme.leading(s, 12)) for s in themes.subsets),
        ]
        for number, theme in enumerate(themes, 1)
    )
    tables = {
        "members": (["theme", "subset", "name", "membership", "count"], members),
        "themes": (["theme", "evenness", "typical words", *themes.subsets], grid),
    }
    return Page("themes", context, themes.to_dict(), dict(tables))
