"""The relations or events to label, with their explanations, and the quorum, read from TOML."""

import re
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from tinyrel.instance import Instance
from tinyrel.settings import Settings, read_settings, validated

DEFAULT_SCHEMA_PATH = Path(__file__).parent / "data" / "tinyrel_cm.toml"

# How the field's datasets spell "no relation": NYT, TACRED, SemEval, crownpku and DeepKE.
_NA_NAMES = frozenset({"na", "no_relation", "other", "unknown", "none"})

REJECT = "reject"
"""The vote, or the prediction, for a candidate whose sentence or mentions are bad."""

EVENTS = "events"
"""The name of an event schema's one group."""

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


class Wording(Settings):
    """A phrase in Chinese and English. A plain string serves for both."""

    zh: str = ""
    en: str = ""

    @model_validator(mode="before")
    @classmethod
    def _from_string(cls, value: object) -> object:
        return {"zh": value, "en": value} if isinstance(value, str) else value

    def in_language(self, language: str) -> str:
        return (self.zh or self.en) if language == "zh" else (self.en or self.zh)


class Label(Settings):
    name: str = Field(min_length=1)
    title: Wording = Wording()
    explanation: Wording = Wording()
    statement: Wording = Wording()
    """What a sentence with this label says, such as `{head} works for {tail}.`"""
    relation: str | None = None
    """What the label means whatever the entity types. Training merges labels that share it."""
    symmetric: bool = False
    na: bool = False
    """The sentence states none of the group's other relations or events."""
    event: bool = False
    """It is a type of event. A schema sets this for the labels under `events`."""

    @property
    def directed(self) -> bool:
        return not (self.event or self.symmetric or is_na(self.name, self))

    @model_validator(mode="after")
    def _statement_names_the_mentions(self) -> Self:
        for statement in filter(None, (self.statement.zh, self.statement.en)):
            if set(_PLACEHOLDER.findall(statement)) not in ({"head", "tail"}, {"trigger"}):
                raise ValueError(
                    f"the statement {statement!r} must hold {{head}} and {{tail}}, or an event's "
                    "{trigger}, and nothing else in braces"
                )
        return self

    def statement_in(self, language: str) -> str:
        """Its statement. The default is made of its title, or else its name."""
        if written := self.statement.in_language(language):
            return written
        if self.event and is_na(self.name, self):
            return (
                "“{trigger}”不表示事件。" if language == "zh" else '"{trigger}" refers to no event.'
            )
        words = (
            self.title.in_language(language)
            or re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        )
        if self.event and language == "zh":
            return f"“{{trigger}}”表示{words}事件。"
        if self.event:
            return f'"{{trigger}}" refers to an event of {words}.'
        return f"{{head}}{words}{{tail}}。" if language == "zh" else f"{{head}} {words} {{tail}}."


NO_EVENT = Label(
    name="NA",
    title=Wording(zh="不是这些事件", en="none of these"),
    explanation=Wording(
        zh="在这句话里，标出的词不表示上述任何一种事件。",
        en="In this sentence, the marked word tells of none of these events.",
    ),
    na=True,
    event=True,
)
"""A word list finds words in all their senses, so every event schema needs such a label."""


def filled(statement: str, instance: Instance) -> str:
    """The statement about this instance's mentions."""
    spans = instance.spans
    return _PLACEHOLDER.sub(lambda m: spans[m[1]].text if m[1] in spans else m[0], statement)


def restated(statement: str, instance: Instance) -> Instance:
    """`filled`, as an instance with no label. A repeated role is marked at its first place."""
    spans: dict[str, Any] = {}
    for found in _PLACEHOLDER.finditer(statement):
        if (span := instance.spans.get(found[1])) and found[1] not in spans:
            start = len(filled(statement[: found.start()], instance))
            spans[found[1]] = replace(span, start=start, end=start + len(span.text))
    return Instance(text=filled(statement, instance), group=instance.group, **spans)


def is_na(name: str | None, label: Label | None = None) -> bool:
    """Whether a label says that no relation holds, by its schema or, without one, by its name."""
    if label is not None:
        return label.na or label.name == "NA"
    return (name or "").lower() in _NA_NAMES


