"""Label Studio's JSON tasks. A labelled instance is an annotation, and a candidate a prediction."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.formats.documents import Document
from tinyrel.formats.mentions import entity_type, from_utf16, position, span_at
from tinyrel.formats.records import (
    Found,
    Record,
    counted,
    json_records,
    name_of,
    parse_rows,
    relation_of,
    text_of,
    without_none,
)
from tinyrel.instance import Instance, Span
from tinyrel.io.writing import write_json

_NO_RELATION = "skipped: no relation is marked"


def parse(task: Record) -> Iterator[Found]:
    """The relations on which all of the task's annotators agree."""
    ours = [p for p in task.get("predictions", []) if _is_our_candidate(p)]
    results = [list(_relations(task, result)) for result in _annotations(task) or ours]
    if not any(results):
        yield _NO_RELATION
    marked = [{(i.text, i.head, i.tail, i.label): i for i in result} for result in results]
    disputed = {}
    for key, instance in {key: i for result in marked for key, i in result.items()}.items():
        if all(key in result for result in marked):
            yield instance
        else:
            disputed[key[:3]] = "skipped: annotators differ; `campaign import-votes` takes votes"
    yield from disputed.values()


def read_votes(path: Path, notes: Counter[str] | None = None) -> Iterator[tuple[str, Instance]]:
    """Each annotator's relations, with the annotator's e-mail address or else their number."""
    for _, vote in counted(parse_rows(path, json_records(path), _votes), notes):
        yield vote


def _votes(task: Record) -> Iterator[tuple[str, Instance] | str]:
    for annotation in _annotations(task):
        who = annotation["completed_by"]
        annotator = str(who.get("email") or who["id"] if isinstance(who, dict) else who)
        votes = [(annotator, instance) for instance in _relations(task, annotation)]
        yield from votes
        if not votes:
            yield _NO_RELATION


def _is_our_candidate(prediction: object) -> bool:
    # An export lists predictions by number only.
    return isinstance(prediction, dict) and prediction.get("model_version") == "tinyrel"


def _annotations(task: Record) -> list[Record]:
    return [done for done in task.get("annotations", []) if not done.get("was_cancelled")]


def _relations(task: Record, annotation: Record) -> Iterator[Instance]:
    data, results = task["data"], annotation["result"]
    texts = [v for key, v in data.items() if isinstance(v, str) and key not in ("id", "group")]
    document = Document(texts[0] if len(texts) == 1 else text_of(data))
    values = [(result.get("id"), result.get("value", {})) for result in results]
    spans = {id: _span(document.text, value) for id, value in values if "start" in value}
    links = []
    for result in results:
        if result.get("type") == "relation":
            ends = (result["from_id"], result["to_id"])
            if not spans.keys() >= set(ends):
                raise ValueError("a relation points at a region that is not there")
            ends = ends[::-1] if result.get("direction") == "left" else ends
            links += [(ends, label) for label in result.get("labels") or [None]]
    # A project may ask for the label as one choice for the whole task.
    choices = [choice for _, value in values for choice in value.get("choices", [])]
    if len(choices) == 1 and len(links) == 1 and links[0][1] is None:
        links = [(links[0][0], choices[0])]
    for ends, label in links:
        # The task's id is that of the pair that was written, and of no other that someone drew.
        is_the_task = len(links) == 1 and ("head" not in spans or ends == ("head", "tail"))
        is_the_task |= ends == ("head", "tail") and [e for e, _ in links].count(ends) == 1
        id, group = (name_of(data.get(key)) if is_the_task else None for key in ("id", "group"))
        yield document.relation(spans[ends[0]], spans[ends[1]], name_of(label), id, group)


def _span(text: str, value: Record) -> Span:
    start, end, name = position(value["start"]), position(value["end"]), value.get("text")
    type = entity_type(name_of((value.get("labels") or [None])[0]))

    def matches(span: Span) -> bool:
        # Label Studio writes a line break in a region's text as backslash and n.
        return name in (None, span.text, span.text.replace("\n", "\\n"))

    if matches(span := span_at(text, start, end, type)):
        return span
    # Old exports count UTF-16 units.
    if matches(old := span_at(text, from_utf16(text, start), from_utf16(text, end), type)):
        return old
    raise ValueError(f"a region is {name!r} but the text at {start}-{end} is {span.text!r}")


def write(instances: Iterable[Instance], path: Path) -> None:
    write_json(path, [_task(instance) for instance in instances])


def _task(instance: Instance) -> Record:
    relation_of(instance, "label-studio")
    result: list[Record] = [
        {
            "id": role,
            "type": "labels",
            "from_name": "label",
            "to_name": "text",
            "value": {"start": s.start, "end": s.end, "text": s.text, "labels": [s.type or role]},
        }
        for role, s in instance.spans.items()
    ]
    link = {"type": "relation", "from_id": "head", "to_id": "tail", "direction": "right"}
    result.append({**link, "labels": [instance.label] if instance.label else []})
    data = without_none(text=instance.text, id=instance.id, group=instance.group)
    if instance.label:
        return {"data": data, "annotations": [{"result": result}]}
    return {"data": data, "predictions": [{"model_version": "tinyrel", "result": result}]}
