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
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any

import webencodings

PathLike = str | os.PathLike[str]
Writer = Callable[[Path], object]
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
    advice = "save it as UTF-8, or if all files are alike, use --encoding (encoding= in Python), such as cp1256"
    try:
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text: str = webencodings.decode(path.read_bytes(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise UnicodeError(f"{path} is not {error.encoding} text (at byte {error.start}); {advice}") from None
    if text.startswith(("{\\rtf", "%PDF-")):
        raise ValueError(f"{path} is an RTF or PDF document; save it as plain text first")
    if "\0" in text:
        raise UnicodeError(f"{path} has NUL characters, as UTF-16 or a binary file would; {advice}")
    return text


def clean_name(name: str) -> str:
    """A name or label without the differences that nobody can see."""
    if name.isascii():
        return name.strip()
    visible = re.sub("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "", name.replace("\u00a0", " "))
    # A file name that is not valid Unicode must still be printable.
    return unicodedata.normalize("NFC", visible.encode(errors="backslashreplace").decode()).strip()


def near_twins(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that differ only in case or typing, the later one first."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        other = spellings.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            return name, other
    return None


def find_name(typed: Any, names: Sequence[str], what: str) -> int:
    """The place of the name that was typed, in any case and Unicode form."""
    folded = [clean_name(name).casefold() for name in names]
    if str(typed) in names:
        return names.index(str(typed))
    if clean_name(str(typed)).casefold() not in folded:
        raise ValueError(f"there is no {what} {typed!r}; there are {', '.join(names[:50])}")
    return folded.index(clean_name(str(typed)).casefold())


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it unpacks to {size / 2**30:.0f} GiB; the limit is {MAX_UNPACKED_BYTES >> 30} GiB")


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def replace_files(writers: Mapping[PathLike, Writer]) -> None:
    """Have each function write a temporary file. These take their paths' places only once all are on disk."""
    targets = {path: Path(path).resolve() for path in writers}
    drafts = {path: file.with_name(f".{secrets.token_hex(6)}.partial{file.suffix}") for path, file in targets.items()}
    try:
        for path, write in writers.items():
            with _naming(path):
                targets[path].parent.mkdir(parents=True, exist_ok=True)
                write(drafts[path])
                with drafts[path].open("r+b") as written:
                    os.fsync(written.fileno())
                if targets[path].exists():
                    shutil.copymode(targets[path], drafts[path])
        if len(targets) > 1:  # the last file vouches for the others, so an old one must never stand beside new ones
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
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=lambda array: array.tolist())


def csv_file(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Writer:
    """A table that spreadsheets open as UTF-8, and in which no text can run as a formula."""

    def inert(row: Sequence[Any]) -> list[Any]:
        return [f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell for cell in row]

    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
            csv.writer(file).writerows(map(inert, chain([header], rows)))

    return write
