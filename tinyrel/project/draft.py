"""The form in which an owner writes a schema. It is stored as it is typed, finished or not."""

import re
import secrets
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from tinyrel.campaign.people import folded
from tinyrel.errors import TinyrelError
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project
from tinyrel.schema import REJECT, Label, Schema, Wording, is_na
from tinyrel.settings import Settings, validated

STARTERS = ("news", "health", "events")
MAX_ROWS = 200
MAX_NAME_LENGTH = 60
MAX_STATEMENT_LENGTH = 300

Recognised = Literal["person", "place", "organisation"]
"""What every recogniser of names can find."""

_IN_BRACES = re.compile(r"\{[^{}]*\}")
_BETWEEN_WORDS = re.compile(r"[,，、;；\t\r\n]")
# A Chinese input method types these.
_WIDE_BRACES = str.maketrans("｛｝", "{}")
_REJECT_TITLES = (REJECT, "剔除")
_NO_RELATION = {
    "name": "NA",
    "title": {"zh": "没有关系", "en": "none of these"},
    "explanation": {
        "zh": "句子没有说到上面任何一种关系。",
        "en": "The sentence states none of these.",
    },
    "na": True,
}


class Row(Settings):
    key: str = Field(default_factory=lambda: secrets.token_hex(4))
    """Stays the same while the row is reworded."""
    title: Wording = Wording()
    named_in: Literal["zh", "en"] = "en"
    """Which title gives its name, if it has two."""
    fixed_name: str = ""
    words: str = ""
    """A type's names, or an event's trigger words, with commas or new lines between them."""

    @property
    def name(self) -> str:
        """What the schema and the dataset call it."""
        return self.fixed_name or "_".join(self.title.in_language(self.named_in).split())

    @property
    def word_list(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, _BETWEEN_WORDS.split(self.words)))))


class TypeRow(Row):
    recognised_as: Recognised | None = None


class LabelRow(Row):
    head: str | None = None
    tail: str | None = None
    """The keys of two types. An event has none."""
    statement: Wording = Wording()
    symmetric: bool = False

    @property
    def is_blank(self) -> bool:
        return not (self.name or self.statement.in_language("en").strip())


class Draft(Settings):
    """Labels need no groups and no NA here: `to_schema` adds both."""

    is_events: bool = False
    types: tuple[TypeRow, ...] = ()
    labels: tuple[LabelRow, ...] = ()

    @property
    def sought(self) -> list[Row]:
        """What is looked for in the text: the types that labels use, or the events."""
        labels = [label for label in self.labels if not label.is_blank]
        if self.is_events:
            return [*labels]
        used = {key for label in labels for key in (label.head, label.tail)}
        return [row for row in self.types if row.key in used]

    def changed(self, key: str, **changes: object) -> Self:
        """With some fields of one row changed."""

        def change(rows: Sequence[Row]) -> list[dict[str, Any]]:
            return [row.model_dump() | (changes if row.key == key else {}) for row in rows]

        rows = {"types": change(self.types), "labels": change(self.labels)}
        return validated(type(self), {"is_events": self.is_events, **rows})

    def with_row(self, row: TypeRow | LabelRow) -> Self:
        field = "types" if isinstance(row, TypeRow) else "labels"
        if len(getattr(self, field)) >= MAX_ROWS:
            raise refusal("too_many_rows", limit=MAX_ROWS)
        return self.model_copy(update={field: (*getattr(self, field), row)})

    def without(self, key: str) -> Self:
        types = tuple(row for row in self.types if row.key != key)
        labels = tuple(row for row in self.labels if row.key != key)
        return self.model_copy(update={"types": types, "labels": labels})

    def with_words(self, key: str, words: Iterable[str]) -> Self:
        """With further names for one type, or further trigger words for one event."""
        rows = (*self.types, *self.labels)
        known = [word for row in rows if row.key == key for word in row.word_list]
        return self.changed(key, words=", ".join(dict.fromkeys([*known, *words])))

    def with_recognised(self, key: str, kind: Recognised | None) -> Self:
        """A recogniser gives each name one type, so another type that had this kind loses it."""
        draft = self
        for row in self.types:
            if row.recognised_as == kind:
                draft = draft.changed(row.key, recognised_as=None)
        return draft.changed(key, recognised_as=kind)

    def to_schema(self, name: str = "dataset") -> Schema:
        """Raises a Refusal that names the first thing to mend."""
        labels = [label for label in self.labels if not label.is_blank]
        if not labels:
            raise refusal("no_labels")
        for label in labels:
            if not label.name:
                raise refusal("unnamed_label", row=self.labels.index(label) + 1)
        if self.is_events:
            _check_names(labels, "label_twice")
            events = [label_fields(label, ("trigger",)) for label in labels]
            return _schema({"name": name, "events": events})
        types = {row.key: row for row in self.sought}
        for number, row in enumerate(self.types, 1):
            if row.key in types and not row.name:
                raise refusal("unnamed_type", row=number)
        _check_names(list(types.values()), "type_twice")
        titles = {row.name: row.title for row in types.values()}
        return _schema({"name": name, "types": titles, "groups": _groups(labels, types)})


