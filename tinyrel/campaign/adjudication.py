"""What the annotators could not decide or a model doubts, and the lead's rulings on it."""

from typing import NamedTuple

from tinyrel.campaign.consensus import (
    Answer,
    Offsets,
    Spans,
    answer_for,
    answered,
    spans_of,
    to_spans,
)
from tinyrel.campaign.people import Person
from tinyrel.campaign.steering import Doubt, latest_advice
from tinyrel.campaign.store import Campaign, Item
from tinyrel.campaign.vote_tables import label_named
from tinyrel.campaign.votes import outcome_of, recount
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import REJECT

# Open, but everyone who still has a link has voted on it or skipped it. Looking among the first
# such person's responses spares a pass over all the items.
_STALLED = """
    WITH active AS (SELECT id FROM people WHERE token_hash IS NOT NULL AND NOT lead)
    SELECT items.id FROM responses AS first CROSS JOIN items ON items.id = first.item
    WHERE first.person = (SELECT min(id) FROM active) AND state = 'open' AND NOT EXISTS (
        SELECT 1 FROM active WHERE NOT EXISTS (
            SELECT 1 FROM responses WHERE item = items.id AND person = active.id))
"""
_STILL_ACCEPTED = "SELECT 1 FROM items WHERE id = ? AND state = 'accepted' AND label = ?"


class Response(NamedTuple):
    annotator: str
    answer: Answer | None
    """None for a skip."""
    note: str


class Review(NamedTuple):
    item: int
    instance: Instance
    """With the label that the lead gave it."""
    before: str | None
    """The label that its quorum had given it. An older campaign may not know."""

    @property
    def kept(self) -> bool:
        return self.before == self.instance.label


def disputes(campaign: Campaign) -> list[int]:
    """The unresolved items, then open ones that nobody with a link is left to vote on."""
    unresolved = campaign.rows("SELECT id FROM items WHERE state = 'unresolved' ORDER BY id")
    return [number for (number,) in unresolved + sorted(campaign.rows(_STALLED))]


def doubts(campaign: Campaign) -> list[Doubt]:
    """The model's latest doubts, less those that a vote or a review has since answered."""
    stands = (
        f"{_STILL_ACCEPTED} AND NOT EXISTS (SELECT 1 FROM rulings WHERE item = items.id AND review)"
    )
    found = latest_advice(campaign).doubts
    return [doubt for doubt in found if campaign.value(stands, doubt.item, doubt.label)]


def rulings(campaign: Campaign) -> list[tuple[int, Answer]]:
    """The items that stand as the lead settled them, newest first."""
    rows = campaign.rows(
        "SELECT item, rulings.label, rulings.spans FROM rulings JOIN items ON items.id = item "
        "WHERE NOT review AND state = 'adjudicated' ORDER BY rulings.id DESC"
    )
    return [(number, Answer.from_row(label, spans)) for number, label, spans in rows]


def reviews(campaign: Campaign) -> list[Review]:
    """Every review that stands, newest first."""
    rows = campaign.rows(
        "SELECT item, record, rulings.label, rulings.spans, accepted_label "
        "FROM rulings CROSS JOIN items ON items.id = item WHERE review ORDER BY rulings.id DESC"
    )
    found = []
    for number, record, label, spans, before in rows:
        candidate = campaign.item_from(number, record).candidate
        found.append(Review(number, answered(candidate, Answer.from_row(label, spans)), before))
    return found


def has_settled_instances(campaign: Campaign) -> bool:
    """Whether including the adjudicated items would add any to the dataset."""
    query = "SELECT 1 FROM items WHERE state = 'adjudicated' AND label != ? LIMIT 1"
    return bool(campaign.value(query, REJECT))


def responses_to(campaign: Campaign, number: int) -> list[Response]:
    rows = campaign.rows(
        "SELECT name, label, spans, note FROM responses JOIN people ON people.id = person "
        "WHERE item = ? ORDER BY responses.id",
        number,
    )
    return [
        Response(name, Answer.from_row(label, spans) if label else None, note)
        for name, label, spans, note in rows
    ]


