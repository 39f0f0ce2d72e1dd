"""Mentions that no fact should rest on: broken ones, nested ones, and a name paired with itself."""

from collections import defaultdict
from collections.abc import Iterable

from tinyrel.facts.names import entity_keys
from tinyrel.instance import Instance
from tinyrel.text import Range

BROKEN = "a mention is part of a word"
NESTED = "a mention lies inside a longer one"
OVERLAPPING = "head and tail overlap"
SAME_NAME = "head and tail have one name"


class MentionCheck:
    """Judges a row's mentions, beside those of all the other rows of its sentence."""

    def __init__(self, rows: Iterable[Instance]) -> None:
        places: dict[str, set[Range]] = defaultdict(set)
        for row in rows:
            for span in row.spans.values():
                places[row.text].add((span.start, span.end))
        self._nested = {(text, place) for text in places for place in _nested(places[text])}

    def fault(self, row: Instance) -> str | None:
        """Why the row is left out, or None."""
        if row.head and row.tail:
            if row.head.start < row.tail.end and row.tail.start < row.head.end:
                return OVERLAPPING
            head, tail = entity_keys(row)
            if head == tail:
                return SAME_NAME
        if row.is_flagged("broken"):
            return BROKEN
        for span in row.spans.values():
            if _cuts_a_word(row.text, span.start) or _cuts_a_word(row.text, span.end):
                return BROKEN
            if (row.text, (span.start, span.end)) in self._nested:
                return NESTED
        return None


def _nested(places: set[Range]) -> list[Range]:
    """Those that lie inside another."""
    inner, furthest_end = [], 0
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if end <= furthest_end:
            inner.append((start, end))
        furthest_end = max(furthest_end, end)
    return inner


def _cuts_a_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_in_a_word(text[at - 1]) and _is_in_a_word(text[at])


def _is_in_a_word(character: str) -> bool:
    """Only letters with case count. Chinese and Thai have no spaces, and Korean adds particles."""
    return character.islower() or character.isupper() or character.isdecimal()
