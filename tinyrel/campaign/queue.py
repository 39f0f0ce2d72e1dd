"""Who is asked about what. The whole order of work is decided here.

A person holds a few items on lease. The next ones are those that the lead sent to the front. The
rest are taken from groups short of their target before full groups, then by fewest votes still
needed, then by place: a model's picks, if there are any, and then the starting order, which is
random. Items that others hold come last, so an idle browser delays nobody.

An item that is screened, or that a model picked, is on trial: it goes to one person first. If that
vote rejects it or names a full class, it is put aside with the full groups, so that an unwanted
item costs one vote and not a quorum.
"""

import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinyrel.campaign.people import Person
from tinyrel.campaign.store import UNTOUCHED, Campaign, Item
from tinyrel.instance import Instance
from tinyrel.schema import REJECT, Group
from tinyrel.selection import is_surplus

HAND = 16
# Finding items costs about the same for one as for several, so a hand is refilled in batches.
_REFILL_BELOW = 11
# Voting on what someone else holds may waste a vote, so few such items are held at once.
_SHARED_HAND = 3
# The keys change meaning with the group, so a group's items come in runs.
RUN = 20

ON_TRIAL = "(chosen IN ('model', 'screened') AND NOT sampled AND priority = 0)"
"""The condition for an item whose first vote says whether it is worth more."""

_UNSEEN = "NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id AND person = :person)"
_NOT_IN_HAND = "NOT EXISTS (SELECT 1 FROM leases WHERE item = items.id AND person = :person)"
_HOLDERS = "(SELECT count(*) FROM leases WHERE item = items.id AND expires > :now)"
# Fewer people hold the item than there are votes to ask for.
_FREE = (
    f"CASE WHEN :puts_aside AND needed = :agree AND {ON_TRIAL} THEN 1 ELSE needed END > {_HOLDERS}"
)
_FREE_OR_HELD = "TRUE"
_HIGHEST_PRIORITY = "highest priority"


class _Line(NamedTuple):
    """A part of the queue."""

    group: str
    first_vote: str
    """The one vote that its items on trial have had, or "" for all other items."""


class _Offer(NamedTuple):
    """An item that a person could be dealt. Offers sort in the order of work."""

    needed: int
    place: int
    number: int
    group: str


