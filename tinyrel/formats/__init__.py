"""File formats, told apart by their content.

A JSON format has `parse(record)`, and any other has `read(path)`. Both yield instances and, for a
row that they skip or have to guess at, a note. Most also have `write(instances, path)`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import (
    brat,
    doccano,
    docred,
    events,
    fewrel,
    jsonl,
    label_studio,
    name_pairs,
    opennre,
    prodigy,
    semeval,
    spert,
    spo_list,
    table,
    tacred,
    tinyrel_cm,
)
from tinyrel.formats.detection import file_format, record_format
from tinyrel.formats.records import Found, Place, counted, json_records, parse_rows, refuse_long
from tinyrel.instance import Instance
from tinyrel.io.reading import content_suffix

_JSON_PARSERS = {
    "jsonl": jsonl.parse,
    "fewrel": fewrel.parse,
    "opennre": opennre.parse,
    "doccano": doccano.parse,
    "label-studio": label_studio.parse,
    "events": events.parse,
    "tacred": tacred.parse,
    "spert": spert.parse,
    "docred": docred.parse,
    "spo-list": spo_list.parse,
    "prodigy": prodigy.parse,
    "table": table.parse_record,
}
_READERS = {
    "table": table.read,
    "tinyrel-cm": tinyrel_cm.read,
    "name-pairs": name_pairs.read,
    "semeval": semeval.read,
    "opennre": opennre.read,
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


def _findings(path: Path) -> Iterator[tuple[Place, Found]]:
    if format := file_format(path):
        return _READERS[format](path)
    records = json_records(path)
    first = list(islice(records, 1))
    parse = _JSON_PARSERS[record_format(first[0][1] if first else {})]
    return parse_rows(path, chain(first, records), parse)


def read_with_places(
    path: Path, notes: Counter[str] | None = None
) -> Iterator[tuple[Place, Instance]]:
    """As `read_instances`, with each instance's place in the file."""
    ids = UniqueIds()
    for place, instance in counted(_findings(path), notes):
        try:
            refuse_long(instance.text)
            yield place, ids.admit(instance)
        except ValueError as error:
            raise input_error(path, place, error) from None


def read_instances(path: Path, notes: Counter[str] | None = None) -> Iterator[Instance]:
    """Stream a file's instances. `notes` counts, by reason, the rows skipped or guessed at."""
    return (instance for _, instance in read_with_places(path, notes))


class UniqueIds:
    """Gives `-2`, `-3`, … to rows that repeat without an id of their own."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def admit(self, instance: Instance) -> Instance:
        id = first = instance.id
        if id in self._seen and not id.startswith(instance.identity):
            raise ValueError(f"the id {id!r} is used twice")
        while id in self._seen:
            self._seen[first] += 1
            id = f"{first}-{self._seen[first]}"
        self._seen[id] = 1
        return instance if id == first else replace(instance, id=id)


def format_for(path: Path, format: str | None = None) -> str:
    """The format to write: the one asked for, a table's by its suffix, or instance JSON Lines."""
    suffix = content_suffix(path).lstrip(".")
    if suffix in ("xls", "ods", "et") or path.name.lower().endswith(".xlsx.gz"):
        raise input_error(path, None, "a table is written as .xlsx, .csv or .tsv")
    format = format.lower().replace("_", "-") if format else None
    if format in (None, "table") and suffix in ("csv", "tsv", "xlsx"):
        return suffix
    if format is None:
        return "jsonl"
    if format == "table":
        return "csv"
    if format not in WRITERS:
        raise TinyrelError(f"cannot write the format {format!r}; choose from {', '.join(WRITERS)}")
    return format


def write_instances(instances: Iterable[Instance], path: Path, format: str | None = None) -> None:
    """Write a file, or for brat a folder, whole or not at all. See `format_for`."""
    WRITERS[format_for(path, format)](instances, path)
