"""What `crosspart cluster` says of a matrix: as JSON, as CSV files and on the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crosspart._utils.subsets import Subsets
from crosspart._utils.types import Fields, Floats, Indices
from crosspart.cli import terminal
from crosspart.cluster import sharing
from crosspart.cluster.result import Clustering
from crosspart.io.matrices import LabelledMatrix
from crosspart.io.writing import Writer, csv_file

_N_TYPICAL_FEATURES = 10
_MOST_SUBSET_COLUMNS = 8  # more do not fit across a terminal


class Placement(NamedTuple):
    """Where the rows of one matrix went, whether the clusters were fitted to it or saved."""

    clustering: Clustering
    subsets: Subsets | None
    membership: Floats
    empty_rows: Indices


def summarise(path: Path, matrix: LabelledMatrix, placed: Placement) -> Fields:
    """Make the matrix's entry in --json, which is also its NAME.json."""
    clustering = placed.clustering
    n_rows, n_clusters = placed.membership.shape
    labels = placed.membership.argmax(axis=1)
    used = np.ones(n_rows, bool)
    used[placed.empty_rows] = False
    subsets = placed.subsets or Subsets.undivided(n_rows)
    table = sharing.count_table(labels, used, subsets, n_clusters)
    presence, evenness = sharing.presence(table), sharing.evenness(table)
    typical = clustering.typical_columns(_N_TYPICAL_FEATURES)
    if clustering.columns.names is not None:
        typical = clustering.columns.names[typical]
    clusters = [
        {
            "size": round(table[cluster].sum()),
            "counts": table[cluster].tolist(),
            "present": presence[cluster].tolist(),
            "evenness": float(evenness[cluster]),
            "features": [str(feature) for feature in typical[cluster]],
        }
        for cluster in range(n_clusters)
    ]
    return {
        "name": str(path),
        "shape": list(matrix.X.shape),
        "subsets": [str(name) for name in subsets.names],
        "beta": clustering.centroids.beta,
        "n_iter": clustering.n_iter,
        "converged": clustering.converged,
        "clusters": clusters,
        "labels": labels,
        "empty_rows": placed.empty_rows,
        "notes": [f"{path}: {note}" for note in matrix.notes],
    }


def row_tables(matrix: LabelledMatrix, placed: Placement, labels: Indices) -> dict[str, Writer]:
    """Make the CSV files that have a line for each row, by the ending of their names."""
    membership, subsets = placed.membership, placed.subsets
    n_rows, n_clusters = membership.shape
    names = matrix.row_names or range(n_rows)
    if subsets is None or subsets.offsets is not None:  # a divided row has no one subset to name
        subset_names = [""] * n_rows
    else:
        subset_names = subsets.names[subsets.codes].tolist()
    return {
        "labels.csv": csv_file(
            ["row", "subset", "cluster", "membership"],
            zip(names, subset_names, labels.tolist(), strict=True),
            shares=membership.max(axis=1, keepdims=True),
        ),
        "memberships.csv": csv_file(
            ["row", *(f"cluster_{cluster}" for cluster in range(n_clusters))],
            zip(names),
            shares=membership,
        ),
    }


def print_summaries(summaries: Sequence[Fields]) -> None:
    """Print the clusters of a single matrix, or a line for each of several."""
    if len(summaries) == 1:
        _print_clusters(summaries[0])
        return
    for summary in summaries:
        if "error" in summary:
            terminal.say(f"{summary['name']}: failed")
        else:
            sizes = " ".join(str(cluster["size"]) for cluster in summary["clusters"])
            terminal.say(f"{summary['name']}: cluster sizes {sizes}")


def _print_clusters(summary: Fields) -> None:
    subsets, (n_rows, n_columns) = summary["subsets"], summary["shape"]
    terminal.say(
        f"{summary['name']}: {n_rows:,} rows, {n_columns:,} columns, {len(subsets)} subsets; "
        f"beta {summary['beta']:.3g}, {summary['n_iter']} iterations\n"
    )
    is_divided = len(subsets) > 1
    shows_counts = is_divided and len(subsets) <= _MOST_SUBSET_COLUMNS
    header = ["cluster", "size"]
    if shows_counts:
        header += subsets
    if is_divided:
        header += ["shared by", "evenness"]

    rows, has_brackets = [], False
    for number, cluster in enumerate(summary["clusters"]):
        row = [str(number), f"{cluster['size']:,}"]
        if shows_counts:
            for count, is_present in zip(cluster["counts"], cluster["present"], strict=True):
                is_stray = count > 0 and not is_present
                row.append(f"({count:,.0f})" if is_stray else f"{count:,.0f}")
                has_brackets |= is_stray
        if is_divided:
            row += [f"{sum(cluster['present'])} of {len(subsets)}", f"{cluster['evenness']:.2f}"]
        rows.append([*row, " ".join(cluster["features"])])
    terminal.print_table([*header, "typical features"], rows)
    if has_brackets:
        terminal.say("\nA count in brackets is too small to say that the subset has the cluster.")