def starting_ranks(candidates: Sequence[Instance], rng: np.random.Generator) -> list[int]:
    """Ranks for new candidates. Groups take turns, each in random order with its surplus last.

    A better score earns no earlier place, or the dataset would be the tidiest part of its source.
    """
    shuffled = rng.permutation(len(candidates)).tolist()
    shuffled.sort(key=lambda index: is_surplus(candidates[index]))
    seen: Counter[str] = Counter()
    turns: dict[int, tuple[int, str]] = {}
    for index in shuffled:
        group = candidates[index].group or ""
        turns[index] = (seen[group] // RUN, group)
        seen[group] += 1
    ranks: list[int] = np.argsort(sorted(shuffled, key=turns.__getitem__)).tolist()
    return ranks


def deal(campaign: Campaign, person: Person, size: int = HAND) -> list[Item]:
    """The items that a person should label next, in order. Empty only if no work is left for them.

    Renews their leases, and takes back items that no longer need a vote.
    """
    with campaign.writing():
        campaign.rows(
            "DELETE FROM leases WHERE person = ? AND "
            "(SELECT needed = 0 AND state != 'gold' FROM items WHERE id = item)",
            person.id,
        )
        campaign.rows(
            "UPDATE leases SET expires = ? WHERE person = ?", _expiry(campaign), person.id
        )
        held = campaign.value("SELECT count(*) FROM leases WHERE person = ?", person.id)
        if held < min(size, _REFILL_BELOW):
            _refill(campaign, person, held, size)
        rows = campaign.rows(
            "SELECT item, record FROM leases JOIN items ON items.id = item "
            "WHERE person = ? ORDER BY leases.id LIMIT ?",
            *(person.id, size),
        )
    return [campaign.item_from(*row) for row in rows]


def lease(campaign: Campaign, person: Person, numbers: Sequence[int]) -> None:
    _lease_until(campaign, person, numbers, _expiry(campaign))


def _lease_until(
    campaign: Campaign, person: Person, numbers: Sequence[int], expires: float
) -> None:
    campaign.sql.executemany(
        "INSERT OR IGNORE INTO leases VALUES (NULL, ?, ?, ?)",
        [(number, person.id, expires) for number in numbers],
    )


def put_first(campaign: Campaign, numbers: Sequence[int]) -> None:
    """Put items ahead of all others. The caller recounts them in the same transaction."""
    if not numbers:
        return
    priority = highest_priority(campaign) + 1
    campaign.set_meta(_HIGHEST_PRIORITY, priority)
    campaign.sql.executemany(
        "UPDATE items SET priority = ? WHERE id = ?", [(priority, number) for number in numbers]
    )
    # Every hand is dealt anew. A vote on the sentence that is on screen counts all the same.
    campaign.rows("DELETE FROM leases")


def highest_priority(campaign: Campaign) -> int:
    """A number that grows whenever items are put first."""
    return campaign.meta(_HIGHEST_PRIORITY) or 0


def is_full(campaign: Campaign, group: Group, label: str, target: int) -> bool:
    query = (
        "SELECT 1 FROM items WHERE state = 'accepted' AND grp = ? AND label = ? LIMIT 1 OFFSET ?"
    )
    return bool(campaign.value(query, group.name, label, target - 1))


def _expiry(campaign: Campaign) -> float:
    return time.time() + campaign.settings.lease_seconds


def _refill(campaign: Campaign, person: Person, held: int, size: int) -> None:
    if offers := _at_the_front(campaign, person, size - held):
        _lease_with_gold(campaign, person, offers)
        held += len(offers)
    wanted, put_aside = _lines(campaign)
    shared = min(size, _SHARED_HAND)
    for lines, condition, up_to in (
        (wanted, _FREE, size),
        (put_aside, _FREE, size),
        (wanted, _FREE_OR_HELD, shared),
        (put_aside, _FREE_OR_HELD, shared),
    ):
        if held < up_to and (offers := _best(campaign, person, lines, condition, up_to - held)):
            _record_choice(campaign, offers)
            _lease_with_gold(campaign, person, offers)
            held += len(offers)


def _at_the_front(campaign: Campaign, person: Person, count: int) -> list[_Offer]:
    rows = campaign.sql.execute(
        "SELECT needed, place, id, grp FROM items INDEXED BY items_at_the_front "
        f"WHERE priority > 0 AND needed > 0 AND {_UNSEEN} AND {_NOT_IN_HAND} "
        f"AND needed > {_HOLDERS} ORDER BY priority DESC, needed, grp, place LIMIT :count",
        {"person": person.id, "now": time.time(), "count": count},
    )
    return [_Offer(*row) for row in rows]


def _lines(campaign: Campaign) -> tuple[list[_Line], list[_Line]]:
    """The parts of the queue that can still fill a class, and the others."""
    settings = campaign.settings
    wanted: list[_Line] = []
    put_aside: list[_Line] = []
    for group in campaign.schema.groups:
        labels = [label.name for label in group.labels]
        short = [name for name in labels if not is_full(campaign, group, name, settings.target)]
        for vote in ("", *labels, REJECT):
            can_fill = vote in short if vote and settings.puts_aside else bool(short)
            (wanted if can_fill else put_aside).append(_Line(group.name, vote))
    return wanted, put_aside


def _best(
    campaign: Campaign, person: Person, lines: Sequence[_Line], condition: str, count: int
) -> list[_Offer]:
    query = (
        "SELECT needed, place, id, grp FROM items INDEXED BY items_to_ask "
        "WHERE grp = :group AND first_vote = :first_vote AND needed > 0 "
        f"AND {_UNSEEN} AND {_NOT_IN_HAND} AND {condition} ORDER BY needed, place LIMIT :count"
    )
    agree = campaign.schema.quorum.agree
    values = {"person": person.id, "now": time.time(), "count": count}
    values |= {"puts_aside": campaign.settings.puts_aside, "agree": agree}
    offers = sorted(
        _Offer(*row)
        for line in lines
        for row in campaign.sql.execute(query, values | line._asdict())
    )
    current = campaign.value(
        "SELECT grp FROM leases JOIN items ON items.id = item WHERE person = ? "
        "ORDER BY leases.id DESC LIMIT 1",
        person.id,
    )
    turns = list(dict.fromkeys([current, *(offer.group for offer in offers)]))

    def turn(offer: _Offer) -> int:
        # What is begun or picked is sorted into runs, starting with the group that ends the hand.
        # The rest follows in the starting order, which has runs of its own.
        is_begun_or_picked = offer.needed < agree or offer.place < 0
        return turns.index(offer.group) if is_begun_or_picked else len(turns)

    return sorted(offers, key=turn)[:count]


def _record_choice(campaign: Campaign, offers: Sequence[_Offer]) -> None:
    """Note how the items came to be asked about, unless they were picked or dealt before."""
    screening = campaign.settings.selection == "screened"
    campaign.sql.executemany(
        "UPDATE items SET chosen = CASE WHEN ? AND NOT sampled THEN 'screened' ELSE 'random' END "
        f"WHERE id = ? AND chosen = 'order' AND {UNTOUCHED}",
        [(screening, offer.number) for offer in offers],
    )


def _lease_with_gold(campaign: Campaign, person: Person, offers: Sequence[_Offer]) -> None:
    """Lease the items in order, with gold checks at even gaps among them."""
    gap = campaign.settings.gold_every - 1
    since = _items_since_gold(campaign, person, gap)
    expires = _expiry(campaign)
    for offer in offers:
        if since >= gap:
            _lease_until(campaign, person, _next_gold(campaign, person, offer.group), expires)
            since = 0
        _lease_until(campaign, person, [offer.number], expires)
        since += 1


def _items_since_gold(campaign: Campaign, person: Person, most: int) -> int:
    """How many items the person has held or answered since a gold check, or at least `most`."""
    newest_first = campaign.rows(
        "SELECT state FROM leases JOIN items ON items.id = item "
        "WHERE person = ? ORDER BY leases.id DESC",
        person.id,
    ) + campaign.rows(
        "SELECT state FROM responses JOIN items ON items.id = item "
        "WHERE person = ? ORDER BY at DESC, responses.id DESC LIMIT ?",
        *(person.id, most),
    )
    states = [state for (state,) in newest_first]
    return states.index("gold") if "gold" in states else len(states)


def _next_gold(campaign: Campaign, person: Person, group: str) -> list[int]:
    """A gold check that is new to the person, if there is one. From this group if possible."""
    rows = campaign.sql.execute(
        f"SELECT id FROM items WHERE state = 'gold' AND {_UNSEEN} AND {_NOT_IN_HAND} "
        "ORDER BY grp != :group, rank LIMIT 1",
        {"person": person.id, "group": group},
    )
    return [number for (number,) in rows]
