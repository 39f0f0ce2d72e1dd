"""doccano's JSON Lines for relations. Its offsets count UTF-16 units.

An instance's id, group and further fields travel as the metadata field `tinyrel`, which doccano
exports again.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.formats.documents import Document, stored_beside
from tinyrel.formats.mentions import entity_type, from_utf16, span_at, to_utf16
from tinyrel.formats.records import NO_RELATION, Found, Record, name_of, relation_of, text_of
from tinyrel.instance import Instance, Span
from tinyrel.io.writing import write_json_lines


def parse(record: Record) -> Iterator[Found]:
    text, ours = text_of(record), record.get("tinyrel") or {}
    spans = {entity["id"]: _span(text, entity) for entity in record["entities"]}
    links = [
        (spans.get(relation["from_id"]), spans.get(relation["to_id"]), name_of(relation["type"]))
        for relation in record["relations"]
    ]
    written = [tuple(place) for place in ours.get("mentions", [])]
    if not links and len(spans) == 2:
        # A candidate that nobody has labelled yet. doccano may have reordered its entities.
        first, second = spans.values()
        pairs = [pair for pair in ((first, second), (second, first)) if _places(pair) == written]
        links = [(head, tail, None) for head, tail in pairs[:1]]
    if not links:
        yield NO_RELATION
    document = Document(text)
    for head, tail, label in links:
        if head is None or tail is None:
            yield "skipped: a relation points at an entity that is not there"
            continue
        is_ours = _places([head, tail]) == written
        yield document.relation(head, tail, label, ours if is_ours else None)
        if is_ours:
            ours = {}  # A second label for the same pair is another instance.


def _places(spans: Iterable[Span]) -> list[tuple[int, int]]:
    return [(span.start, span.end) for span in spans]


def _span(text: str, entity: Record) -> Span:
    start, end = (from_utf16(text, entity[key]) for key in ("start_offset", "end_offset"))
    return span_at(text, start, end, entity_type(name_of(entity.get("label"))))


def write(instances: Iterable[Instance], path: Path) -> None:
    write_json_lines(path, map(_record, instances))


def _record(instance: Instance) -> Record:
    spans = relation_of(instance, "doccano")
    entities = [
        {
            "id": number,
            "label": span.type or role,
            "start_offset": to_utf16(instance.text, span.start),
            "end_offset": to_utf16(instance.text, span.end),
        }
        for number, (role, span) in enumerate(instance.spans.items())
    ]
    relation = {"id": 0, "from_id": 0, "to_id": 1, "type": instance.label}
    ours = stored_beside(instance) | {"mentions": _places(spans)}
    return {
        "text": instance.text,
        "entities": entities,
        "relations": [relation] if instance.label else [],
        "tinyrel": ours,
    }
