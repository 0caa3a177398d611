"""Texts that have names but no source or author: files, folders of them, and rows of tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from crosspart._utils.types import PathLike
from crosspart.io.corpus import Skipped, find_texts
from crosspart.io.encodings import check_one_script
from crosspart.io.files import clean_name, read_text
from crosspart.io.text_tables import TABLE_SUFFIXES, read_text_rows

_DOCUMENT_SUFFIXES = (".pdf", ".doc", ".docx", ".rtf", ".odt", ".epub", ".xls", ".xlsx")


class Pile(NamedTuple):
    """Some texts, each with its name."""

    texts: list[str]
    names: list[str]
    skipped: Skipped


def read_pile(
    paths: Sequence[PathLike],
    encoding: str | None = None,
    *,
    text_column: str | None = None,
    name_column: str | None = None,
) -> Pile:
    """Read each file, each text file under a folder, and each row of a table.

    A file is named by its path within the folder that was given, and a row by its name or number.
    """
    pile = Pile([], [], [])
    for path in map(Path, paths):
        # Among several paths, a folder's own name is needed to tell its files apart.
        prefix = f"{path.resolve().name}/" if len(paths) > 1 else ""
        suffix = path.suffix.lower()
        if path.is_dir():
            files = list(find_texts(path, pile.skipped))
            if not files:
                raise ValueError(f"{path} has no texts; it needs .txt files")
            texts = [read_text(file, encoding) for file in files]
            names = [clean_name(prefix + file.relative_to(path).as_posix()) for file in files]
            check_one_script(texts, names, encoding)
        elif suffix in _DOCUMENT_SUFFIXES:
            raise ValueError(f"{path} is not plain text; save it as .txt or .csv first")
        elif suffix in TABLE_SUFFIXES and suffix != ".txt":
            rows, _ = read_text_rows(path, encoding, {"text": text_column, "name": name_column})
            texts, names = [row[3] for row in rows], [row[2] for row in rows]
        else:
            texts, names = [read_text(path, encoding)], [clean_name(path.name)]
        pile.texts.extend(texts)
        pile.names.extend(names)
    return pile
