"""`crosspart compare`: show which texts are near which."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from crosspart.authorship.options import Options
from crosspart.cli import options, terminal

if TYPE_CHECKING:
    from crosspart.authorship.comparison import Comparison

MAX_TREE_TEXTS = 100  # a taller tree is easier to read in the report


@click.command()
@click.argument("paths", nargs=-1, required=True, type=options.ANY_PATH, metavar="CORPUS...")
@click.option(
    "--min-words",
    type=click.IntRange(1),
    default=Options.min_words,
    help="Leave shorter texts out.",
)
@click.option("--text-column", help="In a table, the column of texts.  [default: text]")
@click.option("--name-column", help="In a table, the column of names.  [default: title, name]")
@options.common
def compare(
    paths: tuple[Path, ...],
    min_words: int,
    text_column: str | None,
    name_column: str | None,
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
) -> None:
    """Show which texts are near which in style, with no authors known.

    CORPUS is a folder with one text a file, some such files, or a table with one text a row.
    """
    from crosspart.authorship import comparing
    from crosspart.io.piles import read_pile

    pile = read_pile(paths, encoding, text_column=text_column, name_column=name_column)
    result = comparing.compare(pile, min_words=min_words, random_state=seed, n_threads=threads)
    for note in result.notes:
        terminal.note(f"Note: {note}")
    report = terminal.write_results(result, out)
    if as_json:
        terminal.print_json(result.to_dict())
    else:
        _print_neighbours(result)
        if len(result.names) <= MAX_TREE_TEXTS:
            terminal.say(
                "\nA branch shows its support: how often a quarter of the evidence finds it."
            )
            terminal.say("\n".join(_tree_lines(result, 2 * len(result.names) - 2)))
    terminal.point_to(report)


def _print_neighbours(result: "Comparison") -> None:
    rows = [
        [name, f"{n_words:,}", *(f"{other} {distance:.2f}" for other, distance in nearest)]
        for (name, nearest), n_words in zip(result.neighbours.items(), result.n_words, strict=True)
    ]
    header = ["text", "words", "nearest", "second", "third"]
    terminal.print_table(header[: len(rows[0])], rows)


def _tree_lines(result: "Comparison", node: int) -> list[str]:
    """Draw the part of the tree under a node, which is numbered as in a linkage matrix."""
    n_texts = len(result.names)
    if node < n_texts:
        return [result.names[node]]
    left, right = (_tree_lines(result, int(child)) for child in result.tree[node - n_texts, :2])
    return [
        "all" if node == 2 * n_texts - 2 else f"{result.support[node - n_texts]:.0%}",
        *(("│ " if number else "├ ") + line for number, line in enumerate(left)),
        *(("  " if number else "└ ") + line for number, line in enumerate(right)),
    ]
