"""Short typed files: one label a row, a list of terms, or an expert's clusters."""

from collections.abc import Sequence
from pathlib import Path

from crosspart.io.files import PathLike, clean_name
from crosspart.io.tables import Table, find_column, read_table

SUBSET_COLUMNS = ("subset", "subsets", "source", "author", "batch", "group", "label", "category")
_TERM_COLUMNS = ("term", "terms", "word", "words", "keyword", "keywords", "name", "element")
_CLUSTER_COLUMNS = ("cluster", "theme", "class")


def read_labels(
    path: PathLike, n_rows: int, row_names: Sequence[str] | None = None, encoding: str | None = None
) -> list[str]:
    """One subset label a matrix row: a plain list, or a table, which is matched by name if it has the names."""
    table = read_table(Path(path), encoding)
    first = [clean_name(cell) for cell in table.rows[0]]
    column = find_column(first, SUBSET_COLUMNS)
    # A first label that happens to be "source" recurs further down; a heading does not.
    recurs = any(row[-1].strip() == first[-1] for row in table.rows[1:])
    one_extra = len(table.rows) == n_rows + 1
    if (one_extra or not recurs) if column is not None else (one_extra and not recurs):
        table.pop_header(repeats=False)
    if column is None and len(first) > 2:
        raise ValueError(f"{path} has {len(first)} columns; name the one with the labels 'subset'")
    column = len(first) - 1 if column is None else column
    labels = table.labels(column, "subset label")
    if len(first) > 1 and column > 0 and row_names is not None:
        return _by_name(table, labels, row_names)
    if len(labels) != n_rows:
        raise ValueError(f"{path} has {len(labels)} labels, but the matrix has {n_rows} rows")
    return labels


def _by_name(table: Table, labels: list[str], row_names: Sequence[str]) -> list[str]:
    names = [clean_name(row[0]) for row in table.rows]
    numbered = names in ([str(place + base) for place in range(len(row_names))] for base in (0, 1))
    if names == list(row_names) or (numbered and set(names) != set(row_names)):
        return labels
    label_of: dict[str, str] = {}
    for index, (name, label) in enumerate(zip(names, labels, strict=True)):
        if label_of.setdefault(name, label) != label:
            raise table.fault(index, f"{name!r} is given two different labels")
    unlabelled = [name for name in row_names if name not in label_of]
    if unlabelled:
        raise ValueError(f"{table.path} has no label for the row named {unlabelled[0]!r}")
    return [label_of[name] for name in row_names]


def read_terms(path: PathLike, encoding: str | None = None) -> list[str] | dict[str, list[str]]:
    """Terms, one a line or between commas; or, from a table with `subset` and `term` columns, terms by subset."""
    table = read_table(Path(path), encoding)
    header = [clean_name(cell) for cell in table.rows[0]]
    term, subset = find_column(header, _TERM_COLUMNS), find_column(header, SUBSET_COLUMNS)
    if term is None or len(table.rows) == 1:
        cells = (part for row in table.rows for cell in row for part in cell.replace(";", ",").split(","))
        return list(dict.fromkeys(filter(None, map(clean_name, cells))))
    table.pop_header()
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
    term, cluster, subset = (find_column(header, names) for names in (_TERM_COLUMNS, _CLUSTER_COLUMNS, SUBSET_COLUMNS))
    if term is None or cluster is None:
        raise ValueError(f"{path} needs columns named 'term' and 'cluster', but has {header}")
    return {
        (None if subset is None else clean_name(row[subset]), clean_name(row[term])): clean_name(row[cluster])
        for row in table.rows
        if row[cluster].strip()
    }
