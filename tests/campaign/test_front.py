from dataclasses import replace

from tests.campaign.helpers import CAUSE, POS, candidate, candidates, hand, vote, vote_in_turn
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.front import Sent, ask_first


def test_evidence_goes_ahead_of_a_full_hand_and_is_recorded_as_the_leads_choice(start):
    campaign = start(candidates(60))
    held = hand(campaign, "a")
    waiting = next(one for one in candidates(60) if one.id not in held)
    fields = {"scores": {POS: 1.0}, "confidence": 0.4, "turned": True, "url": "u"}
    predicted = replace(candidate(70, label=POS), extra=fields)
    assert ask_first(campaign, [waiting, predicted]) == Sent(added=["c70"], moved=[waiting.id])
    assert set(hand(campaign, "a")[:2]) == {waiting.id, "c70"}
    vote_in_turn(campaign, "c70", POS, POS, POS)
    dataset = export_dataset(campaign.folder)
    assert dataset.instances[0].extra == {"url": "u", "chosen_by": "lead"}
    assert "No model chose" not in dataset.facts["Selection"]


def test_one_reject_does_not_put_aside_what_the_lead_asked_for(start):
    campaign = start(candidates(60))
    ask_first(campaign, [candidate(70)])
    vote(campaign, "a", "c70", "reject")
    assert hand(campaign, "b")[0] == "c70"


def test_a_turned_pair_is_found_and_a_taken_id_is_replaced(start):
    campaign = start(candidates(3, "D-D"), selection="random")
    hand(campaign, "a")
    vote_in_turn(campaign, "c1", CAUSE, CAUSE, CAUSE)
    other = replace(candidate(9, "D-D"), id="c2")
    rows = [candidate(0, "D-D").turned(), candidate(1, "D-D"), other, other.turned()]
    assert ask_first(campaign, rows) == Sent([other.identity], ["c0"], ["c1"])
    assert campaign.value("SELECT chosen FROM items WHERE key = 'c0'") == "random"
