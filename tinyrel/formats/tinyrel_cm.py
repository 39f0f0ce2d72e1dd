"""TinyRel-CM's text: label, entity 1, entity 2 and a sentence with both mentions in brackets."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.files import read_text
from tinyrel.instance import Instance, Span
from tinyrel.schema import default_schema


def read(path: Path, notes: Counter[str]) -> Iterator[tuple[int, Instance]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), start=1):
        if line.strip():
            try:
                yield number, _parse(line)
            except ValueError as error:
                raise input_error(path, number, error) from None


def _parse(line: str) -> Instance:
    columns = line.split("\t")
    if len(columns) != 4:
        raise ValueError(f"expected 4 tab-separated columns, found {len(columns)}")
    label, *entities, marked = columns
    # Brackets around these columns mark a few classes, so they must not reach a model.
    names = [name[1:-1] if re.fullmatch(r"\[.+\]", name) else name for name in entities]
    starts = []
    for name in names:
        if marked.count(f"[{name}]") != 1:
            raise ValueError(f"the sentence must hold [{name}] just once")
        starts.append(marked.index(f"[{name}]"))
    text = marked
    for name in names:
        text = text.replace(f"[{name}]", name)
    group = default_schema().group_of_label(label)
    types = (group.head, group.tail) if group else (None, None)
    starts = [start - 2 * (start > min(starts)) for start in starts]
    head, tail = (
        Span(start, start + len(name), name, type)
        for start, name, type in zip(starts, names, types, strict=True)
    )
    return Instance(text=text, head=head, tail=tail, label=label, group=group and group.name)
