"""What an annotator's desk and the lead's share: giving, changing and undoing a response."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import Self

import orjson

from tinyrel.campaign.consensus import Answer, Spans
from tinyrel.campaign.desk.messages import Event, Json, sentence
from tinyrel.campaign.label_changes import label_changes
from tinyrel.campaign.people import Person
from tinyrel.campaign.store import Campaign, Item
from tinyrel.campaign.votes import MAX_NOTE_LENGTH


@dataclass(frozen=True)
class Response:
    """A vote, a skip or a ruling, as a browser is shown it."""

    label: str | None
    """None for a skip."""
    spans: Spans | None = None
    """None if the mentions are the candidate's."""
    note: str = ""
    at: float | None = None

    @classmethod
    def of(cls, answer: Answer | None, note: str = "", at: float | None = None) -> Self:
        if answer is None:
            return cls(None, None, note, at)
        return cls(answer.label, answer.spans, note, at)

    @classmethod
    def from_json(cls, stored: bytes) -> Self:
        return cls(**orjson.loads(stored))


class Responder(ABC):
    """One person's side of a campaign. Its methods run inside the caller's transaction."""

    def __init__(self, campaign: Campaign, person: Person) -> None:
        self.campaign, self.person = campaign, person

    @abstractmethod
    def _response_to(self, number: int) -> Response | None: ...

    @abstractmethod
    def _store(self, number: int, response: Response, seconds: float | None) -> None: ...

    @abstractmethod
    def _withdraw(self, number: int, response: Response) -> None: ...

    def briefing(self) -> Json:
        schema, guide = self.campaign.schema, self.campaign.guide
        return {
            "events": schema.is_events,
            "types": {name: wording.model_dump() for name, wording in schema.types.items()},
            "groups": {
                group.name: group.model_dump()
                | {"directed": [label.name for label in group.labels if label.directed]}
                for group in schema.groups
            },
            "changedLabels": self._changed_labels(),
            "guidelines": guide.guidelines.model_dump(),
            "practice": [
                sentence(exercise.candidate)
                | exercise.model_dump(include={"group", "label", "swap", "why"})
                for exercise in guide.practice
            ],
            "noteLength": MAX_NOTE_LENGTH,
        }

    def _changed_labels(self) -> list[Json]:
        """Each label that was added or reworded, oldest change first, as it now stands."""
        schema = self.campaign.schema
        return [
            {
                "group": change.group,
                "kind": change.kind,
                "label": label.model_dump(),
                "directed": label.directed,
            }
            for change in label_changes(self.campaign)
            if change.is_seen_by_annotators and (label := schema.label(change.group, change.label))
        ]

    def _respond(self, event: Event, at: float) -> None:
        """Store a vote or a skip. The response that it replaces is kept for an undo."""
        earlier = self._response_to(event.item)
        note = event.note
        if note is None:
            note = earlier.note if earlier else ""
        label = event.label if event.kind == "vote" else None
        self._store(event.item, Response(label, event.spans, note, at), event.seconds)
        if earlier is None:
            # The item was withdrawn in some other way, so its old changes cannot be undone.
            self.campaign.rows(
                "DELETE FROM replaced WHERE person = ? AND item = ?", self.person.id, event.item
            )
        else:
            self.campaign.rows(
                "INSERT INTO replaced VALUES (NULL, ?, ?, ?)",
                *(self.person.id, event.item, orjson.dumps(earlier)),
            )

    def _undo(self, number: int) -> None:
        """Restore the response that the current one replaced, or else withdraw the current one."""
        current = self._response_to(number)
        if current is None:
            return
        if replaced := self._replaced(number):
            row, earlier = replaced[0]
            self._store(number, earlier, None)
            self.campaign.rows("DELETE FROM replaced WHERE id = ?", row)
        else:
            self._withdraw(number, current)

    def _replaced(self, number: int) -> list[tuple[int, Response]]:
        """The person's earlier responses to an item, newest first, each with its row."""
        rows = self.campaign.rows(
            "SELECT id, response FROM replaced WHERE person = ? AND item = ? ORDER BY id DESC",
            *(self.person.id, number),
        )
        return [(row, Response.from_json(stored)) for row, stored in rows]

    def _card(self, item: Item) -> Json:
        return sentence(item.candidate) | {"item": item.number, "group": item.group.name}

    def _recent_entry(self, number: int, response: Response) -> Json:
        """The browser gets what an undo would restore, so that it can undo while offline."""
        return asdict(response) | {
            "card": self._card(self.campaign.item(number)),
            "replaced": [earlier for _, earlier in self._replaced(number)],
        }
