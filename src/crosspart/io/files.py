"""Bytes to text, and results to disk without ever leaving half a file."""

import codecs
import csv
import json
import os
import re
import secrets
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import webencodings

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 2**31
MAX_UNPACKED_BYTES = 2**34
# What NumPy, SciPy and zipfile raise on a damaged file.
DAMAGE = (
    ValueError,
    TypeError,
    KeyError,
    IndexError,
    OverflowError,
    EOFError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A file's text. A byte-order mark decides the encoding; otherwise it is `encoding`, or UTF-8."""
    path = Path(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 30} GiB for one text file")
    name = encoding or "utf-8"
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a known text encoding; try utf-8, cp1252 or cp1256") from None
    advice = "name its encoding with --encoding (encoding= in Python), such as cp1252, cp1256 or utf-16-le"
    try:
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text: str = webencodings.decode(path.read_bytes(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise UnicodeError(f"{path} is not {error.encoding} text (at byte {error.start}); {advice}") from None
    if "\0" in text:
        raise ValueError(f"{path} has NUL characters, so it is not plain {name} text; if it is text, {advice}")
    return text


def clean_name(name: str) -> str:
    """A name or label without the differences that nobody can see."""
    if name.isascii():
        return name.strip()
    visible = re.sub("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "", name.replace("\u00a0", " "))
    # A file name that is not valid Unicode must still be printable.
    return unicodedata.normalize("NFC", visible.encode(errors="backslashreplace").decode()).strip()


def check_unpacked_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to {size / 2**30:.0f} GiB; the limit is {MAX_UNPACKED_BYTES >> 30} GiB")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block ends well."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table that spreadsheets open as UTF-8, and in which no text can run as a formula."""

    def inert(row: Sequence[Any]) -> list[Any]:
        return [f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell for cell in row]

    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(inert(header))
        writer.writerows(map(inert, rows))
