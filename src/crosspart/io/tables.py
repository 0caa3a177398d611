"""Delimited text as spreadsheets save it: any usual separator, titles, blank rows and columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import itemgetter
from pathlib import Path

from crosspart.io.files import MAX_TEXT_BYTES, clean_name, near_twins, read_text

# A comma comes after the others because it also turns up inside numbers and sentences.
SEPARATORS = ("\t", ";", ",", "|")
_NO_SEPARATOR = "\0"
_PREVIEW_ROWS = 40
# Where lines end in a line feed, a lone carriage return is part of a cell, and often unquoted.
_ENDS_IN_LINE_FEED = re.compile(r"[^\r\n]*+\r*+\n")
_LONE_RETURNS = re.compile(r"(?<!\r)\r++(?!\n)")
_HIDDEN_RETURN = "\udc0d"  # no decoded text has a lone surrogate


@dataclass
class Table:
    """Rows of equal length, each with its line in the file."""

    path: Path
    separator: str
    lines: list[int]
    rows: list[list[str]]

    def fault(self, index: int, message: str) -> ValueError:
        """Return an error that names the file and the line of a row."""
        return ValueError(f"{self.path}, line {self.lines[index]}: {message}")

    def pop_header(self, repeats: bool = True) -> list[str]:
        """Remove the first row, and its repeats where files were joined or pages printed."""
        header = self.rows[0]
        repeats = repeats and any(map(str.isalpha, "".join(header)))
        kept = [
            index
            for index, row in enumerate(self.rows)
            if index and not (repeats and row == header)
        ]
        self.lines, self.rows = (
            [self.lines[index] for index in kept],
            [self.rows[index] for index in kept],
        )
        return [clean_name(cell) for cell in header]

    def column(self, place: int) -> list[str]:
        """Return a column's cells, cleaned as names."""
        return list(map(cache(clean_name), map(itemgetter(place), self.rows)))

    def labels(self, column: int, what: str) -> list[str]:
        """Return a column in which every cell must name something."""
        labels = self.column(column)
        for label in dict.fromkeys(labels):
            if label in ("", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"):
                raise self.fault(labels.index(label), f"the {what} is missing")
        if twins := near_twins(labels):
            message = f"the {what} {twins[0]!r} differs from {twins[1]!r} only in case or typing"
            raise self.fault(labels.index(twins[0]), message)
        return labels


def find_column(header: Sequence[str], wanted: Sequence[str]) -> int | None:
    """Return the place of the first wanted name that the header has, in any case."""
    folded = [name.casefold() for name in header]
    for name in map(clean_name, wanted):
        if name in header and header.count(name) == 1:
            return header.index(name)
        if folded.count(name.casefold()) > 1:
            raise ValueError(f"more than one column is named {name!r}")
        if name.casefold() in folded:
            return folded.index(name.casefold())
    return None


def counts_up(cells: Iterable[str]) -> bool:
    """Tell whether the cells, if there are any, are 0, 1, 2 ... or 1, 2, 3 ..."""
    rest = map(str.strip, cells)
    first = next(rest, "0")
    return first in ("0", "1") and all(
        cell == str(number) for number, cell in enumerate(rest, int(first) + 1)
    )


def _records(text: str, separator: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    # Tab-separated files are often written with no quoting, so a stray quote there is just text.
    quoted = separator != "\t" or _quotes_are_sound(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=strict and quoted,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    line = 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(f"line {line}: a quotation mark is unclosed or misplaced") from None


def _quotes_are_sound(text: str) -> bool:
    if '"' not in text:
        return True
    try:
        n_rows = sum(
            any(row) for row in csv.reader(io.StringIO(text, ""), "excel-tab", strict=True)
        )
    except csv.Error:
        return False
    # Where every line is a whole row, two stray quotes must not join the lines between them.
    tabs = [line.count("\t") for line in io.StringIO(text, "") if line.strip()]
    return n_rows >= len(tabs) or len(set(tabs[tabs.index(max(tabs)) :])) > 1


def _choose_separator(text: str, separators: Sequence[str]) -> str:
    """Find the separator that splits most of the first rows into one number of cells."""
    best, best_share = _NO_SEPARATOR, 0.5
    for separator in separators:
        if separator in text:
            widths = [
                len(row)
                for _, row in islice(_records(text[:4_000_000], separator, False), _PREVIEW_ROWS)
            ]
            split = Counter(width for width in widths if width > 1)
            share = (max(split.values(), default=0) + split.total()) / max(2 * len(widths), 1)
            if share > best_share:
                best, best_share = separator, share
    return best


def read_table(path: Path, encoding: str | None) -> Table:
    """Read a file as a table."""
    return parse_table(path, read_text(path, encoding))


def parse_table(path: Path, text: str, *, spaced: bool = False) -> Table:
    """Split the text of the file at `path` into a table.

    With `spaced`, or if cells are quoted as R writes them, spaces may separate the cells too.
    """
    # The limit is process-wide, and far below the length of a book in a cell.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(text), MAX_TEXT_BYTES - 1)))
    n_hidden = 0
    if "\r" in text and _ENDS_IN_LINE_FEED.match(text):
        text, n_hidden = _LONE_RETURNS.subn(lambda run: _HIDDEN_RETURN * len(run[0]), text)
    separator = _choose_separator(text, SEPARATORS)
    if separator == _NO_SEPARATOR and (spaced or (text.startswith('"') and '" "' in text[:1000])):
        separator = _choose_separator(text, " ")
    try:
        records = list(_records(text, separator, True))
    except ValueError as error:
        raise ValueError(f"{path}, {error}") from None
    if n_hidden:
        for _, row in records:
            row[:] = (cell.replace(_HIDDEN_RETURN, "\r") for cell in row)
        records = [record for record in records if any(map(str.strip, record[1]))]
    if not records:
        raise ValueError(f"{path} is empty")
    width = Counter(len(row) for _, row in records).most_common(1)[0][0]
    filled = [sum(map(bool, map(str.strip, row))) for _, row in records[:_PREVIEW_ROWS]]
    start = 0
    while start < len(filled) - 1 and _is_title(
        records[start][1], filled[start], max(filled[start:]), width
    ):
        start += 1
    table = Table(
        path, separator, [line for line, _ in records[start:]], [row for _, row in records[start:]]
    )
    if (
        len(table.rows[0]) == width - 1 > 0
    ):  # R leaves out the corner cell; spreadsheets may add a last one
        table.rows[0].insert(0 if table.rows[-1][-1].strip() else width, "")
    for index, row in enumerate(table.rows):
        if len(row) != width:
            if len(row) < width or any(map(str.strip, row[width:])):
                remedy = "; if it is a note, remove it" * (len(row) == 1)
                raise table.fault(
                    index, f"{len(row)} cells, where the other rows have {width}{remedy}"
                )
            del row[width:]
    used = [column for column in range(width) if any(row[column].strip() for row in table.rows)]
    if len(used) < width:
        table.rows = [[row[column] for column in used] for row in table.rows]
    return table


def _is_title(row: list[str], filled: int, most_filled: int, width: int) -> bool:
    if row[0].lower().startswith("sep="):
        return True
    if filled == 1:
        return most_filled > 2 or (most_filled == 2 and bool(row[0].strip()))
    return len(row) < width - 1 or (2 * filled < most_filled and not row[-1].strip())