class Group(Settings):
    """The labels that one pair of entity types can take, or the types of event."""

    name: str = Field(min_length=1)
    head: str = ""
    tail: str = ""
    """The entity types. Both are empty for events."""
    labels: tuple[Label, ...] = Field(min_length=1)

    @property
    def is_events(self) -> bool:
        return self.labels[0].event

    @property
    def roles(self) -> tuple[str, ...]:
        """The spans that its instances mark, as the keys of `Instance.spans`."""
        return ("trigger",) if self.is_events else ("head", "tail")

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if not self.is_events and not (self.head and self.tail):
            raise ValueError(f"group {self.name} needs the entity types `head` and `tail`")
        if self.is_events and (self.head or self.tail):
            raise ValueError(f"group {self.name} holds events, which have no head or tail")
        for label in self.labels:
            if label.event != self.is_events:
                raise ValueError(f"group {self.name} mixes events and relations")
            if label.event and label.symmetric:
                raise ValueError(f"{label.name} is an event, which cannot be symmetric")
            for statement in filter(None, (label.statement.zh, label.statement.en)):
                if set(_PLACEHOLDER.findall(statement)) != set(self.roles):
                    wanted = " and ".join(f"{{{role}}}" for role in self.roles)
                    raise ValueError(f"the statement of {label.name} must hold {wanted}")
        return self

    def takes(self, head: str | None, tail: str | None) -> bool:
        """Whether mentions of these types, in this order, belong here. An unknown type fits."""
        return head in (None, self.head) and tail in (None, self.tail)


class Quorum(Settings):
    """An item is decided when `agree` of at most `annotators` people vote alike."""

    agree: int = Field(default=3, ge=1)
    annotators: int = Field(default=5, ge=1)

    @model_validator(mode="after")
    def _is_a_majority(self) -> Self:
        if not self.annotators / 2 < self.agree <= self.annotators:
            raise ValueError("agree must be more than half of annotators, and at most all of them")
        return self


class _EventList(Settings):
    events: tuple[Label, ...] = Field(min_length=1)


