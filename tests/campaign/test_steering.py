"""The queue and the lead's reviews, under advice that each test writes itself."""

from functools import partial

import orjson
import pytest

from tests.campaign.helpers import CAUSE, HAS, IS, NEG, POS, candidates, hand, vote, vote_in_turn
from tinyrel.campaign.adjudication import doubts, review, rulings, unsettle
from tinyrel.campaign.desk import briefing, sync
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import find_person
from tinyrel.campaign.steering import Advice, Doubt, Pick, follow
from tinyrel.errors import TinyrelError
from tinyrel.publish import publish


@pytest.fixture
def start(start):
    return partial(start, steer=True)


def pick(campaign, chosen, *keys):
    follow(campaign, Advice([Pick(campaign.number_of(key), chosen) for key in keys]))


def test_picks_come_first_in_their_order_and_then_the_queue_goes_on(start):
    campaign = start(candidates(50))
    pick(campaign, "model", "c9", "c3")
    pick(campaign, "random", "c7")
    dealt = hand(campaign, "a")
    assert (dealt[:3], len(dealt)) == (["c9", "c3", "c7"], 16)


def test_a_models_pick_goes_to_one_person_first_and_a_random_one_to_three(start):
    campaign = start(candidates(50))
    pick(campaign, "model", "c1")
    pick(campaign, "random", "c2")
    assert hand(campaign, "a")[:2] == ["c1", "c2"]
    second = hand(campaign, "b")
    assert second[0] == "c2" and "c1" not in second
    vote(campaign, "a", "c1", POS)
    assert hand(campaign, "c")[0] == hand(campaign, "d")[0] == "c1"


@pytest.mark.parametrize("miss", [POS, "reject"])
def test_a_missed_pick_waits_until_the_end_or_until_steering_stops(start, miss):
    campaign = start(candidates(8), target=1)
    vote_in_turn(campaign, "c0", POS, POS, POS)
    pick(campaign, "model", "c1")
    pick(campaign, "random", "c2")
    vote(campaign, "a", "c1", miss)
    vote(campaign, "a", "c2", miss)
    order = hand(campaign, "b")
    assert (order[0], order[-1]) == ("c2", "c1")
    campaign.change_settings(steer=False)
    assert hand(campaign, "c")[0] == "c1"


def test_a_higher_target_brings_a_missed_pick_back(start):
    campaign = start(candidates(50), target=1)
    vote_in_turn(campaign, "c0", POS, POS, POS)
    pick(campaign, "model", "c1")
    vote(campaign, "a", "c1", POS)
    assert "c1" not in hand(campaign, "b")
    campaign.change_settings(target=2)
    assert hand(campaign, "c")[0] == "c1"


def test_a_pick_in_the_fully_voted_share_is_never_put_aside(start):
    campaign = start(candidates(50), full_share=1)
    pick(campaign, "model", "c1")
    vote(campaign, "a", "c1", "reject")
    assert hand(campaign, "b")[0] == "c1"


def test_turning_steering_off_restores_the_starting_order(start):
    plain, steered = (start(candidates(50), folder=name) for name in ("plain", "steered"))
    pick(steered, "model", "c1", "c2")
    steered.change_settings(steer=False)
    pick(steered, "model", "c3")
    assert hand(steered, "a", size=50) == hand(plain, "a", size=50)
    assert steered.rows("SELECT DISTINCT chosen FROM items") == [("random",)]


def test_a_hand_stays_with_one_group_while_it_has_picks(start):
    campaign = start(candidates(20) + candidates(20, "D-S", start=20))
    pick(campaign, "model", "c0", "c20", "c1", "c21", "c22")
    vote(campaign, "b", "c22", HAS)
    assert hand(campaign, "a")[:5] == ["c22", "c20", "c21", "c0", "c1"]


def test_how_each_item_was_chosen_is_exported_and_on_the_card(start, tmp_path):
    campaign = start(candidates(3))
    vote(campaign, "a", "c0", POS)
    pick(campaign, "model", "c0", "c1")  # Too late for c0.
    pick(campaign, "random", "c2")
    for key in ("c0", "c1", "c2"):
        vote_in_turn(campaign, key, POS, POS, POS)
    folder = publish(campaign.folder, tmp_path / "out")
    [data] = (folder / "data").iterdir()
    rows = map(orjson.loads, data.read_bytes().splitlines())
    assert [row["chosen_by"] for row in rows] == ["order", "model", "random"]
    card = (folder / "README.md").read_text("utf-8")
    assert "- `model`: 1 (33%)" in card and "easier to classify" in card


def test_advice_changes_nothing_but_the_order_in_an_annotators_browser(start, monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000.0)
    plain, steered = (start(candidates(4), folder=name) for name in ("plain", "steered"))
    follow(steered, Advice([Pick(2, "model"), Pick(3, "random")], [Doubt(1, POS, NEG, 0.9)], 99))

    def seen(campaign):
        vote_in_turn(campaign, "c0", POS, POS, POS)
        person = find_person(campaign, "a")
        work = sync(campaign, person, [])
        work["hand"].sort(key=lambda card: card["item"])
        return work, briefing(campaign, person) | {"title": "", "outbox": ""}

    assert seen(steered) == seen(plain)


def test_the_lead_confirms_or_overrules_a_doubted_item_and_can_take_it_back(start):
    campaign = start(candidates(3, "D-D"))
    lead = find_person(campaign, "lead")
    for name in "abc":
        vote(campaign, name, "c0", CAUSE)
        vote(campaign, name, "c1", CAUSE, offsets=(0, 4, 8, 10))
    follow(campaign, Advice(doubts=[Doubt(number, CAUSE, IS, 0.9) for number in (1, 2)]))
    review(campaign, lead, 1, CAUSE)
    assert [doubt.item for doubt in doubts(campaign)] == [2]
    review(campaign, lead, 2, IS)
    vote(campaign, "d", "c1", CAUSE, offsets=(0, 4, 8, 10))
    assert (doubts(campaign), rulings(campaign)) == ([], [])
    assert [i.id for i in export_dataset(campaign.folder).instances] == ["c0"]
    dataset = export_dataset(campaign.folder, include_adjudicated=True)
    assert (dataset.instances[1].label, dataset.instances[1].head.text) == (IS, "贫血的人")
    assert "In 1 of the settled, the lead overruled" in dataset.facts["Quorum"]
    unsettle(campaign, lead, 2)
    assert [i.label for i in export_dataset(campaign.folder).instances] == [CAUSE, CAUSE]
    with pytest.raises(TinyrelError, match="was not accepted"):
        review(campaign, lead, 3, IS)
    with pytest.raises(TinyrelError, match="only the lead"):
        review(campaign, find_person(campaign, "a"), 1, IS)
