"""When two votes agree, and what a set of votes decides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import REJECT, Group, Quorum
from tinyrel.settings import validated
from tinyrel.text import Range

Spans = Mapping[str, Range]
"""Where a vote puts each mention, such as `{"head": (0, 2), "tail": (8, 10)}`."""

Offsets = tuple[int, int, int, int]
"""Spans as a table's row has them: the head's start and end, then the tail's."""

State = Literal["open", "accepted", "rejected", "unresolved", "adjudicated"]


class Answer(NamedTuple):
    """A vote in the one form that makes agreement plain equality. Build it with `answer_for`."""

    label: str
    spans: Spans | None = None
    """None if the mentions are the candidate's."""

    def __hash__(self) -> int:
        # A mapping has no hash, and few answers differ in their spans alone.
        return hash(self.label)

    def to_row(self) -> tuple[str, str]:
        """The `label` and `spans` columns that store this answer."""
        return self.label, " ".join(map(str, to_offsets(self.spans))) if self.spans else ""

    @classmethod
    def from_row(cls, label: str, spans: str) -> "Answer":
        return cls(label, to_spans([int(n) for n in spans.split()]) if spans else None)


class Outcome(NamedTuple):
    state: State
    answer: Answer | None
    needed: int
    """The fewest further votes that could accept or reject the item; 0 once it is not open."""


def decide(answers: Sequence[Answer], quorum: Quorum) -> Outcome:
    """The outcome of distinct annotators' answers, in order of arrival."""
    counted = answers[: quorum.annotators]
    leader, support = Counter(counted).most_common(1)[0] if counted else (None, 0)
    if leader and support >= quorum.agree:
        return Outcome("rejected" if leader.label == REJECT else "accepted", leader, 0)
    if support + quorum.annotators - len(counted) < quorum.agree:
        return Outcome("unresolved", None, 0)
    return Outcome("open", None, quorum.agree - support)


def mentions(candidate: Instance) -> tuple[Span, Span]:
    if candidate.head is None or candidate.tail is None:
        raise TinyrelError(f"{candidate.id} is an event; a campaign labels pairs of mentions")
    return candidate.head, candidate.tail


def spans_of(candidate: Instance) -> Spans:
    head, tail = mentions(candidate)
    return {"head": (head.start, head.end), "tail": (tail.start, tail.end)}


def swapped(spans: Spans) -> Spans:
    return {"head": spans["tail"], "tail": spans["head"]}


def to_spans(offsets: Sequence[int]) -> Spans:
    head_start, head_end, tail_start, tail_end = offsets
    return {"head": (head_start, head_end), "tail": (tail_start, tail_end)}


def to_offsets(spans: Spans) -> Offsets:
    return (*spans["head"], *spans["tail"])


def offsets_of(candidate: Instance) -> Offsets:
    return to_offsets(spans_of(candidate))


def reversed_offsets(offsets: Offsets) -> Offsets:
    return offsets[2:] + offsets[:2]


def answer_for(candidate: Instance, group: Group, label: str, spans: Spans | None = None) -> Answer:
    """A vote for `label`, with the mentions at `spans` if they were swapped or mended."""
    if label == REJECT:
        return Answer(REJECT)
    known = next((known for known in group.labels if known.name == label), None)
    if known is None:
        raise unknown_label(group, label)
    given = spans_of(candidate)
    if spans is None:
        return Answer(label)
    spans = _checked(spans, candidate)
    if group.head != group.tail:
        # The types say which mention is the head, so a swap says nothing.
        if swapped(spans) == given:
            spans = given
    elif not known.directed and _head_is_first(spans) != _head_is_first(given):
        spans = swapped(spans)
    return Answer(label, None if spans == given else spans)


def _checked(spans: Spans, candidate: Instance) -> Spans:
    """The spans as tuples, if they mark two different parts of the candidate's text."""
    checked = {role: (start, end) for role, (start, end) in spans.items()}
    is_a_pair = checked.keys() == {"head", "tail"} and checked["head"] != checked["tail"]
    if not is_a_pair or not all(0 <= a < b <= len(candidate.text) for a, b in checked.values()):
        raise TinyrelError(f"the offsets {checked} do not mark two mentions of {candidate.id}")
    return checked


def _head_is_first(spans: Spans) -> bool:
    return spans["head"] < spans["tail"]


def unknown_label(group: Group, label: str) -> TinyrelError:
    choices = ", ".join(known.name for known in group.labels)
    return TinyrelError(f"{label!r} is not a label of {group.name}; use {choices} or {REJECT}")


def answered(candidate: Instance, answer: Answer) -> Instance:
    """The candidate with the answer's label and mentions."""
    head, tail = mentions(candidate)
    if answer.spans:
        head = _moved(head, answer.spans["head"], candidate.text)
        tail = _moved(tail, answer.spans["tail"], candidate.text)
    return replace(candidate, label=answer.label, head=head, tail=tail)


def _moved(mention: Span, place: Range, text: str) -> Span:
    start, end = place
    return Span(start, end, text[start:end], mention.type)


def parse_quorum(text: str) -> Quorum:
    """The quorum that is written `3/5`."""
    agree, _, annotators = text.partition("/")
    try:
        return validated(Quorum, {"agree": agree, "annotators": annotators})
    except TinyrelError as cause:
        raise TinyrelError(f"{text!r} is not a quorum such as 3/5: {cause}") from None


def quorum_text(quorum: Quorum) -> str:
    return f"{quorum.agree}/{quorum.annotators}"
