"""Label Studio's JSON tasks. A labelled instance is an annotation, and a candidate a prediction."""

import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from pathlib import Path

from tinyrel.formats.documents import Document, stored_beside
from tinyrel.formats.mentions import entity_type, selected, span_at
from tinyrel.formats.records import (
    NO_RELATION,
    Found,
    Record,
    counted,
    json_records,
    name_of,
    parse_rows,
    relation_of,
)
from tinyrel.instance import Instance, Span
from tinyrel.io.writing import write_json

_OUR_PAIR = ("head", "tail")
"""The ids of the regions that tinyrel writes."""
# A project that loads its text from a file or a URL exports only where that is.
_ADDRESS = re.compile(
    r"[a-z][a-z0-9+-]*://\S+|/data/.+|(\S*/.+|\S+)\.(txt|html?|md|json)", re.ASCII
)
_LONGEST_ADDRESS = 2000


def parse(task: Record) -> Iterator[Found]:
    """The relations on which all of the task's annotators agree."""
    candidates = [p for p in task.get("predictions") or [] if _is_our_candidate(p)]
    notes: set[str] = set()
    marked = []
    for annotation in _annotations(task) or candidates:
        relations, new_notes = {}, []
        for found in _relations(task, annotation):
            if isinstance(found, Instance):
                relations[found.text, found.head, found.tail, found.label] = found
            elif found not in notes:  # Annotators mostly share a fault, which then counts once.
                new_notes.append(found)
        yield from new_notes
        notes.update(new_notes)
        marked.append(relations)
    if len(marked) == 1 and marked[0]:
        yield from marked[0].values()
        return
    if not any(marked) and not notes:
        yield NO_RELATION
    disputed_pairs = set()
    for key, instance in {key: i for result in marked for key, i in result.items()}.items():
        if all(key in result for result in marked):
            yield instance
        else:
            disputed_pairs.add((instance.text, instance.head, instance.tail))
    for _ in disputed_pairs:
        yield "skipped: annotators differ; `campaign import-votes` takes votes"


def read_votes(
    path: Path, notes: Counter[str] | None = None, *, events: bool = False
) -> Iterator[tuple[str, Instance]]:
    """Each annotator's relations, with the annotator's e-mail address or else their number.

    With `events`, each region is a trigger instead, and its label the type of event.
    """
    votes = partial(_votes, events=events)
    for _, vote in counted(parse_rows(path, json_records(path), votes), notes):
        yield vote


def _votes(task: Record, events: bool) -> Iterator[tuple[str, Instance] | str]:
    for annotation in _annotations(task):
        who = annotation["completed_by"]
        annotator = str(who.get("email") or who["id"] if isinstance(who, dict) else who)
        if events:
            marked = list(_events(task, annotation)) or ["skipped: no trigger is marked"]
        else:
            marked = list(_relations(task, annotation)) or [NO_RELATION]
        for found in marked:
            yield found if isinstance(found, str) else (annotator, found)


def _events(task: Record, annotation: Record) -> Iterator[Found]:
    regions = list(_regions(annotation["result"] or []).values())
    text = _annotated_text(task["data"], regions)
    # The task's id names one candidate, so it cannot stand for several triggers.
    task_id = name_of(task["data"].get("id")) if len(regions) == 1 else None
    for region in regions:
        if trigger := (yield from _span(text, region)):
            yield Instance(id=task_id or "", text=text, trigger=trigger, label=trigger.type)


def _is_our_candidate(prediction: object) -> bool:
    # An export lists predictions by number only.
    return isinstance(prediction, dict) and prediction.get("model_version") == "tinyrel"


def _annotations(task: Record) -> list[Record]:
    # Before version 1.0 they were called completions.
    annotations = task.get("annotations") or task.get("completions") or []
    return [done for done in annotations if not (done.get("was_cancelled") or done.get("skipped"))]


