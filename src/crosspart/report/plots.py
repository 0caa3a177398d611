"""Matplotlib pictures of themes. They need the [plot] extra."""

from typing import Any

from crosspart._utils.extras import import_extra
from crosspart.cluster.clusterer import Clusterer
from crosspart.cluster.sharing import rates
from crosspart.report.themes import lay_out_hierarchy
from crosspart.themes import Themes


__all__ = ["plot_hierarchy", "plot_sharing", "plot_stability"]


def _axes(ax: Any) -> Any:
    return (
        ax
        or import_extra("matplotlib.pyplot", "plot").subplots(figsize=(9, 5), layout="constrained")[
            1
        ]
    )


def plot_sharing(result: Themes | Clusterer, ax: Any = None) -> Any:
    """The share of each subset that each theme, or each cluster of a fitted model, takes."""
    ax = _axes(ax)
    if isinstance(result, Themes):
        model, subsets = result.model, result.subsets
        names = [
            f"{number}. {', '.join(theme.features[:3])}" for number, theme in enumerate(result, 1)
        ]
    else:
        model, subsets = result, [str(subset) for subset in result.subsets_]
        names = [f"cluster {cluster}" for cluster in range(len(result.subset_table_))]
    image = ax.imshow(rates(model.subset_table_), cmap="Blues", vmin=0, aspect="auto")
    ax.set_xticks(range(len(subsets)), subsets, parse_math=False)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.figure.colorbar(image, ax=ax, label="share of the subset")
    return ax


def plot_hierarchy(themes: Themes, ax: Any = None) -> Any:
    """How the themes arise from coarser ones."""
    ax = _axes(ax)
    nodes, links = lay_out_hierarchy(themes)
    for parent, child, share in links:
        ax.plot(
            [parent.x, child.x],
            [parent.level, child.level],
            color="C0",
            alpha=0.4,
            linewidth=8 * share,
        )
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "C0"}
    for node in nodes:
        ax.text(
            node.x,
            node.level,
            "\n".join(node.words[:2]),
            ha="center",
            va="center",
            size=8,
            bbox=box,
            parse_math=False,
        )
    ax.set(xlim=(0, 1), ylim=(nodes[-1].level + 0.5, -0.5))
    ax.set_axis_off()
    return ax


def plot_stability(themes: Themes, ax: Any = None) -> Any:
    """The evidence behind a number of themes that was chosen automatically."""
    if themes.stability is None:
        raise ValueError("these themes have no stability to show: their number was given")
    ax = _axes(ax)
    ax.bar(
        list(themes.stability),
        list(themes.stability.values()),
        color=[f"C{int(k == len(themes))}" for k in themes.stability],
    )
    ax.set(xlabel="themes", ylabel="agreement between views", xticks=list(themes.stability))
    return ax
