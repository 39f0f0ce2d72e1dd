"""Cutting a relation that was annotated in a whole document down to the sentences that hold it."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import cached_property

from tinyrel.formats.mentions import CAPITALS, is_unspaced, span_at
from tinyrel.instance import Instance, Span

# A full stop ends a sentence before a capital, unless it follows an initial or a short title.
_SENTENCE_END = re.compile(
    r"(?:[。！？]|[!?](?!,? [a-z])|(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)"
    rf"""\.(?=["'”’)]*\s+["'“‘(]?[{CAPITALS}]))[。！？!?]*"""
    r"""[”’」』）)]*"""
)
_LINE_BREAK = re.compile(r"[^\S\r\n]{0,8}(?:\r\n?|\n)[^\S\r\n]*")
_SHORTEST_WRAPPED_LINE = 30
_LONGEST_UNCUT = 1000


class Document:
    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _boundaries(self) -> list[int]:
        """Where sentences meet. A line that runs to the usual margin was wrapped, and goes on."""
        lines = list(re.finditer(r"[^\r\n]+", self.text))
        lengths = sorted(len(line[0]) for line in lines) or [0]
        margin = max(0.85 * lengths[len(lengths) * 3 // 4], _SHORTEST_WRAPPED_LINE)
        ends = {line.end() for line in lines if len(line[0]) < margin}
        ends.update(gap.start() for gap in re.finditer(r"\n[^\S\n]*\n", self.text))
        ends.update(end.end() for end in _SENTENCE_END.finditer(self.text))
        return sorted({0, len(self.text), *ends})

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
        self, head: Span, tail: Span, label: str | None, id: str | None, group: str | None
    ) -> Instance:
        """The relation in the whole text, unless that is a long document with no instance's id."""
        whole = Instance(
            id=id or "-", text=self.text, head=head, tail=tail, label=label, group=group
        )
        if id:
            return whole
        if len(self.text) <= _LONGEST_UNCUT:
            return replace(whole, id="")
        return replace(self.sentences(head, tail, label), group=group)
