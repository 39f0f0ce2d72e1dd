"""Instance JSON Lines, tinyrel's own format."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.files import read_json_lines, write_json_lines
from tinyrel.instance import Instance


def read(path: Path, notes: Counter[str]) -> Iterator[tuple[int, Instance]]:
    for line, record in read_json_lines(path):
        try:
            yield line, Instance.from_dict(record)
        except ValueError as error:
            raise input_error(path, line, error) from None


def write(instances: Iterable[Instance], path: Path) -> None:
    write_json_lines(path, (instance.to_dict() for instance in instances))
