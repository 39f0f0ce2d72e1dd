"""What a rule finds, and the instances that show it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tinyrel.instance import Instance

KeyT = TypeVar("KeyT", bound=Hashable)


@dataclass(frozen=True)
class Placed:
    """An instance, with where it is."""

    instance: Instance
    split: str
    place: str


@dataclass(frozen=True)
class Case:
    """One occurrence of a finding: what it is about, and the rows that show it."""

    about: str
    ids: list[str]
    places: list[str]


@dataclass(frozen=True)
class Finding:
    kind: str
    is_fault: bool
    """False for what is worth knowing but need not be wrong."""
    message: str
    count: int
    cases: list[Case]


def grouped(rows: Iterable[Placed], key: Callable[[Placed], KeyT]) -> dict[KeyT, list[Placed]]:
    groups: dict[KeyT, list[Placed]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def finding_of(
    kind: str, message: str, cases: Iterable[Sequence[Placed]], *, is_fault: bool = True
) -> Finding:
    """A finding with one case for each sequence of rows."""

    def about(rows: Sequence[Placed]) -> str:
        names = " → ".join(span.text for span in rows[0].instance.spans.values())
        labels = dict.fromkeys(row.instance.label for row in rows if row.instance.label)
        return f"{names} ({', '.join(labels)})" if labels else names

    found = [
        Case(about(rows), [row.instance.id for row in rows], [row.place for row in rows])
        for rows in cases
    ]
    return Finding(kind, is_fault, message, len(found), found)
