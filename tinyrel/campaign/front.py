"""Sending instances to the front of the annotators' queue, such as a doubtful fact's evidence."""

from dataclasses import dataclass, field, replace

from tinyrel.campaign.candidates import add_candidates, placed_candidate
from tinyrel.campaign.items import StoredItems, turned_identity
from tinyrel.campaign.queue import put_first
from tinyrel.campaign.store import UNTOUCHED, Campaign
from tinyrel.campaign.votes import recount
from tinyrel.instance import PREDICTED_FIELDS, Instance
from tinyrel.sources import Data, as_instances

# What `predict` adds to a row. The votes replace it, so it must not reach the dataset.
_PREDICTED_FIELDS = PREDICTED_FIELDS | {"gold"}
_ASK_FIRST = "ask first"


@dataclass
class Sent:
    """What became of the instances. Each list holds the ids of the campaign's items."""

    added: list[str] = field(default_factory=list)
    """New to the campaign, and now at the front."""
    moved: list[str] = field(default_factory=list)
    """Already waiting for votes, and now at the front."""
    closed: list[str] = field(default_factory=list)
    """Left as they are: decided, unresolved, or gold checks."""


def ask_first(campaign: Campaign, instances: Data) -> Sent:
    """Have these asked about next, all or none, adding those that the campaign lacks.

    A pair is found in either order, since a prediction may have turned it round. Labels and scores
    are dropped. An item that is asked about only because of this gets `chosen_by` "lead".
    """
    given = as_instances(instances)
    sent = Sent()
    with campaign.writing():
        unlabelled = [replace(without_prediction(one), label=None) for one in given]
        candidates = [placed_candidate(one, campaign.schema) for one in unlabelled]
        new = _new_among(campaign, candidates)
        add_candidates(campaign, new)
        new_ids = {candidate.id for candidate in new}
        stored = _stored(campaign, candidates)
        items = [_twins(stored, candidate)[0] for candidate in candidates]
        waiting = []
        for number, item_id in dict(items).items():
            if campaign.value("SELECT state FROM items WHERE id = ?", number) == "open":
                waiting.append(number)
                (sent.added if item_id in new_ids else sent.moved).append(item_id)
            else:
                sent.closed.append(item_id)
        _send(campaign, waiting)
    return sent


def still_asked(campaign: Campaign) -> set[str]:
    """The ids of the items that `ask_first` sent, and that still wait for votes."""
    rows = campaign.rows(
        "SELECT key FROM items WHERE state = 'open' "
        "AND id IN (SELECT item FROM history WHERE action = ?)",
        _ASK_FIRST,
    )
    return {item_id for (item_id,) in rows}


def without_prediction(instance: Instance) -> Instance:
    """Without the further fields that a model added. The label stays."""
    extra = {key: value for key, value in instance.extra.items() if key not in _PREDICTED_FIELDS}
    return replace(instance, extra=extra)


def _identities(candidate: Instance) -> tuple[str, str]:
    return candidate.identity, turned_identity(candidate)


def _stored(campaign: Campaign, candidates: list[Instance]) -> StoredItems:
    identities = [identity for candidate in candidates for identity in _identities(candidate)]
    return StoredItems(campaign, [candidate.id for candidate in candidates], identities)


def _twins(stored: StoredItems, candidate: Instance) -> list[tuple[int, str]]:
    """The number and id of each item with the candidate's text and mentions."""
    return [
        (item.number, item.id)
        for identity in _identities(candidate)
        for item in stored.with_identity(identity)
    ]


def _new_among(campaign: Campaign, candidates: list[Instance]) -> list[Instance]:
    """Those that the campaign lacks, once each. One whose id is taken gets the default id."""
    stored = _stored(campaign, candidates)
    taken = set(stored.by_id)
    new: dict[str, Instance] = {}
    for candidate in candidates:
        if _twins(stored, candidate) or not new.keys().isdisjoint(_identities(candidate)):
            continue
        if candidate.id in taken:
            candidate = replace(candidate, id=candidate.identity)
        taken.add(candidate.id)
        new[candidate.identity] = candidate
    return list(new.values())


def _send(campaign: Campaign, numbers: list[int]) -> None:
    # A model's pick keeps that record, and so does an item that was already dealt at random. A
    # screened one does not, since its first vote might have put it aside for good.
    campaign.sql.executemany(
        "UPDATE items SET chosen = 'lead' "
        f"WHERE id = ? AND chosen != 'model' AND (chosen = 'screened' OR {UNTOUCHED})",
        zip(numbers),
    )
    put_first(campaign, numbers)
    for number in numbers:
        campaign.log(_ASK_FIRST, item=number)
        recount(campaign, number)
