"""Who is asked about what. The whole order of work is decided here.

A person holds a few items on lease. The next ones are taken from groups short of their target
before full groups, then by fewest votes still needed, then by place: a model's picks, if there are
any, and then the starting order. Items that others hold come last, so an idle browser delays
nobody.

A model's pick goes to one person first. If that vote rejects it or names a full class, it waits
with the full groups, so that a miss costs one vote and not a quorum.
"""

import time
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.people import Person
from tinyrel.campaign.store import Campaign, Item
from tinyrel.instance import Instance
from tinyrel.schema import Group

HAND = 16
# Finding items costs about the same for one as for several, so a hand is refilled in batches.
_REFILL_BELOW = 11
# Voting on what someone else holds may waste a vote, so few such items are held at once.
_SHARED_HAND = 3
# The keys change meaning with the group, so a group's items come in runs.
RUN = 20

ON_TRIAL = "(chosen = 'model' AND NOT sampled)"
"""The condition for an item whose first vote says whether it is worth more."""

_UNSEEN = "NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id AND person = :person)"
_NOT_IN_HAND = "NOT EXISTS (SELECT 1 FROM leases WHERE item = items.id AND person = :person)"
_FREE = (
    f"CASE WHEN :steer AND needed = :agree AND {ON_TRIAL} THEN 1 ELSE needed END "
    "> (SELECT count(*) FROM leases WHERE item = items.id AND expires > :now)"
)

_Line = tuple[str, str]
"""A part of the queue: a group, and the first vote of its items on trial or else ""."""


def starting_ranks(candidates: Sequence[Instance], rng: np.random.Generator) -> list[int]:
    """Ranks for new candidates. Groups take turns, each with its best-scored candidates first.

    Ties fall at random, because a labelled source is often sorted by its answers.
    """
    scores = [c.extra.get("score") for c in candidates]
    costs = [-score if isinstance(score, int | float) else 0 for score in scores]
    seen: Counter[str] = Counter()
    places: list[tuple[int, str, int, int]] = []
    for index in sorted(rng.permutation(len(candidates)).tolist(), key=costs.__getitem__):
        group = candidates[index].group or ""
        places.append((seen[group] // RUN, group, len(places), index))
        seen[group] += 1
    ranks: list[int] = np.argsort([place[-1] for place in sorted(places)]).tolist()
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
    expires = _expiry(campaign)
    campaign.sql.executemany(
        "INSERT OR IGNORE INTO leases VALUES (NULL, ?, ?, ?)",
        [(number, person.id, expires) for number in numbers],
    )


def _expiry(campaign: Campaign) -> float:
    return time.time() + campaign.settings.lease_seconds


def _refill(campaign: Campaign, person: Person, held: int, size: int) -> None:
    first, last = _lines(campaign)
    shared = min(size, _SHARED_HAND)
    tiers = ((first, _FREE, size), (last, _FREE, size), (first, "1", shared), (last, "1", shared))
    dealt: list[int] = []
    for lines, condition, up_to in tiers:
        if (count := up_to - held - len(dealt)) > 0:
            numbers = _best(campaign, person, lines, condition, count)
            lease(campaign, person, numbers)
            dealt += numbers
    if dealt:
        gold = _gold_due(campaign, person, dealt[-1], campaign.settings.gold_every)
        lease(campaign, person, gold)


def _lines(campaign: Campaign) -> tuple[list[_Line], list[_Line]]:
    """The parts of the queue that can still fill a class, and the others."""
    settings = campaign.settings
    first: list[_Line] = []
    last: list[_Line] = []
    for group in campaign.schema.groups:
        labels = [label.name for label in group.labels]
        short = [name for name in labels if not is_full(campaign, group, name, settings.target)]
        for vote in ("", *labels, REJECT):
            wanted = vote in short if vote and settings.steer else bool(short)
            (first if wanted else last).append((group.name, vote))
    return first, last


def is_full(campaign: Campaign, group: Group, label: str, target: int) -> bool:
    query = (
        "SELECT 1 FROM items WHERE state = 'accepted' AND grp = ? AND label = ? LIMIT 1 OFFSET ?"
    )
    return bool(campaign.value(query, group.name, label, target - 1))


def _best(
    campaign: Campaign, person: Person, lines: Sequence[_Line], condition: str, count: int
) -> list[int]:
    query = (
        "SELECT needed, place, id, grp FROM items INDEXED BY items_to_ask "
        "WHERE grp = :group AND first_vote = :vote AND needed > 0 "
        f"AND {_UNSEEN} AND {_NOT_IN_HAND} AND {condition} ORDER BY needed, place LIMIT :count"
    )
    agree = campaign.schema.quorum.agree
    values = {"person": person.id, "now": time.time(), "count": count}
    values |= {"steer": campaign.settings.steer, "agree": agree}
    found = sorted(
        row
        for group, vote in lines
        for row in campaign.sql.execute(query, values | {"group": group, "vote": vote})
    )
    # What is begun or picked is sorted into runs, starting with the group that ends the hand.
    current = campaign.value(
        "SELECT grp FROM leases JOIN items ON items.id = item WHERE person = ? "
        "ORDER BY leases.id DESC LIMIT 1",
        person.id,
    )
    turns = list(dict.fromkeys([current, *(group for *_, group in found)]))
    found.sort(key=lambda row: turns.index(row[3]) if row[0] < agree or row[1] < 0 else len(turns))
    return [number for _, _, number, _ in found[:count]]


def _gold_due(campaign: Campaign, person: Person, after: int, every: int) -> list[int]:
    """The gold checks that the person is owed, from the group of item `after` if possible."""
    values = {"person": person.id, "every": every, "after": after, "most": HAND // every + 1}
    rows = campaign.sql.execute(
        f"""
        SELECT id FROM items WHERE state = 'gold' AND {_UNSEEN} AND {_NOT_IN_HAND}
        ORDER BY grp != (SELECT grp FROM items WHERE id = :after), rank
        LIMIT max(0, min(:most,
            ((SELECT count(*) FROM responses WHERE person = :person)
             + (SELECT count(*) FROM leases WHERE person = :person)) / :every
            - (SELECT count(*) FROM items
               WHERE state = 'gold' AND NOT ({_UNSEEN} AND {_NOT_IN_HAND}))
        ))
        """,
        values,
    )
    return [number for (number,) in rows]
