"""When two votes agree, and what a set of votes decides."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span, identity_of
from tinyrel.schema import REJECT, Group, Quorum
from tinyrel.settings import validated
from tinyrel.text import Range

Spans = Mapping[str, Range]
"""A vote's spans by role, such as `{"head": (0, 2), "tail": (8, 10)}`, or a trigger."""

Offsets = tuple[int, ...]
"""Spans as a row has them: the start and end of the head and then the tail, or of the trigger."""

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


def spans_of(candidate: Instance) -> Spans:
    return {role: (span.start, span.end) for role, span in candidate.spans.items()}


def swapped(spans: Spans) -> Spans:
    """With head and tail exchanged. A trigger stays as it is."""
    return spans if "trigger" in spans else {"head": spans["tail"], "tail": spans["head"]}


def to_spans(offsets: Sequence[int]) -> Spans:
    match offsets:
        case [head_start, head_end, tail_start, tail_end]:
            return {"head": (head_start, head_end), "tail": (tail_start, tail_end)}
        case [start, end]:
            return {"trigger": (start, end)}
    raise TinyrelError("give four offsets for a head and a tail, or two for a trigger")


def to_offsets(spans: Spans) -> Offsets:
    return spans["trigger"] if "trigger" in spans else (*spans["head"], *spans["tail"])


def offsets_of(candidate: Instance) -> Offsets:
    return to_offsets(spans_of(candidate))


def reversed_offsets(offsets: Offsets) -> Offsets:
    return to_offsets(swapped(to_spans(offsets)))


def identity_at(text: str, offsets: Offsets) -> str:
    """The identity of the instance that has this text and these offsets."""
    return identity_of(text, list(to_spans(offsets).values()))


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
    if group.is_events or group.head != group.tail:
        # A trigger has no direction, and two types say which is the head. So a swap says nothing.
        if swapped(spans) == given:
            spans = given
    elif not known.directed and _head_is_first(spans) != _head_is_first(given):
        spans = swapped(spans)
    return Answer(label, None if spans == given else spans)


def _checked(spans: Spans, candidate: Instance) -> Spans:
    """The spans as tuples, if they give each of the candidate's roles its own part of the text."""
    checked = {role: (start, end) for role, (start, end) in spans.items()}
    are_in_text = all(0 <= start < end <= len(candidate.text) for start, end in checked.values())
    are_distinct = len(set(checked.values())) == len(checked)
    if checked.keys() != candidate.spans.keys() or not (are_in_text and are_distinct):
        wanted = "a trigger" if candidate.trigger else "two mentions"
        raise TinyrelError(f"the offsets {checked} do not mark {wanted} of {candidate.id}")
    return checked


def _head_is_first(spans: Spans) -> bool:
    return spans["head"] < spans["tail"]


def unknown_label(group: Group, label: str) -> TinyrelError:
    choices = ", ".join(known.name for known in group.labels)
    return TinyrelError(f"{label!r} is not a label of {group.name}; use {choices} or {REJECT}")


def answered(candidate: Instance, answer: Answer) -> Instance:
    """The candidate with the answer's label and mentions."""
    moved: dict[str, Any] = {
        role: _moved(candidate.spans[role], place, candidate.text)
        for role, place in (answer.spans or {}).items()
    }
    extra = fields_for(candidate, moved)
    if answer.label != REJECT:
        # People have settled the aligner's doubt about a mention.
        extra.pop("broken", None)
    return replace(candidate, label=answer.label, extra=extra, **moved)


def fields_for(candidate: Instance, spans: Mapping[str, Span]) -> dict[str, Any]:
    """The candidate's further fields, once its mentions are swapped or mended to `spans`.

    A main name, such as `head_name`, follows its mention. A mended mention no longer has one.
    """
    fields = dict(candidate.extra)
    if spans:
        places = spans_of(candidate)
        names = {place: fields.pop(f"{role}_name", None) for role, place in places.items()}
        for role, span in spans.items():
            if name := names.get((span.start, span.end)):
                fields[f"{role}_name"] = name
    return fields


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
