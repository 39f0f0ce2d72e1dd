"""Entity types, groups and labels with their explanations, and the quorum, read from TOML."""

import re
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from tinyrel.instance import Instance
from tinyrel.settings import Settings, read_settings

DEFAULT_SCHEMA_PATH = Path(__file__).parent / "data" / "tinyrel_cm.toml"

# How the field's datasets spell "no relation": NYT, TACRED, SemEval, crownpku and DeepKE.
_NA_NAMES = frozenset({"na", "no_relation", "other", "unknown", "none"})

REJECT = "reject"
"""The vote, or the prediction, for a candidate whose sentence or mentions are bad."""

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
    """The sentence states none of the group's other relations."""

    @property
    def directed(self) -> bool:
        return not (self.symmetric or is_na(self.name, self))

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
        """Its statement. The default is its title, or else its name, between head and tail."""
        if written := self.statement.in_language(language):
            return written
        words = (
            self.title.in_language(language)
            or re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", self.name).lower()
        )
        return f"{{head}}{words}{{tail}}。" if language == "zh" else f"{{head}} {words} {{tail}}."


def filled(statement: str, instance: Instance) -> str:
    """The statement about this instance's mentions."""
    spans = instance.spans
    return _PLACEHOLDER.sub(lambda m: spans[m[1]].text if m[1] in spans else m[0], statement)


def is_na(name: str | None, label: Label | None = None) -> bool:
    """Whether a label says that no relation holds, by its schema or, without one, by its name."""
    if label is not None:
        return label.na or label.name == "NA"
    return (name or "").lower() in _NA_NAMES


class Group(Settings):
    """The labels that one pair of entity types can take."""

    name: str = Field(min_length=1)
    head: str
    tail: str
    labels: tuple[Label, ...] = Field(min_length=1)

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


class Schema(Settings):
    """Entity types, the labels that each pair of them can take, and the quorum."""

    name: str = "dataset"
    types: dict[str, Wording]
    groups: tuple[Group, ...] = Field(min_length=1)
    quorum: Quorum = Quorum()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        _refuse_repeats("group", [group.name for group in self.groups])
        pairs = [" and ".join(sorted((group.head, group.tail))) for group in self.groups]
        _refuse_repeats("the pair of types", pairs)
        for group in self.groups:
            names = [label.name for label in group.labels]
            _refuse_repeats(f"in group {group.name}, label", names)
            if REJECT in map(str.lower, names):
                raise ValueError("'reject' is the vote for a bad candidate and cannot be a label")
            if unknown := {group.head, group.tail} - self.types.keys():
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
        """
        if instance.group is not None:
            return self.groups_by_name.get(instance.group)
        types = [span.type if span else None for span in (instance.head, instance.tail)]
        return (
            self.group_of_types(*types)
            or self.group_of_types(*reversed(types))
            or self.group_of_label(instance.label or "")
            or (self.groups[0] if len(self.groups) == 1 else None)
        )

    def complete(self, instance: Instance) -> Instance:
        """The instance with its group and entity types filled in, as far as they can be told.

        Raises ValueError if it has a label that the schema does not give it.
        """
        head, tail, label = instance.head, instance.tail, instance.label
        if head is None or tail is None:
            raise ValueError("this is an event, and a schema describes relations")
        group = self.group_of(instance)
        if label is not None and not (group and self.label(group.name, label)):
            homes = [g.name for g in self.groups if self.label(g.name, label)]
            raise ValueError(
                f"the label {label!r} needs its group, which is {' or '.join(homes)}"
                if homes
                else f"the label {label!r} is not in the schema"
            )
        if group is None or (instance.group and head.type and tail.type):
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
