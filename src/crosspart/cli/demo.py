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
    from crosspart.cli.themes import present
    from crosspart.io.docstrings import read_docstrings
    from crosspart.themes import find_themes

    corpus = read_docstrings()
    terminal.note(corpus)
    present(find_themes(corpus, n_themes=6, n_terms=120, random_state=seed), out, as_json)


def _compare_on_synthetic(as_json: bool, seed: int) -> None:
    from crosspart.cluster.models import CrossPartition, InformationBottleneck
    from crosspart.datasets import make_masked
    from crosspart.metrics import matched_accuracy

    X, subsets, themes = make_masked(random_state=seed)
    models = {
        "Cross-partition": CrossPartition(5, random_state=seed),
        "Plain IB": InformationBottleneck(5, random_state=seed),
    }
    accuracy = {
        name: matched_accuracy(themes, model.fit_predict(X, subsets=subsets))
        for name, model in models.items()
    }
    if as_json:
        terminal.print_json({"accuracy": accuracy})
        return
    terminal.say(
        "75 elements in three subsets. Five planted themes cut across them, masked by stronger groups within each."
    )
    for name, model in models.items():
        terminal.say(f"\n{name}: {accuracy[name]:.0%} of the elements are in their planted theme\n")
        rows = [
            [cluster, *counts]
            for cluster, counts in enumerate(model.subset_table_.astype(int).tolist())
        ]
        terminal.print_table(["cluster", "subset A", "subset B", "subset C"], rows)
