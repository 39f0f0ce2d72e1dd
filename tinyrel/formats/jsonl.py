"""Instance JSON Lines, tinyrel's own format."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.formats.records import Found, Record
from tinyrel.instance import Instance
from tinyrel.io.writing import write_json_lines


def parse(record: Record) -> Iterator[Found]:
    yield Instance.from_dict(record)


def write(instances: Iterable[Instance], path: Path) -> None:
    write_json_lines(path, (instance.to_dict() for instance in instances))
