"""Rows that repeat or contradict one another, and sentences on both sides of a test."""

from collections.abc import Callable, Iterator

from tinyrel.check.findings import Finding, Placed, finding_of, grouped
from tinyrel.overlap import bare_text, containments
from tinyrel.spacing import offsets_without_spaces


def repeat_findings(rows: list[Placed]) -> Iterator[Finding]:
    same_mentions = [
        same
        for sentence in grouped(rows, lambda row: row.instance.sentence).values()
        if len(sentence) > 1
        for same in grouped(
            sentence, lambda row: (offsets_without_spaces(row.instance), row.instance.group)
        ).values()
    ]
    by_label = [grouped(same, lambda row: row.instance.label) for same in same_mentions]
    yield finding_of(
        "duplicates",
        "rows that repeat an earlier row, white space aside",
        ([row, first] for labels in by_label for first, *later in labels.values() for row in later),
    )
    yield finding_of(
        "conflicts",
        "sets of mentions with conflicting labels",
        (same for same in same_mentions if len({row.instance.label for row in same} - {None}) > 1),
    )
    yield finding_of(
        "shared_across_splits",
        "sentences that occur in several splits, whole or inside a longer text",
        _shared_sentences(rows, lambda row: row.split),
    )
    # Candidates often share a sentence, and are in no test until they are labelled.
    labelled = [row for row in rows if row.instance.label and row.instance.group]
    yield finding_of(
        "shared_across_groups",
        "sentences that occur in several groups, and so in a group's train and test splits",
        _shared_sentences(labelled, lambda row: row.instance.group),
    )


def _shared_sentences(rows: list[Placed], side: Callable[[Placed], object]) -> list[list[Placed]]:
    """For each sentence that is on several sides: its rows, then those of texts that contain it.

    Texts are compared as the benchmark's strict protocol compares them.
    """
    if len(set(map(side, rows))) < 2:
        return []
    by_text = grouped(rows, lambda row: bare_text(row.instance.text))
    sides = {text: set(map(side, same)) for text, same in by_text.items()}
    cases = {text: list(same) for text, same in by_text.items()}
    for part, whole in containments(list(by_text), list(by_text)):
        if part != whole and len(sides[part] | sides[whole]) > 1:
            cases[part] += by_text[whole]
    return [case for case in cases.values() if len(set(map(side, case))) > 1]
