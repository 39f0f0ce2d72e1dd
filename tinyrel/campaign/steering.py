"""What a model may know of a campaign, and how its advice enters the queue.

The model only reads. In greedy selection (active learning), its picks are a short list ahead of the
starting order, so if it stops, the list runs out and the campaign carries on in random order.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import orjson

from tinyrel.campaign.store import UNTOUCHED, Campaign, Item

Chosen = Literal["model", "random"]

# Picks count up from here, which keeps them in order and ahead of every starting rank.
_FIRST_PLACE = -(2**40)


class Pick(NamedTuple):
    item: int
    chosen: Chosen


class LastPick(NamedTuple):
    made: int
    """How many picks have been made."""
    group: str
    """Of the latest pick, or "" before the first."""


class Doubt(NamedTuple):
    """An accepted item to which the model, without having seen it, gives another answer."""

    item: int
    label: str
    guess: str
    probability: float
    """Of the guess."""


@dataclass(frozen=True)
class Advice:
    picks: list[Pick] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    examples: int = 0
    """How many items the model learnt from."""
    failure: str | None = None
    """Why the model gave no advice."""


@dataclass
class Standing:
    """Where the items of one group stand, by number."""

    accepted: dict[int, str] = field(default_factory=dict)
    known: dict[int, str] = field(default_factory=dict)
    """The answers to rejected and adjudicated items and to gold checks."""
    reviewed: set[int] = field(default_factory=set)
    """Accepted items that the lead has confirmed."""
    voted: dict[int, Counter[str]] = field(default_factory=dict)
    """The votes so far on open items."""
    held: list[int] = field(default_factory=list)
    """Dealt to someone, with no vote yet."""
    waiting: list[int] = field(default_factory=list)
    """Picked, and not dealt yet."""
    unasked: list[int] = field(default_factory=list)
    """The rest, in the starting order."""


def items_after(campaign: Campaign, number: int, count: int) -> list[Item]:
    """Items never change or go, so a model need read each one only once."""
    query = "SELECT id, record FROM items WHERE id > ? ORDER BY id LIMIT ?"
    return [campaign.item_from(*row) for row in campaign.rows(query, number, count)]


def standings(campaign: Campaign) -> dict[str, Standing]:
    groups = {group.name: Standing() for group in campaign.schema.groups}
    with campaign.reading():
        for group, number, state, label in campaign.sql.execute(
            "SELECT grp, id, state, label FROM items WHERE label IS NOT NULL"
        ):
            (groups[group].accepted if state == "accepted" else groups[group].known)[number] = label
        for group, number in campaign.rows(
            "SELECT grp, item FROM rulings CROSS JOIN items ON items.id = item "
            "WHERE state = 'accepted' AND review"
        ):
            groups[group].reviewed.add(number)
        for group, number, label in campaign.sql.execute(
            "SELECT grp, item, votes.label FROM items CROSS JOIN votes ON item = items.id "
            "WHERE state = 'open'"
        ):
            groups[group].voted.setdefault(number, Counter())[label] += 1
        leased = {number for (number,) in campaign.rows("SELECT item FROM leases")}
        for name, standing in groups.items():
            for number, place in campaign.sql.execute(
                "SELECT id, place FROM items INDEXED BY items_to_ask "
                "WHERE grp = ? AND first_vote = '' AND needed > 0 AND needed = ? "
                "AND NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id) ORDER BY place",
                (name, campaign.schema.quorum.agree),
            ):
                if number in leased:
                    standing.held.append(number)
                else:
                    (standing.waiting if place < 0 else standing.unasked).append(number)
    return groups


def last_pick(campaign: Campaign) -> LastPick:
    rows = campaign.rows("SELECT place, grp FROM items WHERE place < 0 ORDER BY place DESC LIMIT 1")
    return LastPick(rows[0][0] - _FIRST_PLACE, rows[0][1]) if rows else LastPick(0, "")


def latest_change(campaign: Campaign) -> int:
    """A number that grows whenever there may be something new to learn. 0 before any vote."""
    query = "SELECT max(id) FROM history WHERE EXISTS (SELECT 1 FROM responses)"
    with campaign.reading():
        return campaign.value(query) or 0


def follow(campaign: Campaign, advice: Advice) -> None:
    """Queue the picks that nobody has been dealt meanwhile, and keep the rest for the lead."""
    with campaign.writing():
        if campaign.settings.steer:
            made = last_pick(campaign).made
            campaign.sql.executemany(
                "UPDATE items SET place = ?, chosen = ? "
                f"WHERE id = ? AND place >= 0 AND {UNTOUCHED}",
                [
                    (_FIRST_PLACE + count, chosen, number)
                    for count, (number, chosen) in enumerate(advice.picks, made + 1)
                ],
            )
        campaign.set_meta(
            "advice",
            {
                "doubts": [list(doubt) for doubt in advice.doubts],
                "examples": advice.examples,
                "failure": advice.failure,
            },
        )


def latest_advice(campaign: Campaign) -> Advice:
    """What `follow` kept, which is all but the picks."""
    kept = orjson.loads(campaign.value("SELECT value FROM meta WHERE key = 'advice'") or "{}")
    doubts = [Doubt(*doubt) for doubt in kept.get("doubts", [])]
    return Advice([], doubts, kept.get("examples", 0), kept.get("failure"))
