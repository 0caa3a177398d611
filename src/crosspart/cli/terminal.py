"""Tables on standard output; notes and progress on standard error."""

import re
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
QUIET_SECONDS = 1.0
PLAIN_PROGRESS_SECONDS = 2.0


def printable(text: Any) -> str:
    """Users' text must not drive the terminal."""
    return _CONTROL.sub("\ufffd", str(text))


def explain(error: BaseException) -> str:
    """One line for an error."""
    if isinstance(error, OSError) and error.filename:
        return printable(f"{error.filename}: {error.strerror}")
    return printable(" ".join(str(error).split())) or "not enough memory"


def say(text: Any = "") -> None:
    click.echo(printable(text))


def note(text: Any) -> None:
    click.echo(printable(text), err=True)


def print_json(value: Any) -> None:
    from crosspart.io.writing import to_json

    click.echo(to_json(value))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], *, ruled: bool = False
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells = [[printable(cell) for cell in row] for row in rows]
    table = Table(
        box=box.HORIZONTALS if ruled else box.SIMPLE_HEAD,
        show_lines=ruled,
        show_edge=False,
        pad_edge=False,
    )
    for place, name in enumerate(header):
        numeric = all(re.fullmatch(r"[-+(\d,.%)± ]*", row[place]) for row in cells)
        table.add_column(
            Text(printable(name)), justify="right" if numeric else "left", overflow="fold"
        )
    for row in cells:
        table.add_row(*map(Text, row))
    Console(width=shutil.get_terminal_size((140, 24)).columns, highlight=False).print(table)


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[str, int], None]]:
    """Yield `update(text, done)`. Nothing shows unless the work lasts; a log gets a plain line now and then."""
    due = time.monotonic() + QUIET_SECONDS
    bar: Any = None

    def update(text: str, done: int) -> None:
        nonlocal due, bar
        if time.monotonic() < due:
            return
        if not sys.stderr.isatty():
            note(text if total is None else f"{done}/{total} {text}")
            due = time.monotonic() + PLAIN_PROGRESS_SECONDS
            return
        if bar is None:
            from rich import progress as bars
            from rich.console import Console

            columns = (
                bars.BarColumn(),
                bars.TimeElapsedColumn(),
                bars.TextColumn("{task.description}", markup=False),
            )
            bar = bars.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            bar.add_task("", total=total)
            bar.start()
        bar.update(
            bar.task_ids[0],
            completed=done,
            description=printable(text if total is None else f"{done}/{total} {text}"),
        )

    try:
        yield update
    finally:
        if bar is not None:
            bar.stop()


def write_results(result: Any, out: Path | None) -> Path | None:
    """Call this before printing, so that a closed pipe cannot cost the user their files."""
    if out is None:
        return None
    from crosspart.report import write_files

    return write_files(result, out, command=shlex.join(["crosspart", *sys.argv[1:]]))


def point_to(report: Path | None) -> None:
    if report is not None:
        note(f"The report is {report}")
