"""What all the readers share: bytes to text, names as people type them, and limits on size."""

import codecs
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from tokenize import TokenError

import webencodings

from crosspart._utils.types import PathLike
from crosspart.io.encodings import encoding_of

# These limits turn a wrong or damaged file into an error before it can exhaust the memory.
MAX_TEXT_BYTES = 2**31
MAX_UNPACKED_BYTES = 2**34
_GIB = 2**30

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

_ENCODING_ADVICE = (
    "save it as UTF-8, or use --encoding (encoding= in Python), such as cp1256 for all files or "
    "'NAME=cp1256' for one file or folder"
)
_RTF_OR_PDF = ("{\\rtf", "%PDF-")  # how such a file begins
# The soft hyphen, marks of text direction, and characters of no width.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_NO_BREAK_SPACE = "\u00a0"
_NAMES_LISTED_IN_ERROR = 50


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """Read a plain text file, and refuse one that would come out garbled.

    Parameters
    ----------
    path : str or path-like
        The file, of at most 2 GiB.
    encoding : str, default=None
        Its encoding, such as "cp1256". By default, UTF-8. A byte-order mark overrides either. With
        rules such as "Jahiz=cp1256,old*.txt=cp720", it is that of the first pattern that matches
        the file or a folder above it.

    Returns
    -------
    str
        The text, without the byte-order mark. Line endings are left as they are.

    Raises
    ------
    ValueError
        If the file is too large, is not in that encoding, or is RTF, PDF or binary.

    Examples
    --------
    >>> from pathlib import Path
    >>> from crosspart.io import read_text
    >>> _ = Path("letter.txt").write_text("Dear Ann", encoding="utf-16")
    >>> read_text("letter.txt")
    'Dear Ann'
    """
    path = Path(path)
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(
            f"{path} is over the limit of {MAX_TEXT_BYTES // _GIB} GiB for one text file"
        )
    fallback = _find_encoding(encoding_of(path, encoding))
    text: str
    try:
        text, _ = webencodings.decode(path.read_bytes(), fallback, errors="strict")
    except UnicodeDecodeError as error:
        raise UnicodeError(
            f"{path} is not {error.encoding} text (at byte {error.start}); {_ENCODING_ADVICE}"
        ) from None
    if text.startswith(_RTF_OR_PDF):
        raise ValueError(f"{path} is an RTF or PDF document; save it as plain text first")
    if "\0" in text:
        raise UnicodeError(
            f"{path} has NUL characters, as UTF-16 or a binary file would; {_ENCODING_ADVICE}"
        )
    return text


def _find_encoding(name: str) -> webencodings.Encoding:
    """Look up an encoding by its name in Python, which knows more of them than the web does."""
    try:
        "".encode(name)  # unlike `codecs.lookup`, this refuses codecs such as "hex"
    except LookupError:
        raise ValueError(
            f"{name!r} is not a known text encoding; try utf-8, cp1252 or cp1256"
        ) from None
    return webencodings.Encoding(name, codecs.lookup(name))


def clean_name(name: str) -> str:
    """Rid a name or label of the differences that nobody can see."""
    if name.isascii():
        return name.strip()
    visible = _INVISIBLE.sub("", name.replace(_NO_BREAK_SPACE, " "))
    # A file name that is not valid Unicode must still be printable.
    printable = visible.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", printable).strip()


def near_twins(names: Iterable[str]) -> tuple[str, str] | None:
    """Find two names that differ only in case or typing, and return the later one first."""
    first_spellings: dict[str, str] = {}
    for name in dict.fromkeys(names):
        folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        earlier = first_spellings.setdefault(folded, name)
        if earlier != name:
            return name, earlier
    return None


def find_name(typed: object, names: Sequence[str], what: str) -> int:
    """Return the index of a name that was typed in any case or Unicode form.

    An exact match comes first. `what` is the kind of thing named, for the error.
    """
    if str(typed) in names:
        return names.index(str(typed))
    wanted = clean_name(str(typed)).casefold()
    folded = [clean_name(name).casefold() for name in names]
    if wanted not in folded:
        listed = ", ".join(names[:_NAMES_LISTED_IN_ERROR])
        raise ValueError(f"there is no {what} {typed!r}; there are {listed}")
    return folded.index(wanted)


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    """Refuse an archive whose members say that they are over the limit together."""
    size = sum(member.file_size for member in archive.infolist())
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(
            f"it unpacks to {size / _GIB:.0f} GiB; the limit is {MAX_UNPACKED_BYTES // _GIB} GiB"
        )