def _schema(fields: dict[str, Any]) -> Schema:
    """Any fault is a Refusal, so that the pages show it beside the form and stay usable."""
    try:
        schema = validated(Schema, fields)
    except TinyrelError as error:
        raise refusal("bad_form", cause=error) from None
    for group in schema.groups:
        for label in group.labels:
            if not is_na(label.name, label):
                check_title(label.title, [other for other in group.labels if other is not label])
    return schema


def check_title(title: Wording, others: Iterable[Label]) -> None:
    """Refuse a title that annotators could not tell from another answer of the group."""
    spellings = _spellings(title.zh, title.en)
    if not spellings.isdisjoint(_REJECT_TITLES):
        raise refusal("reserved_label", name=title)
    for other in others:
        if not spellings.isdisjoint(_spellings(other.name, other.title.zh, other.title.en)):
            cause = "reserved_label" if is_na(other.name, other) else "label_twice"
            raise refusal(cause, name=title)


def _spellings(*texts: str) -> set[str]:
    return {"_".join(folded(text).split()) for text in texts if text.strip()}


def _groups(labels: list[LabelRow], types: dict[str, Row]) -> list[dict[str, Any]]:
    by_pair: dict[tuple[str, str], list[LabelRow]] = {}
    for label in labels:
        if label.head not in types or label.tail not in types:
            raise refusal("label_without_types", name=label.title)
        head, tail = types[label.head], types[label.tail]
        if head is not tail and label.symmetric:
            raise refusal("symmetric_across_types", name=label.title)
        if head is not tail and (turned := by_pair.get((tail.name, head.name))):
            raise refusal("types_turned", name=label.title, other=turned[0].title, first=tail.title)
        by_pair.setdefault((head.name, tail.name), []).append(label)
    groups: list[dict[str, Any]] = []
    for (first, second), members in by_pair.items():
        _check_names(members, "label_twice")
        own = [label_fields(label, ("head", "tail")) for label in members]
        name = f"{first}-{second}"
        # Hyphens in the types' own names can give two pairs one name.
        while any(group["name"] == name for group in groups):
            name += "_"
        groups.append({"name": name, "head": first, "tail": second, "labels": [*own, _NO_RELATION]})
    return groups


def _check_names(rows: Sequence[Row], if_repeated: str) -> None:
    seen = set()
    for row in rows:
        if len(row.name) > MAX_NAME_LENGTH:
            raise refusal("long_name", name=row.name[:20], limit=MAX_NAME_LENGTH)
        if folded(row.name) in seen:
            raise refusal(if_repeated, name=row.title)
        seen.add(folded(row.name))


