"""Texts grouped by source or author, from folders or from a table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

from crosspart._utils.types import PathLike
from crosspart.io.encodings import check_one_script
from crosspart.io.files import clean_name, find_name, near_twins, read_text
from crosspart.io.text_tables import TABLE_SUFFIXES, read_text_rows

TEXT_SUFFIXES = (".txt", ".text", ".md", ".rst")
MAX_DEPTH = 100  # of folders; well short of Python's limit on recursion
_CORPUS_NOTES = re.compile(r"(readme|licen[cs]e|copying)(\.\w+)?", re.IGNORECASE)
_CHAPTER = re.compile(
    r"[ _.,-]{0,3}(?<![^\W_])(ch|chap|chapter|part|vol|volume)"
    r"([ _.-]{0,2}\d|[ _.-]{1,2}[ivxlc]++(?![^\W_])).*",
    re.IGNORECASE,
)
_LISTED_IN_SUMMARY = 20  # groups, and skipped files
_LISTED_IN_ERROR = 3  # skipped files
# If at most this share of flat files are not named Author_Work, they are taken for a slip. With
# more, the underscores in the others are taken to mean nothing.
_MAX_MISNAMED_SHARE = 0.25

Skipped: TypeAlias = list[tuple[str, str]]  # each file or line that was left out, and why


class Document(NamedTuple):
    """One text of a `Corpus`.

    Attributes
    ----------
    subset : str
        Its source or author.
    name : str
        The work that it is, or is a part of, such as its file's name without the suffix.
    text : str
        Its content.

    Examples
    --------
    >>> from crosspart.io import Document
    >>> Document("Austen", "Emma", "Emma Woodhouse, handsome, clever, and rich").subset
    'Austen'
    """

    subset: str
    name: str
    text: str


@dataclass(repr=False, frozen=True)
class Corpus(Mapping[str, list[str]]):
    """Texts grouped by source or author, as `read_corpus` returns them.

    It is a read-only mapping from each source to a list of its texts. Print it to see what was read
    and what was skipped.

    Parameters
    ----------
    documents : list of Document
        The texts, each with its source and name.
    skipped : list of (str, str), default=[]
        Each file or line that was left out, with the reason.
    notes : list of str, default=[]
        Choices that were made in reading, such as which column holds the text.
    has_paths : bool, default=False
        Whether the documents' names are paths within each source's folder.

    Attributes
    ----------
    texts : list of str
        The text of each document.
    subsets : list of str
        The source or author of each document.
    names : list of str
        The name of each document.
    works : list of str
        The work that each document is part of. That is its name, except that files in one folder
        within a source's are one work, and so are files named like ``emma_chapter_1``.

    Examples
    --------
    >>> from crosspart.io import Corpus, Document
    >>> corpus = Corpus([Document("Ann", "One", "a text"), Document("Bo", "Two", "another")])
    >>> corpus
    Read 2 texts in 2 groups: Ann (1), Bo (1)
    >>> corpus["Bo"]
    ['another']
    >>> corpus.only("ann").names
    ['One']
    """

    documents: list[Document]
    skipped: Skipped = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_paths: bool = False

    @cached_property
    def _texts_by_source(self) -> dict[str, list[str]]:
        texts: dict[str, list[str]] = {}
        for document in self.documents:
            texts.setdefault(document.subset, []).append(document.text)
        return texts

    def __getitem__(self, subset: str) -> list[str]:
        return self._texts_by_source[subset].copy()

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts_by_source)

    def __len__(self) -> int:
        return len(self._texts_by_source)

    @property
    def texts(self) -> list[str]:
        """The text of each document."""
        return [document.text for document in self.documents]

    @property
    def subsets(self) -> list[str]:
        """The source or author of each document."""
        return [document.subset for document in self.documents]

    @property
    def names(self) -> list[str]:
        """The name of each document."""
        return [document.name for document in self.documents]

    @property
    def works(self) -> list[str]:
        """The work that each document is part of."""
        if not self.has_paths:
            return self.names
        return [_CHAPTER.sub("", name.partition("/")[0]) or "chapters" for name in self.names]

    def only(self, subsets: Iterable[str]) -> Self:
        """Keep some of the sources or authors.

        Parameters
        ----------
        subsets : str or iterable of str
            Their names, in any case. An unknown name raises ValueError.

        Returns
        -------
        Corpus
            A new corpus of their documents, in the present order.
        """
        sources = list(self)
        typed = [subsets] if isinstance(subsets, str) else subsets
        wanted = {sources[find_name(name, sources, "subset")] for name in typed}
        kept = [document for document in self.documents if document.subset in wanted]
        return replace(self, documents=kept)

    def __repr__(self) -> str:
        groups = [f"{source} ({count:,})" for source, count in Counter(self.subsets).items()]
        listed = ", ".join(groups[:_LISTED_IN_SUMMARY])
        if len(groups) > _LISTED_IN_SUMMARY:
            listed += " ..."
        lines = [f"Read {len(self.documents):,} texts in {len(groups):,} groups: {listed}"]
        lines += self.notes
        lines += [f"Skipped {name}: {reason}" for name, reason in self.skipped[:_LISTED_IN_SUMMARY]]
        if len(self.skipped) > _LISTED_IN_SUMMARY:
            lines.append(f"Skipped {len(self.skipped) - _LISTED_IN_SUMMARY:,} more")
        return "\n".join(lines)


def as_corpus(given: object) -> Corpus:
    """Take a Corpus, a path, or a mapping from each source to a text, texts or texts by name."""
    if isinstance(given, Corpus):
        return given
    if isinstance(given, str | Path):
        return read_corpus(given)
    if hasattr(given, "groupby"):
        raise TypeError(
            'give a DataFrame as a mapping, such as dict(list(frame.groupby("source")["text"]))'
        )
    if not isinstance(given, Mapping):
        raise TypeError(
            f"a corpus is a mapping of subset to texts, or a path, not {type(given).__name__}"
        )
    documents = []
    for source, texts in given.items():
        documents += _documents_of(source, texts)
    return Corpus(documents)


def _documents_of(source: object, texts: Iterable[object]) -> list[Document]:
    """Check one source's texts. Those without names are numbered."""
    if isinstance(texts, str):
        texts = [texts]
    named = texts.items() if isinstance(texts, Mapping) else enumerate(texts)
    documents = []
    for name, text in named:
        if not isinstance(text, str):
            raise TypeError(
                f"text {name!r} of subset {source!r} is {type(text).__name__}, not a string"
            )
        documents.append(Document(str(source), str(name), text))
    if not documents:
        raise ValueError(f"subset {source!r} has no texts")
    return documents


