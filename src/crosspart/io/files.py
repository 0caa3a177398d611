"""Bytes to text, and names as people type them."""

import codecs
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Sequence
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


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """A file's text. A byte-order mark decides the encoding; otherwise it is `encoding`, or UTF-8."""
    path = Path(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(
            f"{path} is over the limit of {MAX_TEXT_BYTES >> 30} GiB for one text file"
        )
    name = encoding or "utf-8"
    try:
        "".encode(name)
    except LookupError:
        raise ValueError(
            f"{name!r} is not a known text encoding; try utf-8, cp1252 or cp1256"
        ) from None
    advice = "save it as UTF-8, or if all files are alike, use --encoding (encoding= in Python), such as cp1256"
    try:
        codec = webencodings.Encoding(name, codecs.lookup(name))
        text: str = webencodings.decode(path.read_bytes(), codec, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise UnicodeError(
            f"{path} is not {error.encoding} text (at byte {error.start}); {advice}"
        ) from None
    if text.startswith(("{\\rtf", "%PDF-")):
        raise ValueError(f"{path} is an RTF or PDF document; save it as plain text first")
    if "\0" in text:
        raise UnicodeError(f"{path} has NUL characters, as UTF-16 or a binary file would; {advice}")
    return text


def clean_name(name: str) -> str:
    """A name or label without the differences that nobody can see."""
    if name.isascii():
        return name.strip()
    visible = re.sub(
        "[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "", name.replace("\u00a0", " ")
    )
    # A file name that is not valid Unicode must still be printable.
    return unicodedata.normalize("NFC", visible.encode(errors="backslashreplace").decode()).strip()


def near_twins(names: Iterable[str]) -> tuple[str, str] | None:
    """Two names that differ only in case or typing, the later one first."""
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        other = spellings.setdefault(
            unicodedata.normalize("NFKC", name).casefold().rstrip("."), name
        )
        if other != name:
            return name, other
    return None


def find_name(typed: Any, names: Sequence[str], what: str) -> int:
    """The place of the name that was typed, in any case and Unicode form."""
    if str(typed) in names:
        return names.index(str(typed))
    wanted, folded = (
        clean_name(str(typed)).casefold(),
        [clean_name(name).casefold() for name in names],
    )
    if wanted not in folded:
        raise ValueError(f"there is no {what} {typed!r}; there are {', '.join(names[:50])}")
    return folded.index(wanted)


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"it unpacks to {size / 2**30:.0f} GiB; the limit is {MAX_UNPACKED_BYTES >> 30} GiB"
        )
