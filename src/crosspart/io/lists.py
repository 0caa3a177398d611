"""Short typed files: a list of terms, or an expert's clusters."""

import re
from pathlib import Path

from crosspart._utils.types import PathLike
from crosspart.io.files import clean_name, near_twins, read_text
from crosspart.io.tables import find_column, parse_table, read_table

_SOURCE_COLUMNS = ("subset", "subsets", "source", "author", "corpus")
_TERM_COLUMNS = ("term", "terms", "words", "keyword", "keywords", "element", "word", "name")
_CLUSTER_COLUMNS = ("cluster", "theme", "class", "label", "category", "group")
_COMMENT = re.compile(r"(^|\s)#+(\s.*|$)")
_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")
_CELL = re.compile(r'"([^"]*)"|([^\s",;|،؛，、\[\]][^\t",;|،؛，、\[\]]*)')
_NO_CORNER = re.compile(r'[,;\t]|""')
_MOST_WORDS = 6  # in a term; longer lines without separators are rows of single words
_TITLE_LINES = 5


def _cells(line: str) -> list[str]:
    return [
        cell
        for match in _CELL.findall(_BULLET.sub("", line))
        if (cell := clean_name("".join(match)))
    ]


def _heads_a_table(line: str, row: list[str]) -> bool:
    """Tell whether a line, whose cells are `row`, has the names of columns."""
    # A typed list may well have "word" among its terms, but it has spaces after its commas.
    cells = {cell.casefold() for cell in row}
    is_row = len(cells) > 1 or _NO_CORNER.match(line)
    return bool(
        is_row
        and cells & set(_TERM_COLUMNS)
        and (", " not in line or cells & {*_SOURCE_COLUMNS, *_CLUSTER_COLUMNS})
    )


def read_terms(path: PathLike, encoding: str | None = None) -> list[str] | dict[str, list[str]]:
    r"""Read a list of terms, such as words or phrases, as a person would type it.

    The terms may be one a line or between commas, with bullets, numbers and ``#`` comments. The
    file may also be a table with a ``term`` column, and perhaps a ``subset`` column.

    Parameters
    ----------
    path : str or path-like
        The file.
    encoding : str, default=None
        Its encoding, if it has no byte-order mark. By default, UTF-8.

    Returns
    -------
    list of str, or dict of str to list of str
        The distinct terms in the file's order; or, from a table with a ``subset`` column, the terms
        of each source.

    Examples
    --------
    >>> from pathlib import Path
    >>> from crosspart.io import read_terms
    >>> _ = Path("terms.txt").write_text("# my terms\nsoul, holy spirit\n- law\n")
    >>> read_terms("terms.txt")
    ['soul', 'holy spirit', 'law']
    """
    text = read_text(path, encoding)
    lines, rows = [], []
    for line in text.splitlines():
        line = _COMMENT.sub("", line)
        if row := _cells(line):
            lines.append(line)
            rows.append(row)
    if not lines:
        raise ValueError(f"{path} is empty")
    if any(map(_heads_a_table, lines[: min(_TITLE_LINES, len(lines) - 1)], rows)):
        return _terms_from_table(Path(path), text)
    if len(rows) > 1 and len(rows[0]) == 1:
        # pandas and R put a heading of their own above numbered rows.
        numbered = all(len(row) == 2 and row[0].isdigit() for row in rows[1:])
        rows = rows[1:] if numbered or rows[0][0].casefold() in _TERM_COLUMNS else rows
    for side in (0, 1) if ", " not in lines[-1] else ():
        if all(len(row) == 2 and row[side].isdigit() for row in rows):  # row numbers, or counts
            rows = [[row[1 - side]] for row in rows]
    terms = [cell for row in rows for cell in row]
    if len(terms) == len(rows) and all(
        len(term.split()) > _MOST_WORDS for term in terms[:-1] or terms
    ):
        terms = " ".join(terms).split()
    return list(dict.fromkeys(terms))


def _terms_from_table(path: Path, text: str) -> list[str] | dict[str, list[str]]:
    table = parse_table(path, text)
    header = table.pop_header()
    term, subset = find_column(header, _TERM_COLUMNS), find_column(header, _SOURCE_COLUMNS)
    if term is None:
        raise ValueError(f"{path} needs its column names in the first row, but that has {header}")
    terms = table.column(term)
    if subset is None:
        return list(dict.fromkeys(filter(None, terms)))
    by_subset: dict[str, list[str]] = {}
    for name, item in zip(table.labels(subset, "subset"), terms, strict=True):
        by_subset.setdefault(name, []).extend([item] if item else [])
    return by_subset


def read_reference(
    path: PathLike, encoding: str | None = None
) -> dict[tuple[str | None, str], str]:
    """Read an expert's clusters, as the cluster of each (subset, term).

    The table has `term` and `cluster` columns and, if terms differ by subset, a `subset` column.
    """
    table = read_table(Path(path), encoding)
    header = table.pop_header()
    term, cluster, subset = (
        find_column(header, names) for names in (_TERM_COLUMNS, _CLUSTER_COLUMNS, _SOURCE_COLUMNS)
    )
    if term is None or cluster is None:
        raise ValueError(f"{path} needs columns named 'term' and 'cluster', but has {header}")
    clusters: dict[tuple[str | None, str], str] = {}
    subsets = [None] * len(table.rows) if subset is None else table.column(subset)
    keys = zip(subsets, table.column(term), strict=True)
    for index, (key, name) in enumerate(zip(keys, table.column(cluster), strict=True)):
        if name and key[1] and clusters.setdefault(key, name) != name:
            raise table.fault(index, f"{key[1]!r} is already in the cluster {clusters[key]!r}")
    if twins := near_twins(clusters.values()):
        raise ValueError(
            f"{path}: the clusters {twins[1]!r} and {twins[0]!r} differ only in case or typing"
        )
    return clusters
