"""How large each class is, and which classes are too small or unlike the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mode

from tinyrel.check.findings import Case, Finding, Placed, grouped


@dataclass(frozen=True)
class ClassCount:
    split: str
    group: str | None
    label: str
    instances: int
    sentences: int


def class_counts(rows: list[Placed]) -> list[ClassCount]:
    """In the order of the splits, and then by group and label."""
    classes = grouped(
        (row for row in rows if row.instance.label),
        lambda row: (row.split, row.instance.group, row.instance.label or ""),
    )
    counts = [
        ClassCount(*key, len(members), len({row.instance.sentence for row in members}))
        for key, members in classes.items()
    ]
    splits = list(dict.fromkeys(count.split for count in counts))
    return sorted(counts, key=lambda c: (splits.index(c.split), c.group or "", c.label))


def class_findings(counts: list[ClassCount], shots: int, queries: int) -> Iterator[Finding]:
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
        "classes with 1.5 or more instances for each sentence",
        [count for count in counts if count.instances >= 1.5 * count.sentences],
        is_fault=False,
    )
    sizes = [count.instances for count in counts] or [0]
    if sizes.count(usual := mode(sizes)) > 0.75 * len(sizes):
        odd = [count for count in counts if count.instances != usual]
        yield finding(
            "uneven_classes", f"classes without the usual {usual} instances", odd, is_fault=False
        )
