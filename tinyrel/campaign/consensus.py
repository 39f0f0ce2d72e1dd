"""When two votes agree, and what a set of votes decides."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import Group, Quorum
from tinyrel.settings import validated

REJECT = "reject"

Offsets = tuple[int, int, int, int]
"""The head's start and end, then the tail's."""

State = Literal["open", "accepted", "rejected", "unresolved", "adjudicated"]


class Answer(NamedTuple):
    """A vote in the one form that makes agreement plain equality. Build it with `answer_for`."""

    label: str
    spans: str = ""
    """The four offsets, if they differ from the candidate's."""

    @property
    def offsets(self) -> list[int]:
        return [int(offset) for offset in self.spans.split()]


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


def offsets_of(candidate: Instance) -> Offsets:
    head, tail = mentions(candidate)
    return head.start, head.end, tail.start, tail.end


def reversed_offsets(offsets: Offsets) -> Offsets:
    return offsets[2:] + offsets[:2]


def answer_for(
    candidate: Instance, group: Group, label: str, offsets: Offsets | None = None
) -> Answer:
    """A vote for `label`, with the mentions at `offsets` if they were swapped or mended."""
    if label == REJECT:
        return Answer(REJECT)
    known = next((known for known in group.labels if known.name == label), None)
    if known is None:
        raise unknown_label(group, label)
    given = offsets_of(candidate)
    if offsets is None:
        return Answer(label)
    head, tail = offsets[:2], offsets[2:]
    if head == tail or not all(0 <= a < b <= len(candidate.text) for a, b in (head, tail)):
        raise TinyrelError(f"the offsets {offsets} do not mark two mentions of {candidate.id}")
    if group.head != group.tail:
        # The types say which mention is the head, so a swap says nothing.
        offsets = given if reversed_offsets(offsets) == given else offsets
    elif not known.directed and (head < tail) != (given[:2] < given[2:]):
        offsets = reversed_offsets(offsets)
    return Answer(label, "" if offsets == given else " ".join(map(str, offsets)))


def unknown_label(group: Group, label: str) -> TinyrelError:
    choices = ", ".join(known.name for known in group.labels)
    return TinyrelError(f"{label!r} is not a label of {group.name}; use {choices} or {REJECT}")


def answered(candidate: Instance, answer: Answer) -> Instance:
    """The candidate with the answer's label and mentions."""
    head, tail = mentions(candidate)
    if answer.spans:
        a, b, c, d = answer.offsets
        head = Span(a, b, candidate.text[a:b], head.type)
        tail = Span(c, d, candidate.text[c:d], tail.type)
    return replace(candidate, label=answer.label, head=head, tail=tail)


def parse_quorum(text: str) -> Quorum:
    """The quorum that is written `3/5`."""
    agree, _, annotators = text.partition("/")
    try:
        return validated(Quorum, {"agree": agree, "annotators": annotators})
    except TinyrelError as cause:
        raise TinyrelError(f"{text!r} is not a quorum such as 3/5: {cause}") from None
