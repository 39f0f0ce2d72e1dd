"""File formats. Each module has `read(path, notes)` and `write(instances, path)`.

`read` yields each instance with its place in the file, and counts in `notes`, by reason, the rows
that it skipped or had to guess.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.formats import fewrel, jsonl, tinyrel_cm
from tinyrel.instance import Instance

FORMATS = {"jsonl": jsonl, "tinyrel-cm": tinyrel_cm, "fewrel": fewrel}


def detect_format(path: Path) -> str:
    return {".json": "fewrel", ".txt": "tinyrel-cm"}.get(path.suffix.lower(), "jsonl")


def read_instances(
    path: Path, format: str | None = None, notes: Counter[str] | None = None
) -> Iterator[Instance]:
    """Stream a file's instances. Rows that repeat without an id of their own get `-2`, `-3`, …"""
    reader = FORMATS[format or detect_format(path)]
    seen: Counter[str] = Counter()
    for place, instance in reader.read(path, Counter() if notes is None else notes):
        seen[instance.id] += 1
        if seen[instance.id] == 1:
            yield instance
        elif replace(instance, id="").id == instance.id:
            yield replace(instance, id=f"{instance.id}-{seen[instance.id]}")
        else:
            raise input_error(path, place, f"the id {instance.id!r} is used twice")


def write_instances(instances: Iterable[Instance], path: Path, format: str = "jsonl") -> None:
    FORMATS[format].write(instances, path)
