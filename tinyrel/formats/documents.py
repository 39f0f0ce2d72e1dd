"""Cutting a relation that was annotated in a whole document down to the sentences that hold it."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import cached_property

from tinyrel.formats.mentions import span_at
from tinyrel.formats.records import Record, further_fields, name_of, without_none
from tinyrel.instance import Instance, Span
from tinyrel.text import is_unspaced, sentence_ends

_LINE_BREAK = re.compile(r"[^\S\r\n]{0,8}(?:\r\n?|\n)[^\S\r\n]*")
_LONGEST_UNCUT = 1000


class Document:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _boundaries(self) -> list[int]:
        return [0, *sentence_ends(self.text)]

    def sentences(self, head: Span, tail: Span, label: str | None) -> Instance:
        """The relation in the sentence or sentences that hold both mentions, on one line."""
        first, last = min(head.start, tail.start), max(head.end, tail.end)
        start = self._boundaries[bisect_right(self._boundaries, first) - 1]
        end = self._boundaries[bisect_left(self._boundaries, last)]
        joint = "" if is_unspaced(self.text[start:end]) else " "

        def upto(offset: int) -> str:
            return _LINE_BREAK.sub(joint, self.text[start:offset].lstrip())

        text = upto(end).rstrip()
        head, tail = (
            span_at(text, len(upto(span.start)), len(upto(span.end).rstrip()), span.type)
            for span in (head, tail)
        )
        return Instance(text=text, head=head, tail=tail, label=label)

    def relation(
        self, head: Span, tail: Span, label: str | None, stored: Record | None = None
    ) -> Instance:
        """The relation in the whole text, unless that is a long document with no instance's id.

        `stored` is what `stored_beside` gave, if tinyrel wrote this pair.
        """
        stored = stored or {}
        # Making the instance checks the offsets, before any cutting depends on them.
        whole = Instance(text=self.text, head=head, tail=tail, label=label, **restored(stored))
        if stored.get("id") or len(self.text) <= _LONGEST_UNCUT:
            return whole
        return replace(self.sentences(head, tail, label), **restored(stored))


def stored_beside(instance: Instance) -> Record:
    """What annotation tools have no place for, to be kept in a note or as metadata."""
    return without_none(id=instance.id, group=instance.group, fields=dict(instance.extra) or None)


def restored(stored: Record) -> Record:
    """The inverse of `stored_beside`, as arguments for an Instance."""
    return {
        "id": name_of(stored.get("id")) or "",
        "group": name_of(stored.get("group")),
        "extra": further_fields(stored.get("fields")),
    }
