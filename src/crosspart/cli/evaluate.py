"""`crosspart evaluate`: cross-validate attribution on the known authors."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack, get_args

import click

from crosspart.authorship.options import EVALUATION_FOLDS, PAPER_CHUNK_WORDS, ProtocolName
from crosspart.cli import options, terminal
from crosspart.cli.method_options import MethodArguments, method_options, read_method

if TYPE_CHECKING:
    from crosspart.authorship.measures import Evaluation

MAX_CONFUSION_AUTHORS = 20  # a wider matrix would not fit a terminal


@click.command()
@click.argument("known", type=options.ANY_PATH)
@click.option(
    "--protocol",
    type=click.Choice(get_args(ProtocolName)),
    default="works",
    help="Hold out whole works, or use the paper's shuffled folds, which mostly measure "
    "recognising works.",
)
@click.option(
    "--chunk-words", type=int, default=PAPER_CHUNK_WORDS, help="Length of the chunks to attribute."
)
@click.option("--folds", type=int, default=EVALUATION_FOLDS, help="The most folds.")
@method_options
@options.columns
@options.common
def evaluate(
    known: Path,
    protocol: ProtocolName,
    chunk_words: int,
    folds: int,
    columns: dict[str, str | None],
    out: Path | None,
    as_json: bool,
    encoding: str | None,
    seed: int,
    threads: int | None,
    **method: Unpack[MethodArguments],
) -> None:
    """Measure by cross-validation how well the KNOWN authors can be told apart."""
    from crosspart.authorship import evaluation
    from crosspart.io.corpus import read_corpus

    chosen = read_method(method, encoding=encoding, threads=threads)
    corpus = read_corpus(known, encoding=encoding, **columns)
    terminal.describe(corpus)
    with terminal.progress(None) as update:
        result = evaluation.evaluate(
            corpus,
            attributor=chosen,
            protocol=protocol,
            chunk_words=chunk_words,
            n_folds=folds,
            random_state=seed,
            progress=lambda done, total: update(f"fold {done + 1} of {total}", done),
        )

    for note in result.notes:
        terminal.note(f"Note: {note}")
    report = terminal.write_results(result, out)
    if as_json:
        terminal.print_json(result.to_dict())
    else:
        terminal.say(f"{result}\n")
        _print_measures(result)
        if len(result.authors) <= MAX_CONFUSION_AUTHORS:
            terminal.say()
            _print_confusion(result)
    terminal.point_to(report)


def _print_measures(result: "Evaluation") -> None:
    from crosspart.authorship.measures import measure_rows

    rows = [
        [author, n_chunks, *(f"{value:.1%}" for value in measures)]
        for author, n_chunks, *measures in measure_rows(result)
    ]
    header = ["author", "chunks", "precision", "recall", "F1", "one against the rest"]
    terminal.print_table(header, rows)


def _print_confusion(result: "Evaluation") -> None:
    """Print the matrix with numbers for headings, since names would make it too wide."""
    numbers = [str(number) for number in range(1, len(result.authors) + 1)]
    rows = [
        [f"{number}. {author}", *counts]
        for number, author, counts in zip(numbers, result.authors, result.confusion, strict=True)
    ]
    terminal.print_table(["true author, taken for", *numbers], rows)
