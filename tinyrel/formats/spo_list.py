"""DuIE and CMeIE: a text with a `spo_list` of subject, predicate and object, and no offsets."""

import re
from collections.abc import Iterator
from typing import Any

from tinyrel.formats.mentions import closest_pair, span_at
from tinyrel.formats.records import NO_RELATION, Found, Record, name_of, refuse_long, text_of
from tinyrel.instance import Instance
from tinyrel.text import Range, occurrences


def parse(record: Record) -> Iterator[Found]:
    text = text_of(record)
    refuse_long(text)
    if not record.get("spo_list"):
        yield NO_RELATION
    for triple in record.get("spo_list") or []:
        if isinstance(triple, list):
            triple = dict(zip(("subject", "predicate", "object"), triple, strict=False))
        if isinstance(triple["object"], dict) and len(triple["object"]) > 1:
            yield "tidied: took an object's @value, and left out further slots such as inWork"
        heads, tails = (_places(text, _value(triple[role])) for role in ("subject", "object"))
        if pair := (yield from closest_pair(heads, tails, may_nest=True)):
            yield Instance(
                text=text,
                head=span_at(text, *pair[0], _value(triple.get("subject_type"))),
                tail=span_at(text, *pair[1], _value(triple.get("object_type"))),
                label=name_of(triple["predicate"]),
            )


def _value(field: Any) -> str | None:
    """DuIE 1.0 has a plain name where DuIE 2.0 and CMeIE have an object of slots."""
    return name_of(field["@value"] if isinstance(field, dict) else field)


def _places(text: str, name: str | None) -> list[Range]:
    """A name may differ from the text in its case."""
    if name is None:
        return []
    if places := occurrences(text, name):
        return places
    return [found.span() for found in re.finditer(re.escape(name), text, re.IGNORECASE)]
