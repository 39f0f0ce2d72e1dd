"""The one way in and out for tables: CSV, TSV and xlsx, as spreadsheets save them."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.io import workbooks
from tinyrel.io.reading import MAX_LINE_BYTES, MEGABYTE, content_suffix, read_text
from tinyrel.io.writing import atomic_write

Row = tuple[int, list[str]]
"""A row's line number and cells."""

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

_DELIMITERS = "\t,;"
_HEADER_WITHIN = 30
# What a spreadsheet would run as a formula, after any apostrophes that already disarm it.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")

csv.field_size_limit(MAX_LINE_BYTES)


def read_rows(path: Path, is_table: Callable[[list[Row]], bool] = bool) -> Iterator[Row]:
    """The rows of a table that needs no header, cells unchanged and empty rows left out.

    Text is split at the tab, comma or semicolon that most of its lines hold. A plain list of
    names is therefore one column, though a few of the names have commas. In a workbook,
    `is_table` tells the sheet that is wanted from others, such as a sheet of notes.
    """
    if workbooks.is_workbook(path):
        sheets = {name: rows for name, rows in workbooks.read_sheets(path).items() if rows}
        names = [name for name, rows in sheets.items() if is_table(rows)] or list(sheets)
        _refuse_several_sheets(path, names)
        return iter(sheets[names[0]] if names else [])
    text = read_text(path).encode()
    lines = list(islice(filter(str.strip, _lines(text)), 200))
    usual = (d for d in _DELIMITERS if sum(d in line for line in lines) > len(lines) / 2)
    return _split(path, text, next(usual, "," if content_suffix(path) == ".csv" else "\t"))


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Mapping[str, Iterable[str]] | None = None,
    verbatim: Collection[str] = (),
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row's line number and its cells by column, all as text.

    The header is the first row that has every required column, whatever their case, spacing and
    order, by their names or by `ALIASES` and `aliases`. An absent optional column reads as "", and
    other columns are ignored. Cells lose their outer white space, except in `verbatim` columns.
    """
    names = _spellings((*required, *optional), aliases or {})
    (header_line, header), rows = _find_header(path, names, required)
    columns = _columns(header, names)
    keys = [_header_key(cell) for cell in header]
    for name, index in columns.items():
        if keys.count(keys[index]) > 1:
            raise input_error(path, header_line, f"the header has the column {name!r} twice")
    # In a sheet, what stands beside the table is a remark. In text, it is a cell cut in two.
    is_text = not workbooks.is_workbook(path)
    for line, cells in rows:
        if cells[: len(header)] == header:
            continue
        if is_text and any(map(str.strip, cells[len(header) :])):
            raise input_error(
                path,
                line,
                f"this row has {len(cells)} cells but the header has {len(header)}; "
                "put quotes around a cell that holds the separator",
            )
        row = dict.fromkeys(names, "")
        for name, index in columns.items():
            if index < len(cells):
                row[name] = cells[index] if name in verbatim else cells[index].strip()
        yield line, row


def find_columns(
    header: Sequence[str], names: Iterable[str], aliases: Mapping[str, Iterable[str]]
) -> dict[str, int]:
    """Where in a header each of these columns is, by the rules of `read_table`."""
    return _columns(list(header), _spellings(names, aliases))


def _spellings(names: Iterable[str], aliases: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    return {
        name: [_header_key(s) for s in (name, *aliases.get(name, ()), *ALIASES.get(name, ()))]
        for name in names
    }


def is_header(cells: Iterable[str]) -> bool:
    """Whether a row names at least two of the usual columns."""
    keys = set(map(_header_key, cells))
    return sum(not keys.isdisjoint((name, *others)) for name, others in ALIASES.items()) >= 2


def _header_key(cell: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", cell)).casefold()


def _columns(header: list[str], names: Mapping[str, list[str]]) -> dict[str, int]:
    """Where each column is. Its own name comes before an alias."""
    keys = [_header_key(cell) for cell in header]
    found = {name: [keys.index(s) for s in names[name] if s in keys] for name in names}
    return {name: indexes[0] for name, indexes in found.items() if indexes}


def _find_header(
    path: Path, names: Mapping[str, list[str]], required: Sequence[str]
) -> tuple[Row, Iterator[Row]]:
    """The header and the rows below it, from the sheet or with the delimiter that yields one."""
    readings: dict[str, Iterator[Row]]
    if is_workbook := workbooks.is_workbook(path):
        readings = {name: iter(rows) for name, rows in workbooks.read_sheets(path).items()}
    else:
        text = read_text(path).encode()
        # A wrong delimiter may break the quoting, which is an error only for the right one.
        readings = {d: _split(path, text, d, strict=False) for d in _DELIMITERS}
    headers: dict[str, Row] = {}
    missing, nearest = list(required), None
    for reading, rows in readings.items():
        for line, cells in islice(rows, _HEADER_WITHIN):
            columns = _columns(cells, names)
            lacking = [name for name in required if name not in columns]
            if not lacking:
                headers[reading] = (line, cells)
                break
            if len(lacking) < len(missing):
                missing, nearest = lacking, line
    if not headers:
        raise input_error(
            path,
            nearest,
            f"found no column {' or '.join(map(repr, missing))}; "
            f"the table needs a header row with {', '.join(required)}",
        )
    reading = max(headers, key=lambda name: len(headers[name][1]))
    header = headers[reading]
    if is_workbook:
        _refuse_several_sheets(path, list(headers))
        return header, readings[reading]
    spaced = len(header[1]) > 1 and all(cell.startswith(" ") for cell in header[1][1:])
    return header, (row for row in _split(path, text, reading, spaced=spaced) if row[0] > header[0])


def _refuse_several_sheets(path: Path, sheets: list[str]) -> None:
    if len(sheets) > 1:
        raise input_error(
            path, None, f"the sheets {', '.join(sheets)} each hold a table; keep one in a file"
        )


def _split(
    path: Path, text: bytes, delimiter: str, *, strict: bool = True, spaced: bool = False
) -> Iterator[Row]:
    # Spreadsheets quote the cells of a TSV file. Scripts do not, and their quotes are text.
    quoted = delimiter != "\t" or b'"' not in text or _is_quoted_tsv(text)
    reader = csv.reader(
        _lines(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=strict,
        skipinitialspace=spaced,
    )
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, [c[1:] if c[:1] == "'" and _FORMULA.match(c, 1) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            cause = f'a cell is badly quoted ({error}); inside quotes, write " as ""'
            if "limit" in str(error):
                cause = f"a cell is over the limit of {MAX_LINE_BYTES // MEGABYTE} MB"
            raise input_error(path, line, cause) from None


def _lines(text: bytes) -> Iterator[str]:
    """Unlike StringIO, this does not copy the text at four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")


def _is_quoted_tsv(text: bytes) -> bool:
    try:
        for _ in csv.reader(_lines(text), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def plain_tsv_line(cells: Iterable[str]) -> str:
    """A line for other programs, guarded only where `read_rows` would otherwise change a cell."""
    guarded = (f"'{cell}" if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells)
    return (
        "\t".join('"' + c.replace('"', '""') + '"' if c[:1] == '"' else c for c in guarded) + "\n"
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
        return
    # Without a BOM, Excel takes UTF-8 for the system's own code page.
    with atomic_write(path) as file:
        text = codecs.getwriter("utf-8-sig")(file)
        writer = csv.writer(text, delimiter="\t" if kind == "tsv" else ",")
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in table
        )
