"""Matplotlib pictures, which need the `plot` extra. Saved as SVG or PDF, they are vector art."""

from crosspart.report.plots.authorship import plot_confusion, plot_map, plot_strip, plot_tree
from crosspart.report.plots.themes import plot_hierarchy, plot_sharing, plot_stability

__all__ = [
    "plot_confusion",
    "plot_hierarchy",
    "plot_map",
    "plot_sharing",
    "plot_stability",
    "plot_strip",
    "plot_tree",
]
