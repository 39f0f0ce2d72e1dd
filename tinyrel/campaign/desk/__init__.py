"""The whole exchange with a browser: it delivers events, and is told what to show next.

Nothing else about a campaign or a study reaches an annotator or a participant: no ids, no one
else's votes, no outcomes and no answers.
"""

import time
from collections.abc import Sequence

from tinyrel.campaign.desk import acts
from tinyrel.campaign.desk.annotator import AnnotatorDesk
from tinyrel.campaign.desk.lead import LeadDesk
from tinyrel.campaign.desk.messages import Envelope, Event, Json
from tinyrel.campaign.desk.participant import ParticipantDesk
from tinyrel.campaign.people import Person, mark_briefed
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError
from tinyrel.settings import validated

__all__ = ["Envelope", "Json", "briefing", "sync"]

_Desk = AnnotatorDesk | LeadDesk | ParticipantDesk


def briefing(store: Campaign | Study, person: Person) -> Json:
    """What a page needs once: who this is, and for a campaign its labels and guide."""
    return _desk(store, person).briefing() | {
        "kind": store.KIND,
        "lead": person.lead,
        "name": person.name,
        "title": store.meta("name"),
        "briefed": person.briefed,
        # Names the browser's outbox. It outlives a link, so a new link delivers what is left.
        "outbox": f"{store.meta('uid')}-{person.id}",
    }


def sync(store: Campaign | Study, person: Person, events: Sequence[Envelope]) -> Json:
    """Apply events in order, each at most once, and return the person's work as it then stands.

    Once this returns, every event is on disk, or listed in `refused` with the reason, or counted in
    `overtaken` because the person has since acted on that item on another device.
    """
    received = time.time()
    desk = _desk(store, person)
    refused, overtaken = [], 0
    with store.writing():
        for envelope in events:
            if not _is_new(store, person, envelope):
                continue
            try:
                event = validated(Event, envelope.model_dump())
                at = event.time(received)
                if event.kind == "briefed":
                    mark_briefed(store, person)
                elif acts.is_overtaken(store, person, event, at):
                    desk.set_aside(event)
                    overtaken += 1
                else:
                    desk.apply(event, at)
                    acts.record(store, person, event, at)
            except TinyrelError as error:
                refused.append(str(error))
        work = desk.work()
    return work | {"refused": refused, "overtaken": overtaken, "now": time.time()}


def _desk(store: Campaign | Study, person: Person) -> _Desk:
    if isinstance(store, Study):
        return ParticipantDesk(store, person)
    return LeadDesk(store, person) if person.lead else AnnotatorDesk(store, person)


def _is_new(store: Campaign | Study, person: Person, envelope: Envelope) -> bool:
    """Whether this is an event's first delivery. Takes a receipt for it."""
    receipt = (person.id, envelope.id)
    return store.sql.execute("INSERT OR IGNORE INTO receipts VALUES (?, ?)", receipt).rowcount > 0