def label_fields(row: LabelRow, roles: tuple[str, ...]) -> dict[str, Any]:
    """The row as the fields of a schema's Label, whose statement names these roles."""
    if folded(row.name) in _REJECT_TITLES or is_na(row.name):
        raise refusal("reserved_label", name=row.title)
    statement = checked_statement(row, roles)
    explanation = {language: _explanation(text, language) for language, text in statement.items()}
    wording = {"title": row.title, "statement": statement, "explanation": explanation}
    return {"name": row.name, "symmetric": row.symmetric, **wording}


def checked_statement(row: LabelRow, roles: tuple[str, ...]) -> dict[str, str]:
    """By language, in those that it is written in."""
    needed = [f"{{{role}}}" for role in roles]
    statement = {}
    for language, typed in row.statement.model_dump().items():
        if not (text := typed.translate(_WIDE_BRACES).strip()):
            continue
        if set(_IN_BRACES.findall(text)) != set(needed):
            both = Wording(zh=" 和 ".join(needed), en=" and ".join(needed))
            raise refusal("bad_statement", name=row.title, needed=both)
        statement[language] = text
    return statement


def _explanation(statement: str, language: str) -> str:
    """The statement as annotators read it, with the card's words for the mentions."""
    if language == "zh":
        words = {"{head}": "实体1", "{tail}": "实体2", "{trigger}": "标出的词"}
    else:
        words = {"{head}": "entity 1", "{tail}": "entity 2", "{trigger}": "the marked word"}
    text = re.sub(r'["“]?(\{\w+\})["”]?', lambda found: words[found[1]], statement)
    return text[0].upper() + text[1:]


def starter(name: str, language: str = "en") -> Draft:
    """One of `STARTERS`, with its names and example words in the language of the text."""
    if name not in STARTERS:
        raise refusal("unknown_starter", name=repr(name), known=", ".join(STARTERS))
    path = Path(__file__).parent / "starters" / f"{name}.toml"
    fields = tomllib.loads(path.read_text("utf-8"))
    for row in (*fields.get("types", ()), *fields["labels"]):
        row["words"] = row.get("words", {}).get(language, "")
        row["named_in"] = language
    return validated(Draft, fields, path)


def blank_draft(is_events: bool = False) -> Draft:
    """A form with empty rows to fill in."""
    types = () if is_events else (TypeRow(), TypeRow())
    return Draft(is_events=is_events, types=types, labels=(LabelRow(),))


def draft_of(project: Project) -> Draft | None:
    """None until the owner has chosen a start."""
    stored = project.meta("draft")
    if stored is None:
        return None
    draft = Draft.model_validate(stored)
    if draft.is_events and project.has_campaign:
        # An event that was added in mid-campaign needs a row for its trigger words.
        names = {row.name for row in draft.labels}
        for label in schema_of(project).groups[0].labels:
            if label.name not in names and not is_na(label.name, label):
                title = label.title if label.title.in_language("en") else Wording(en=label.name)
                draft = draft.with_row(LabelRow(key=label.name, title=title, fixed_name=label.name))
    return draft


def start_draft(project: Project, draft: Draft) -> None:
    """Save the first form. One that another tab has begun meanwhile is not overwritten."""
    with project.writing():
        if draft_of(project) is not None:
            raise refusal("form_is_begun")
        save_draft(project, draft)


def save_draft(project: Project, draft: Draft | None) -> None:
    """Once there is a campaign, it holds the labels, and only the words to look for can change."""
    with project.writing():
        if project.has_campaign and _labelling(draft) != _labelling(draft_of(project)):
            raise refusal("labels_are_fixed")
        project.set_meta("draft", draft and draft.model_dump())


def _labelling(draft: Draft | None) -> object:
    sought_by = {"__all__": {"words", "recognised_as"}}
    return draft and draft.model_dump(exclude={"types": sought_by, "labels": sought_by})


def schema_of(project: Project) -> Schema:
    """The campaign's schema or, before there is one, the draft's."""
    if project.has_campaign:
        with project.campaign() as campaign:
            return campaign.schema
    return (draft_of(project) or Draft()).to_schema(project.name)
