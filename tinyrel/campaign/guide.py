"""What annotators read and practise before they start, written in TOML."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from tinyrel.campaign.consensus import answer_for
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import Schema, Wording, default_schema
from tinyrel.settings import Settings, read_settings
from tinyrel.text import locate

DEFAULT_GUIDE_PATH = Path(__file__).parent / "tinyrel_cm_guide.toml"


class Exercise(Settings):
    """A practice sentence. A mention that occurs more than once is put in [brackets] in it."""

    text: str
    head: str
    tail: str
    group: str
    label: str
    swap: bool = False
    """The right answer swaps the two mentions first."""
    why: Wording

    @model_validator(mode="after")
    def _mentions_are_clear(self) -> Self:
        if self.candidate.head == self.candidate.tail:
            raise ValueError("the head and the tail are the same mention")
        return self

    @property
    def candidate(self) -> Instance:
        text, found = locate(self.text, {"head": self.head, "tail": self.tail})
        head, tail = (Span(start, end, text[start:end]) for start, end in found.values())
        return Instance(text=text, head=head, tail=tail, group=self.group)


class Guide(Settings):
    guidelines: Wording = Wording()
    """Plain text. A line that starts with `# ` is a heading, and with `- ` a list item."""
    practice: tuple[Exercise, ...] = ()

    def check(self, schema: Schema) -> None:
        for exercise in self.practice:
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
