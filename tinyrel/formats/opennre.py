"""OpenNRE's lines of `{text or token, h, t, relation}`, as NYT-10 and Wiki80 come."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from tinyrel.formats.mentions import Tokens, checked, position, span_at
from tinyrel.formats.records import (
    Found,
    Place,
    Record,
    further_fields,
    label_of,
    name_of,
    parse_rows,
    relation_of,
    text_of,
    without_none,
)
from tinyrel.formats.semeval import directed
from tinyrel.instance import Instance
from tinyrel.io.reading import read_text
from tinyrel.io.writing import write_json_lines


def parse(record: Record) -> Iterator[Found]:
    # `pos` counts characters with `text`, and tokens with `token`.
    tokens = Tokens(record["token"]) if "token" in record and "text" not in record else None
    text = tokens.text if tokens else text_of(record)
    spans = []
    for mention in (record["h"], record["t"]):
        (start, end), type = map(position, mention["pos"]), name_of(mention.get("type"))
        if not 0 <= start < end <= len(tokens.tokens if tokens else text):
            yield "skipped: a mention's offsets are outside the sentence"
            return
        span = tokens.span(start, end, type) if tokens else span_at(text, start, end, type)
        spans.append((yield from checked(text, span, mention.get("name"))))
        if spans[-1] is None:
            return
    instance = Instance(
        id=name_of(record.get("id")) or "",
        text=text,
        head=spans[0],
        tail=spans[1],
        label=name_of(record.get("relation")),
        group=name_of(record.get("group")),
        extra=further_fields(orjson.loads(record["tinyrel"])) if "tinyrel" in record else {},
    )
    yield from directed(instance)


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    """OpenNRE reads each line as Python, so some of its files have Python's quotes, not JSON's."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    return parse_rows(path, ((n, line) for n, line in lines if line.strip()), _parse_python)


def _parse_python(line: str) -> Iterator[Found]:
    try:
        record = ast.literal_eval(line.strip())
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        raise ValueError("each line must hold one Python dict of plain values") from None
    return parse(record)


def write(instances: Iterable[Instance], path: Path) -> None:
    write_json_lines(path, map(_record, instances))


def _record(instance: Instance) -> Record:
    # OpenNRE evaluates each line as Python, which has no `null` or `true`. So absent values are
    # left out, and further fields are JSON within a string.
    h, t = (
        without_none(name=span.text, pos=[span.start, span.end], type=span.type)
        for span in relation_of(instance, "opennre")
    )
    return without_none(
        text=instance.text,
        h=h,
        t=t,
        relation=label_of(instance, "opennre"),
        id=instance.id,
        group=instance.group,
        tinyrel=orjson.dumps(dict(instance.extra)).decode() if instance.extra else None,
    )
