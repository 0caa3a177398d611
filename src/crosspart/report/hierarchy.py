"""Where to draw the hierarchy of themes, for the report and for the plot alike."""

from typing import NamedTuple

import numpy as np

from crosspart._utils.types import Floats
from crosspart.cluster.levels import origin_shares
from crosspart.cluster.result import Clustering
from crosspart.themes import Themes

_FAINTEST_LINK = 0.08  # smaller shares would cover the picture in hairlines
_WORDS_IN_A_BOX = 6
# Of a row's width, one part goes by the clusters' sizes, and the rest equally, so that a small
# cluster still has room for a word.
_WIDTH_BY_SIZE = 0.6
_WIDTH_FOR_ALL = 0.4


class Node(NamedTuple):
    """The box of one cluster."""

    level: int  # its row, from the top
    cluster: int
    x: float  # its middle, from 0 to 1
    width: float
    words: list[str]


class Link(NamedTuple):
    """A band from a cluster to one in the next row."""

    parent: Node
    child: Node
    share: float  # of the child


def lay_out_hierarchy(themes: Themes) -> tuple[list[Node], list[Link]]:
    """Set each cluster beneath those that it comes from. Nodes go row by row, left to right."""
    nodes: list[Node] = []
    links: list[Link] = []
    coarser: Clustering | None = None
    parents: list[Node] = []  # by cluster
    for level, clustering in enumerate(themes.levels.values()):
        if coarser is None:
            row = _lay_out_row(themes, clustering, level, np.arange(float(clustering.n_clusters)))
            children = row
        else:
            shares = origin_shares(clustering, coarser)
            row = _lay_out_row(themes, clustering, level, shares @ [node.x for node in parents])
            children = sorted(row, key=lambda node: node.cluster)
            for child, parent in np.argwhere(shares >= _FAINTEST_LINK):
                links.append(Link(parents[parent], children[child], float(shares[child, parent])))
        nodes += row
        coarser, parents = clustering, children
    return nodes, links


def _lay_out_row(
    themes: Themes, clustering: Clustering, level: int, wanted_x: Floats
) -> list[Node]:
    order = np.argsort(wanted_x, kind="stable")
    sizes = clustering.membership.mean(axis=0)
    widths = (_WIDTH_BY_SIZE * sizes + _WIDTH_FOR_ALL / clustering.n_clusters)[order]
    middles = np.cumsum(widths) - widths / 2
    words = themes.elements.typical_words(clustering, _WORDS_IN_A_BOX)
    return [
        Node(level, cluster, x, width, words[cluster])
        for cluster, x, width in zip(order.tolist(), middles.tolist(), widths.tolist(), strict=True)
    ]
