"""The demo's corpus: the docstrings of libraries that every installation has.

They are read from the source files, which are not run.
"""

import re
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from crosspart.io.corpus import Corpus, Document

_MODULE_OF_LIBRARY = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "sklearn"}
# Tests, other people's packages, and parts of Python with little of its manual in them.
_SKIPPED_FOLDERS = {
    "test",
    "tests",
    "site-packages",
    "dist-packages",
    "idlelib",
    "lib2to3",
    "distutils",
    "encodings",
}
_MIN_CHARACTERS = 200  # a file with no more prose than this, a sentence or two, is left out
_BLANK_LINE = re.compile(r"\n\s*\n")
# A doctest, directive or underline; a parameter's "name : type"; or the symbols of code.
_CODE_OR_HEADING = re.compile(r"^\s*(>>>|\.\.|[-=~]{3})| : |[=\\{\[]", re.MULTILINE)
# Anything in backquotes, with its role; or an identifier or path.
_MARKUP = re.compile(r"(:\w+)*:?`+[^`]*`+|\S*[_/]\S*")


def read_docstrings() -> Corpus:
    """Return a corpus with a source for each library, and a text for each of its modules."""
    documents = []
    for library, folder in _library_folders().items():
        for file in _source_files(folder):
            text = _prose(file.read_text("utf-8", errors="replace"))
            if len(text) > _MIN_CHARACTERS:
                documents.append(Document(library, file.relative_to(folder).as_posix(), text))
    return Corpus(documents)


def _library_folders() -> dict[str, Path]:
    folders = {"Python": Path(sysconfig.get_path("stdlib"))}
    for library, module in _MODULE_OF_LIBRARY.items():
        spec = find_spec(module)
        if spec and spec.origin:
            folders[library] = Path(spec.origin).parent
    return folders


def _source_files(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if entry.name in _SKIPPED_FOLDERS:
            continue  # before the search, because site-packages may be huge
        files = sorted(entry.rglob("*.py")) if entry.is_dir() else [entry]
        for file in files:
            if file.suffix == ".py" and _SKIPPED_FOLDERS.isdisjoint(file.relative_to(folder).parts):
                yield file


def _prose(code: str) -> str:
    """Return the paragraphs of plain English in a module's docstrings."""
    docstrings = code.split('"""')[1::2]
    paragraphs = [
        paragraph
        for docstring in docstrings
        for paragraph in _BLANK_LINE.split(docstring)
        if not _CODE_OR_HEADING.search(paragraph)
    ]
    # A comma keeps the words on either side from being read as one phrase.
    return _MARKUP.sub(",", "\n\n".join(paragraphs))