def latest_notes(campaign: Campaign, count: int) -> list[tuple[Item, str, str]]:
    """The item, annotator and text of the newest notes."""
    rows = campaign.rows(
        "SELECT item, name, note FROM responses JOIN people ON people.id = person "
        "WHERE note != '' ORDER BY at DESC LIMIT ?",
        count,
    )
    return [(campaign.item(number), name, note) for number, name, note in rows]


def settle(
    campaign: Campaign,
    lead: Person,
    number: int,
    label: str,
    offsets: Offsets | None = None,
    *,
    spans: Spans | None = None,
) -> None:
    """Rule on an item that the votes have not decided. It is marked as adjudicated."""
    item = campaign.item(number)
    answer = answer_for(item.candidate, item.group, label, to_spans(offsets) if offsets else spans)
    with campaign.writing():
        state = campaign.value("SELECT state FROM items WHERE id = ?", number)
        if state in {"accepted", "rejected", "gold"}:
            raise TinyrelError(f"{item.candidate.id} is already {state}, and takes no ruling")
        _rule(campaign, lead, number, answer, "settle")


def as_accepted(campaign: Campaign, number: int) -> Instance:
    """The item with the label and mentions that its quorum gave it."""
    candidate = campaign.item(number).candidate
    votes = campaign.rows("SELECT label, spans FROM votes WHERE item = ? ORDER BY id", number)
    answers = [Answer.from_row(*vote) for vote in votes]
    earlier_quorum = campaign.value("SELECT earlier_quorum FROM items WHERE id = ?", number)
    (state, agreed, _), _ = outcome_of(answers, campaign.schema.quorum, earlier_quorum)
    if state != "accepted" or agreed is None or campaign.is_gold(number):
        raise TinyrelError(f"{candidate.id} was not accepted, so it cannot be reviewed")
    return answered(candidate, agreed)


def review(campaign: Campaign, lead: Person, number: int, label: str) -> Review:
    """Keep an accepted item's label, or overrule it, which marks the item as adjudicated.

    The label is a name, a title or `reject`. A kept item still follows its votes: the review
    lapses when one of the votes for that label changes.
    """
    item = campaign.item(number)
    with campaign.writing():
        accepted = as_accepted(campaign, number)
        name = label_named(item.group, label)
        answer = answer_for(item.candidate, item.group, name, spans_of(accepted))
        _rule(campaign, lead, number, answer, "review", accepted.label)
    return Review(number, answered(item.candidate, answer), accepted.label)


def review_doubt(campaign: Campaign, lead: Person, doubt: Doubt, label: str) -> Review:
    """As `review`, but refused if the item no longer has the label that was doubted."""
    with campaign.writing():
        if not campaign.value(_STILL_ACCEPTED, doubt.item, doubt.label):
            raise TinyrelError("the item's label has changed since it was doubted")
        return review(campaign, lead, doubt.item, label)


def unsettle(campaign: Campaign, lead: Person, number: int) -> None:
    """Withdraw a ruling or a review."""
    campaign.item(number)
    with campaign.writing():
        _rule(campaign, lead, number, None, "withdraw ruling")


def _rule(
    campaign: Campaign,
    lead: Person,
    number: int,
    answer: Answer | None,
    action: str,
    accepted_label: str | None = None,
) -> None:
    if not lead.lead:
        raise TinyrelError("only the lead can settle items")
    campaign.rows("DELETE FROM rulings WHERE item = ?", number)
    if answer:
        campaign.rows(
            "INSERT INTO rulings (item, label, spans, review, accepted_label) "
            "VALUES (?, ?, ?, ?, ?)",
            *(number, *answer.to_row(), action == "review", accepted_label),
        )
    detail = " | ".join(filter(None, answer.to_row())) if answer else ""
    campaign.log(action, lead.id, number, detail)
    recount(campaign, number)
