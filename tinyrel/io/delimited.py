"""CSV and TSV, read and written as text. `tables` finds their headers and columns."""

import codecs
import csv
import importlib.util
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from types import ModuleType

from tinyrel.errors import input_error
from tinyrel.io.reading import MAX_LINE_BYTES, content_suffix, over_the_limit
from tinyrel.io.writing import atomic_write

Row = tuple[int, list[str]]
"""A row's line number and cells."""

HEADER_WITHIN = 30
SAMPLE_ROWS = 200
_DELIMITERS = "\t,;"
SAMPLE_BYTES = 2**17
# What a spreadsheet would run as a formula, after any apostrophes that already disarm it.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")


def _own_csv_module() -> ModuleType:
    """A private copy of the CSV parser, since its limit on a cell's size is a module's setting."""
    spec = importlib.util.find_spec("_csv")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_LINE_BYTES)
    return module


_parser = _own_csv_module()


def guess_delimiter(path: Path, text: bytes, is_header: Callable[[list[str]], bool]) -> str:
    """The one that gives the widest header or, with no header, the one that most lines hold.

    A plain list of names is therefore one column, though a few of the names have commas.
    """
    sample = text[:SAMPLE_BYTES]
    widths = {}
    for delimiter in _DELIMITERS:
        # A wrong delimiter may break the quoting, which is an error only for the right one.
        rows = islice(split_rows(path, sample, delimiter, strict=False), HEADER_WITHIN)
        widths[delimiter] = next((len(cells) for _, cells in rows if is_header(cells)), 0)
    if any(widths.values()):
        return max(widths, key=widths.__getitem__)
    lines = list(islice(filter(str.strip, _lines(text)), SAMPLE_ROWS))
    for delimiter in _DELIMITERS:
        if sum(delimiter in line for line in lines) > len(lines) / 2:
            return delimiter
    return "," if content_suffix(path) == ".csv" else "\t"


def split_rows(
    path: Path, text: bytes, delimiter: str, *, strict: bool = True, spaced: bool = False
) -> Iterator[Row]:
    # Spreadsheets quote the cells of a TSV file. Scripts do not, and their quotes are text.
    quoted = delimiter != "\t" or b'"' not in text or _is_quoted_tsv(text)
    reader = _parser.reader(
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
    except _parser.Error as error:
        if strict:
            cause = f'a cell is badly quoted ({error}); inside quotes, write " as ""'
            if "limit" in str(error):
                cause = over_the_limit("a cell", MAX_LINE_BYTES)
            raise input_error(path, line, cause) from None


def _lines(text: bytes) -> Iterator[str]:
    """Unlike StringIO, this does not copy the text at four bytes a character."""
    # The text is valid, but a sample of it may end within a character.
    return io.TextIOWrapper(io.BytesIO(text), "utf-8", "ignore", newline="")


def _is_quoted_tsv(text: bytes) -> bool:
    try:
        for _ in _parser.reader(_lines(text), delimiter="\t", strict=True):
            pass
    except _parser.Error:
        return False
    return True


def plain_tsv_line(cells: Iterable[str]) -> str:
    """A line for other programs, guarded only where `split_rows` would otherwise change a cell."""
    guarded = (f"'{cell}" if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells)
    quoted = ('"' + cell.replace('"', '""') + '"' if cell[:1] == '"' else cell for cell in guarded)
    return "\t".join(quoted) + "\n"


def write_rows(path: Path, rows: Iterable[Sequence[object]], delimiter: str) -> None:
    # Without a BOM, Excel takes UTF-8 for the system's own code page.
    with atomic_write(path) as file:
        text = codecs.getwriter("utf-8-sig")(file)
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in rows
        )
