"""Rows of head, tail, label and sentence with no header and no offsets, as crownpku's set comes."""

from collections.abc import Iterator
from pathlib import Path

from tinyrel.formats.mentions import closest_pair, span_at
from tinyrel.formats.records import Found, Place, parse_rows, refuse_long
from tinyrel.instance import Instance
from tinyrel.io.tables import read_rows
from tinyrel.text import occurrences


def is_row(cells: list[str]) -> bool:
    return len(cells) >= 4 and all(name.strip() and name.strip() in cells[3] for name in cells[:2])


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    return parse_rows(path, read_rows(path), _parse)


def _parse(cells: list[str]) -> Iterator[Found]:
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(filled) != 4:
        yield "skipped: the row is not head, tail, label and sentence"
        return
    head_name, tail_name, label, text = filled
    refuse_long(text)
    pair = yield from closest_pair(occurrences(text, head_name), occurrences(text, tail_name))
    if pair:
        head, tail = (span_at(text, *place) for place in pair)
        yield Instance(text=text, head=head, tail=tail, label=label)
