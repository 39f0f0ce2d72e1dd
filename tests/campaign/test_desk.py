import orjson

from tests.campaign.helpers import NEG, POS, candidates, vote
from tinyrel.campaign.desk import Envelope, sync
from tinyrel.campaign.people import find_person
from tinyrel.campaign.status import campaign_status


def send(campaign, name, *events):
    return sync(campaign, find_person(campaign, name), [Envelope(**event) for event in events])


def test_an_event_delivered_again_changes_nothing_even_after_an_undo(start):
    campaign = start()
    cast = {"id": "1", "kind": "vote", "item": 1, "label": POS}
    assert send(campaign, "a", cast, cast)["done"] == 1
    assert send(campaign, "a", {"id": "2", "kind": "undo", "item": 1}, cast)["done"] == 0
    assert send(campaign, "b", cast)["done"] == 1


def test_a_bad_event_is_refused_without_holding_up_the_rest(start):
    campaign = start()
    work = send(
        campaign,
        "a",
        {"id": "1", "kind": "vote", "item": 1, "label": "nonsense"},
        {"id": "2", "kind": "vote", "item": 99, "label": POS},
        {"id": "3", "kind": "dance"},
        {"id": "4", "kind": "vote", "item": 2, "label": POS, "note": "x" * 2000},
        {"id": "5", "kind": "vote", "item": 2, "label": POS},
    )
    assert (len(work["refused"]), campaign_status(campaign).votes) == (4, 1)


def test_a_browser_learns_nothing_of_labels_ids_or_other_votes(start):
    campaign = start(candidates(3, label=POS))
    vote(campaign, "a", "c0", NEG, note="secret")
    work = send(campaign, "b")
    assert {key for card in work["hand"] for key in card} == {"item", "text", "spans", "group"}
    assert not any(word in orjson.dumps(work) for word in (b"DISEASE", b"secret", b"c0"))


def test_skipped_items_can_be_asked_for_again(start):
    campaign = start(candidates(1))
    work = send(campaign, "a", {"id": "1", "kind": "skip", "item": 1})
    assert (work["hand"], work["done"], work["skipped"]) == ([], 0, 1)
    assert len(send(campaign, "a", {"id": "2", "kind": "revisit"})["hand"]) == 1
