"""What annotators read and practise before they start, written in TOML."""

from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from tinyrel.campaign.consensus import answer_for
from tinyrel.errors import TinyrelError
from tinyrel.instance import SPAN_ROLES, Instance, Span
from tinyrel.schema import EVENTS, Schema, Wording, default_schema
from tinyrel.settings import Settings, read_settings
from tinyrel.text import locate

DEFAULT_GUIDE_PATH = Path(__file__).parent / "tinyrel_cm_guide.toml"


class Exercise(Settings):
    """A practice sentence. A mention that occurs more than once is put in [brackets] in it."""

    text: str
    head: str = ""
    tail: str = ""
    trigger: str = ""
    """An event's, in place of `head` and `tail`."""
    group: str = EVENTS
    label: str
    swap: bool = False
    """The right answer swaps the two mentions first."""
    why: Wording

    @model_validator(mode="after")
    def _mentions_are_clear(self) -> Self:
        if len(set(self.candidate.spans.values())) < len(self.candidate.spans):
            raise ValueError("the head and the tail are the same mention")
        if self.trigger and self.swap:
            raise ValueError("an event has nothing to swap")
        if not self.trigger and "group" not in self.model_fields_set:
            raise ValueError("a pair of mentions needs its group")
        return self

    @property
    def candidate(self) -> Instance:
        names = {role: name for role in SPAN_ROLES if (name := getattr(self, role))}
        text, found = locate(self.text, names)
        spans: dict[str, Any] = {
            role: Span(start, end, text[start:end]) for role, (start, end) in found.items()
        }
        return Instance(text=text, group=self.group, **spans)


class Guide(Settings):
    guidelines: Wording = Wording()
    """Plain text. A line that starts with `# ` is a heading, and with `- ` a list item."""
    practice: tuple[Exercise, ...] = ()

    def check(self, schema: Schema) -> None:
        for exercise in self.practice:
            try:
                schema.check_kind(exercise.candidate)
            except ValueError as error:
                raise TinyrelError(f"in the practice, {exercise.text[:20]!r}: {error}") from None
            if not (group := schema.groups_by_name.get(exercise.group)):
                raise TinyrelError(f"the practice uses {exercise.group!r}, which is not a group")
            answer_for(exercise.candidate, group, exercise.label)


def load_guide(path: Path | str | None, schema: Schema) -> Guide:
    """The guide in a file; without one, TinyRel-CM's if the schema has its groups."""
    if path is not None:
        return read_settings(Path(path), Guide)
    if schema.groups == default_schema().groups:
        return read_settings(DEFAULT_GUIDE_PATH, Guide)
    return Guide()
