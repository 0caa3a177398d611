"""The report of a comparison, and the layout of its tree."""

from typing import NamedTuple

import numpy as np

from crosspart.authorship.comparison import Comparison
from crosspart.report.pages import Page, round_ticks

FIRM_SUPPORT = 0.9  # a branch with less is drawn dashed
MOST_MAP_LABELS = 60  # more would cover one another


class Branch(NamedTuple):
    """A node of the tree, as it is drawn. Texts are one row apart."""

    row: float
    height: float  # the distance at which it joins its two children, or 0 for a text
    parent_height: float
    child_rows: tuple[float, float] | None  # None for a text
    support: float
    name: str  # of a text

    @property
    def is_firm(self) -> bool:
        """Whether the branch is unlikely to be chance."""
        return self.support >= FIRM_SUPPORT


def lay_out_tree(comparison: Comparison) -> list[Branch]:
    """Place the texts and then the joins, in the order of a linkage matrix's numbers."""
    n_texts = len(comparison.names)
    children = comparison.tree[:, :2].astype(np.intp).tolist()
    heights = [0.0] * n_texts + comparison.tree[:, 2].tolist()
    sizes = [1] * n_texts + comparison.tree[:, 3].astype(np.intp).tolist()
    first_rows, parent_heights = [0] * len(sizes), heights.copy()
    for node, (left, right) in reversed(list(enumerate(children, n_texts))):
        first_rows[left], first_rows[right] = first_rows[node], first_rows[node] + sizes[left]
        parent_heights[left] = parent_heights[right] = heights[node]

    branches = [
        Branch(first_rows[text], 0, parent_heights[text], None, 1, name)
        for text, name in enumerate(comparison.names)
    ]
    for node, (left, right) in enumerate(children, n_texts):
        rows = branches[left].row, branches[right].row
        support = float(comparison.support[node - n_texts])
        branches.append(
            Branch(sum(rows) / 2, heights[node], parent_heights[node], rows, support, "")
        )
    return branches


def comparison_page(comparison: Comparison) -> Page:
    """Lay out the neighbours, the tree and the map."""
    names, coordinates = comparison.names, comparison.coordinates
    neighbours = comparison.neighbours
    reach = max(float(np.abs(coordinates).max()), np.finfo(float).tiny)
    return Page(
        name="comparison",
        context={
            "comparison": comparison,
            "neighbours": neighbours,
            "branches": lay_out_tree(comparison),
            "ticks": round_ticks(float(comparison.tree[-1, 2])),
            "points": (coordinates / reach).tolist(),
            "labels_points": len(names) <= MOST_MAP_LABELS,
            "firm_support": FIRM_SUPPORT,
            "settings": comparison.settings,
        },
        data=comparison.to_dict(),
        tables={
            "distances": (
                ["text", *names],
                (
                    [name, *row.tolist()]
                    for name, row in zip(names, comparison.distances, strict=True)
                ),
            ),
            "neighbours": (
                ["text", "rank", "neighbour", "distance"],
                [
                    [name, rank, *one]
                    for name, nearest in neighbours.items()
                    for rank, one in enumerate(nearest, 1)
                ],
            ),
            "map": (
                ["text", "x", "y"],
                [[name, *point] for name, point in zip(names, coordinates.tolist(), strict=True)],
            ),
            "notes": (["note"], [[note] for note in comparison.notes]),
        },
    )