def read_corpus(
    path: PathLike,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    subset_column: str | None = None,
    name_column: str | None = None,
) -> Corpus:
    """Read texts, with the source or author of each, from a folder or a table.

    A folder has a sub-folder of text files for each source, or else one file for each. If those
    files are all named like ``Ann_One.txt``, that one is the work "One" by "Ann". A table is a CSV,
    TSV or JSON Lines file with one text a row.

    Parameters
    ----------
    path : str or path-like
        The folder or the table.
    encoding : str, default=None
        The encoding of files that have no byte-order mark, such as "cp1256". By default, UTF-8.
        If the files differ, give rules as `read_text` takes them.
    text_column : str, default=None
        A table's column of texts. By default, one with a usual name, such as "text".
    subset_column : str, default=None
        A table's column of sources. By default, one such as "subset", "author" or "source".
    name_column : str, default=None
        A table's column that names the work to which each text belongs. By default, one such as
        "work" or "title"; if there is none, each row is a work of its own.

    Returns
    -------
    Corpus
        The texts. Print it to see what was read and what was skipped.

    Raises
    ------
    ValueError
        If there are no texts, a file is not plain text in that encoding, or the layout is unclear.

    Examples
    --------
    >>> from pathlib import Path
    >>> from crosspart.io import read_corpus
    >>> Path("known").mkdir()
    >>> for name in "Ann_One.txt", "Ann_Two.txt", "Bo_One.txt", "cover.png":
    ...     _ = Path("known", name).write_text("Some words.")
    >>> read_corpus("known")
    Read 3 texts in 2 groups: Ann (2), Bo (1)
    Skipped cover.png: not a plain text file
    """
    path = Path(path)
    path.stat()  # a missing path gets the system's own error
    if path.is_dir():
        corpus = _read_folder(path, encoding)
        needs = ".txt files, in a sub-folder for each source or author"
    elif path.suffix.lower() in TABLE_SUFFIXES:
        columns = {"text": text_column, "subset": subset_column, "name": name_column}
        corpus = _read_table(path, encoding, columns)
        needs = "rows with text"
    else:
        raise ValueError(
            f"{path} is not a corpus: give a folder of .txt files, or a .csv, .tsv or .jsonl table"
        )
    if not corpus.documents:
        skipped = "".join(
            f"; skipped {name} ({reason})" for name, reason in corpus.skipped[:_LISTED_IN_ERROR]
        )
        raise ValueError(f"{path} has no texts: it needs {needs}{skipped}")
    return corpus


def _is_blank(text: str) -> bool:
    return not text or text.isspace()  # `strip` would copy a whole book


def _read_table(path: Path, encoding: str | None, columns: dict[str, str | None]) -> Corpus:
    rows, note = read_text_rows(path, encoding, columns)
    documents = []
    skipped = []
    for line, source, name, text in rows:
        if _is_blank(text):
            skipped.append((f"line {line}", "empty"))
        else:
            documents.append(Document(source, name, text))
    skipped = _sources_without_texts((row[1] for row in rows), documents) + skipped
    return Corpus(documents, skipped, [note])


