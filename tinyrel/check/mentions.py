"""Mentions that an encoder may lose, or that may have been marked by mistake."""

import re
from collections.abc import Callable, Iterator

from tinyrel.check.findings import Finding, Placed, finding_of
from tinyrel.instance import Instance
from tinyrel.text import is_unspaced


def mention_findings(rows: list[Placed], max_length: int) -> Iterator[Finding]:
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
        yield finding_of(
            kind, message, ([row] for row in rows if rule(row.instance)), is_fault=False
        )
