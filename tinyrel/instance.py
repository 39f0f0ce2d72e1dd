"""The one record that every stage passes on: a sentence with marked mentions."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

SPAN_ROLES = ("head", "tail", "trigger")
PREDICTED_FIELDS = frozenset(
    {"scores", "confidence", "precision", "turned", "symmetric", "na", "unlabelled"}
)
"""The further fields in which `predict` gives its answer."""
_FIELDS = frozenset({"id", "text", "group", "label", *SPAN_ROLES})


def identity_of(text: str, offsets: list[tuple[int, int]]) -> str:
    """The default id of a text with spans at these offsets: head then tail, or the trigger.

    The label stays out of it, so that an id never gives an answer away.
    """
    return hashlib.blake2b(f"{offsets}{text}".encode(), digest_size=8).hexdigest()


@dataclass(frozen=True, slots=True)
class Span:
    """A mention. Offsets count code points from 0, end excluded."""

    start: int
    end: int
    text: str
    type: str | None = None

    def to_dict(self) -> dict[str, Any]:
        record = {"start": self.start, "end": self.end, "text": self.text}
        return record if self.type is None else record | {"type": self.type}


@dataclass(frozen=True, slots=True, kw_only=True)
class Instance:
    """A relation (head and tail) or an event (trigger). A candidate has no label.

    `extra` holds a record's other fields, such as a candidate's `url` and `score`.
    Raises ValueError if a span does not match the text.
    """

    id: str = ""
    text: str
    head: Span | None = None
    tail: Span | None = None
    trigger: Span | None = None
    label: str | None = None
    group: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        spans = self.spans
        if len(spans) != (1 if self.trigger else 2):
            raise ValueError("an instance needs either a head and a tail, or a trigger")
        for role, span in spans.items():
            if not 0 <= span.start < span.end <= len(self.text):
                raise ValueError(
                    f"the {role}'s offsets {span.start}-{span.end} mark no part of a text "
                    f"of {len(self.text)} characters"
                )
            if (found := self.text[span.start : span.end]) != span.text:
                raise ValueError(
                    f"the {role} is {span.text!r} but the text at {span.start}-{span.end} is "
                    f"{found!r}; offsets count characters from 0, end excluded"
                )
        if not self.id:
            object.__setattr__(self, "id", self.identity)

    @property
    def identity(self) -> str:
        """Equal for two instances with the same text and spans, whatever their ids and labels."""
        return identity_of(self.text, [(span.start, span.end) for span in self.spans.values()])

    @property
    def spans(self) -> dict[str, Span]:
        """The mentions by role: head and tail, or trigger."""
        if self.head and self.tail and not self.trigger:
            return {"head": self.head, "tail": self.tail}
        marked = (self.head, self.tail, self.trigger)
        return {role: span for role, span in zip(SPAN_ROLES, marked, strict=True) if span}

    @property
    def sentence(self) -> str:
        """The text without white space: two instances share a sentence when this is equal."""
        return "".join(self.text.split())

    def is_flagged(self, name: str) -> bool:
        """Whether a further field, such as `broken`, is true. A table may have 1, or text."""
        value = self.extra.get(name)
        return value is not None and str(value).strip().lower() in ("true", "1", "1.0", "yes")

    def text_field(self, name: str) -> str | None:
        """A further field as text, or None if it is absent or blank."""
        value = self.extra.get(name)
        return None if value is None else str(value).strip() or None

    def turned(self) -> "Instance":
        """The same row, id included, with its head and tail exchanged."""
        return replace(self, head=self.tail, tail=self.head)

    def to_dict(self) -> dict[str, Any]:
        record: dict[str, Any] = {"id": self.id, "text": self.text}
        if self.group is not None:
            record["group"] = self.group
        if self.label is not None:
            record["label"] = self.label
        record.update((role, span.to_dict()) for role, span in self.spans.items())
        record.update(self.extra)
        return record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> "Instance":
        """The inverse of `to_dict`. Raises ValueError with the cause if the record is malformed."""
        text = record.get("text")
        if not isinstance(text, str):
            raise ValueError("the field 'text' is missing or is not a string")
        return cls(
            id=_name(record, "id") or "",
            text=text,
            head=_span(record, "head", text),
            tail=_span(record, "tail", text),
            trigger=_span(record, "trigger", text),
            label=_name(record, "label"),
            group=_name(record, "group"),
            extra={key: value for key, value in record.items() if key not in _FIELDS},
        )


def _name(record: Mapping[str, Any], key: str) -> str | None:
    value = record.get(key)
    if value is None:
        return None
    if type(value) not in (str, int):
        raise ValueError(f"the field {key!r} must be a string, not {value!r}")
    return str(value).strip() or None


def _span(record: Mapping[str, Any], role: str, text: str) -> Span | None:
    span = record.get(role)
    if span is None:
        return None
    if not isinstance(span, dict) or not type(span.get("start")) is type(span.get("end")) is int:
        raise ValueError(f"the {role} must be an object with whole numbers 'start' and 'end'")
    start, end = span["start"], span["end"]
    return Span(start, end, span.get("text", text[start:end]), _name(span, "type"))
