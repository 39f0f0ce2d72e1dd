import time
from uuid import uuid4

import orjson
import pytest

from tests.campaign.helpers import FORBID, NA, NEG, POS, candidates, vote, vote_in_turn
from tinyrel.campaign.desk import Envelope, sync
from tinyrel.campaign.people import find_person
from tinyrel.campaign.status import campaign_status


def send(campaign, name, *events):
    envelopes = [Envelope(**{"id": uuid4().hex} | event) for event in events]
    return sync(campaign, find_person(campaign, name), envelopes)


def voting(item, label, **details):
    return {"kind": "vote", "item": item, "label": label, **details}


def undoing(item, **details):
    return {"kind": "undo", "item": item, **details}


def stored(campaign):
    return campaign.rows("SELECT item, label, spans, note FROM responses ORDER BY item")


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


def test_skipped_items_come_back_with_their_notes_until_each_is_answered(start):
    campaign = start(candidates(2))
    work = send(campaign, "a", *({"kind": "skip", "item": n, "note": f"why {n}"} for n in (1, 2)))
    assert (work["hand"], work["done"], work["skipped"]) == ([], 0, 2)
    work = send(campaign, "a", {"kind": "revisit"})
    assert [card["item"] for card in work["hand"]] == [1, 2]
    assert work["returned"]["1"].note == "why 1"
    work = send(campaign, "a", voting(1, POS), {"kind": "skip", "item": 2})
    assert (work["hand"], work["skipped"]) == ([], 1)
    assert stored(campaign) == [(1, POS, "", "why 1"), (2, None, "", "why 2")]


def test_undo_retraces_every_step_in_order(start):
    campaign = start()
    steps = [
        voting(1, POS, spans={"head": (0, 4), "tail": (8, 10)}, note="first"),
        voting(2, NEG),
        voting(1, NEG, note=""),
        {"kind": "skip", "item": 2, "note": "unsure"},
        voting(1, "reject"),
    ]
    states = []
    for step in steps:
        states.append(stored(campaign))
        work = send(campaign, "a", step)
    for step, state in zip(reversed(steps), reversed(states), strict=True):
        assert work["recent"][0]["card"]["item"] == step["item"]
        work = send(campaign, "a", undoing(step["item"]))
        assert stored(campaign) == state
    assert [card["item"] for card in work["hand"][:2]] == [1, 2]
    assert work["returned"]["1"].note == "first"


def test_an_undone_item_returns_although_others_have_decided_it(start):
    campaign = start()
    vote_in_turn(campaign, "c0", NEG, POS, POS, POS)
    send(campaign, "a", undoing(1))
    assert send(campaign, "a")["hand"][0]["item"] == 1
    assert 1 not in [card["item"] for card in send(campaign, "a", voting(1, POS))["hand"]]


def test_the_lead_undoes_a_change_and_then_the_ruling(start):
    campaign = start()
    vote_in_turn(campaign, "c0", POS, NEG, FORBID, NA)
    work = send(campaign, "lead", voting(1, POS), voting(1, NEG), undoing(1))
    assert [entry["label"] for entry in work["recent"]] == [POS]
    work = send(campaign, "lead", undoing(1))
    assert (work["recent"], work["hand"][0]["item"]) == ([], 1)


@pytest.mark.parametrize("later_arrives_first", [True, False])
@pytest.mark.parametrize(
    ("later", "expected"), [(voting(1, NEG), [(1, NEG, "", "older")]), (undoing(1), [])]
)
def test_the_later_act_wins_in_either_order_of_arrival(start, later_arrives_first, later, expected):
    campaign, now = start(), time.time()
    events = [
        voting(1, POS, note="older", device="phone", acted=now - 60),
        later | {"device": "laptop", "acted": now - 30},
    ]
    for event in reversed(events) if later_arrives_first else events:
        work = send(campaign, "a", event)
    assert (stored(campaign), work["overtaken"]) == (expected, int(later_arrives_first))


@pytest.mark.parametrize("timing", [{"age": 60}, {"acted": 9e10, "age": 60}])
def test_an_events_age_dates_it_when_nothing_better_does(start, timing):
    campaign = start()
    send(campaign, "a", voting(1, NEG, device="laptop"))
    assert send(campaign, "a", voting(1, POS, device="phone", **timing))["overtaken"] == 1


def test_one_devices_events_count_in_their_order_whatever_their_times(start):
    campaign, now = start(), time.time()
    events = [voting(1, POS, acted=now - 1), voting(1, NEG, acted=now - 5)]
    send(campaign, "a", *(event | {"device": "phone"} for event in events))
    assert stored(campaign) == [(1, NEG, "", "")]
