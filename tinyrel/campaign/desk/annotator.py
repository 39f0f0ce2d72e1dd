"""An annotator's desk: votes, skips and notes."""

from dataclasses import replace

import orjson

from tinyrel.campaign import queue, votes
from tinyrel.campaign.desk.messages import RECENT, Event, Json
from tinyrel.campaign.desk.responder import Responder, Response
from tinyrel.errors import TinyrelError


class AnnotatorDesk(Responder):
    def apply(self, event: Event, at: float) -> None:
        match event.kind:
            case "vote" | "skip":
                self._respond(event, at)
            case "undo":
                self._undo(event.item)
            case "revisit":
                # The skips stand until they are answered, so the lead keeps their notes.
                for number in reversed(votes.skipped(self.campaign, self.person)):
                    if skip := self._response_to(number):
                        self._return(number, skip)
            case _:
                raise TinyrelError(f"a campaign takes no {event.kind}")

    def set_aside(self, event: Event) -> None:
        """An overtaken response goes to the history only. Its note stays, if there is no other."""
        detail = " | ".join(filter(None, (event.label or event.kind, event.note)))
        self.campaign.log("overtaken", self.person.id, event.item, detail)
        current = self._response_to(event.item)
        if event.note and current and not current.note:
            self._store(event.item, replace(current, note=event.note), None)

    def work(self) -> Json:
        campaign, person = self.campaign, self.person
        returned = self._returned()
        dealt = [item for item in queue.deal(campaign, person) if item.number not in returned]
        hand = [*map(campaign.item, returned), *dealt]
        return {
            "hand": [self._card(item) for item in hand],
            "returned": {str(number): response for number, response in returned.items()},
            "recent": [
                self._recent_entry(given.item, Response.of(given.answer, given.note, given.at))
                for given in votes.latest(campaign, person, RECENT)
            ],
            "changedLabels": self._changed_labels(),
            "order": queue.highest_priority(campaign),
            "done": votes.vote_count(campaign, person),
            "skipped": 0 if hand else len(votes.skipped(campaign, person)),
        }

    def _response_to(self, number: int) -> Response | None:
        given = votes.response_to(self.campaign, self.person, number)
        return Response.of(given.answer, given.note, given.at) if given else None

    def _store(self, number: int, response: Response, seconds: float | None) -> None:
        votes.cast_vote(
            self.campaign,
            self.person,
            number,
            response.label,
            spans=response.spans,
            note=response.note,
            seconds=seconds,
            at=response.at,
        )
        self.campaign.rows(
            "DELETE FROM returned WHERE person = ? AND item = ?", self.person.id, number
        )

    def _withdraw(self, number: int, response: Response) -> None:
        votes.retract(self.campaign, self.person, number)
        self._return(number, response)

    def _return(self, number: int, response: Response) -> None:
        """Put an item at the front of the hand, even if others have decided it meanwhile."""
        self.campaign.rows(
            "INSERT OR REPLACE INTO returned VALUES (NULL, ?, ?, ?)",
            *(self.person.id, number, orjson.dumps(response)),
        )

    def _returned(self) -> dict[int, Response]:
        """The items at the front of the hand, each with the response that was taken back."""
        rows = self.campaign.rows(
            "SELECT item, response FROM returned JOIN items ON items.id = item WHERE person = ? "
            "AND NOT EXISTS (SELECT 1 FROM votes WHERE item = items.id "
            "AND person = returned.person) ORDER BY returned.id DESC LIMIT ?",
            *(self.person.id, queue.HAND),
        )
        return {number: Response.from_json(stored) for number, stored in rows}
