"""The one way in and out for tables: CSV, TSV and xlsx, as spreadsheets save them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.io import workbooks
from tinyrel.io.delimited import (
    HEADER_WITHIN,
    SAMPLE_BYTES,
    SAMPLE_ROWS,
    guess_delimiter,
    split_rows,
    write_rows,
)
from tinyrel.io.delimited import Row as Row
from tinyrel.io.reading import content_suffix, read_text

ALIASES = {
    "id": ("编号",),
    "text": ("sentence", "句子", "文本"),
    "head": ("entity1", "e1", "subject", "实体1", "实体一", "头实体"),
    "tail": ("entity2", "e2", "object", "实体2", "实体二", "尾实体"),
    "trigger": ("触发词",),
    "label": ("relation", "relationtype", "关系", "关系类型", "关系类别", "标签"),
    "group": ("组", "组别", "分组"),
    "annotator": ("标注者", "标注员", "标注人"),
}
"""Other headers that stand for a column, in every table."""


@dataclass(frozen=True)
class OpenTable:
    """A table whose header has been found."""

    header: list[str]
    columns: dict[str, int]
    """The position of each wanted column that the table has."""
    rows: Iterator[Row]
    """The rows below the header. One may be shorter than the header."""


def read_rows(path: Path, is_table: Callable[[list[Row]], bool] = bool) -> Iterator[Row]:
    """The rows of a table that needs no header, cells unchanged and empty rows left out.

    In a workbook, `is_table` tells by its first rows the sheet that is wanted from others, such
    as a sheet of notes.
    """
    if not workbooks.is_workbook(path):
        text = read_text(path).encode()
        return split_rows(path, text, guess_delimiter(path, text, is_header))
    sheets = {name: sheet for name, sheet in workbooks.read_sheets(path).items() if sheet.cells}
    starts = {name: list(islice(sheet.rows(), SAMPLE_ROWS)) for name, sheet in sheets.items()}
    names = [name for name, rows in starts.items() if is_table(rows)] or list(sheets)
    _refuse_several_sheets(path, names)
    return sheets[names[0]].rows() if names else iter([])


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    verbatim: Collection[str] = (),
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its cells by column, all as text. See `open_table`.

    An absent optional column reads as "", and other columns are ignored. Cells lose their outer
    white space, except in `verbatim` columns.
    """
    table = open_table(path, required, optional, aliases or {})
    empty = dict.fromkeys((*required, *optional), "")
    for line, cells in table.rows:
        yield line, empty | cells_by_column(cells, table.columns, verbatim)


def cells_by_column(
    cells: list[str], columns: Mapping[str, int], verbatim: Collection[str] = ()
) -> dict[str, str]:
    return {
        name: cells[index] if name in verbatim else cells[index].strip()
        for name, index in columns.items()
        if index < len(cells)
    }


def open_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    aliases: Mapping[str, Iterable[str]],
) -> OpenTable:
    """Find the header: the first row that has every required column.

    A column is known by its name, `ALIASES` or `aliases`, whatever the case, spacing and order.
    """
    names = _spellings((*required, *optional), aliases)
    (header_line, header), rows = _find_header(path, names, required)
    columns = _columns(header, names)
    keys = [header_key(cell) for cell in header]
    for name, index in columns.items():
        if keys.count(keys[index]) > 1:
            raise input_error(path, header_line, f"the header has the column {name!r} twice")
    return OpenTable(header, columns, _body(path, header, rows))


def _body(path: Path, header: list[str], rows: Iterator[Row]) -> Iterator[Row]:
    # In a sheet, what stands beside the table is a remark. In text, it is a cell cut in two.
    is_text = not workbooks.is_workbook(path)
    for line, cells in rows:
        if cells[: len(header)] == header:
            continue  # Files that were joined repeat their header.
        if is_text and any(map(str.strip, cells[len(header) :])):
            raise input_error(
                path,
                line,
                f"this row has {len(cells)} cells but the header has {len(header)}; "
                "put quotes around a cell that holds the separator",
            )
        yield line, cells


