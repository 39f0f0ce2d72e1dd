"""Casting, skipping and taking back votes. Each change recounts its item in one transaction."""

import time
from typing import NamedTuple

from tinyrel.campaign.consensus import (
    Answer,
    Offsets,
    Outcome,
    Spans,
    answer_for,
    decide,
    parse_quorum,
    to_spans,
)
from tinyrel.campaign.people import Person
from tinyrel.campaign.queue import ON_TRIAL, lease
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.schema import Quorum

MAX_NOTE_LENGTH = 1000
_NO_ANSWER = (None, "")

IMPORTED = "import vote"
"""The history's word for a vote that was made elsewhere."""


class Given(NamedTuple):
    """A person's response to an item."""

    item: int
    answer: Answer | None
    """None for a skip."""
    note: str
    at: float


def cast_vote(
    campaign: Campaign,
    person: Person,
    number: int,
    label: str | None,
    *,
    spans: Spans | None = None,
    offsets: Offsets | None = None,
    note: str = "",
    seconds: float | None = None,
    at: float | None = None,
) -> None:
    """Vote for a label or `reject`, or skip with None, in place of the person's earlier response.

    Swapped or mended mentions are given as `spans`, or as `offsets`.
    A vote is kept even if its lease ran out or the item was decided meanwhile. `seconds` is the
    time spent on the item, and `at` is when the person voted, if that was not just now.
    """
    item = campaign.item(number)
    spans = to_spans(offsets) if offsets else spans
    answer = None if label is None else answer_for(item.candidate, item.group, label, spans)
    action = "skip" if label is None else "vote"
    with campaign.writing():
        record(campaign, person, number, answer, note, seconds, action, at)
        recount(campaign, number)


def retract(campaign: Campaign, person: Person, number: int) -> None:
    """Take back a vote or a skip. The item returns to the person's hand."""
    with campaign.writing():
        if campaign.sql.execute(
            "DELETE FROM responses WHERE item = ? AND person = ?", (number, person.id)
        ).rowcount:
            campaign.log("undo", person.id, number)
            recount(campaign, number)
            lease(campaign, person, [number])


def skipped(campaign: Campaign, person: Person) -> list[int]:
    """The items that the person skipped and that still need a vote."""
    rows = campaign.rows(
        "SELECT item FROM responses JOIN items ON items.id = item "
        "WHERE person = ? AND responses.label IS NULL AND needed > 0 ORDER BY responses.id",
        person.id,
    )
    return [number for (number,) in rows]


def latest(campaign: Campaign, person: Person, count: int) -> list[Given]:
    """The person's last votes and skips, newest first."""
    return _given(campaign, "person = ? ORDER BY at DESC, id DESC LIMIT ?", person.id, count)


def response_to(campaign: Campaign, person: Person, number: int) -> Given | None:
    return next(iter(_given(campaign, "person = ? AND item = ?", person.id, number)), None)


def _given(campaign: Campaign, condition: str, *parameters: object) -> list[Given]:
    rows = campaign.rows(
        f"SELECT item, label, spans, note, at FROM responses WHERE {condition}", *parameters
    )
    return [
        Given(number, Answer.from_row(label, spans) if label else None, note, at)
        for number, label, spans, note, at in rows
    ]


def vote_count(campaign: Campaign, person: Person) -> int:
    # Each of the two counts is answered by an index alone.
    count: int = campaign.value(
        "SELECT (SELECT count(*) FROM responses WHERE person = ?) "
        "- (SELECT count(*) FROM responses WHERE person = ? AND label IS NULL)",
        *(person.id, person.id),
    )
    return count


def record(
    campaign: Campaign,
    person: Person,
    number: int,
    answer: Answer | None,
    note: str,
    seconds: float | None,
    action: str,
    at: float | None = None,
) -> None:
    """Store a response and its history. The caller recounts the item in the same transaction."""
    if person.lead:
        raise TinyrelError(f"{person.name} sees everyone's votes, and so cannot vote")
    if len(note) > MAX_NOTE_LENGTH:
        raise TinyrelError(f"a note may have at most {MAX_NOTE_LENGTH} characters")
    label, spans = answer.to_row() if answer else _NO_ANSWER
    whose = (number, person.id)
    # An edited vote keeps its place in the order of arrival, but a skip never had one.
    campaign.rows("DELETE FROM responses WHERE item = ? AND person = ? AND label IS NULL", *whose)
    campaign.rows(
        "INSERT INTO responses VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (item, person) DO "
        "UPDATE SET label = excluded.label, spans = excluded.spans, note = excluded.note, "
        "at = excluded.at",
        *(*whose, label, spans, note, seconds, time.time() if at is None else at),
    )
    campaign.rows("DELETE FROM leases WHERE item = ? AND person = ?", *whose)
    campaign.log(action, person.id, number, " | ".join(filter(None, (label, spans, note))))


def recount(campaign: Campaign, number: int) -> None:
    """Derive an item's state from its votes and the lead's ruling."""
    [(state, sampled, on_trial, earlier_quorum)] = campaign.rows(
        f"SELECT state, sampled, {ON_TRIAL}, earlier_quorum FROM items WHERE id = ?", number
    )
    if state == "gold":
        return
    quorum = campaign.schema.quorum
    rows = campaign.rows("SELECT label, spans FROM votes WHERE item = ? ORDER BY id", number)
    answers = [Answer.from_row(*row) for row in rows]
    outcome, earlier_quorum = outcome_of(answers, quorum, earlier_quorum)
    if sampled and len(rows) < quorum.annotators:
        # How soon a sampled item is asked again must not depend on what its votes say.
        outcome = outcome._replace(needed=max(1, quorum.agree - len(rows)))
    for label, spans, review in campaign.rows(
        "SELECT label, spans, review FROM rulings WHERE item = ?", number
    ):
        ruling = Answer.from_row(label, spans)
        if outcome.answer is None or (review and ruling != outcome.answer):
            outcome = Outcome("adjudicated", ruling, outcome.needed if sampled else 0)
    label, spans = outcome.answer.to_row() if outcome.answer else _NO_ANSWER
    first_vote = rows[0][0] if on_trial and len(rows) == 1 else ""
    campaign.rows(
        "UPDATE items SET state = ?, needed = ?, label = ?, spans = ?, first_vote = ?, "
        "earlier_quorum = ? WHERE id = ?",
        *(outcome.state, outcome.needed, label, spans, first_vote, earlier_quorum, number),
    )


def outcome_of(answers: list[Answer], quorum: Quorum, earlier_quorum: str) -> tuple[Outcome, str]:
    """What the votes decide, and the smaller team's quorum if the decision still rests on that.

    It does until the item has more votes than that team could cast, or they no longer decide it.
    """
    if earlier_quorum:
        earlier = parse_quorum(earlier_quorum)
        outcome = decide(answers, earlier)
        if outcome.answer and len(answers) <= earlier.annotators:
            return outcome, earlier_quorum
    return decide(answers, quorum), ""
