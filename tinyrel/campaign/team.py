"""The quorum that follows the team's size, for a schema that sets none.

It only ever grows. If it fell when a link was revoked, the lone votes of someone whom the lead no
longer trusts would become decisions.
"""

from tinyrel.campaign.consensus import quorum_text
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import recount
from tinyrel.schema import Quorum

FULL_TEAM = Quorum().annotators


def quorum_for(annotators: int) -> Quorum:
    """A majority of the team: 1 of 1, 2 of 2, 2 of 3, 3 of 4, and 3 of 5 from then on."""
    size = min(max(annotators, 1), FULL_TEAM)
    return Quorum(agree=size // 2 + 1, annotators=size)


def most_votes(campaign: Campaign) -> int:
    """How many votes on one item could ever count, if the team grows."""
    return FULL_TEAM if campaign.quorum_follows_team else campaign.schema.quorum.annotators


def fit_quorum(campaign: Campaign) -> None:
    """Raise the quorum to suit the team, in the caller's transaction. Decided items stay so."""
    if not campaign.quorum_follows_team:
        return
    old = campaign.schema.quorum
    new = quorum_for(campaign.value("SELECT count(*) FROM people WHERE NOT lead"))
    if new.annotators <= old.annotators:
        return
    campaign.rows(
        "UPDATE items SET earlier_quorum = ? WHERE earlier_quorum = '' "
        "AND (state IN ('accepted', 'rejected') OR id IN (SELECT item FROM rulings WHERE review))",
        quorum_text(old),
    )
    campaign.store_schema(campaign.schema.changed(quorum=new))
    campaign.log("change quorum", detail=f"{quorum_text(old)} to {quorum_text(new)}")
    campaign.rows(
        "UPDATE items SET needed = ?1 WHERE state = 'open' AND needed != ?1 "
        "AND NOT EXISTS (SELECT 1 FROM votes WHERE item = items.id)",
        new.agree,
    )
    for (number,) in campaign.rows("SELECT item FROM votes UNION SELECT item FROM rulings"):
        recount(campaign, number)
