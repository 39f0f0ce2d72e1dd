"""`check`: read the sources, count, and run every rule."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from tinyrel.check.classes import ClassCount, class_counts, class_findings
from tinyrel.check.findings import Case, Finding, Placed, finding_of
from tinyrel.check.mentions import mention_findings
from tinyrel.check.repeats import repeat_findings
from tinyrel.check.swaps import likely_swapped
from tinyrel.errors import TinyrelError
from tinyrel.formats.records import in_words
from tinyrel.instance import Instance
from tinyrel.runtime.collector import collector_paused
from tinyrel.schema import Schema
from tinyrel.selection import chosen_by, selection_statement, selection_warning
from tinyrel.shrink import SHRUNKEN
from tinyrel.sources import Data, Source, Splits, load_source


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
    selection: str | None
    """How the instances were chosen and settled, if they record it, as a card would say it."""


@collector_paused()
def check(
    *sources: Data,
    schema: Schema | None = None,
    shots: int = 5,
    queries: int = 5,
    max_length: int = 80,
) -> Report:
    """Check a SOURCE with all its splits, or several SOURCEs as the splits of one dataset.

    Data in memory may be a `DatasetDict`, or any mapping from a split's name to its instances.
    Classes must be big enough for `shots` and `queries`. `max_length` is where an encoder would cut
    a sentence, in characters of Chinese or else in words.
    """
    loaded = _load_splits(sources, schema)

    def where(name: str) -> str:
        return f"{name}, " if len(loaded) > 1 else ""

    rows = [
        Placed(i, name, where(name) + in_words(split.places.get(i.id, f"id {i.id}")))
        for name, split in loaded.items()
        for i in split.instances
    ]
    instances = [row.instance for row in rows]
    counts = class_counts(rows)
    schema = schema or next(iter(loaded.values())).schema
    findings = [
        *repeat_findings(rows),
        finding_of(
            "swapped",
            "rows whose head and tail are likely swapped, going by the other rows",
            ([rows[index]] for index in likely_swapped(instances, schema)),
        ),
        *class_findings(counts, shots, queries),
        *mention_findings(rows, max_length),
        *_selection_findings(instances),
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
        selection=selection_statement(instances),
    )


def _load_splits(sources: Sequence[Data], schema: Schema | None) -> dict[str, Source]:
    """Every split of every source, under the name that findings call it by."""
    if not sources:
        raise TinyrelError("give at least one source to check")
    loaded: dict[str, Source] = {}
    for number, source in enumerate(sources, 1):
        splits = _splits_of(source, schema)
        title = os.fspath(source) if isinstance(source, str | os.PathLike) else f"source {number}"
        for name, split in splits.items():
            if len(sources) == 1:
                loaded[name] = split
            else:
                loaded[f"{title}:{name}" if len(splits) > 1 else title] = split
    return loaded


def _splits_of(source: Data, schema: Schema | None) -> dict[str, Source]:
    if isinstance(source, Mapping) and source and "text" not in source:
        return {str(name): load_source(data, schema=schema) for name, data in source.items()}
    splits = Splits(source, schema=schema)
    # A shrunken set repeats rows of the set that it was drawn from.
    return splits.load_available([n for n in splits.names if n not in SHRUNKEN] or splits.names)


def _selection_findings(instances: list[Instance]) -> list[Finding]:
    warning = selection_warning(instances)
    if warning is None:
        return []
    picked = sum(chosen_by(instance) == "model" for instance in instances)
    return [
        Finding("model_chosen", True, "rows that a model chose", picked, [Case(warning, [], [])])
    ]
