"""A dataset once it has been read."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.formats.records import Place
from tinyrel.instance import Instance
from tinyrel.schema import Schema


@dataclass(frozen=True)
class Source:
    name: str
    instances: list[Instance]
    schema: Schema | None = None
    """Present when the source carries one, or when its labels are TinyRel-CM's."""
    notes: Counter[str] = field(default_factory=Counter)
    """Rows that the reader skipped, had to guess or tidied, by reason."""
    places: Mapping[str, Place] = field(default_factory=dict)
    """Where each instance is in its file, by id."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """Sections for the dataset's card, by heading."""
    license: str = "unknown"
    files: tuple[Path, ...] = ()
    """What was read, which an output must not overwrite."""

    def require_labels(self) -> None:
        """Refuse, by its place in the file, the first instance that has no label."""
        for instance in self.instances:
            if instance.label is None:
                path = self.files[0] if self.files else self.name
                raise input_error(path, self.places.get(instance.id), "this instance has no label")