def _relations(task: Record, annotation: Record) -> Iterator[Found]:
    data, results = task["data"], annotation["result"] or []
    regions = _regions(results)
    text = _annotated_text(data, list(regions.values()))
    links = _links(results, regions)
    has_a_region = any(_is_in(text, region) for region in regions.values())
    if links and not has_a_region and _ADDRESS.fullmatch(text[:_LONGEST_ADDRESS]):
        yield "skipped: the export holds the text's path or URL, and not the text"
        return
    document = Document(text)
    pairs = [pair for pair, _ in links]
    for pair, label in links:
        if not regions.keys() >= set(pair):
            yield "skipped: a relation points at a region that is not there"
            continue
        head = yield from _span(text, regions[pair[0]])
        tail = head and (yield from _span(text, regions[pair[1]]))
        if not (head and tail):
            continue
        # The task's id is that of the pair that was written, and of no other that someone drew.
        if "head" in regions:
            is_the_task = pair == _OUR_PAIR and pairs.count(pair) == 1
        else:
            is_the_task = len(links) == 1
        stored = {"id": data.get("id"), "group": data.get("group"), "fields": data.get("tinyrel")}
        yield document.relation(head, tail, name_of(label), stored if is_the_task else None)


def _regions(results: list[Record]) -> dict[str, Record]:
    """By id. A choice or a comment on a region is a further result with the region's id."""
    regions: dict[str, Record] = {}
    for result in results:
        value = result.get("value") or {}
        if "start" in value and ("labels" in value or result.get("id") not in regions):
            regions[result.get("id", "")] = result
    return regions


def _links(results: list[Record], regions: Record) -> list[tuple[tuple[str, str], object]]:
    """The ids of each relation's head and tail, and its label."""
    links: list[tuple[tuple[str, str], object]] = []
    choices = []
    for result in results:
        if result.get("type") == "relation":
            pair = (result["from_id"], result["to_id"])
            if result.get("direction") == "left":
                pair = (pair[1], pair[0])
            links += [(pair, label) for label in result.get("labels") or [None]]
        elif result.get("id") not in regions:
            choices += (result.get("value") or {}).get("choices", [])
    # A project may ask for the label as one choice for the whole task.
    if len(choices) == 1 and len(links) == 1 and links[0][1] is None:
        return [(links[0][0], choices[0])]
    return links


def _annotated_text(data: Record, regions: list[Record]) -> str:
    """The field that holds the regions' words. A project can give that field any name."""
    texts = {k: v for k, v in data.items() if isinstance(v, str) and k not in ("id", "group")}
    if not texts:
        raise ValueError("the field 'text' is missing or is not a string")
    if len(texts) == 1:
        return next(iter(texts.values()))
    tag_names = {region.get("to_name") for region in regions}

    def evidence(field: str) -> tuple[int, int, bool, bool, int]:
        text = texts[field]
        in_place = sum(_is_in(text, region) for region in regions)
        anywhere = sum(str(region["value"].get("text")) in text for region in regions)
        return in_place, anywhere, field in tag_names, field == "text", len(text)

    return texts[max(texts, key=evidence)]


def _is_in(text: str, region: Record) -> bool:
    value = region["value"]
    return _has_offsets(value) and text[value["start"] : value["end"]] == value.get("text")


def _has_offsets(value: Record) -> bool:
    """A region in HTML or in a dialogue has strings here, and one in audio has seconds."""
    return type(value["start"]) is int and type(value.get("end")) is int


def _span(text: str, region: Record) -> Generator[str, None, Span | None]:
    value = region["value"]
    if not _has_offsets(value):
        yield "skipped: a region's offsets are not whole numbers, so it is not in plain text"
        return None
    start, end, name = value["start"], value["end"], value.get("text")
    type = entity_type(name_of((value.get("labels") or [None])[0]))
    if region.get("id") in _OUR_PAIR and _is_in(text, region):
        return span_at(text, start, end, type)  # As it was written, even with outer white space.
    if not isinstance(name, str):
        name = None
    elif name not in text:
        name = name.replace("\\n", "\n")  # Label Studio writes a line break as backslash and n.
    return (yield from selected(text, start, end, name, type))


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
    data = {"text": instance.text, **stored_beside(instance)}
    if instance.extra:
        data["tinyrel"] = data.pop("fields")
    if instance.label:
        return {"data": data, "annotations": [{"result": result}]}
    return {"data": data, "predictions": [{"model_version": "tinyrel", "result": result}]}
