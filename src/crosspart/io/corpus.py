"""Texts grouped by source or author, from folders or from a table."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from crosspart.io.files import PathLike, clean_name, read_text
from crosspart.io.lists import SUBSET_COLUMNS
from crosspart.io.tables import Table, find_column, read_table

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
_TEXT_COLUMNS = ("text", "texts", "content", "body", "document")
_NAME_COLUMNS = ("work", "name", "title", "id")
_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


class Document(NamedTuple):
    subset: str
    name: str
    text: str


@dataclass(repr=False)
class Corpus(Mapping[str, list[str]]):
    """A mapping from each subset to its texts, which also knows their names and what was skipped."""

    documents: list[Document]
    skipped: list[tuple[str, str]] = field(default_factory=list)

    def __getitem__(self, subset: str) -> list[str]:
        texts = [document.text for document in self.documents if document.subset == subset]
        if not texts:
            raise KeyError(subset)
        return texts

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(self.subsets))

    def __len__(self) -> int:
        return len(set(self.subsets))

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    @property
    def subsets(self) -> list[str]:
        """The subset, or author, of each text."""
        return [document.subset for document in self.documents]

    @property
    def names(self) -> list[str]:
        return [document.name for document in self.documents]

    def only(self, subsets: Iterable[str]) -> "Corpus":
        """The same corpus with just these subsets."""
        wanted = set(subsets)
        for name in sorted(wanted - set(self)):
            raise ValueError(f"there is no subset {name!r}; there are {', '.join(self)}")
        return Corpus([document for document in self.documents if document.subset in wanted], self.skipped)

    def __repr__(self) -> str:
        counts = Counter(self.subsets)
        listed = ", ".join(f"{subset} ({count:,})" for subset, count in list(counts.items())[:20])
        lines = [f"Read {len(self.documents):,} texts in {len(counts):,} groups: {listed}{' ...' * (len(counts) > 20)}"]
        lines += [f"Skipped {name}: {reason}" for name, reason in self.skipped[:20]]
        return "\n".join(lines + [f"Skipped {len(self.skipped) - 20:,} more"] * (len(self.skipped) > 20))


def as_corpus(source: Any) -> Corpus:
    """A Corpus from itself, a path, or a mapping of subset to a text, texts, or named texts."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | Path):
        return read_corpus(source)
    if not isinstance(source, Mapping):
        raise TypeError(f"a corpus is a mapping of subset to texts, or a path, not {type(source).__name__}")
    documents: list[Document] = []
    for subset, texts in source.items():
        named = texts.items() if isinstance(texts, Mapping) else enumerate([texts] if isinstance(texts, str) else texts)
        count = len(documents)
        for name, text in named:
            if not isinstance(text, str):
                raise TypeError(f"text {name!r} of subset {subset!r} is {type(text).__name__}, not a string")
            documents.append(Document(str(subset), str(name), text))
        if len(documents) == count:
            raise ValueError(f"subset {subset!r} has no texts")
    return Corpus(documents)


def read_corpus(
    path: PathLike, *, encoding: str | None = None, text_column: str | None = None, subset_column: str | None = None
) -> Corpus:
    """Read a folder with a sub-folder or file for each subset, or a CSV, TSV or JSON Lines table.

    Flat files all named like `Ann_One.txt` belong to `Ann`. Print the result to see what was read and skipped.
    """
    path = Path(path)
    path.stat()
    if path.is_dir():
        corpus = _read_folder(path, encoding)
    elif path.suffix.lower() in (".csv", ".tsv", ".tab", ".jsonl", ".ndjson"):
        corpus = _read_rows(path, encoding, text_column, subset_column)
    else:
        raise ValueError(f"{path} is not a corpus: give a folder of .txt files, or a .csv, .tsv or .jsonl table")
    if not corpus.documents:
        needs = ".txt files, in a sub-folder for each source or author" if path.is_dir() else "rows with text"
        skipped = "".join(f"; skipped {name} ({reason})" for name, reason in corpus.skipped[:3])
        raise ValueError(f"{path} has no texts: it needs {needs}{skipped}")
    return corpus


