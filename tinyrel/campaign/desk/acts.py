"""Of a person's acts on one item the later one wins, whichever device delivers first."""

import time

from tinyrel.campaign.database import Database
from tinyrel.campaign.desk.messages import Event
from tinyrel.campaign.people import Person


def is_overtaken(store: Database, person: Person, event: Event, at: float) -> bool:
    """Whether the person acted on the event's item again after `at`, on another device."""
    if not event.is_about_an_item:
        return False
    # One device delivers its events in order, so they need no comparing.
    last = store.value(
        "SELECT at FROM acts WHERE person = ? AND item = ? AND device IS NOT ?",
        *(person.id, event.item, event.device),
    )
    # A time in the future means that the server's clock was set back, and proves nothing.
    return last is not None and at < last <= time.time()


def record(store: Database, person: Person, event: Event, at: float) -> None:
    if event.is_about_an_item:
        act = (person.id, event.item, at, event.device)
        store.rows("INSERT OR REPLACE INTO acts VALUES (?, ?, ?, ?)", *act)
