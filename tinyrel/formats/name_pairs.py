"""Rows of head, tail, label and sentence with no header and no offsets, as crownpku's set comes."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

from tinyrel.formats.mentions import occurrences, span_at
from tinyrel.formats.records import Found, Place, parse_rows, refuse_long
from tinyrel.instance import Instance
from tinyrel.io.tables import read_rows

_MOST_PAIRS = 10_000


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
    heads, tails = occurrences(text, head_name), occurrences(text, tail_name)
    if not heads or not tails:
        yield "skipped: a name is not in the sentence"
        return
    if len(heads) * len(tails) > _MOST_PAIRS:
        yield "skipped: the names occur too often to choose a pair"
        return
    gaps = [(max(h[0] - t[1], t[0] - h[1]), h, t) for h, t in product(heads, tails)]
    apart = [gap for gap in gaps if gap[0] >= 0]
    if not apart:
        yield "skipped: one name occurs only inside the other"
        return
    if len(gaps) > 1:
        yield "guessed: a name occurs more than once; took the closest pair"
    _, head, tail = min(apart)
    yield Instance(text=text, head=span_at(text, *head), tail=span_at(text, *tail), label=label)
