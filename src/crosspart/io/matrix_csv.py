"""A count matrix in a CSV or TSV file: which cells are names, and which are numbers."""

import re
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crosspart import _scan
from crosspart.io.files import read_text
from crosspart.io.tables import Table, counts_up, find_column, parse_table

# In a table of word counts these may be features too, so a column's place and cells also matter.
_IDS = re.compile(r"|#|no\.|id|index|unnamed: \d+|.+[_ .]id")
_NAMES = {"name", "row", "doc", "document", "sample"}
_SOMETIMES_NAMES = {"no", "cell", "x"}
_TOTALS = {"total", "totals", "sum", "grand total", "subtotal"}
_NUMBER = re.compile(r"[\s']*+[-+−]?(\d[\d,.\s]*+|[.,]\d++)([eE][-+]?\d++)?\s*+")
_YEAR = re.compile(r"\s*(1\d|20)\d\d\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_PREVIEW_LINES = 12
_CHANCE_ROWS = 5  # with more than this many, a run of consecutive numbers is no accident
_GROUPED = re.compile(r"\s*[1-9]\d{0,2}([.,]\d{3})+\s*")


class CsvMatrix(NamedTuple):
    """The numbers in a table, and what its other cells say of them."""

    values: NDArray[np.float64]
    row_names: list[str] | None
    features: list[str] | None
    subsets: list[str] | None
    notes: list[str]


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _has_numeric_header(first: list[str]) -> bool:
    """Whether the columns are numbered, as pandas does by default, or are years."""
    numbers = first[not _is_number(first[0]) :]
    if len(numbers) > 2 and all(map(_YEAR.fullmatch, numbers)):
        return numbers == sorted(set(numbers))
    return len(numbers) > (2 if first[0] == "0" else _CHANCE_ROWS) and counts_up(numbers)


def _has_header(table: Table) -> bool:
    first = [cell.strip() for cell in table.rows[0]]
    return (
        not all(map(_is_number, first[1:]))
        or bool(_IDS.fullmatch(first[0].casefold()))
        or first[0].casefold() in _NAMES | _SOMETIMES_NAMES
        or (not _is_number(first[0]) and _is_number(table.rows[-1][0]))
    )


def _leads(column: int, subset: int | None, ignored: list[int]) -> bool:
    """Whether no column of counts comes before this one."""
    return column <= len(ignored) + 1 and all(
        other == subset or other in ignored for other in range(column)
    )


def _holds_names(table: Table, column: int, heading: Any, leads: bool) -> bool:
    """Whether a column names or numbers the rows. One with only some words is faulty counts."""
    rows, heading = table.rows, "?" if heading is None else heading.casefold()
    is_id = bool(_IDS.fullmatch(heading))
    if leads and (is_id or heading in _NAMES):
        return True
    if not any(_is_number(row[column]) for row in rows):
        return any(row[column].strip() for row in rows)
    if heading == "year":
        return all(_YEAR.fullmatch(row[column]) for row in rows)
    if len(rows) <= _CHANCE_ROWS:
        return False
    if is_id or (leads and heading in _SOMETIMES_NAMES):
        return len({row[column] for row in rows if "." not in row[column]}) == len(rows)
    return counts_up(row[column] for row in rows)


def _total_among(
    values: NDArray[np.float64], sums: Any, totals: Any, names: list[str] | None = None
) -> int | None:
    """Find the row that is the sum of the others, if its name or their number rules out chance."""
    row = int(sums.argmax())
    telling = bool(np.count_nonzero(totals) > 2 and np.count_nonzero(sums) > 4)
    telling = telling or (
        names is not None and len(values) > 2 and names[row].casefold() in _TOTALS
    )
    return row if telling and np.allclose(2 * values[row], totals, atol=0) else None


class _Layout(NamedTuple):
    header: list[str] | None
    names: list[str]  # of the columns, for messages
    subset: int | None
    ignored: list[int]
    counted: list[int]
    notes: list[str]

    @property
    def textual(self) -> list[int]:
        return sorted(self.ignored + ([] if self.subset is None else [self.subset]))


def _lay_out(table: Table, subset_column: str | None) -> _Layout:
    """Take the header off the table, and tell what each column is."""
    path, width, notes, header = table.path, len(table.rows[0]), [], None
    if _has_header(table):
        header = table.pop_header()
        header[0] = header[0].removeprefix("# ")  # as NumPy writes it
    elif _has_numeric_header([cell.strip() for cell in table.rows[0]]):
        notes.append(f"took line {table.lines[0]} for the names of the columns")
        header = table.pop_header()
    if not table.rows:
        raise ValueError(f"{path} has a header but no rows")
    subset = None
    if subset_column is not None:
        subset = find_column(header or [], [subset_column])
        if subset is None:
            shown = ", ".join((header or [])[:8]) or "none"
            raise ValueError(
                f"{subset_column!r} is neither a file nor a column of {path} "
                f"(its first columns: {shown})"
            )
    ignored: list[int] = []
    for column in range(width):
        if column != subset and _holds_names(
            table, column, header and header[column], _leads(column, subset, ignored)
        ):
            ignored.append(column)
    counted = sorted(set(range(width)) - {subset, *ignored})
    if not counted:
        raise ValueError(f"{path} has no column of numbers")
    return _Layout(
        header,
        header or [str(column + 1) for column in range(width)],
        subset,
        ignored,
        counted,
        notes,
    )


_Parts = tuple[_Layout, Table, NDArray[np.float64]]  # the table has only the textual columns


def read_regular(path: Path, text: str, subset_column: str | None) -> _Parts | None:
    """Lay out the first lines, and have the scanner read the rest if they follow suit."""
    starts = [0, *(end.end() for end in islice(_LINE_END.finditer(text), _PREVIEW_LINES))]
    try:
        preview = parse_table(path, text[: starts[-1]], spaced=True)
        layout = _lay_out(preview, subset_column)
    except ValueError:
        return None
    if len(preview.rows) <= _CHANCE_ROWS:
        return None
    first = preview.lines[0]
    # Where files were joined, a repeated header of numbers would pass for a row.
    if (
        layout.header
        and _is_number(layout.header[-1])
        and text[: starts[first - 1]].strip().splitlines()[-1] in text[starts[first - 1] :]
    ):
        return None
    is_text = np.isin(np.arange(len(layout.names)), layout.textual).astype(np.uint8)
    read = _scan.read_regular_rows(text, starts[first - 1], preview.separator, is_text)
    if read is None:
        return None
    table = Table(path, preview.separator, list(range(first, first + len(read[0]))), read[0])
    for place, column in enumerate(layout.textual):
        if column != layout.subset and not _holds_names(
            table,
            place,
            layout.header and layout.header[column],
            _leads(column, layout.subset, layout.ignored),
        ):
            return None
    return layout, table, read[1]


def read_any(path: Path, text: str, subset_column: str | None) -> _Parts:
    """Read a table of any layout, in Python."""
    table = parse_table(path, text, spaced=True)
    layout = _lay_out(table, subset_column)
    # This looks at the first column, before "Total" can be refused as no number. The later check
    # looks at the first column of text, which may be another.
    _refuse_named_totals(table)
    values, textual = _numbers(table, layout.counted, layout.names), layout.textual
    table.rows = [[row[column] for column in textual] for row in table.rows]
    return layout, table, values


def _refuse_named_totals(table: Table) -> None:
    if table.rows[-1] and table.rows[-1][0].strip(" :").casefold() in _TOTALS:
        raise table.fault(
            -1, "this looks like a row of totals; remove it, or rename it if it is data"
        )


def read_csv_matrix(path: Path, subset_column: str | None, encoding: str | None) -> CsvMatrix:
    """Read a table of counts, whose rows' subsets may be in `subset_column`."""
    text = read_text(path, encoding)
    layout, table, values = read_regular(path, text, subset_column) or read_any(
        path, text, subset_column
    )
    header, names, subset, ignored, counted, notes = layout
    place = {column: place for place, column in enumerate(layout.textual)}
    numbered = {column for column in ignored if _is_number(table.rows[0][place[column]])}
    named = min(ignored, key=numbered.__contains__, default=None)
    left_out = [
        column for column in ignored if column != named or (names[column] and column in numbered)
    ]
    _refuse_named_totals(table)
    with np.errstate(all="ignore"):
        by_row, by_column = values.sum(axis=1), values.sum(axis=0)
        if (total := _total_among(values, by_row, by_column)) is not None:
            raise table.fault(total, "this looks like a row of totals; remove it")
        if (
            total := _total_among(
                values.T, by_column, by_row, [names[column] for column in counted]
            )
        ) is not None:
            left_out.append(counted.pop(total))
            values = np.delete(values, total, axis=1)
    return CsvMatrix(
        values,
        None if named is None else table.column(place[named]),
        header and [header[column] for column in counted],
        None if subset is None else table.labels(place[subset], "subset label"),
        notes
        + [
            f"left out the column {names[column]!r}, which does not hold counts"
            for column in left_out
        ],
    )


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
            raise fault(
                cell,
                f"has {cell!r}, where {mark!r} could mark thousands or decimals; "
                "save plain numbers",
            )
    for cell in distinct:
        try:
            distinct[cell] = value = float(
                cell.replace(",", ".").lstrip("'").replace("−", "-").replace("_", "?")
            )
        except ValueError:
            raise fault(
                cell,
                f"has {cell!r}, not a number" if cell.strip() else "is blank; write 0 for none",
            ) from None
        if not 0 <= value < np.inf:
            raise fault(cell, f"has {cell.strip()!r}, but counts must be finite and not negative")
    return np.fromiter(map(distinct.__getitem__, cells), np.float64, len(cells)).reshape(
        -1, len(columns)
    )
