"""Pictures of themes."""

from typing import TYPE_CHECKING

from crosspart.cluster.sharing import rates
from crosspart.report.hierarchy import lay_out_hierarchy
from crosspart.report.plots.axes import given_or_new
from crosspart.themes import Themes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from crosspart.cluster.clusterer import Clusterer

_WIDEST_LINK_POINTS = 8


def plot_sharing(result: "Themes | Clusterer", ax: "Axes | None" = None) -> "Axes":
    """Draw the share of each source that each theme takes, as a heat map.

    Parameters
    ----------
    result : Themes, or a fitted CrossPartition or InformationBottleneck
        For an estimator, its clusters and subsets are drawn.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report.plots import plot_sharing
    >>> plot_sharing(find_themes(make_corpus(random_state=0), 3)).figure.savefig("sharing.png")
    """
    ax = given_or_new(ax)
    if isinstance(result, Themes):
        table, subsets = result.clustering.subset_table, result.subsets
        titles = [", ".join(theme.features[:3]) for theme in result]
        names = [f"{number}. {title}" for number, title in enumerate(titles, 1)]
    else:
        table, subsets = result.subset_table_, [str(subset) for subset in result.subsets_]
        names = [f"cluster {cluster}" for cluster in range(len(table))]
    image = ax.imshow(rates(table), cmap="Blues", vmin=0, aspect="auto")
    # Without parse_math=False, a "$" in a user's word would be read as a formula.
    ax.set_xticks(range(len(subsets)), subsets, parse_math=False)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.figure.colorbar(image, ax=ax, label="share of the subset")
    return ax


def plot_hierarchy(themes: Themes, ax: "Axes | None" = None) -> "Axes":
    """Draw how the themes arise from coarser ones, with two at the top.

    Parameters
    ----------
    themes : Themes
        What `find_themes` returned.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report.plots import plot_hierarchy
    >>> plot_hierarchy(find_themes(make_corpus(random_state=0), 3)).figure.savefig("tree.png")
    """
    ax = given_or_new(ax)
    nodes, links = lay_out_hierarchy(themes)
    for parent, child, share in links:
        xs, levels = [parent.x, child.x], [parent.level, child.level]
        ax.plot(xs, levels, color="C0", alpha=0.4, linewidth=_WIDEST_LINK_POINTS * share)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "C0"}
    for node in nodes:
        label = "\n".join(node.words[:2])
        ax.text(
            node.x, node.level, label, ha="center", va="center", size=8, bbox=box, parse_math=False
        )
    ax.set(xlim=(0, 1), ylim=(nodes[-1].level + 0.5, -0.5))
    ax.set_axis_off()
    return ax


def plot_stability(themes: Themes, ax: "Axes | None" = None) -> "Axes":
    """Draw how well each number of themes held up, with the chosen one marked.

    The chosen number is orange, and the others that hold are green.

    Parameters
    ----------
    themes : Themes
        What `find_themes` returned when it was left to choose the number.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import find_themes
    >>> from crosspart.datasets import make_corpus
    >>> from crosspart.report.plots import plot_stability
    >>> plot_stability(find_themes(make_corpus(random_state=0))).figure.savefig("choice.png")
    """
    if themes.stability is None:
        raise ValueError("these themes have no stability to show: their number was given")
    ax = given_or_new(ax)
    sizes = list(themes.stability)
    marked = dict.fromkeys(themes.settings.get("stable_levels", ()), "C2") | {len(themes): "C1"}
    colours = [marked.get(size, "C0") for size in sizes]
    ax.bar(sizes, list(themes.stability.values()), color=colours)
    ax.set(xlabel="themes", ylabel="agreement", xticks=sizes, ylim=(0, 1))
    return ax
