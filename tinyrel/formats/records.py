"""What the formats share: the records of a JSON file, and the wording of faults and refusals."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import orjson

from tinyrel.errors import TinyrelError, input_error
from tinyrel.instance import SPAN_ROLES, Instance, Span
from tinyrel.io.reading import (
    MAX_LINE_BYTES,
    content_suffix,
    open_utf8,
    parse_json,
    read_json,
    read_json_lines,
)

MAX_SENTENCE = 20_000
"""In characters."""

Record = dict[str, Any]
Place = int | str
"""A line number, or words such as "item 3"."""
Found = Instance | str
"""An instance, or a note on a row that starts with "skipped:", "guessed:" or "tidied:"."""

NO_RELATION = "skipped: no relation is marked"

RowT = TypeVar("RowT")
FoundT = TypeVar("FoundT")


def json_records(path: Path) -> Iterator[tuple[Place, Record]]:
    """The objects in JSON Lines, in a JSON list, or in an object of lists that labels them."""
    with open_utf8(path) as file:
        lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
        first = next((line.strip() for line in lines if line.strip()), b"")
        has_more = bool(file.read(1000).strip())
    try:
        whole = parse_json(first, None if has_more else path)
        is_lines = has_more
    except orjson.JSONDecodeError:
        whole = None
        is_lines = content_suffix(path) == ".jsonl" and first != b"{" and not first.startswith(b"[")
    if is_lines or not first:
        yield from read_json_lines(path)
        return
    for place, record in _items(read_json(path) if whole is None else whole):
        if not isinstance(record, dict):
            raise input_error(path, place, "expected a JSON object")
        yield place, record


def _items(whole: Any) -> Iterator[tuple[Place, Any]]:
    if isinstance(whole, list):
        yield from ((f"item {number}", record) for number, record in enumerate(whole, start=1))
    elif isinstance(whole, dict) and all(
        isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
        for rows in whole.values()
    ):
        for label, rows in whole.items():
            for number, record in enumerate(rows, start=1):
                yield f"item {number} of {label}", record | {"label": label}
    else:
        yield 1, whole


def parse_rows(
    path: Path | str, rows: Iterable[tuple[Place, RowT]], parse: Callable[[RowT], Iterable[FoundT]]
) -> Iterator[tuple[Place, FoundT]]:
    """Parse each row. Whatever a malformed one raises becomes an error that names its place."""
    for place, row in rows:
        try:
            for found in parse(row):
                yield place, found
        except ValueError as error:
            raise input_error(path, place, error) from None
        except KeyError as error:
            raise input_error(path, place, f"the field {error} is missing") from None
        except (TypeError, IndexError, AttributeError) as error:
            raise input_error(path, place, f"a field has the wrong shape ({error})") from None


def counted(
    findings: Iterable[tuple[Place, FoundT | str]], notes: Counter[str] | None
) -> Iterator[tuple[Place, FoundT]]:
    """Pass on all but the notes, which are counted by reason, each with its first place."""
    headings: dict[str, str] = {}
    for place, found in findings:
        if not isinstance(found, str):
            yield place, found
        elif notes is not None:
            notes[headings.setdefault(found, f"{found} (first at {in_words(place)})")] += 1


def in_words(place: Place) -> str:
    return f"line {place}" if isinstance(place, int) else place


def refuse_long(text: str) -> None:
    if len(text) > MAX_SENTENCE:
        raise ValueError(
            f"the text has {len(text):,} characters, over the limit of {MAX_SENTENCE:,}; "
            "cut it to the sentences that hold the mentions"
        )


def text_of(record: Record) -> str:
    if not isinstance(text := record.get("text"), str):
        raise ValueError("the field 'text' is missing or is not a string")
    return text


def name_of(value: object) -> str | None:
    """An id, label or type as text. Some files hold them as numbers."""
    if value is not None and type(value) not in (str, int):
        raise ValueError(f"expected a name, not {value!r}")
    return None if value is None else str(value).strip() or None


def item_at(items: Sequence[RowT], index: object) -> RowT:
    """The item that a file refers to by its number. A negative number is a fault, not the last."""
    if type(index) is not int or not 0 <= index < len(items):
        raise ValueError(f"{index!r} is not a position in a list of {len(items)}, counted from 0")
    return items[index]


def further_fields(stored: Record | None) -> Record:
    """An instance's `extra`, as one of tinyrel's writers stored it."""
    if not stored:
        return {}
    own = ("id", "text", "group", "label", *SPAN_ROLES)
    return {key: value for key, value in stored.items() if key not in own}


def document_field(name: object) -> Record:
    """The `extra` of an instance that was cut from the document with this name, if it has one."""
    return without_none(document=name_of(name))


def without_none(**fields: Any) -> Record:
    return {key: value for key, value in fields.items() if value is not None}


def cannot_hold(format: str, what: str, instance: Instance) -> TinyrelError:
    return TinyrelError(
        f"the {format} format cannot hold {what} (instance {instance.id}); "
        "jsonl, csv and xlsx hold every instance"
    )


def relation_of(instance: Instance, format: str) -> tuple[Span, Span]:
    """The head and tail, for a format that has no events."""
    if not (instance.head and instance.tail):
        raise cannot_hold(format, "an event", instance)
    return instance.head, instance.tail


def label_of(instance: Instance, format: str) -> str:
    """The label, for a format that has no candidates."""
    if instance.label is None:
        raise cannot_hold(format, "an instance without a label", instance)
    return instance.label


def no_instances(origin: Path | str, notes: Counter[str]) -> TinyrelError:
    """The error for an input that gave nothing, with the reasons for which rows were skipped."""
    causes = "".join(f"; {count} {note}" for note, count in notes.items())
    return input_error(origin, None, f"found no instances{causes}")


def worth_reporting(notes: Counter[str]) -> dict[str, int]:
    """The notes on rows that were skipped or guessed at. Mere tidying is left out."""
    return {note: count for note, count in notes.items() if not note.startswith("tidied")}
