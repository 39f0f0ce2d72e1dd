"""What a SOURCE names: a dataset, a file or a folder."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tinyrel.formats import read_instances
from tinyrel.instance import Instance
from tinyrel.schema import Schema, default_schema


@dataclass(frozen=True)
class Source:
    name: str
    instances: list[Instance]
    schema: Schema | None = None
    """Present when the source carries one, or when its labels are TinyRel-CM's."""
    notes: Counter[str] = field(default_factory=Counter)
    """Rows that the reader skipped or had to guess, by reason."""


def load_source(source: str | Path) -> Source:
    """Every instance of a SOURCE."""
    if source == "tinyrel_cm":
        path = Path(os.environ["TINYREL_MIRROR"]) / "XiaoqingGeng/MICK/data/TinyRel-CM.txt"
        return Source("tinyrel_cm", list(read_instances(path)), default_schema())
    return Source(Path(source).stem, list(read_instances(Path(source))))
