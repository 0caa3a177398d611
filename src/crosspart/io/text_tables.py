"""Texts in the rows of a CSV, TSV or JSON Lines file."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from crosspart.io.files import clean_name, read_text
from crosspart.io.labels import SUBSET_COLUMNS
from crosspart.io.tables import Table, find_column, read_table

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".jsonl", ".ndjson")
_USUAL_COLUMNS = {
    "text": ("text", "texts", "content", "body", "document"),
    "subset": SUBSET_COLUMNS,
    "name": (
        "work",
        "book",
        "novel",
        "title",
        "name",
        "file",
        "filename",
        "document",
        "doc",
        "doc_id",
        "id",
    ),
}


class TextRows(NamedTuple):
    """A table's texts, and a note on which columns were used."""

    rows: list[tuple[int, str, str, str]]  # line, subset, name, text
    note: str


def _choose_columns(path: Path, header: list[str], given: dict[str, str | None]) -> dict[str, int]:
    places: dict[str, int] = {}
    for kind, usual in _USUAL_COLUMNS.items():
        if kind not in given:
            continue
        wanted = given[kind]
        taken = {header[place].casefold() for place in places.values()}
        place = find_column(
            header, [wanted] if wanted else [name for name in usual if name not in taken]
        )
        if place is not None:
            places[kind] = place
        elif path.suffix.lower() == ".txt" and len(header) < 2:
            raise ValueError(
                f"{path} is not a corpus: give a folder of .txt files, or a table of texts"
            )
        elif wanted or kind != "name":
            shown = [name[:30] for name in header[:10]]
            raise ValueError(
                f"{path} has no column {wanted or usual[0]!r}; "
                f"name one of {shown} with --{kind}-column"
            )
    return places


def _json_records(path: Path, encoding: str | None) -> dict[int, dict[str, Any]]:
    records = {}
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path, encoding)), 1):
        if line.strip():
            try:
                records[number] = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{path}, line {number}: not JSON ({error})") from None
            if not isinstance(records[number], dict):
                raise ValueError(f"{path}, line {number}: each line must be one JSON object")
    if not records:
        raise ValueError(f"{path} is empty")
    return records


def read_text_rows(path: Path, encoding: str | None, given: dict[str, str | None]) -> TextRows:
    """Read a table of texts.

    `given` has the user's choice of column, or None, for "text", "name" and, unless the texts have
    none, "subset".
    """
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        records = _json_records(path, encoding)
        header = list(dict.fromkeys(key for record in records.values() for key in record))
        places = _choose_columns(path, header, given)
        table = Table(path, "", list(records), [])
        strings = [header[place] for kind, place in places.items() if kind != "name"]
        for index, record in enumerate(records.values()):
            values = {header[place]: record.get(header[place]) for place in places.values()}
            for key, value in values.items():
                if isinstance(value, list | dict) and key in strings:
                    raise table.fault(index, f"{key!r} is a {type(value).__name__}, not a string")
            cells = (values[header[place]] for place in places.values())
            table.rows.append(["" if cell is None else str(cell) for cell in cells])
    else:
        table = read_table(path, encoding)
        header = table.pop_header()
        places = _choose_columns(path, header, given)
        table.rows = [[row[place] for place in places.values()] for row in table.rows]
    labels = table.labels(1, "subset") if "subset" in places else [""] * len(table.rows)
    rows = [
        (line, label, ("name" in places and clean_name(row[-1])) or f"row {number}", row[0])
        for number, (line, row, label) in enumerate(
            zip(table.lines, table.rows, labels, strict=True), 1
        )
    ]
    note = "Columns: " + ", ".join(
        f"{header[place]!r} as the {kind}" for kind, place in places.items()
    )
    if "name" not in places and len(header) > 2:
        note += "; each row is a work of its own, unless --name-column says which belong together"
    return TextRows(rows, note)
