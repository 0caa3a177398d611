"""The model file: a ZIP archive of one JSON document and its arrays.

Nothing here knows a model class, so the commands save and load without scikit-learn.
"""

import io
import json
import os
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

import numpy as np

from crosspart import __version__
from crosspart._utils.saving import Saved
from crosspart._utils.types import Array, PathLike
from crosspart.io.files import DAMAGE, check_unpacked_size
from crosspart.io.writing import replace_files
from crosspart.storage import format1, values

FORMAT_VERSION = 2
File: TypeAlias = PathLike | IO[bytes]

_DOCUMENT = "model.json"
_Model = TypeVar("_Model")


def _check_binary(file: object, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(
            f"path must be a path, or a file opened in binary mode, not {type(file).__name__}"
        )


def write_saved(saved: Saved, file: File) -> None:
    """Write a model. A path's old contents are replaced only once the new ones are complete."""
    arrays: list[Array] = []
    document = {
        "format": "crosspart",
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "model": values.encode(saved._asdict(), arrays, "the model"),
    }
    text = json.dumps(document, allow_nan=False)

    def write(target: Path | IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_DOCUMENT), text)
            for number, array in enumerate(arrays):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)

    if isinstance(file, str | os.PathLike):
        replace_files({file: write})
    else:
        _check_binary(file, "write")
        write(file)


def _read_array(archive: zipfile.ZipFile, number: int) -> Array:
    with archive.open(f"{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reaching the end is also what checks the CRC
            raise ValueError("an array is longer than its header says")
    return array


@contextmanager
def _opened(file: File) -> Iterator[tuple[IO[bytes], str]]:
    """Yield a seekable stream, and what messages should call it."""
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as stream:
            yield stream, str(Path(file))
        return
    _check_binary(file, "read")
    name = getattr(file, "name", None)
    # A ZIP archive is read from its end, which a pipe or a download cannot do.
    seekable = hasattr(file, "seekable") and file.seekable()
    yield (
        file if seekable else io.BytesIO(file.read()),
        name if isinstance(name, str) else "the file",
    )


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except MemoryError as error:
        raise MemoryError(f"not enough memory to load {name} ({error})") from None
    except (*DAMAGE, OSError, AttributeError) as error:
        raise ValueError(
            f"{name} is not a crosspart model, or is truncated or damaged ({error})"
        ) from None


def _read_archive(stream: IO[bytes], name: str) -> Saved:
    with _reporting_damage(name), zipfile.ZipFile(stream) as archive:
        check_unpacked_size(archive)
        document = json.loads(archive.read(_DOCUMENT))
        version, read_array = document["version"], partial(_read_array, archive)
        if document["format"] != "crosspart" or not isinstance(version, int) or version < 1:
            raise ValueError("its header is not ours")
        if version == 1:
            return format1.migrate(document["content"], read_array)
        if version == FORMAT_VERSION:
            return Saved(**values.decode(document["model"], read_array))
    raise ValueError(
        f"{name} is in format version {version}, which is newer than this crosspart "
        f"({__version__}) can read; upgrade crosspart"
    )


def read_saved(
    file: File,
    restore: Callable[[Saved], _Model],
    *,
    kinds: Collection[str] | None = None,
    description: str = "",
) -> _Model:
    """Read a file of any released format, and have `restore` build a model from it.

    A command that can use only some `kinds` describes them, as in "a clustering model". Whatever
    `restore` trips over is reported as damage to the file.
    """
    with _opened(file) as (stream, name):
        saved = _read_archive(stream, name)
    if kinds is not None and str(saved.kind) not in kinds:
        raise ValueError(f"{name} holds {saved.kind}, but this command needs {description}")
    with _reporting_damage(name):
        return restore(saved)
