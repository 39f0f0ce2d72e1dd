"""The lead's desk: rulings on what the annotators could not decide."""

from dataclasses import asdict

from tinyrel.campaign import adjudication
from tinyrel.campaign.desk.messages import RECENT, Event, Json
from tinyrel.campaign.desk.responder import Responder, Response
from tinyrel.campaign.store import Item
from tinyrel.errors import TinyrelError

_DISPUTES_AT_ONCE = 100


class LeadDesk(Responder):
    def apply(self, event: Event, at: float) -> None:
        match event.kind:
            case "vote":
                self._respond(event, at)
            case "undo":
                self._undo(event.item)
            case _:
                raise TinyrelError(f"the lead can only rule and undo, not {event.kind}")

    def set_aside(self, event: Event) -> None:
        self.campaign.log("overtaken", self.person.id, event.item, event.label or event.kind)

    def work(self) -> Json:
        disputes = adjudication.disputes(self.campaign)
        rulings = adjudication.rulings(self.campaign)
        return {
            "hand": [self._card(self.campaign.item(n)) for n in disputes[:_DISPUTES_AT_ONCE]],
            "recent": [
                self._recent_entry(number, Response.of(answer))
                for number, answer in rulings[:RECENT]
            ],
            "changedLabels": self._changed_labels(),
            "done": len(rulings),
            "total": len(rulings) + len(disputes),
        }

    def _card(self, item: Item) -> Json:
        responses = [
            asdict(Response.of(given.answer, given.note)) | {"name": given.annotator}
            for given in adjudication.responses_to(self.campaign, item.number)
        ]
        return super()._card(item) | {"responses": responses}

    def _response_to(self, number: int) -> Response | None:
        answer = dict(adjudication.rulings(self.campaign)).get(number)
        return Response.of(answer) if answer else None

    def _store(self, number: int, response: Response, seconds: float | None) -> None:
        label = response.label or ""
        adjudication.settle(self.campaign, self.person, number, label, spans=response.spans)

    def _withdraw(self, number: int, response: Response) -> None:
        adjudication.unsettle(self.campaign, self.person, number)
