"""A dataset's statistics and likely faults. Every rule is general; none changes the data."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median, mode
from typing import TypeVar

from tinyrel.formats.mentions import is_unspaced
from tinyrel.formats.records import in_words
from tinyrel.instance import Instance
from tinyrel.schema import Schema
from tinyrel.shrink import SHRUNKEN
from tinyrel.sources import Source, Splits, collector_paused
from tinyrel.swaps import likely_swapped

KeyT = TypeVar("KeyT", bound=Hashable)


@dataclass(frozen=True)
class Row:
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


@dataclass(frozen=True)
class ClassCount:
    split: str
    group: str | None
    label: str
    instances: int
    sentences: int


@dataclass(frozen=True)
class Report:
    name: str
    instances: int
    sentences: int
    unlabelled: int
    splits: dict[str, int]
    groups: dict[str, int]
    classes: list[ClassCount]
    lengths: dict[str, int]
    """In characters."""
    notes: dict[str, int]
    """Rows that the reader skipped, guessed at or tidied."""
    findings: list[Finding]


@collector_paused()
def check(
    *sources: str | Path,
    schema: Schema | None = None,
    shots: int = 5,
    queries: int = 5,
    max_length: int = 80,
) -> Report:
    """Check a SOURCE with all its splits, or several SOURCEs as the splits of one dataset.

    Classes must be big enough for `shots` and `queries`. `max_length` is where an encoder would cut
    a sentence, in characters of Chinese or else in words.
    """
    loaded: dict[str, Source] = {}
    for source in sources:
        splits = Splits(source, schema=schema)
        own = [name for name in splits.names if name not in SHRUNKEN] or splits.names
        for name, split in splits.load_available(own).items():
            apart = f"{source}:{name}" if len(own) > 1 else str(source)
            loaded[name if len(sources) == 1 else apart] = split

    def where(name: str) -> str:
        return f"{name}, " if len(loaded) > 1 else ""

    rows = [
        Row(i, name, where(name) + in_words(split.places.get(i.id, f"id {i.id}")))
        for name, split in loaded.items()
        for i in split.instances
    ]
    classes = _by(
        (row for row in rows if row.instance.label),
        lambda row: (row.split, row.instance.group, row.instance.label or ""),
    )
    counts = [
        ClassCount(*key, len(members), len({row.instance.sentence for row in members}))
        for key, members in classes.items()
    ]
    counts.sort(key=lambda c: (list(loaded).index(c.split), c.group or "", c.label))
    schema = schema or next(iter(loaded.values())).schema
    findings = [
        *_repeats(rows),
        _finding(
            "swapped",
            "rows whose head and tail are likely swapped, going by the other rows",
            ([rows[index]] for index in likely_swapped([row.instance for row in rows], schema)),
        ),
        *_class_sizes(counts, shots, queries),
        *_mentions(rows, max_length),
    ]
    lengths = sorted(len(row.instance.text) for row in rows)
    return Report(
        name=", ".join(dict.fromkeys(split.name for split in loaded.values())),
        instances=len(rows),
        sentences=len({row.instance.sentence for row in rows}),
        unlabelled=sum(row.instance.label is None for row in rows),
        splits={name: len(split.instances) for name, split in loaded.items()},
        groups=dict(Counter(sorted(row.instance.group for row in rows if row.instance.group))),
        classes=counts,
        lengths={
            "min": lengths[0],
            "median": round(median(lengths)),
            "p95": lengths[len(lengths) * 95 // 100],
            "max": lengths[-1],
        },
        notes={
            where(name) + note: count
            for name, split in loaded.items()
            for note, count in split.notes.items()
        },
        findings=[finding for finding in findings if finding.count],
    )


def _by(rows: Iterable[Row], key: Callable[[Row], KeyT]) -> dict[KeyT, list[Row]]:
    grouped: dict[KeyT, list[Row]] = {}
    for row in rows:
        grouped.setdefault(key(row), []).append(row)
    return grouped


def _finding(
    kind: str, message: str, cases: Iterable[Sequence[Row]], *, is_fault: bool = True
) -> Finding:
    def about(rows: Sequence[Row]) -> str:
        names = " → ".join(span.text for span in rows[0].instance.spans.values())
        labels = dict.fromkeys(row.instance.label for row in rows if row.instance.label)
        return f"{names} ({', '.join(labels)})" if labels else names

    found = [
        Case(about(rows), [row.instance.id for row in rows], [row.place for row in rows])
        for rows in cases
    ]
    return Finding(kind, is_fault, message, len(found), found)


def _repeats(rows: list[Row]) -> Iterator[Finding]:
    def mentions(row: Row) -> tuple[int, ...]:
        """Offsets that white space does not shift."""
        text, spans = row.instance.text, row.instance.spans.values()
        return tuple(len("".join(text[:at].split())) for s in spans for at in (s.start, s.end))

    def differing(cases: list[list[Row]], key: Callable[[Row], object]) -> list[list[Row]]:
        return [case for case in cases if len({key(row) for row in case} - {None}) > 1]

    sentences = [same for same in _by(rows, lambda r: r.instance.sentence).values() if same[1:]]
    pairs = [
        same
        for sentence in sentences
        for same in _by(sentence, lambda row: (mentions(row), row.instance.group)).values()
    ]
    copies = (same for pair in pairs for same in _by(pair, lambda r: r.instance.label).values())
    yield _finding(
        "duplicates",
        "rows that repeat an earlier row, white space aside",
        ([row, first] for first, *later in copies for row in later),
    )
    yield _finding(
        "conflicts",
        "sets of mentions with conflicting labels",
        differing(pairs, lambda row: row.instance.label),
    )
    yield _finding(
        "shared_across_splits",
        "sentences that occur in several splits",
        differing(sentences, lambda row: row.split),
    )
    yield _finding(
        "shared_across_groups",
        "sentences that occur in several groups, and so in a group's train and test splits",
        # Candidates often share a sentence, and are in no test until they are labelled.
        differing(sentences, lambda row: row.instance.label and row.instance.group),
    )


def _class_sizes(counts: list[ClassCount], shots: int, queries: int) -> Iterator[Finding]:
    def finding(kind: str, message: str, found: list[ClassCount], is_fault: bool) -> Finding:
        cases = [
            Case(f"{c.label}: {c.instances} instances in {c.sentences} sentences", [], [])
            for c in found
        ]
        return Finding(kind, is_fault, message, len(cases), cases)

    yield finding(
        "small_classes",
        f"classes with too few distinct sentences for {shots} shots and {queries} queries",
        [count for count in counts if count.sentences < shots + queries],
        is_fault=True,
    )
    yield finding(
        "few_sentences",
        "classes with at least half as many instances again as sentences",
        [count for count in counts if count.instances >= 1.5 * count.sentences],
        is_fault=False,
    )
    sizes = [count.instances for count in counts] or [0]
    if sizes.count(usual := mode(sizes)) > 0.75 * len(sizes):
        odd = [count for count in counts if count.instances != usual]
        yield finding("uneven_classes", f"classes without the usual {usual} instances", odd, False)


def _mentions(rows: list[Row], max_length: int) -> Iterator[Finding]:
    def overlap(instance: Instance) -> bool:
        head, tail = instance.head, instance.tail
        return bool(head and tail and head.start < tail.end and tail.start < head.end)

    def is_late(instance: Instance) -> bool:
        end = max(span.end for span in instance.spans.values())
        return end > max_length and (
            is_unspaced(instance.text) or len(instance.text[:end].split()) > max_length
        )

    def is_not_first(instance: Instance) -> bool:
        return any(instance.text.find(span.text) < span.start for span in instance.spans.values())

    rules: list[tuple[str, str, Callable[[Instance], object]]] = [
        ("overlapping_mentions", "rows whose head and tail overlap", overlap),
        (
            "late_mentions",
            f"rows with a mention that a cut at {max_length} characters (or words) would lose",
            is_late,
        ),
        (
            "not_first_occurrence",
            "rows where a mention is not the first occurrence of its name",
            is_not_first,
        ),
        (
            "brackets_in_text",
            "rows with square brackets in the text, which may be stray marks",
            lambda instance: re.search(r"[][]", instance.text),
        ),
    ]
    for kind, message, rule in rules:
        yield _finding(kind, message, ([row] for row in rows if rule(row.instance)), is_fault=False)
