"""FewRel's JSON: an object from label to a list of `{tokens, h, t}`.

What FewRel has no place for goes in further keys, which its own loader ignores.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import orjson

from tinyrel.formats.mentions import Tokens, checked
from tinyrel.formats.records import (
    Found,
    Record,
    cannot_hold,
    further_fields,
    label_of,
    name_of,
    relation_of,
    without_none,
)
from tinyrel.instance import Instance, Span
from tinyrel.io.writing import atomic_write
from tinyrel.text import is_unspaced


def parse(record: Record) -> Iterator[Found]:
    tokens = Tokens(record["tokens"], record.get("text"))
    spans = []
    for key in "ht":
        name, mentions = record[key][0], record[key][2]
        span = tokens.span(mentions[0][0], mentions[0][-1] + 1, name_of(record.get(f"{key}_type")))
        spans.append((yield from checked(tokens.text, span, name)))
        if spans[-1] is None:
            return
    if len(record["h"][2]) > 1 or len(record["t"][2]) > 1:
        yield "tidied: an entity has several mentions; took the first, as FewRel's own code does"
    yield Instance(
        id=name_of(record.get("id")) or "",
        text=tokens.text,
        head=spans[0],
        tail=spans[1],
        label=name_of(record.get("label")),
        group=name_of(record.get("group")),
        extra=further_fields(record.get("tinyrel")),
    )


def write(instances: Iterable[Instance], path: Path) -> None:
    by_label: dict[str, list[Record]] = {}
    for instance in instances:
        by_label.setdefault(label_of(instance, "fewrel"), []).append(_record(instance))
    with atomic_write(path) as file:
        file.write(orjson.dumps(by_label))


def _record(instance: Instance) -> Record:
    head, tail = relation_of(instance, "fewrel")
    text = instance.text
    if any(span.text != span.text.strip() for span in (head, tail)):
        raise cannot_hold("fewrel", "a mention that starts or ends with white space", instance)
    token = re.compile(r"(?s)." if is_unspaced(text) else r"\w+|\S")
    cuts = sorted({0, head.start, head.end, tail.start, tail.end, len(text)})
    found = [match for start, end in pairwise(cuts) for match in token.finditer(text, start, end)]
    tokens, starts = [match[0] for match in found], [match.start() for match in found]

    def entity(span: Span) -> list[object]:
        indexes = range(bisect_left(starts, span.start), bisect_left(starts, span.end))
        return [span.text.lower(), span.text, [list(indexes)]]

    return without_none(
        tokens=tokens,
        h=entity(head),
        t=entity(tail),
        id=instance.id,
        text=None if Tokens(tokens).text == text else text,
        group=instance.group,
        h_type=head.type,
        t_type=tail.type,
        tinyrel=dict(instance.extra) or None,
    )