def find_texts(folder: Path, skipped: list[tuple[str, str]], root: Path | None = None) -> Iterator[Path]:
    """The text files under a folder, in order of name. The rest go to `skipped`, with the reason."""
    root = root or folder
    for entry in sorted(folder.iterdir(), key=lambda entry: clean_name(entry.name)):
        if entry.name.startswith((".", "~$")) or entry.name == "__MACOSX":
            reason = "hidden or system file"
        elif entry.is_dir():
            if not (entry.is_symlink() and entry.resolve() in map(Path.resolve, entry.parents)):
                yield from find_texts(entry, skipped, root)
                continue
            reason = "a link back to its own folder"
        elif _NOTES.fullmatch(entry.name):
            reason = "notes about the corpus"
        elif entry.is_file() and (entry.suffix.lower() in ("", *TEXT_SUFFIXES) or entry.suffix[1:].isdigit()):
            yield entry
            continue
        else:
            reason = "not a plain text file"
        skipped.append((clean_name(entry.relative_to(root).as_posix()), reason))


def _read_folder(folder: Path, encoding: str | None) -> Corpus:
    corpus = Corpus([])
    files = [file.relative_to(folder) for file in find_texts(folder, corpus.skipped)]
    nested = any(len(file.parts) > 1 for file in files)
    prefixes = {file.stem.partition("_")[0] if "_" in file.stem.strip("_") else "" for file in files}
    by_prefix = "" not in prefixes and len(prefixes) > 1
    for file in files:
        stem = file.with_suffix("") if file.suffix.lower() in TEXT_SUFFIXES else file
        if nested and len(file.parts) == 1:
            corpus.skipped.append((clean_name(file.name), "not inside a sub-folder, as the other texts are"))
            continue
        if nested:
            subset, name = stem.parts[0], "/".join(stem.parts[1:])
        else:
            subset, name = stem.name.split("_", 1) if by_prefix else (stem.name, stem.name)
        text = read_text(folder / file, encoding)
        if text and not text.isspace():
            corpus.documents.append(Document(clean_name(subset), clean_name(name), text))
        else:
            corpus.skipped.append((clean_name(file.as_posix()), "empty"))
    return corpus


def _json_table(path: Path, encoding: str | None) -> Table:
    lines, records = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1):
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{path}, line {number}: not JSON ({error})") from None
            if not isinstance(record, dict):
                raise ValueError(f"{path}, line {number}: each line must be one JSON object")
            lines.append(number)
            records.append(record)
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = [["" if record.get(key) is None else str(record[key]) for key in header] for record in records]
    return Table(path, "", [0, *lines], [header, *rows])


def _read_rows(path: Path, encoding: str | None, text_column: str | None, subset_column: str | None) -> Corpus:
    table = (
        _json_table(path, encoding) if path.suffix.lower().endswith(("jsonl", "ndjson")) else read_table(path, encoding)
    )
    header = table.pop_header()

    def column(kind: str, given: str | None, usual: tuple[str, ...]) -> int:
        place = find_column(header, [given] if given else usual)
        if place is None:
            shown = [name[:30] for name in header[:10]]
            raise ValueError(f"{path} has no column {given or usual[0]!r}; name one of {shown} with --{kind}-column")
        return place

    text, subset = column("text", text_column, _TEXT_COLUMNS), column("subset", subset_column, SUBSET_COLUMNS)
    name = find_column(header, _NAME_COLUMNS)
    corpus = Corpus([])
    for number, (line, row, label) in enumerate(
        zip(table.lines, table.rows, table.labels(subset, "subset"), strict=True), 1
    ):
        if row[text].strip():
            title = "" if name in (None, subset, text) or name is None else clean_name(row[name])
            corpus.documents.append(Document(label, title or f"row {number}", row[text]))
        else:
            corpus.skipped.append((f"line {line}", "empty"))
    return corpus
