import random
import time
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

import pytest

from tests.campaign.helpers import HAS, NA_DS, NAMES, NEG, POS, candidates, hand, vote, vote_in_turn
from tinyrel.campaign.adjudication import disputes
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.people import find_person, invite, revoke
from tinyrel.campaign.queue import deal
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.votes import cast_vote, retract


def work_to_the_end(campaign, names, choose, seed=0):
    """People take turns at random until none has work. Returns who was asked what, in order."""
    rng, asked = random.Random(seed), []
    people = [find_person(campaign, name) for name in names]
    with campaign.writing():
        while busy := [(p, items[0]) for p in people if (items := deal(campaign, p))]:
            person, item = rng.choice(busy)
            cast_vote(campaign, person, item.number, choose(rng))
            asked.append((person.name, item.candidate.id))
    return asked


def test_asking_stops_at_the_decision_except_on_the_random_share(start):
    campaign = start(candidates(40), full_share=0.25)
    asked = work_to_the_end(campaign, NAMES, lambda _: POS)
    assert Counter(Counter(key for _, key in asked).values()) == {3: 30, 5: 10}
    assert campaign_status(campaign).accepted == 40


@pytest.mark.parametrize("seed", range(3))
def test_nobody_gets_an_item_twice_and_every_item_ends(start, seed):
    campaign = start(candidates(25), names=list("abcdefg"))
    asked = work_to_the_end(campaign, "abcdefg", lambda r: r.choice([POS, NEG, "reject"]), seed)
    assert len(asked) == len(set(asked))
    assert max(Counter(key for _, key in asked).values()) <= 5
    assert campaign_status(campaign).open == 0


def test_someone_who_quits_with_a_full_hand_blocks_nothing(start):
    campaign = start(candidates(30))
    assert hand(campaign, "d") and hand(campaign, "e")
    work_to_the_end(campaign, "abc", lambda _: POS)
    assert campaign_status(campaign).accepted == 30
    assert hand(campaign, "e") == []


def test_only_as_many_people_as_needed_hold_an_item_until_leases_expire(start):
    campaign = start(candidates(100), lease_seconds=0.5, selection="random")
    first = hand(campaign, "a")
    assert hand(campaign, "b") == hand(campaign, "c") == first
    campaign.change_settings(lease_seconds=600)
    time.sleep(0.6)
    assert hand(campaign, "d") == hand(campaign, "b") == hand(campaign, "a") == first
    assert not set(hand(campaign, "e")) & set(first)


def test_items_near_a_decision_come_first(start):
    campaign = start(candidates(50))
    vote_in_turn(campaign, "c7", POS)
    vote_in_turn(campaign, "c30", POS, POS)
    assert hand(campaign, "e")[:2] == ["c30", "c7"]


def test_a_full_group_goes_last_but_is_still_work(start):
    campaign = start(candidates(4, "D-S") + candidates(2, start=4), target=1, steer=False)
    vote_in_turn(campaign, "c0", HAS, HAS, HAS)
    vote_in_turn(campaign, "c2", HAS, HAS)
    assert hand(campaign, "d")[0] == "c2"
    vote_in_turn(campaign, "c1", NA_DS, NA_DS, NA_DS)
    order = hand(campaign, "e")
    assert (set(order[:2]), order[2:]) == ({"c4", "c5"}, ["c3"])  # d holds c2


def test_groups_take_turns_in_runs_and_a_sorted_source_is_shuffled(start):
    campaign = start(candidates(40) + candidates(40, "D-S", start=40))
    items = deal(campaign, find_person(campaign, "a"), size=80)
    assert [len(list(run)) for _, run in groupby(item.group.name for item in items)] == [20] * 4
    assert [item.number for item in items[:20]] != sorted(item.number for item in items[:20])


def test_a_score_earns_no_earlier_place_but_the_aligners_surplus_is_last(start):
    scored = [replace(c, extra={"score": n / 50}) for n, c in enumerate(candidates(50))]
    order = hand(start(scored), "a", size=50)
    unscored = hand(start(candidates(50), folder="unscored"), "a", size=50)
    surplus = {f"c{n}" for n in range(5)}
    assert order[:45] == [key for key in unscored if key not in surplus]


def test_a_skip_is_not_a_vote_and_undo_returns_the_item(start):
    campaign = start(candidates(1))
    vote(campaign, "a", "c0", None)
    assert (hand(campaign, "a"), campaign_status(campaign).votes) == ([], 0)
    retract(campaign, find_person(campaign, "a"), 1)
    assert hand(campaign, "a") == ["c0"]


def test_an_item_that_nobody_is_left_for_goes_to_the_lead_or_a_newcomer(start):
    campaign = start(candidates(2))
    vote_in_turn(campaign, "c0", POS, POS, NEG, NEG)
    assert disputes(campaign) == []
    revoke(campaign, "e")
    assert disputes(campaign) == [1]
    invite(campaign, ["f"])
    assert (disputes(campaign), hand(campaign, "f")[0]) == ([], "c0")


def test_gold_checks_are_mixed_in_scored_and_kept_out_of_the_counts(start):
    campaign = start(candidates(45), gold_every=10)
    add_candidates(campaign, candidates(20, label=POS, start=100), gold=True)
    asked = work_to_the_end(campaign, "a", lambda _: POS)
    work_to_the_end(campaign, "b", lambda _: NEG)
    status = campaign_status(campaign)
    assert len(asked) == 49
    assert (status.open, status.votes, status.gold) == (45, 90, 20)
    assert [(p.gold_right, p.gold_seen) for p in status.annotators[:2]] == [(4, 4), (0, 4)]


@pytest.mark.parametrize("every", [2, 3, 7, 20])
def test_gold_checks_are_evenly_spread_even_when_added_late(start, every):
    campaign = start(candidates(150), gold_every=every)
    for _ in range(40):
        vote(campaign, "a", hand(campaign, "a")[0], POS)
    add_candidates(campaign, candidates(150, label=POS, start=1000), gold=True)
    asked = work_to_the_end(campaign, "a", lambda _: POS)
    checks = [at for at, (_, key) in enumerate(asked) if int(key[1:]) >= 1000]
    assert {after - before for before, after in pairwise(checks)} == {every}
    assert checks[0] <= 16 and checks[-1] >= len(asked) - every
