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
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crosspart.io.files import PathLike

Writer = Callable[[Path], object]
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_CELLS_AT_ONCE = 2**17


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def replace_files(writers: Mapping[PathLike, Writer]) -> None:
    """Have each function write a temporary file. These take their paths' places only once all are on disk."""
    targets = {path: Path(path).resolve() for path in writers}
    drafts = {
        path: file.with_name(f".{secrets.token_hex(6)}.partial{file.suffix}")
        for path, file in targets.items()
    }
    try:
        for path, write in writers.items():
            with _naming(path):
                targets[path].parent.mkdir(parents=True, exist_ok=True)
                write(drafts[path])
                with drafts[path].open("r+b") as written:
                    os.fsync(written.fileno())
                if targets[path].exists():
                    shutil.copymode(targets[path], drafts[path])
        if (
            len(targets) > 1
        ):  # the last file vouches for the others, so an old one must never stand beside new ones
            list(targets.values())[-1].unlink(missing_ok=True)
        for path, target in targets.items():
            with _naming(path):
                drafts[path].replace(target)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def text_file(text: str) -> Writer:
    return lambda path: path.write_text(text, encoding="utf-8", errors="backslashreplace")


def to_json(value: Any) -> str:
    return json.dumps(
        value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist()
    )


def _csv_lines(rows: Iterable[Sequence[Any]]) -> list[str]:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append)).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
            for cell in row
        ]
        for row in rows
    )
    return lines


@cache
def _halves() -> tuple[NDArray[np.bytes_], NDArray[np.bytes_]]:
    return np.array([f",{n / 1000:.3f}" for n in range(1001)], "S"), np.array(
        [f"{n:03}" for n in range(1000)], "S"
    )


def _six_decimals(shares: NDArray[np.float64]) -> list[str]:
    """Each row of numbers from 0 to 1 as ",0.123456,..."; Python would take longer over this than the fit did."""
    (heads, tails), (high, low) = (
        _halves(),
        np.divmod((shares * 1e6).round().astype(np.int32), 1000),
    )
    cells = np.empty(shares.shape, [("head", heads.dtype), ("tail", tails.dtype)])
    cells["head"], cells["tail"] = heads[high], tails[low]
    return [row.decode() for row in cells.view(f"S{cells[0].nbytes}").ravel().tolist()]


def csv_file(
    header: Sequence[str], rows: Iterable[Sequence[Any]], shares: NDArray[np.float64] | None = None
) -> Writer:
    """A table that spreadsheets open as UTF-8, and in which no text can run as a formula. `shares` ends each row."""

    def write(path: Path) -> None:
        rest, done = iter(rows), 0
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            file.writelines(_csv_lines([header]))
            while lines := _csv_lines(islice(rest, _CELLS_AT_ONCE // len(header) + 1)):
                if shares is not None:
                    ends = _six_decimals(shares[done : done + len(lines)])
                    lines = [f"{line[:-2]}{end}\r\n" for line, end in zip(lines, ends, strict=True)]
                done += len(lines)
                file.write("".join(lines))

    return write
