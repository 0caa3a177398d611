"""Short typed files: a list of terms, or an expert's clusters."""

import re
from pathlib import Path

from crosspart.io.files import PathLike, clean_name, near_twins, read_text
from crosspart.io.tables import find_column, parse_table, read_table

_SOURCE_COLUMNS = ("subset", "subsets", "source", "author", "corpus")
_TERM_COLUMNS = ("term", "terms", "words", "keyword", "keywords", "element", "word", "name")
_CLUSTER_COLUMNS = ("cluster", "theme", "class", "label", "category", "group")
_OTHER_COLUMNS = {"", "id", "count", "n", "freq", "frequency", "weight", "note", "notes", "comment"}
_COMMENT = re.compile(r"(^|\s)#.*")
_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•])\s+")
_BETWEEN_TERMS = re.compile(r'[,;|\t،؛，、]|"\s+"')
_MOST_WORDS = 5  # in a term; a longer stretch of a list without separators is a row of single words
_TITLE_LINES = 5


def _cells(line: str) -> list[str]:
    return [clean_name(cell).strip('[]"').strip() for cell in _BETWEEN_TERMS.split(_BULLET.sub("", line))]


def _is_heading(cells: list[str], rest: list[list[str]]) -> bool:
    """ "word" and "name" are terms too, so they are headings only if something else marks them out."""
    folded = [cell.casefold() for cell in cells]
    if not rest or not set(folded) & set(_TERM_COLUMNS):
        return False
    if len(cells) > 1 and set(folded) & {*_SOURCE_COLUMNS, *_CLUSTER_COLUMNS}:
        return True
    if len(cells) > 1:
        return all(cell in _OTHER_COLUMNS or cell in _TERM_COLUMNS for cell in folded) or "term" in folded
    return folded[0] not in ("word", "name") or (cells[0] != folded[0] and not all(row[0].istitle() for row in rest))


def read_terms(path: PathLike, encoding: str | None = None) -> list[str] | dict[str, list[str]]:
    """Terms, one a line or between commas; or, from a table with `subset` and `term` columns, terms by subset."""
    text = read_text(path, encoding)
    rows = [cells for line in text.splitlines() if any(cells := _cells(_COMMENT.sub("", line)))]
    heading = next((n for n, cells in enumerate(rows[:_TITLE_LINES]) if _is_heading(cells, rows[n + 1 :])), None)
    if heading is not None and len(rows[heading]) > 1:
        return _terms_from_table(Path(path), text)
    # pandas and R put a heading with an empty corner above row numbers.
    if heading == 0 or (len(rows) > 1 and not rows[0][0] and rows[1][0].isdigit()):
        rows = rows[1:]
    terms = [cell for row in rows for cell in row if cell and not (len(row) == 2 and all(row) and cell.isdigit())]
    if all(len(row) == 1 for row in rows) and all(len(term.split()) > _MOST_WORDS for term in terms[:-1] or terms):
        terms = " ".join(terms).split()
    if not terms:
        raise ValueError(f"{path} is empty")
    return list(dict.fromkeys(terms))


def _terms_from_table(path: Path, text: str) -> list[str] | dict[str, list[str]]:
    table = parse_table(path, text)
    header = table.pop_header()
    term, subset = find_column(header, _TERM_COLUMNS), find_column(header, _SOURCE_COLUMNS)
    if term is None:
        raise ValueError(f"{path} needs its column names in the first row, but that has {header}")
    terms = [clean_name(row[term]) for row in table.rows]
    if subset is None:
        return list(dict.fromkeys(filter(None, terms)))
    by_subset: dict[str, list[str]] = {}
    for name, item in zip(table.labels(subset, "subset"), terms, strict=True):
        by_subset.setdefault(name, []).extend([item] if item else [])
    return by_subset


def read_reference(path: PathLike, encoding: str | None = None) -> dict[tuple[str | None, str], str]:
    """An expert's clusters, from `term` and `cluster` columns and, if terms differ by subset, a `subset` column."""
    table = read_table(Path(path), encoding)
    header = table.pop_header()
    term, cluster, subset = (find_column(header, names) for names in (_TERM_COLUMNS, _CLUSTER_COLUMNS, _SOURCE_COLUMNS))
    if term is None or cluster is None:
        raise ValueError(f"{path} needs columns named 'term' and 'cluster', but has {header}")
    clusters: dict[tuple[str | None, str], str] = {}
    for index, row in enumerate(table.rows):
        key, name = (
            (None if subset is None else clean_name(row[subset]), clean_name(row[term])),
            clean_name(row[cluster]),
        )
        if name and clusters.setdefault(key, name) != name:
            raise table.fault(index, f"{key[1]!r} is already in the cluster {clusters[key]!r}")
    if twins := near_twins(clusters.values()):
        raise ValueError(f"{path}: the clusters {twins[1]!r} and {twins[0]!r} differ only in case or typing")
    return clusters
