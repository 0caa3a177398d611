"""A count matrix in a CSV or TSV file: which cells are names, and which are numbers."""

import re
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosspart.io.files import clean_name
from crosspart.io.tables import Table, find_column, read_table

_NAME_COLUMNS = {"", "id", "index", "name", "row", "no", "no.", "#", "doc", "document", "sample", "cell", "unnamed: 0"}
_TOTALS = {"total", "totals", "sum", "grand total", "subtotal"}
_NUMBER = re.compile(r"[\s']*[-+−]?(\d[\d,.\s]*|[.,]\d+)([eE][-+]?\d+)?\s*")
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}([.,]\d{3})+\s*")


class CsvMatrix(NamedTuple):
    values: NDArray[np.float64]
    row_names: list[str] | None
    features: list[str] | None
    subsets: list[str] | None
    notes: list[str]


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _has_header(table: Table) -> bool:
    first = [cell.strip() for cell in table.rows[0]]
    if first == [str(place) for place in range(len(first))] and len(first) > 2:
        return True
    return (
        not all(map(_is_number, first[1:]))
        or first[0].casefold() in _NAME_COLUMNS
        or (not _is_number(first[0]) and _is_number(table.rows[-1][0]))
    )


def read_csv_matrix(path: Path, subset_column: str | None, encoding: str | None) -> CsvMatrix:
    table = read_table(path, encoding)
    width = len(table.rows[0])
    header = table.pop_header() if _has_header(table) else None
    if not table.rows:
        raise ValueError(f"{path} has a header but no rows")
    if table.rows[-1][0].strip(" :").casefold() in _TOTALS:
        raise table.fault(-1, "this looks like a row of totals; remove it, or rename it if it is data")
    subset = None
    if subset_column is not None:
        subset = find_column(header or [], [subset_column])
        if subset is None:
            shown = ", ".join((header or [])[:8]) or "none"
            raise ValueError(f"{subset_column!r} is neither a file nor a column of {path} (its first columns: {shown})")
    words = [column for column in range(width) if column != subset and _holds_words(table, column)]
    named = 0 if subset != 0 and header and header[0].casefold() in _NAME_COLUMNS else next(iter(words), None)
    ignored = [column for column in words if column != named]
    counted = sorted(set(range(width)) - {subset, named, *ignored})
    if not counted:
        raise ValueError(f"{path} has no column of numbers")
    names = header or [str(column + 1) for column in range(width)]
    values = _numbers(table, counted, names)
    if (
        len(counted) > 2
        and names[counted[-1]].casefold() in _TOTALS
        and np.allclose(values[:, -1] * 2, values.sum(axis=1))
    ):
        ignored.append(counted.pop())
        values = values[:, :-1]
    return CsvMatrix(
        values,
        None if named is None else [clean_name(row[named]) for row in table.rows],
        header and [header[column] for column in counted],
        None if subset is None else table.labels(subset, "subset label"),
        [f"left out the column {names[column]!r}, which does not hold counts" for column in ignored],
    )


def _holds_words(table: Table, column: int) -> bool:
    """Whether no cell is a number. A column with only some words is counts with a fault."""
    return not any(_is_number(row[column]) for row in table.rows) and any(row[column].strip() for row in table.rows)


def _numbers(table: Table, columns: list[int], names: list[str]) -> NDArray[np.float64]:
    """Parse each distinct cell once; counts have few."""
    pick = itemgetter(*columns) if len(columns) > 1 else lambda row: (row[columns[0]],)
    cells = [cell for row in table.rows for cell in pick(row)]

    def fault(cell: str, problem: str) -> ValueError:
        row, column = divmod(cells.index(cell), len(columns))
        return table.fault(row, f"column {names[columns[column]]!r} {problem}")

    distinct = dict.fromkeys(cells, 0.0)
    marked = {mark: [cell for cell in distinct if mark in cell] for mark in ",."}
    for mark, other in (",.", ".,"):
        if mark == "." and table.separator != ";":
            continue
        if marked[mark] and (marked[other] or all(map(_GROUPED.fullmatch, marked[mark]))):
            cell = marked[mark][0]
            raise fault(cell, f"has {cell!r}, where {mark!r} could mark thousands or decimals; save plain numbers")
    for cell in distinct:
        try:
            distinct[cell] = value = float(cell.replace(",", ".").lstrip("'").replace("−", "-").replace("_", "?"))
        except ValueError:
            raise fault(cell, f"has {cell!r}, not a number" if cell.strip() else "is blank; write 0 for none") from None
        if not 0 <= value < np.inf:
            raise fault(cell, f"has {cell.strip()!r}, but counts must be finite and not negative")
    return np.fromiter(map(distinct.__getitem__, cells), np.float64, len(cells)).reshape(-1, len(columns))
