"""Each included Cython file says truly what it needs and what it provides.

Cython pastes included files into one namespace, so the compiler checks none of this. A file
opens with a comment in this form, where either list may be the word "nothing":

    # What the file is for.
    #
    # Needs: common/platform.pxi, common/rows.pxi
    # Provides: Reader, open_readers,
    #     read_row
"""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src" / "crosspart"
NATIVE = PACKAGE / "_native"
if not NATIVE.is_dir():
    pytest.skip("needs the source tree", allow_module_level=True)

FILES = sorted(path.relative_to(NATIVE).as_posix() for path in NATIVE.rglob("*.pxi"))
COMMENT_OR_STRING = re.compile(
    r'""".*?"""|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'|#[^\n]*', re.S
)
# A line at the margin with the indented lines that follow it.
STATEMENT = re.compile(r"^(\S.*)((?:\n(?:[ )\]}].*)?$)*)", re.M)


def included_by(path):
    """The files that a source includes, directly or not, in the order that they end."""
    names = []
    for target in re.findall(r'^include "(.+)"', path.read_text("utf-8"), re.M):
        included = path.parent / target
        names += [*included_by(included), included.relative_to(NATIVE).as_posix()]
    return names


MODULES = [included_by(path) for path in sorted(PACKAGE.glob("*.pyx"))]


def opening_comment(file):
    return re.match(r"(#.*\n)*", (NATIVE / file).read_text("utf-8"))[0]


def listed(file, heading):
    found = re.search(rf"^# {heading}:(.*\n(?:#  +.*\n)*)", opening_comment(file), re.M)
    assert found, f"{file} has no '# {heading}:' line in its opening comment"
    return set(re.findall(r"[\w./]+", found[1])) - {"nothing"}


def code_of(file):
    return COMMENT_OR_STRING.sub("", (NATIVE / file).read_text("utf-8"))


def declared_name(line):
    """The name in `cdef int f(...)`, `class C(Base):`, `cdef int[4] TABLE` or `LIMIT = 3`."""
    function_pointer = re.search(r"\(\*(\w+)\)", line)
    if function_pointer:
        return function_pointer[1]
    before_details = re.split(r"[(=:]", re.sub(r"\[.*?\]", "", line))[0]
    return (re.findall(r"\w+", before_details) or [""])[-1]


def defined_in(file):
    """The file's top-level names, with its enum members and its declarations from C headers."""
    names = set()
    for first_line, body in STATEMENT.findall(code_of(file)):
        if re.match(r"cdef (enum|extern)\b|cdef:", first_line):
            names.update(map(declared_name, body.splitlines()))
        if re.match(r"(cdef|cpdef|ctypedef|def|class) |\w+ = ", first_line):
            names.add(declared_name(first_line))
    return names - {"", "enum", "from", "nogil", "pass"}


def used_in(file):
    """What the file calls, and its capitalised names: those of types and constants."""
    code = re.sub(r"^ +(cdef|cpdef|def) [^=\n]*?\w+\(", "(", code_of(file), flags=re.M)
    return set(re.findall(r"(?<![\w.])([A-Z]\w+|\w+(?=\())", code)) - defined_in(file)


@pytest.mark.parametrize("file", FILES)
def test_a_file_opens_with_its_purpose_and_is_compiled(file):
    assert re.match(r"# (?!Needs:|Provides:)\S", opening_comment(file))
    assert any(file in module for module in MODULES)


@pytest.mark.parametrize("file", FILES)
def test_needed_files_are_included_earlier(file):
    for module in MODULES:
        if file in module:
            assert listed(file, "Needs") - set(module[: module.index(file)]) == set()


@pytest.mark.parametrize("file", FILES)
def test_provided_names_are_defined(file):
    assert listed(file, "Provides") - defined_in(file) == set()


@pytest.mark.parametrize("file", FILES)
def test_a_file_uses_only_what_its_needs_provide(file):
    used = used_in(file)
    neighbours = {other for module in MODULES if file in module for other in module}
    for other in sorted(neighbours):
        borrowed = used & defined_in(other)
        if borrowed:
            assert other in listed(file, "Needs"), f"{file} uses {borrowed} of {other}"
            unlisted = borrowed - listed(other, "Provides")
            assert not unlisted, f"{file} uses {unlisted}, which {other} does not provide"
