"""What the further fields of a predicted row say, whether they come from JSON or from a table."""

from collections.abc import Iterable

from tinyrel.evaluation.matching import Labels
from tinyrel.instance import Instance
from tinyrel.schema import Schema


def is_flagged(row: Instance, name: str) -> bool:
    """Whether a field such as `broken` is true. Tables also write that as 1 or as text."""
    value = row.extra.get(name)
    return value is not None and str(value).strip().lower() in ("true", "1", "1.0", "yes")


def text_field(row: Instance, name: str) -> str | None:
    """A field as text, or None if it is absent or blank."""
    value = row.extra.get(name)
    return None if value is None else str(value).strip() or None


class PredictedLabels(Labels):
    """Also knows the labels that `predict` marked `na` or `symmetric`, so no schema is needed."""

    def __init__(self, schema: Schema, rows: Iterable[Instance]) -> None:
        super().__init__(schema)
        self._marked_na: set[tuple[str | None, str | None]] = set()
        self._marked_symmetric: set[tuple[str | None, str | None]] = set()
        for row in rows:
            for flag, marked in (("na", self._marked_na), ("symmetric", self._marked_symmetric)):
                if flag in row.extra and is_flagged(row, flag):
                    # A row that names no group, such as a gold one, goes by the label alone.
                    marked.update([(row.group, row.label), (None, row.label)])

    def states_a_fact(self, group: str | None, name: str) -> bool:
        return (group, name) not in self._marked_na and super().states_a_fact(group, name)

    def is_symmetric(self, group: str | None, name: str) -> bool:
        return (group, name) in self._marked_symmetric or super().is_symmetric(group, name)
