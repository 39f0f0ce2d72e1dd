"""Listing, correcting and removing gold checks. `add_candidates` adds them."""

from collections.abc import Iterable
from typing import NamedTuple

from tinyrel.campaign.consensus import Answer, Spans, answer_for, answered, spans_of
from tinyrel.campaign.items import remove_items
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import label_named
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance


class GoldCheck(NamedTuple):
    number: int
    instance: Instance
    """With the label and mentions of the right answer."""
    seen: int
    """How many annotators have answered it."""
    right: int


def gold_checks(campaign: Campaign) -> list[GoldCheck]:
    """Every gold check, oldest first."""
    rows = campaign.rows(
        "SELECT items.id, record, items.label, items.spans, count(votes.id), "
        "total(votes.label = items.label AND votes.spans = items.spans) "
        "FROM items LEFT JOIN votes ON item = items.id WHERE state = 'gold' "
        "GROUP BY items.id ORDER BY items.id"
    )
    checks = []
    for number, record, label, spans, seen, right in rows:
        instance = answered(
            campaign.item_from(number, record).candidate, Answer.from_row(label, spans)
        )
        checks.append(GoldCheck(number, instance, seen, int(right)))
    return checks


def change_gold(campaign: Campaign, number: int, label: str, spans: Spans | None = None) -> bool:
    """Correct a check's right answer, and say whether it was different.

    The label is a name, a title or `reject`. The mentions stay unless `spans` are given.
    Annotators' scores follow, for the answers that they have already given too.
    """
    with campaign.writing():
        item, old = campaign.item(number), _right_answer(campaign, number)
        spans = spans or spans_of(answered(item.candidate, old))
        new = answer_for(item.candidate, item.group, label_named(item.group, label), spans)
        if new != old:
            campaign.rows(
                "UPDATE items SET label = ?, spans = ? WHERE id = ?", *new.to_row(), number
            )
            campaign.log("change gold", item=number, detail=f"{old.label} to {new.label}")
    return new != old


def remove_gold(campaign: Campaign, numbers: Iterable[int]) -> None:
    """Remove checks, all or none. Answers to them leave the scores, and stay in the history."""
    numbers = sorted(set(numbers))
    with campaign.writing():
        for number in numbers:
            answer = _right_answer(campaign, number)
            candidate = campaign.item(number).candidate
            campaign.log("remove gold", item=number, detail=f"{answer.label} | {candidate.text}")
            campaign.rows("DELETE FROM aliases WHERE key = ?", candidate.id)
        remove_items(campaign, numbers)


def _right_answer(campaign: Campaign, number: int) -> Answer:
    rows = campaign.rows("SELECT label, spans FROM items WHERE id = ? AND state = 'gold'", number)
    if not rows:
        raise TinyrelError(f"{campaign.item(number).candidate.id} is not a gold check")
    return Answer.from_row(*rows[0])
