"""Excel and WPS workbooks, read and written as text. Callers go through `tables`."""

import io
import re
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from tinyrel.errors import input_error
from tinyrel.io.reading import open_bytes, refuse_oversize
from tinyrel.io.writing import write_bytes

_MAX_CELL = 32_767
_MAX_ROWS = 1_048_576
_NO_DATE = (1980, 1, 1, 0, 0, 0)  # The earliest that a zip file can hold.
# The format writes as _xHHHH_ what XML cannot hold, and an underscore that would start that form.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x(00[0-9A-Fa-f]{2}|FFF[EF])_")


@dataclass(frozen=True)
class Sheet:
    """The cells that hold something, by line and column. A wide sheet takes no more memory."""

    cells: dict[int, dict[int, str]]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The numbered rows, each up to its last filled cell. Empty columns are left out."""
        used = sorted({column for cells in self.cells.values() for column in cells})
        positions = {column: position for position, column in enumerate(used)}
        for line, cells in self.cells.items():
            row = [""] * (positions[max(cells)] + 1)
            for column, text in cells.items():
                row[positions[column]] = text
            yield line, row


def is_workbook(path: Path) -> bool:
    with open_bytes(path) as file:
        signature = file.read(4)
    if signature == b"\xd0\xcf\x11\xe0":
        raise input_error(
            path, None, "this is an old or password-protected workbook; save it as xlsx or CSV"
        )
    return signature == b"PK\x03\x04"


def read_sheets(path: Path) -> dict[str, Sheet]:
    """The visible sheets, by name."""
    from openpyxl import load_workbook

    try:
        with path.open("rb") as file, warnings.catch_warnings():
            # openpyxl warns of every style and extension that it does not know.
            warnings.simplefilter("ignore")
            refuse_oversize(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
            book = load_workbook(file, read_only=True, data_only=True)
            return {s.title: _sheet(s) for s in book.worksheets if s.sheet_state == "visible"}
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError, ValueError) as error:
        raise input_error(path, None, f"not a readable xlsx workbook ({error})") from None


def _sheet(sheet: Any) -> Sheet:
    from openpyxl.cell.read_only import ReadOnlyCell

    # Some programs record a wrong size for the sheet, which would cut it short.
    sheet.reset_dimensions()
    # openpyxl pads a row out to its last styled cell, which may be the 16,384th. Replacing this
    # private method only saves that time: the loop below also reads padded rows.
    sheet._get_row = lambda stored, *_: [ReadOnlyCell(sheet, **cell) for cell in stored]
    filled = {}
    for line, row in enumerate(sheet.iter_rows(), start=1):
        cells = {cell.column: text for cell in row if (text := _text(cell))}
        if any(map(str.strip, cells.values())):
            filled[line] = cells
    return Sheet(filled)


def _text(cell: Any) -> str:
    """What the cell shows."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and value % 1 == 0:
        zeros = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(zeros[0]) if zeros else 0)
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else str(value)


def write_sheet(path: Path, rows: Iterable[Sequence[object]]) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def escape(line: int, value: object) -> object:
        if value is None or type(value) in (int, float, bool):
            return value
        text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
        if len(text) > _MAX_CELL:
            raise input_error(path, line, f"an xlsx cell holds {_MAX_CELL:,} characters; use CSV")
        return text

    def cell(value: object) -> object:
        if not isinstance(value, str) or value[:1].isalpha():
            return value
        text = WriteOnlyCell(sheet, value)
        # openpyxl takes =1+1 for a formula, and Excel takes 001 for a number once it is edited.
        text.data_type, text.number_format = "s", "@"
        return text

    table = [[escape(line, value) for value in row] for line, row in enumerate(rows, start=1)]
    if len(table) > _MAX_ROWS:
        raise input_error(path, None, f"an xlsx sheet holds {_MAX_ROWS:,} rows; use CSV")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    try:
        for row in table:
            sheet.append([cell(value) for value in row])
        sheet.close()
    except SerialisationError as error:
        # Left open, the sheet would raise again as it is collected.
        with suppress(Exception):
            sheet.close()
        cause = f"cannot write to the temporary folder {tempfile.gettempdir()} ({error})"
        raise input_error(path, None, f"{cause}; make room there, or use CSV") from None
    # Zipped in memory for the same reason: a zip file on a full disk cannot be closed.
    write_bytes(path, _zipped(book))


def _zipped(book: Any) -> bytes:
    """As `book.save`, but without the time of day, so that the same rows give the same bytes."""
    from openpyxl.writer.excel import ExcelWriter

    book.properties.created = book.properties.modified = datetime(*_NO_DATE)
    dated, undated = io.BytesIO(), io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as parts, zipfile.ZipFile(undated, "w") as archive:
        for name in parts.namelist():
            part = zipfile.ZipInfo(name, _NO_DATE)
            archive.writestr(part, parts.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