def find_columns(
    header: Sequence[str], names: Iterable[str], aliases: Mapping[str, Iterable[str]]
) -> dict[str, int]:
    """Where in a header each of these columns is, by the rules of `read_table`."""
    return _columns(list(header), _spellings(names, aliases))


def _spellings(names: Iterable[str], aliases: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    return {
        name: [header_key(s) for s in (name, *aliases.get(name, ()), *ALIASES.get(name, ()))]
        for name in names
    }


def is_header(cells: Iterable[str]) -> bool:
    """Whether a row names at least two of the usual columns."""
    keys = set(map(header_key, cells))
    named = [name for name, others in ALIASES.items() if keys.intersection((name, *others))]
    return len(named) >= 2


def header_key(cell: str) -> str:
    """What is left of a header without its case, spacing and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell)).casefold()


def _columns(header: list[str], names: Mapping[str, list[str]]) -> dict[str, int]:
    """Where each column is. Its own name comes before an alias."""
    keys = [header_key(cell) for cell in header]
    found = {name: [keys.index(s) for s in names[name] if s in keys] for name in names}
    return {name: indexes[0] for name, indexes in found.items() if indexes}


def _find_header(
    path: Path, names: Mapping[str, list[str]], required: Sequence[str]
) -> tuple[Row, Iterator[Row]]:
    """The header and the rows below it."""
    required_names = {name: names[name] for name in required}

    def lacking(cells: list[str]) -> list[str]:
        found = _columns(cells, required_names)
        return [name for name in required if name not in found]

    if is_workbook := workbooks.is_workbook(path):
        sheets = {name: sheet.rows() for name, sheet in workbooks.read_sheets(path).items()}
    else:
        text = read_text(path).encode()
        delimiter = guess_delimiter(path, text, lambda cells: not lacking(cells))
        sheets = {"": split_rows(path, text[:SAMPLE_BYTES], delimiter, strict=False)}
    headers: dict[str, Row] = {}
    missing, nearest_line = list(required), None
    for sheet, rows in sheets.items():
        for line, cells in islice(rows, HEADER_WITHIN):
            if not (absent := lacking(cells)):
                headers[sheet] = (line, cells)
                break
            if len(absent) < len(missing):
                missing, nearest_line = absent, line
    if not headers:
        raise input_error(
            path,
            nearest_line,
            f"found no column {' or '.join(map(repr, missing))}; "
            f"the table needs a header row with {', '.join(required)}",
        )
    _refuse_several_sheets(path, list(headers))
    sheet, (line, cells) = headers.popitem()
    if is_workbook:
        return (line, cells), sheets[sheet]
    # People type a space after each comma, and then also before a cell's opening quote.
    spaced = len(cells) > 1 and all(cell.startswith(" ") for cell in cells[1:])
    rows = split_rows(path, text, delimiter, spaced=spaced)
    return (line, cells), (row for row in rows if row[0] > line)


def _refuse_several_sheets(path: Path, sheets: list[str]) -> None:
    if len(sheets) > 1:
        raise input_error(
            path, None, f"the sheets {', '.join(sheets)} each hold a table; keep one in a file"
        )


def write_table(
    path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]], kind: str | None = None
) -> None:
    """Write xlsx, tsv or csv, by `kind` or else the suffix. Each row has a value for each column.

    Text never becomes a formula: in CSV and TSV an apostrophe disarms it, and the readers here
    take that off again. Numbers stay numbers, and None is an empty cell.
    """
    table = chain([columns], rows)
    kind = kind or content_suffix(path).lstrip(".")
    if kind == "xlsx":
        workbooks.write_sheet(path, table)
    else:
        write_rows(path, table, "\t" if kind == "tsv" else ",")
