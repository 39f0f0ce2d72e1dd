"""File formats, told apart by their content.

A JSON format has `parse(record)`, and any other has `read(path)`. Both yield instances and, for a
row that they skip or have to guess at, a note. Most also have `write(instances, path)`.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.files import open_utf8
from tinyrel.formats import (
    brat,
    doccano,
    events,
    fewrel,
    jsonl,
    label_studio,
    name_pairs,
    opennre,
    table,
    tinyrel_cm,
)
from tinyrel.formats.records import Found, Place, Record, counted, json_records, parse_rows
from tinyrel.instance import Instance
from tinyrel.tables import is_header, read_rows
from tinyrel.workbooks import is_workbook

MAX_SENTENCE = 20_000
"""In characters."""

_JSON_PARSERS = {
    "jsonl": jsonl.parse,
    "fewrel": fewrel.parse,
    "opennre": opennre.parse,
    "doccano": doccano.parse,
    "label-studio": label_studio.parse,
    "events": events.parse,
}
_READERS = {
    "table": table.read,
    "tinyrel-cm": tinyrel_cm.read,
    "name-pairs": name_pairs.read,
    "brat": brat.read,
}
WRITERS: dict[str, Callable[[Iterable[Instance], Path], None]] = {
    "jsonl": jsonl.write,
    **{kind: partial(table.write, kind=kind) for kind in ("csv", "tsv", "xlsx")},
    "tinyrel-cm": tinyrel_cm.write,
    "fewrel": fewrel.write,
    "opennre": opennre.write,
    "doccano": doccano.write,
    "label-studio": label_studio.write,
    "brat": brat.write,
}


def detect_format(path: Path) -> str:
    """The name of the format that a file or folder is in."""
    return _file_format(path) or _record_format(next(json_records(path), (1, {}))[1])


def _file_format(path: Path) -> str | None:
    """None for JSON, whose format shows in its first record."""
    if brat.annotation_files(path):
        return "brat"
    if path.is_dir():
        raise input_error(
            path, None, "this is not a brat, published or campaign folder; name a file in it"
        )
    if is_workbook(path):
        return "table"
    with open_utf8(path) as file:
        if re.match(rb'\s*(\{\s*["}]|\[\s*[{\]]|$)', file.read(4096)):
            return None
    if {".json", ".jsonl"} & set(path.suffixes[-2:]):
        return None
    try:
        rows = [cells for _, cells in islice(read_rows(path), 30)]
    except TinyrelError:
        # With a header to go by, the table reader may do better, or else will name the fault.
        return "table"
    if any(map(is_header, rows)):
        return "table"
    bracketed, named = sum(map(tinyrel_cm.is_row, rows)), sum(map(name_pairs.is_row, rows))
    if named > bracketed:
        return "name-pairs"
    has_brackets = any(len(cells) > 2 and "]" in cells[-1] for cells in rows)
    return "tinyrel-cm" if bracketed or has_brackets else "table"


def _record_format(record: Record) -> str:
    if "text" in record and ("head" in record or isinstance(record.get("trigger"), dict)):
        return "jsonl"
    if "h" in record:
        return "fewrel" if isinstance(record["h"], list) else "opennre"
    if isinstance(record.get("data"), dict):
        return "label-studio"
    if events.layout_of(record):
        return "events"
    return "doccano" if "entities" in record else "jsonl"


def _findings(path: Path, format: str | None) -> Iterator[tuple[Place, Found]]:
    format = format or _file_format(path)
    if format in _READERS:
        return _READERS[format](path)
    if format and format not in _JSON_PARSERS:
        known = ", ".join([*_JSON_PARSERS, *_READERS])
        raise TinyrelError(f"cannot read the format {format!r}; the formats are {known}")
    records = json_records(path)
    first = list(islice(records, 1))
    parse = _JSON_PARSERS[format or _record_format(first[0][1] if first else {})]
    return parse_rows(path, chain(first, records), parse)


def read_with_places(
    path: Path, format: str | None = None, notes: Counter[str] | None = None
) -> Iterator[tuple[Place, Instance]]:
    """As `read_instances`, with each instance's place in the file."""
    ids = UniqueIds()
    for place, instance in counted(_findings(path, format), notes):
        try:
            _refuse_long(instance)
            yield place, ids.admit(instance)
        except ValueError as error:
            raise input_error(path, place, error) from None


def read_instances(
    path: Path, format: str | None = None, notes: Counter[str] | None = None
) -> Iterator[Instance]:
    """Stream a file's instances. `notes` counts, by reason, the rows skipped or guessed at."""
    return (instance for _, instance in read_with_places(path, format, notes))


class UniqueIds:
    """Gives `-2`, `-3`, … to rows that repeat without an id of their own."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def admit(self, instance: Instance) -> Instance:
        id = first = instance.id
        if id in self._seen and not id.startswith(replace(instance, id="").id):
            raise ValueError(f"the id {id!r} is used twice")
        while id in self._seen:
            self._seen[first] += 1
            id = f"{first}-{self._seen[first]}"
        self._seen[id] = 1
        return instance if id == first else replace(instance, id=id)


def _refuse_long(instance: Instance) -> None:
    if len(instance.text) > MAX_SENTENCE:
        raise ValueError(
            f"the text has {len(instance.text):,} characters, over the limit of {MAX_SENTENCE:,}; "
            "cut it to the sentences that hold the mentions"
        )


def format_for(path: Path, format: str | None = None) -> str:
    """The format to write: the one asked for, a table's by its suffix, or instance JSON Lines."""
    suffix = path.suffix.lower().lstrip(".")
    format = format.lower().replace("_", "-") if format else None
    if format in (None, "table"):
        return suffix if suffix in ("csv", "tsv", "xlsx") else "csv" if format else "jsonl"
    if format not in WRITERS:
        raise TinyrelError(f"cannot write the format {format!r}; choose from {', '.join(WRITERS)}")
    return format


def write_instances(instances: Iterable[Instance], path: Path, format: str | None = None) -> None:
    """Write a file, or for brat a folder, whole or not at all. See `format_for`."""
    WRITERS[format_for(path, format)](instances, path)
