"""Tables on standard output; notes and progress on standard error.

Libraries are imported where they are used, so that `crosspart --help` answers at once.
"""

import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.progress import Progress

    from crosspart.io.corpus import Corpus
    from crosspart.report.output import Result

_CONTROL_CHARACTERS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")  # all but the line feed
_NUMERIC_CELL = re.compile(r"[-+(\d,.%)± ]*")
_SIZE_WHEN_PIPED = (140, 24)  # columns and lines
_QUIET_SECONDS = 1.0  # work that ends sooner shows no progress
_SECONDS_BETWEEN_LOG_LINES = 2.0


def printable(text: object) -> str:
    """Replace control characters, so that users' text cannot drive the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", str(text))


def explain(error: BaseException) -> str:
    """Put an error in one line."""
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(" ".join(str(error).split())) or "not enough memory"


def say(text: object = "") -> None:
    """Print a part of the result."""
    click.echo(printable(text))


def note(text: object) -> None:
    """Print a remark, apart from the result."""
    click.echo(printable(text), err=True)


def describe(corpus: "Corpus", prefix: str = "") -> None:
    """Say what was read, for a command whose own notes name what was skipped."""
    from dataclasses import replace

    note(f"{prefix}{replace(corpus, skipped=[])}")


def print_json(value: object) -> None:
    """Print the result as one line of JSON."""
    from crosspart.io.writing import to_json

    click.echo(to_json(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, ruled: bool = False
) -> None:
    """Print a table that fits the terminal. `ruled` draws a line between rows."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text  # plain strings would be read as markup

    cells = [[printable(cell) for cell in row] for row in rows]
    table = Table(
        box=box.HORIZONTALS if ruled else box.SIMPLE_HEAD,
        show_lines=ruled,
        show_edge=False,
        pad_edge=False,
    )
    for column, name in enumerate(header):
        is_numeric = all(_NUMERIC_CELL.fullmatch(row[column]) for row in cells)
        table.add_column(
            Text(printable(name)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=shutil.get_terminal_size(_SIZE_WHEN_PIPED).columns, highlight=False).print(table)


def _start_bar(total: int | None) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    bar = Progress(
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=total)
    bar.start()
    return bar


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[str, int], None]]:
    """Yield `update(text, n_done)`. A terminal gets a bar, and a log a plain line now and then."""
    due = time.monotonic() + _QUIET_SECONDS
    bar: Progress | None = None

    def update(text: str, n_done: int) -> None:
        nonlocal due, bar
        if time.monotonic() < due:
            return
        if total is not None:
            text = f"{n_done}/{total} {text}"
        if sys.stderr.isatty():
            bar = bar or _start_bar(total)
            bar.update(bar.task_ids[0], completed=n_done, description=printable(text))
        else:
            note(text)
            due = time.monotonic() + _SECONDS_BETWEEN_LOG_LINES

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def write_results(result: "Result", out: Path | None) -> Path | None:
    """Write the files of -o. Call it before printing, so that a closed pipe cannot cost them."""
    if out is None:
        return None
    from crosspart.report import write_files

    return write_files(result, out, command=shlex.join(["crosspart", *sys.argv[1:]]))


def point_to(report: Path | None) -> None:
    """Say where the report is, if one was written."""
    if report is not None:
        note(f"The report is {report}")
