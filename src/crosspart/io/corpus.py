"""Texts grouped by source or author, from folders or from a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from crosspart.io.files import PathLike, clean_name, find_name, near_twins, read_text
from crosspart.io.text_tables import TABLE_SUFFIXES, read_text_rows

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
MAX_DEPTH = 100
_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)


class Document(NamedTuple):
    subset: str
    name: str
    text: str


@dataclass(repr=False, frozen=True)
class Corpus(Mapping[str, list[str]]):
    """A mapping from each subset to its texts, which also knows their names and what was skipped."""

    documents: list[Document]
    skipped: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _by_subset(self) -> dict[str, list[str]]:
        texts: dict[str, list[str]] = {}
        for document in self.documents:
            texts.setdefault(document.subset, []).append(document.text)
        return texts

    def __getitem__(self, subset: str) -> list[str]:
        return self._by_subset[subset].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_subset)

    def __len__(self) -> int:
        return len(self._by_subset)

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
        names = list(self)
        wanted = {
            names[find_name(name, names, "subset")]
            for name in ([subsets] if isinstance(subsets, str) else subsets)
        }
        return replace(
            self, documents=[document for document in self.documents if document.subset in wanted]
        )

    def __repr__(self) -> str:
        counts = Counter(self.subsets)
        listed = ", ".join(f"{subset} ({count:,})" for subset, count in list(counts.items())[:20])
        lines = [
            f"Read {len(self.documents):,} texts in {len(counts):,} groups: {listed}{' ...' * (len(counts) > 20)}"
        ]
        lines += self.notes + [f"Skipped {name}: {reason}" for name, reason in self.skipped[:20]]
        return "\n".join(
            lines + [f"Skipped {len(self.skipped) - 20:,} more"] * (len(self.skipped) > 20)
        )


def as_corpus(source: Any) -> Corpus:
    """A Corpus from itself, a path, or a mapping of subset to a text, texts, or named texts."""
    if isinstance(source, Corpus):
        return source
    if isinstance(source, str | Path):
        return read_corpus(source)
    if hasattr(source, "groupby"):
        raise TypeError(
            'give a DataFrame as a mapping, such as dict(list(frame.groupby("source")["text"]))'
        )
    if not isinstance(source, Mapping):
        raise TypeError(
            f"a corpus is a mapping of subset to texts, or a path, not {type(source).__name__}"
        )
    documents: list[Document] = []
    for subset, texts in source.items():
        named = (
            texts.items()
            if isinstance(texts, Mapping)
            else enumerate([texts] if isinstance(texts, str) else texts)
        )
        count = len(documents)
        for name, text in named:
            if not isinstance(text, str):
                raise TypeError(
                    f"text {name!r} of subset {subset!r} is {type(text).__name__}, not a string"
                )
            documents.append(Document(str(subset), str(name), text))
        if len(documents) == count:
            raise ValueError(f"subset {subset!r} has no texts")
    return Corpus(documents)


def read_corpus(
    path: PathLike,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    subset_column: str | None = None,
    name_column: str | None = None,
) -> Corpus:
    """Read a folder with a sub-folder or file for each subset, or a CSV, TSV or JSON Lines table.

    Flat files all named like `Ann_One.txt` belong to `Ann`. Print the result to see what was read and skipped.
    """
    path = Path(path)
    path.stat()
    if path.is_dir():
        corpus = _read_folder(path, encoding)
    elif path.suffix.lower() in TABLE_SUFFIXES:
        rows, note = read_text_rows(
            path, encoding, {"text": text_column, "subset": subset_column, "name": name_column}
        )
        empty = [(f"line {line}", "empty") for line, *_, text in rows if not text.strip()]
        corpus = Corpus([Document(*row[1:]) for row in rows if row[-1].strip()], empty, [note])
    else:
        raise ValueError(
            f"{path} is not a corpus: give a folder of .txt files, or a .csv, .tsv or .jsonl table"
        )
    if not corpus.documents:
        needs = (
            ".txt files, in a sub-folder for each source or author"
            if path.is_dir()
            else "rows with text"
        )
        skipped = "".join(f"; skipped {name} ({reason})" for name, reason in corpus.skipped[:3])
        raise ValueError(f"{path} has no texts: it needs {needs}{skipped}")
    return corpus


def find_texts(
    folder: Path, skipped: list[tuple[str, str]], root: Path | None = None
) -> Iterator[Path]:
    """The text files under a folder, in order of name. The rest go to `skipped`, with the reason."""
    root = root or folder
    if len(folder.parts) - len(root.parts) > MAX_DEPTH:
        raise ValueError(
            f"{root} has folders nested more than {MAX_DEPTH} deep, which is the limit"
        )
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
        elif entry.is_file() and (
            entry.suffix.lower() in ("", *TEXT_SUFFIXES) or entry.suffix[1:].isdigit()
        ):
            yield entry
            continue
        else:
            reason = "not a plain text file"
        skipped.append((clean_name(entry.relative_to(root).as_posix()), reason))


def _named_by_author(folder: Path, files: list[Path]) -> bool:
    """Whether flat files are named like Ann_One.txt, rather than being one a source."""
    odd = [file for file in files if "_" not in file.stem.strip("_")]
    prefixes = Counter(file.stem.partition("_")[0] for file in files if "_" in file.stem.strip("_"))
    if odd and 4 * len(odd) <= len(files) and sum(count > 1 for count in prefixes.values()) > 1:
        raise ValueError(
            f"{folder / odd[0]} is not named Author_Work like most files there; rename or remove it, "
            "or give each source a sub-folder"
        )
    return not odd and len(prefixes) > 1


def _read_folder(folder: Path, encoding: str | None) -> Corpus:
    corpus = Corpus([])
    files = [file.relative_to(folder) for file in find_texts(folder, corpus.skipped)]
    nested = any(len(file.parts) > 1 for file in files)
    by_prefix = not nested and _named_by_author(folder, files)
    for file in files:
        stem = file.with_suffix("") if file.suffix.lower() in TEXT_SUFFIXES else file
        if nested and len(file.parts) == 1:
            corpus.skipped.append(
                (clean_name(file.name), "not inside a sub-folder, as the other texts are")
            )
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
    if twins := near_twins(corpus.subsets):
        raise ValueError(
            f"in {folder}, {twins[0]!r} differs from {twins[1]!r} only in case or typing; rename one"
        )
    return corpus
