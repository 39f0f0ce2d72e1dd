"""An instance's further fields, such as `score`, as a table's columns.

Cells have no types, so a column's cells decide together: if every one is a JSON value, the column
holds those values. Otherwise it holds text.
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import orjson

from tinyrel.formats.records import Record
from tinyrel.io.tables import OpenTable, header_key

# tinyrel's own fields keep their types: a document named 12 is no number, and a score of 0,5 is.
_NAMES = ("head_name", "tail_name", "trigger_name")
_ALWAYS_TEXT = ("document", "url", "title", "chosen_by", "gold", "unlabelled", *_NAMES)
_ALWAYS_NUMBERS = ("score", "confidence", "precision")
_FLAGS = ("adjudicated", "broken", "turned", "na", "symmetric")
_OWN_NAMES = {header_key(name): name for name in (*_ALWAYS_TEXT, *_ALWAYS_NUMBERS, *_FLAGS)}
_NO_NAME = re.compile(r"|Unnamed: \d+")  # The second is what pandas calls a column that had none.
_LONGEST_EXACT_NUMBER = 10**15  # A spreadsheet rounds any beyond this.


def read(table: OpenTable) -> Iterator[tuple[int, list[str], Record]]:
    """Each row's line and cells, and its further fields. An empty cell is an absent field."""
    names = _further_names(table)
    if not names:
        return ((line, cells, {}) for line, cells in table.rows)
    rows = []
    columns: dict[str, dict[int, str]] = {name: {} for name in names.values()}
    for line, cells in table.rows:
        for index, cell in enumerate(cells):
            if cell and index in names and not cell.isspace():
                columns[names[index]][line] = cell.strip()
        rows.append((line, cells[: max(table.columns.values()) + 1]))
    fields: dict[int, Record] = {line: {} for line, _ in rows}
    for name, column in columns.items():
        for line, value in zip(column, _values(name, list(column.values())), strict=True):
            fields[line][name] = value
    return ((line, cells, fields[line]) for line, cells in rows)


def _further_names(table: OpenTable) -> dict[int, str]:
    """By position. A name that repeats is numbered."""
    names: dict[int, str] = {}
    taken = set()
    for index, cell in enumerate(table.header):
        name = _OWN_NAMES.get(header_key(cell), cell.strip())
        if index not in table.columns.values() and not _NO_NAME.fullmatch(name):
            names[index] = f"{name}_{index + 1}" if name in taken else name
            taken.add(name)
    return names


def _values(name: str, texts: list[str]) -> list[Any]:
    if name in _ALWAYS_TEXT:
        return texts
    if name in _ALWAYS_NUMBERS:
        return [_number_or_text(text) for text in texts]
    try:
        return [_value(text) for text in texts]
    except ValueError:
        return texts


def _number_or_text(text: str) -> Any:
    """One cell that says n/a must not turn the other scores into text."""
    number = re.fullmatch(r"(-?\d{1,15})(?:[.,](\d+))?", unicodedata.normalize("NFKC", text))
    if number:
        return float(f"{number[1]}.{number[2]}") if number[2] else int(number[1])
    try:
        return _value(text)
    except ValueError:
        return text


def _value(text: str) -> Any:
    """Raises ValueError if the text is no JSON value."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    value = orjson.loads(text)
    if isinstance(value, float) and text.lstrip("-").isdecimal():
        raise ValueError("a whole number beyond 64 bits would lose digits")
    return value


def cells(extras: Sequence[Mapping[str, Any]]) -> dict[str, list[object]]:
    """For each further field, its cell in every row. `read` gives the same values back."""
    names = dict.fromkeys(name for extra in extras for name in extra)
    return {name: _column(name, [extra.get(name) for extra in extras]) for name in names}


def _column(name: str, values: list[Any]) -> list[object]:
    if all(isinstance(value, str | None) for value in values):
        texts = [value.strip() for value in values if value and value.strip()]
        if _values(name, texts) == texts:
            return values
    return [_cell(value) for value in values]


def _cell(value: Any) -> object:
    """Numbers and booleans stay what they are, so that a spreadsheet can sort by them."""
    if value is None or isinstance(value, float):
        return value
    if isinstance(value, int) and abs(value) < _LONGEST_EXACT_NUMBER:
        return value
    return orjson.dumps(value).decode()
