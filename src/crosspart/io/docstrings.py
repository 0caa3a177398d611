"""The demo's corpus: docstrings that every installation has, read from the source files without running them."""

import re
import sysconfig
from importlib.util import find_spec
from pathlib import Path

from crosspart.io.corpus import Corpus, Document

_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "sklearn"}
_NOT_MANUAL = {
    "test",
    "tests",
    "site-packages",
    "dist-packages",
    "idlelib",
    "lib2to3",
    "distutils",
    "encodings",
}
_CODE_OR_HEADING = re.compile(r"^\s*(>>>|\.\.|[-=~]{3})| : |[=\\{\[]", re.MULTILINE)
_MARKUP = re.compile(r"(:\w+)*:?`+[^`]*`+|\S*[_/]\S*")


def _prose(source: str) -> str:
    paragraphs = (
        part for docstring in source.split('"""')[1::2] for part in re.split(r"\n\s*\n", docstring)
    )
    return _MARKUP.sub(
        ",", "\n\n".join(part for part in paragraphs if not _CODE_OR_HEADING.search(part))
    )


def read_docstrings() -> Corpus:
    folders = {"Python": Path(sysconfig.get_path("stdlib"))}
    for library, module in _LIBRARIES.items():
        spec = find_spec(module)
        if spec and spec.origin:
            folders[library] = Path(spec.origin).parent
    documents = []
    for subset, folder in folders.items():
        parts = [part for part in sorted(folder.iterdir()) if part.name not in _NOT_MANUAL]
        for file in (
            file
            for part in parts
            for file in (sorted(part.rglob("*.py")) if part.is_dir() else [part])
        ):
            name = file.relative_to(folder)
            if file.suffix == ".py" and _NOT_MANUAL.isdisjoint(name.parts):
                text = _prose(file.read_text("utf-8", errors="replace"))
                documents += [Document(subset, name.as_posix(), text)] * (len(text) > 200)
    return Corpus(documents)