def _sources_without_texts(sources: Iterable[str], documents: list[Document]) -> Skipped:
    found = {document.subset for document in documents}
    return [(name, "it has no texts") for name in dict.fromkeys(sources) if name not in found]


def _is_source_folder(entry: Path) -> bool:
    return entry.is_dir() and not _reason_to_skip(entry, is_folder=True)


def _read_folder(folder: Path, encoding: str | None) -> Corpus:
    skipped: Skipped = []
    files = [file.relative_to(folder) for file in find_texts(folder, skipped)]
    has_subfolders = any(len(file.parts) > 1 for file in files)
    by_prefix = not has_subfolders and _named_by_author(folder, files)
    documents = []
    for file in files:
        if has_subfolders and len(file.parts) == 1:
            reason = "not inside a sub-folder, as the other texts are"
            skipped.append((clean_name(file.name), reason))
            continue
        text = read_text(folder / file, encoding)
        if _is_blank(text):
            skipped.append((clean_name(file.as_posix()), "empty"))
            continue
        source, name = _source_and_name(file, by_prefix)
        documents.append(Document(clean_name(source), clean_name(name), text))
    if has_subfolders:
        sources = [entry.name for entry in sorted(folder.iterdir()) if _is_source_folder(entry)]
        skipped = _sources_without_texts(map(clean_name, sources), documents) + skipped
    corpus = Corpus(documents, skipped, has_paths=True)
    check_one_script(corpus.texts, [f"{one.subset}/{one.name}" for one in documents], encoding)
    if twins := near_twins(corpus.subsets):
        later, earlier = twins
        raise ValueError(
            f"in {folder}, {later!r} differs from {earlier!r} only in case or typing; rename one"
        )
    return corpus


def _source_and_name(file: Path, by_prefix: bool) -> tuple[str, str]:
    """Read them from a file's path within the corpus."""
    if file.suffix.lower() in TEXT_SUFFIXES:  # any other suffix is a number, and part of the name
        file = file.with_suffix("")
    if len(file.parts) > 1:
        return file.parts[0], "/".join(file.parts[1:])
    if by_prefix:
        author, _, work = file.name.partition("_")
        return author, work
    return file.name, file.name


def _named_by_author(folder: Path, files: list[Path]) -> bool:
    """Tell whether flat files are named like Ann_One.txt, rather than being one a source."""
    works_by_author: Counter[str] = Counter()
    misnamed = []
    for file in files:
        if "_" in file.stem.strip("_"):
            works_by_author[file.stem.partition("_")[0]] += 1
        else:
            misnamed.append(file)
    if not misnamed:
        return len(works_by_author) > 1
    n_recurring_authors = sum(n_works > 1 for n_works in works_by_author.values())
    if len(misnamed) <= _MAX_MISNAMED_SHARE * len(files) and n_recurring_authors > 1:
        raise ValueError(
            f"{folder / misnamed[0]} is not named Author_Work like most files there; "
            "rename or remove it, or give each source a sub-folder"
        )
    return False


def find_texts(folder: Path, skipped: Skipped, root: Path | None = None) -> Iterator[Path]:
    """Yield the text files under a folder, in order of name, and add the rest to `skipped`.

    `root` is the folder at which the search began, and from which skipped paths are written.
    """
    root = root or folder
    if len(folder.parts) - len(root.parts) > MAX_DEPTH:
        raise ValueError(
            f"{root} has folders nested more than {MAX_DEPTH} deep, which is the limit"
        )
    for entry in sorted(folder.iterdir(), key=lambda entry: clean_name(entry.name)):
        is_folder = entry.is_dir()
        if reason := _reason_to_skip(entry, is_folder):
            skipped.append((clean_name(entry.relative_to(root).as_posix()), reason))
        elif is_folder:
            yield from find_texts(entry, skipped, root)
        else:
            yield entry


def _reason_to_skip(entry: Path, is_folder: bool) -> str | None:
    # "~$" begins Microsoft Office's lock files.
    if entry.name.startswith((".", "~$")) or entry.name == "__MACOSX":
        return "hidden or system file"
    if is_folder:
        loops = entry.is_symlink() and entry.resolve() in map(Path.resolve, entry.parents)
        return "a link back to its own folder" if loops else None
    if _CORPUS_NOTES.fullmatch(entry.name):
        return "notes about the corpus"
    is_numbered = entry.suffix[1:].isdigit()  # such as "chapter.12"
    has_text_name = is_numbered or entry.suffix.lower() in ("", *TEXT_SUFFIXES)
    return None if has_text_name and entry.is_file() else "not a plain text file"