class Schema(Settings):
    """Entity types and the labels that each pair of them can take, or types of event.

    Events are given as `events`, a list of labels, in place of `types` and `groups`. They become
    the schema's one group.
    """

    name: str = "dataset"
    types: dict[str, Wording] = Field(default_factory=dict)
    groups: tuple[Group, ...] = Field(min_length=1)
    quorum: Quorum = Quorum()

    @cached_property
    def is_events(self) -> bool:
        return self.groups[0].is_events

    @property
    def roles(self) -> tuple[str, ...]:
        return self.groups[0].roles

    @property
    def sets_quorum(self) -> bool:
        """Whether it was given a quorum. If not, a campaign fits one to its team."""
        return "quorum" in self.model_fields_set

    def changed(self, **fields: Any) -> "Schema":
        """A checked copy with other fields. `quorum=None` leaves the quorum to the campaign."""
        merged = self.model_dump() | fields
        return validated(Schema, {key: value for key, value in merged.items() if value is not None})

    @model_validator(mode="before")
    @classmethod
    def _events_as_a_group(cls, values: Any) -> Any:
        if not isinstance(values, dict) or "events" not in values:
            return values
        values = dict(values)
        if values.get("groups") or values.get("types"):
            raise ValueError("a schema has either [[events]], or [types] and [[groups]], not both")
        events = _EventList.model_validate({"events": values.pop("events")}).events
        labels = [label.model_copy(update={"event": True}) for label in events]
        if not any(is_na(label.name, label) for label in labels):
            labels.append(NO_EVENT)
        return values | {"groups": [{"name": EVENTS, "labels": labels}]}

    @model_serializer(mode="wrap")
    def _without_an_unset_quorum(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = dump(self)
        if not self.sets_quorum:
            fields.pop("quorum", None)
        return fields

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(self.groups) > 1 and any(group.is_events for group in self.groups):
            raise ValueError("a schema of events has no other groups")
        _refuse_repeats("group", [group.name for group in self.groups])
        pairs = [" and ".join(sorted((group.head, group.tail))) for group in self.groups]
        _refuse_repeats("the pair of types", pairs)
        for group in self.groups:
            names = [label.name for label in group.labels]
            _refuse_repeats(f"in group {group.name}, label", names)
            if REJECT in map(str.lower, names):
                raise ValueError("'reject' is the vote for a bad candidate and cannot be a label")
            if unknown := {group.head, group.tail} - {"", *self.types}:
                raise ValueError(
                    f"group {group.name} uses {min(unknown)!r}, which is not in [types]"
                )
        return self

    @cached_property
    def groups_by_name(self) -> dict[str, Group]:
        return {group.name: group for group in self.groups}

    def group_of_types(self, head: str | None, tail: str | None) -> Group | None:
        """The group whose head and tail have these types, in this order."""
        return next((g for g in self.groups if (g.head, g.tail) == (head, tail)), None)

    def group_of_label(self, name: str) -> Group | None:
        """The group that has this label, if just one does."""
        return self._groups_by_label.get(name)

    @cached_property
    def _groups_by_label(self) -> dict[str, Group | None]:
        groups: dict[str, Group | None] = {}
        for group in self.groups:
            for label in group.labels:
                groups[label.name] = None if label.name in groups else group
        return groups

    def label(self, group: str | None, name: str | None) -> Label | None:
        found = self.groups_by_name.get(group or "")
        return (
            next((label for label in found.labels if label.name == name), None) if found else None
        )

    def group_of(self, instance: Instance) -> Group | None:
        """The group that the instance names, or else the one that its types or its label point to.

        The types may be in either order. Failing all that, it is the schema's only group.
        An event has no group in a schema of relations, nor a relation in a schema of events.
        """
        if (instance.trigger is not None) != self.is_events:
            return None
        if self.is_events:
            return self.groups[0]
        if instance.group is not None:
            return self.groups_by_name.get(instance.group)
        types = [span.type if span else None for span in (instance.head, instance.tail)]
        return (
            self.group_of_types(*types)
            or self.group_of_types(*reversed(types))
            or self.group_of_label(instance.label or "")
            or (self.groups[0] if len(self.groups) == 1 else None)
        )

    def check_kind(self, instance: Instance) -> None:
        """Raises ValueError for an event in a schema of relations, and the other way round."""
        if instance.trigger and not self.is_events:
            raise ValueError("this is an event, but the schema describes relations")
        if self.is_events and not instance.trigger:
            raise ValueError("this is a pair of mentions, but the schema describes events")

    def complete(self, instance: Instance) -> Instance:
        """The instance with its group and entity types filled in, as far as they can be told.

        Raises ValueError if it has a label that the schema does not give it.
        """
        head, tail, label = instance.head, instance.tail, instance.label
        self.check_kind(instance)
        group = self.group_of(instance)
        if label is not None and not (group and self.label(group.name, label)):
            homes = [g.name for g in self.groups if self.label(g.name, label)]
            raise ValueError(
                f"the label {label!r} needs its group, which is {' or '.join(homes)}"
                if homes
                else f"the label {label!r} is not in the schema"
            )
        if group is None:
            return instance
        if head is None or tail is None:
            return instance if instance.group == group.name else replace(instance, group=group.name)
        if instance.group and head.type and tail.type:
            return instance
        if label is None and not group.takes(head.type, tail.type):
            return instance
        return replace(
            instance,
            group=group.name,
            head=replace(head, type=head.type or group.head),
            tail=replace(tail, type=tail.type or group.tail),
        )


def _refuse_repeats(what: str, names: list[str]) -> None:
    for index, name in enumerate(names):
        if name in names[:index]:
            raise ValueError(f"{what} {name!r} is defined twice")


@cache
def default_schema() -> Schema:
    """TinyRel-CM's schema."""
    return read_settings(DEFAULT_SCHEMA_PATH, Schema)


def load_schema(path: Path | str | None = None) -> Schema:
    """The schema in a TOML file, or TinyRel-CM's."""
    return default_schema() if path is None else read_settings(Path(path), Schema)
