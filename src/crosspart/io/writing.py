"""Results to disk, without ever leaving half a file or half a set of them."""

import csv
import json
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from crosspart._utils.types import Floats, PathLike

# Writes one whole file at the path that it is given.
Writer: TypeAlias = Callable[[Path], object]

# A spreadsheet would run a cell that begins like this as a formula.
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_CSV_LINE_END = csv.excel.lineterminator
_CELLS_AT_ONCE = 2**17  # it holds the text in memory to a few megabytes


class _Replacement(NamedTuple):
    """A file to replace."""

    path: PathLike  # as the user gave it, for errors
    target: Path  # with links followed, so that a link stays one
    draft: Path  # beside the target, because only within a file system is renaming atomic


def replace_files(writers: Mapping[PathLike, Writer]) -> None:
    """Have each function write a temporary file, and put these in place once all are on disk.

    The last file vouches for the others: whenever it exists, they are from the same call.
    """
    replacements = [_plan_replacement(path) for path in writers]
    try:
        for replacement, write in zip(replacements, writers.values(), strict=True):
            with _errors_naming(replacement.path):
                _write_draft(replacement, write)
        if len(replacements) > 1:
            replacements[-1].target.unlink(missing_ok=True)
        for replacement in replacements:
            with _errors_naming(replacement.path):
                replacement.draft.replace(replacement.target)
    finally:
        for replacement in replacements:
            with suppress(OSError):
                replacement.draft.unlink()


def _plan_replacement(path: PathLike) -> _Replacement:
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    return _Replacement(path, target, draft)


def _write_draft(replacement: _Replacement, write: Writer) -> None:
    _, target, draft = replacement
    target.parent.mkdir(parents=True, exist_ok=True)
    write(draft)
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)


@contextmanager
def _errors_naming(path: PathLike) -> Iterator[None]:
    """Make an OSError name the user's file, and not the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def text_file(text: str) -> Writer:
    """Return a writer of this text in UTF-8."""
    return lambda path: path.write_text(text, encoding="utf-8", errors="backslashreplace")


def to_json(value: object) -> str:
    """Return strict JSON, in which NumPy's arrays and numbers are plain ones."""
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist()
    )


def csv_file(
    header: Sequence[str], rows: Iterable[Sequence[object]], shares: Floats | None = None
) -> Writer:
    """Return a writer of a table that spreadsheets open as UTF-8, with no text run as a formula.

    `shares` has numbers from 0 to 1, which go at the end of each row with six decimals.
    """

    def write(path: Path) -> None:
        remaining = iter(rows)
        rows_at_once = _CELLS_AT_ONCE // len(header) + 1
        n_written = 0
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            file.writelines(_csv_lines([header]))
            while lines := _csv_lines(islice(remaining, rows_at_once)):
                if shares is not None:
                    lines = _append_shares(lines, shares[n_written : n_written + len(lines)])
                file.write("".join(lines))
                n_written += len(lines)

    return write


def _csv_lines(rows: Iterable[Sequence[object]]) -> list[str]:
    """Format each row as one string. An apostrophe goes before text that looks like a formula."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append))  # it calls `write` once a row
    writer.writerows(
        [
            f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
            for cell in row
        ]
        for row in rows
    )
    return lines


def _append_shares(lines: list[str], shares: Floats) -> list[str]:
    return [
        f"{line.removesuffix(_CSV_LINE_END)}{cells}{_CSV_LINE_END}"
        for line, cells in zip(lines, _six_decimals(shares), strict=True)
    ]


def _six_decimals(shares: Floats) -> list[str]:
    """Format each row of numbers from 0 to 1 as ",0.123456,0.876544".

    Python's formatting would take longer than the fit did, so each number is put together from
    two tables: of heads such as ",0.123", and of tails such as "456".
    """
    heads, tails = _heads_and_tails()
    millionths = (shares * 1e6).round().astype(np.int32)
    thousandths, rest = np.divmod(millionths, 1000)
    cells = np.empty(shares.shape, [("head", heads.dtype), ("tail", tails.dtype)])
    cells["head"] = heads[thousandths]
    cells["tail"] = tails[rest]
    whole_rows = cells.view(f"S{cells[0].nbytes}").ravel()
    return [row.decode() for row in whole_rows.tolist()]


@cache
def _heads_and_tails() -> tuple[NDArray[np.bytes_], NDArray[np.bytes_]]:
    heads = np.array([f",{thousandths / 1000:.3f}" for thousandths in range(1001)], "S")
    tails = np.array([f"{rest:03}" for rest in range(1000)], "S")
    return heads, tails
