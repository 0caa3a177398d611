"""A file that gives each row of a matrix its subset."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from crosspart._utils.types import PathLike
from crosspart.io.files import clean_name
from crosspart.io.tables import Table, counts_up, find_column, read_table

SUBSET_COLUMNS = (
    "subset",
    "subsets",
    "author",
    "source",
    "batch",
    "condition",
    "group",
    "label",
    "category",
)
_FEW_ROWS = 5  # so few that a label may well be alone


def read_labels(
    path: PathLike, n_rows: int, row_names: Sequence[str] | None = None, encoding: str | None = None
) -> list[str]:
    """Read one label a matrix row, from a list, or from a table that may give the rows' names."""
    table = read_table(Path(path), encoding)
    while (
        len(table.rows) > n_rows and table.rows[0][0].startswith("#") and not any(table.rows[0][1:])
    ):
        del table.rows[0], table.lines[0]
    if len(table.rows) == 1 and len(table.rows[0]) == n_rows:
        table.rows, table.lines = [[cell] for cell in table.rows[0]], table.lines * n_rows
    first = [clean_name(cell) for cell in table.rows[0]]
    column = find_column(first, SUBSET_COLUMNS)
    is_named = column is not None
    # A first label that happens to be "source" recurs further down; a heading does not.
    recurs = any(row[column or -1].strip() == first[column or -1] for row in table.rows[1:])
    one_extra = len(table.rows) == n_rows + 1
    headed = (one_extra or not recurs) if is_named else (one_extra and not recurs)
    if headed:
        table.pop_header(repeats=False)
    columns = [table.column(place) for place in range(len(first))]
    wanted = set(row_names or ())
    names = next(
        (p for p, cells in enumerate(columns) if p != column and wanted and wanted <= set(cells)),
        None,
    )
    if column is None:
        if len(first) > 2:
            raise ValueError(
                f"{path} has {len(first)} columns; name the one with the labels 'subset'"
            )
        column = len(first) - 1 if names != len(first) - 1 else 0
    labels = table.labels(column, "subset label")
    if names is not None and names != column and row_names and columns[names] != list(row_names):
        labels = _by_name(table, columns[names], labels, row_names)
    elif names is None and column > 0:
        _check_order(table, columns[0], labels, row_names, headed)
    if len(labels) != n_rows:
        raise ValueError(f"{path} has {len(labels)} labels, but the matrix has {n_rows} rows")
    counts = Counter(labels)
    if len(counts) == n_rows > _FEW_ROWS and not is_named:
        raise ValueError(
            f"{path} gives every row a different label, such as {labels[0]!r}; "
            "write only the subset on each line"
        )
    lone_first = (
        len(counts) > 2 and [label for label, count in counts.items() if count == 1] == labels[:1]
    )
    if lone_first and not headed and n_rows > _FEW_ROWS and not labels[0].isdigit():
        raise table.fault(
            0,
            f"if {labels[0]!r} is a heading, a label is missing; "
            "if not, add the heading 'subset' above it",
        )
    return labels


def _by_name(
    table: Table, names: list[str], labels: list[str], row_names: Sequence[str]
) -> list[str]:
    label_of: dict[str, str] = {}
    for index, (name, label) in enumerate(zip(names, labels, strict=True)):
        if label_of.setdefault(name, label) != label:
            raise table.fault(index, f"{name!r} is given two different labels")
    return [label_of[name] for name in row_names]


def _check_order(
    table: Table,
    firsts: list[str],
    labels: list[str],
    row_names: Sequence[str] | None,
    headed: bool,
) -> None:
    """Refuse a first column that casts doubt on taking the labels in order."""
    if counts_up(firsts):
        return
    if counts_up(sorted(firsts, key=lambda cell: (len(cell), cell))):  # in the order of numbers
        raise ValueError(
            f"{table.path} has row numbers out of order; "
            "sort it by them, or remove them to keep its order"
        )
    if len(set(firsts)) < len(firsts):
        if not headed and len(set(firsts)) == len(set(zip(firsts, labels, strict=True))):
            raise ValueError(
                f"{table.path} has two columns; "
                f"put quotes around labels that contain {table.separator!r}"
            )
    elif row_names is not None:
        known = set(firsts)
        unlabelled = next(name for name in row_names if name not in known)
        raise ValueError(f"{table.path} has no label for the row named {unlabelled!r}")
