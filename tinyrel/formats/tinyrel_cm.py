"""TinyRel-CM's text: label, entity 1, entity 2 and a sentence with both mentions in brackets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.formats.mentions import span_at
from tinyrel.formats.records import Found, Place, cannot_hold, label_of, parse_rows, relation_of
from tinyrel.instance import Instance
from tinyrel.io.delimited import plain_tsv_line
from tinyrel.io.tables import read_rows
from tinyrel.io.writing import write_text
from tinyrel.runtime.progress import warn
from tinyrel.schema import default_schema
from tinyrel.text import bare_name, unbracket


def is_row(cells: list[str]) -> bool:
    return len(cells) >= 4 and any(f"[{bare_name(name)}]" in cells[3] for name in cells[1:3])


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    return parse_rows(path, read_rows(path), _parse)


def _parse(cells: list[str]) -> Iterator[Found]:
    while not cells[-1].strip():
        cells = cells[:-1]
    if len(cells) == 1 and cells[0].startswith("#"):
        return
    if len(cells) != 4:
        raise ValueError(
            f"expected 4 columns (label, entity 1, entity 2, sentence), found {len(cells)}"
        )
    label, *entities = (cell.strip() for cell in cells[:3])
    if not label:
        raise ValueError("the label is empty")
    names = [bare_name(entity) for entity in entities]
    text, places = unbracket(cells[3], names)
    group = default_schema().group_of_label(label)
    group_name, *types = (group.name, group.head, group.tail) if group else (None, None, None)
    spans = []
    for name, place, type in zip(names, places, types, strict=True):
        if place is None:
            raise ValueError(f"the sentence must hold [{name}], in square brackets")
        spans.append(span_at(text, *place, type))
    if names != entities:
        # They mark a few classes, so they must not reach a model.
        yield "tidied: took the brackets off the entity columns"
    yield Instance(text=text, head=spans[0], tail=spans[1], label=label, group=group_name)


def write(instances: Iterable[Instance], path: Path) -> None:
    instances = list(instances)
    write_text(path, "".join(map(_line, instances)))
    if fields := dict.fromkeys(field for instance in instances for field in instance.extra):
        warn(
            f"Left out the fields {', '.join(fields)}: the tinyrel-cm format has no place for them."
        )


def _line(instance: Instance) -> str:
    head, tail = relation_of(instance, "tinyrel-cm")
    first, second = sorted((head, tail), key=lambda span: span.start)
    if first.end > second.start:
        raise cannot_hold("tinyrel-cm", "mentions that overlap", instance)
    text = instance.text
    marked = (
        f"{text[: first.start]}[{first.text}]{text[first.end : second.start]}"
        f"[{second.text}]{text[second.end :]}"
    )
    cells = [label_of(instance, "tinyrel-cm"), head.text, tail.text, marked]
    if any(character in cell for cell in cells for character in "\t\r\n"):
        raise cannot_hold("tinyrel-cm", "a tab or a line break", instance)
    try:
        read_back = unbracket(marked, [bare_name(head.text), bare_name(tail.text)])
    except ValueError:
        read_back = None
    if read_back != (text, [(head.start, head.end), (tail.start, tail.end)]):
        raise cannot_hold("tinyrel-cm", "mentions that brackets would not tell apart", instance)
    return plain_tsv_line(cells)
