"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
ANY_PATH = click.Path(path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    """Make one decorator of several options, which --help then lists in this order."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
out = click.option(
    "-o",
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for the result files.",
)
seed = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), default=0, help="Seed of the random choices."
)
threads = click.option(
    "--threads", type=click.IntRange(1, 1024), help="Threads to use.  [default: all allowed]"
)
encoding = click.option(
    "--encoding",
    help="Encoding of all text files, such as cp1252, or of some files and folders, such as "
    "'Ann=cp1256,old*.txt=cp1256'.  [default: utf-8]",
)
common = together(out, as_json, encoding, seed, threads)


def _column(kind: str, help_text: str) -> Decorator:
    """Make an option that arrives in the command's `columns`, the arguments for `read_corpus`."""

    def collect(context: click.Context, parameter: click.Parameter, value: str | None) -> None:
        context.params.setdefault("columns", {})[f"{kind}_column"] = value

    return click.option(
        f"--{kind}-column", expose_value=False, callback=collect, help=f"In a table, {help_text}"
    )


columns = together(
    _column("text", "the column of texts.  [default: text]"),
    _column("subset", "the column of sources or authors.  [default: subset, author]"),
    _column("name", "the column that names each work.  [default: work, book, title]"),
)
saving = together(
    click.option(
        "--save-model",
        type=click.Path(dir_okay=False, path_type=Path),
        help="Save the fitted model here.",
    ),
    click.option("--model", type=ANY_PATH, help="Apply this saved model instead of fitting one."),
)
