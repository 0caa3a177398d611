"""`crosspart demo`."""

from pathlib import Path

import click

from crosspart.cli import options, terminal


@click.command()
@click.option(
    "--synthetic", is_flag=True, help="Run the published synthetic test beside plain IB instead."
)
@options.out
@options.as_json
@options.seed
def demo(synthetic: bool, out: Path | None, as_json: bool, seed: int) -> None:
    """Find the themes that NumPy, SciPy, scikit-learn and Python's own docstrings share."""
    if synthetic:
        _compare_on_synthetic(as_json, seed)
        return
    from crosspart.cli.theme_output import show_themes
    from crosspart.io.docstrings import read_docstrings
    from crosspart.themes import find_themes

    corpus = read_docstrings()
    terminal.note(corpus)
    show_themes(find_themes(corpus, n_themes=6, n_terms=120, random_state=seed), out, as_json)


def _compare_on_synthetic(as_json: bool, seed: int) -> None:
    from crosspart.cluster.fitting import solve
    from crosspart.cluster.options import ClusterOptions
    from crosspart.datasets import make_masked
    from crosspart.metrics import matched_accuracy

    X, subsets, themes = make_masked(random_state=seed)
    parameters = {"n_clusters": len(set(themes)), "random_state": seed}
    methods = {
        "Cross-partition": ClusterOptions.of("CrossPartition", parameters),
        "Plain IB": ClusterOptions.of("InformationBottleneck", parameters),
    }
    found = {
        name: solve(method, X, method.prepare(X, subsets, n_threads=None), n_threads=None)
        for name, method in methods.items()
    }
    accuracy = {name: matched_accuracy(themes, found[name].labels) for name in found}
    if as_json:
        terminal.print_json({"accuracy": accuracy})
        return
    terminal.say(
        "75 elements in three subsets. Five planted themes cut across them, masked by stronger "
        "groups within each."
    )
    for name, clustering in found.items():
        terminal.say(f"\n{name}: {accuracy[name]:.0%} of the elements are in their planted theme\n")
        table = clustering.subset_table.astype(int).tolist()
        rows = [[cluster, *counts] for cluster, counts in enumerate(table)]
        terminal.print_table(["cluster", "subset A", "subset B", "subset C"], rows)
