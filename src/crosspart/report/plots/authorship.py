"""Pictures of verdicts, evaluations and comparisons.

Users' names are drawn with ``parse_math=False``, or a "$" in one would be read as a formula.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from crosspart.authorship import Comparison, Evaluation, Verdict
from crosspart.report.comparison import lay_out_tree
from crosspart.report.plots.axes import given_or_new

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES_PER_TEXT = 0.2  # in a tree
_MOST_INCHES = 200  # PDF allows no more
_MOST_COUNTED_AUTHORS = 25  # with more, the counts would not fit their cells
_NO_CANDIDATE_COLOUR = "0.7"


def plot_strip(verdict: Verdict, ax: "Axes | None" = None) -> "Axes":
    """Draw the best candidate for each stretch of a text, as high as their probability.

    Parameters
    ----------
    verdict : Verdict
        What `Attributor.attribute` returned for a text of at least four chunks.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import Attributor
    >>> from crosspart.datasets import make_authors
    >>> from crosspart.report.plots import plot_strip
    >>> ann, bob, _ = make_authors(random_state=1).values()
    >>> verdict = Attributor().fit(make_authors(random_state=0)).attribute(ann[0] + bob[0])
    >>> plot_strip(verdict).figure.savefig("strip.svg")
    """
    if not verdict.rolling:
        raise ValueError(f"{verdict.name} has no stretches to draw: it is too short, or not judged")
    ax = given_or_new(ax, inches=(9, 2.5))
    authors = sorted((candidate.author for candidate in verdict.candidates), key=str)
    bars, labels = [], []
    for number, author in enumerate([*authors, None]):
        if own := [one for one in verdict.rolling if one.author == author]:
            starts, ends, heights = np.array(
                [(one.start, one.end, one.probability) for one in own]
            ).T
            colour = _NO_CANDIDATE_COLOUR if author is None else f"C{number}"
            bars.append(ax.bar(starts, heights, ends - starts, align="edge", color=colour))
            labels.append("no candidate" if author is None else str(author))
    for label in ax.legend(bars, labels, loc="upper left", bbox_to_anchor=(1, 1)).get_texts():
        label.set_parse_math(False)
    ax.set(xlabel="words from the start", ylabel="probability")
    ax.set(xlim=(0, verdict.n_words), ylim=(0, 1))
    ax.set_title(verdict.name, parse_math=False)
    return ax


def plot_confusion(evaluation: Evaluation, ax: "Axes | None" = None) -> "Axes":
    """Draw how many chunks by each author were given to each author.

    Parameters
    ----------
    evaluation : Evaluation
        What `evaluate` returned.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import evaluate
    >>> from crosspart.datasets import make_authors
    >>> from crosspart.report.plots import plot_confusion
    >>> plot_confusion(evaluate(make_authors(random_state=0))).figure.savefig("confusion.pdf")
    """
    ax = given_or_new(ax, inches=(7.5, 6))
    counts, names = evaluation.confusion, [str(author) for author in evaluation.authors]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    places = np.arange(len(names))
    cells = ax.pcolormesh(places, places, shares, cmap="Blues", vmin=0, vmax=1)  # not a bitmap
    for row, column in np.argwhere(counts) if len(names) <= _MOST_COUNTED_AUTHORS else ():
        ink = "white" if shares[row, column] > 0.5 else "black"
        ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=ink)
    ax.set_xticks(places, names, rotation=90, parse_math=False)
    ax.set_yticks(places, names, parse_math=False)
    ax.set(xlabel="given to", ylabel="written by", ylim=(len(names) - 0.5, -0.5), aspect="equal")
    scale = ax.figure.colorbar(cells, ax=ax, label="share of the author's chunks")
    if scale.solids is not None:
        scale.solids.set_rasterized(False)
    return ax


def plot_tree(comparison: Comparison, ax: "Axes | None" = None) -> "Axes":
    """Draw the tree of some texts, with each branch's support. One under 90% is dashed.

    Parameters
    ----------
    comparison : Comparison
        What `compare` returned.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import compare
    >>> from crosspart.datasets import make_authors
    >>> from crosspart.report.plots import plot_tree
    >>> plot_tree(compare(make_authors(random_state=0))).figure.savefig("tree.svg")
    """
    n_texts = len(comparison.names)
    ax = given_or_new(ax, inches=(9, min(1.5 + _INCHES_PER_TEXT * n_texts, _MOST_INCHES)))
    branches = lay_out_tree(comparison)
    for branch in branches:
        style: Literal["solid", "dashed"] = "solid" if branch.is_firm else "dashed"
        ax.hlines(branch.row, branch.height, branch.parent_height, "black", style, linewidth=1)
        if branch.child_rows:
            ax.vlines(branch.height, *branch.child_rows, "black", style, linewidth=1)
    for branch in branches[n_texts:-1]:
        ax.text(branch.height, branch.row, f" {100 * branch.support:.0f}", size=7, va="center")
    ax.set_yticks([text.row for text in branches[:n_texts]], comparison.names, parse_math=False)
    ax.yaxis.tick_right()
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.set(xlabel="distance", xlim=(1.02 * branches[-1].height, 0), ylim=(n_texts, -1))
    return ax


def plot_map(comparison: Comparison, ax: "Axes | None" = None) -> "Axes":
    """Draw some texts along the two directions in which they differ most.

    Parameters
    ----------
    comparison : Comparison
        What `compare` returned.
    ax : matplotlib.axes.Axes or None, default=None
        Where to draw. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> from crosspart import compare
    >>> from crosspart.datasets import make_authors
    >>> from crosspart.report.plots import plot_map
    >>> plot_map(compare(make_authors(random_state=0))).figure.savefig("map.svg")
    """
    ax = given_or_new(ax, inches=(9, 7))
    ax.scatter(comparison.coordinates[:, 0], comparison.coordinates[:, 1], s=15)
    for name, (x, y) in zip(comparison.names, comparison.coordinates, strict=True):
        ax.text(x, y, f"  {name}", size=7, va="center", parse_math=False)
    across, up = comparison.explained
    ax.set(xlabel=f"first component ({across:.0%})", ylabel=f"second component ({up:.0%})")
    return ax
