"""What a browser sends, and the form in which it is sent a sentence."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator

from tinyrel.campaign.consensus import spans_of
from tinyrel.instance import Instance
from tinyrel.text import Range

Json = dict[str, Any]

RECENT = 10
"""How many of a person's last responses are sent, for them to change or undo."""

_Seconds = Annotated[float, Field(ge=0, lt=1e11)]


class Envelope(BaseModel, extra="allow"):
    """An event before its content is checked. The browser makes up `id`, once."""

    id: str = Field(min_length=1, max_length=64)


class Event(BaseModel):
    """One thing that a person did."""

    kind: Literal["vote", "skip", "undo", "revisit", "briefed", "open_episode"]
    item: Annotated[int, Field(ge=0, lt=2**53)] = 0
    episode: Annotated[int, Field(ge=0, lt=2**53)] = 0
    label: str = ""
    """A study's classes are labelled "1" to "N"."""
    spans: dict[str, Range] | None = None
    note: str | None = None
    """None keeps the note that the person already has on this item."""
    seconds: _Seconds | None = None
    """How long the sentence was on screen."""

    device: Annotated[str, Field(max_length=64)] = ""
    acted: _Seconds | None = None
    """The server's time in the browser's last reply, plus the time from then until the act."""
    age: _Seconds = 0
    """The time from the act until it was sent."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, event: Json) -> Json:
        """Browsers may still hold votes that give their spans as four `offsets`."""
        offsets = event.get("offsets")
        if isinstance(offsets, list | tuple):
            return event | {"spans": {"head": offsets[:2], "tail": offsets[2:]}}
        return event

    @property
    def is_about_an_item(self) -> bool:
        return self.kind in {"vote", "skip", "undo"}

    def time(self, received: float) -> float:
        """When the person acted, by the server's clock.

        A device's own date may be wrong, so only lengths of time are taken from it.
        """
        latest = received - self.age
        return latest if self.acted is None else min(self.acted, latest)


def sentence(instance: Instance) -> Json:
    return {"text": instance.text, "spans": spans_of(instance)}
