import random

import krippendorff
import numpy as np
import pytest

from tests.campaign.helpers import (
    CAUSE,
    FORBID,
    NA,
    NAMES,
    NEG,
    POS,
    PREVENT,
    candidates,
    vote,
    vote_in_turn,
)
from tinyrel.campaign.adjudication import disputes, review, review_doubt, reviews, settle, unsettle
from tinyrel.campaign.agreement import agreement, peers_and_allies
from tinyrel.campaign.export import export_dataset, is_campaign, rejected_examples
from tinyrel.campaign.people import add_person, find_person
from tinyrel.campaign.status import Confusion, campaign_status
from tinyrel.campaign.steering import Doubt
from tinyrel.campaign.votes import retract
from tinyrel.errors import TinyrelError


def measure(items, answers):
    return agreement(answers, *peers_and_allies(items, answers))


def exported(campaign, **options):
    return {i.id: i.label for i in export_dataset(campaign.folder, **options).instances}


def test_outcomes_and_figures_of_a_small_campaign(start):
    campaign = start()
    vote_in_turn(campaign, "c0", NA, NA, NEG, NA)
    vote_in_turn(campaign, "c1", "reject", "reject", "reject")
    vote_in_turn(campaign, "c2", POS, NEG, FORBID, NA)
    for seconds, key in ((2, "c3"), (5, "c4")):
        vote(campaign, "e", key, POS, seconds=seconds)
    status = campaign_status(campaign)
    counts = (status.accepted, status.rejected, status.unresolved, status.open, status.votes)
    assert counts == (1, 1, 1, 2, 13)
    assert status.classes["D-F"][NA] == 1
    assert status.confusions[0] == Confusion("D-F", NEG, NA, 4)
    assert [p.agreement for p in status.annotators] == [4 / 8, 4 / 8, 2 / 8, 2 / 6, None]
    assert status.annotators[-1].median_seconds == 3.5
    assert is_campaign(campaign.folder) and not is_campaign(campaign.folder.parent)
    assert exported(campaign) == {"c0": NA}


def test_editing_and_undoing_a_vote_recount_its_item(start):
    campaign = start()
    vote_in_turn(campaign, "c0", POS, POS, POS)
    vote(campaign, "a", "c0", NEG)
    assert (exported(campaign), campaign_status(campaign).votes) == ({}, 3)
    vote(campaign, "d", "c0", POS)
    assert exported(campaign) == {"c0": POS}
    retract(campaign, find_person(campaign, "d"), 1)
    assert exported(campaign) == {}


def test_the_agreed_direction_is_exported(start):
    campaign = start(candidates(1, "D-D"))
    for name in "abc":
        vote(campaign, name, "c0", CAUSE, offsets=None if name == "c" else (8, 10, 0, 2))
    assert exported(campaign) == {}
    vote(campaign, "d", "c0", CAUSE, offsets=(8, 10, 0, 2))
    assert export_dataset(campaign.folder).instances[0].head.text == "菠菜"


def test_rulings_are_marked_left_out_by_default_and_yield_to_a_quorum(start):
    campaign = start()
    lead = find_person(campaign, "lead")
    vote_in_turn(campaign, "c0", POS, POS, NEG, NEG, PREVENT)
    with pytest.raises(TinyrelError, match="only the lead"):
        settle(campaign, find_person(campaign, "a"), 1, POS)
    settle(campaign, lead, 1, POS)
    assert (disputes(campaign), exported(campaign)) == ([], {})
    dataset = export_dataset(campaign.folder, include_adjudicated=True)
    assert [(i.label, i.extra["adjudicated"]) for i in dataset.instances] == [(POS, True)]
    assert "1 are included" in dataset.facts["Quorum"]
    unsettle(campaign, lead, 1)
    assert disputes(campaign) == [1]
    settle(campaign, lead, 1, "reject")
    assert exported(campaign, include_adjudicated=True) == {}
    vote(campaign, "e", "c0", NEG)
    assert exported(campaign) == {"c0": NEG}
    with pytest.raises(TinyrelError, match="already accepted"):
        settle(campaign, lead, 1, POS)
    with pytest.raises(TinyrelError, match="cannot vote"):
        vote(campaign, "lead", "c1", POS)


def test_rejected_examples_are_those_of_a_quorum_or_the_lead(start):
    campaign = start()
    vote_in_turn(campaign, "c0", *["reject"] * 3)
    vote_in_turn(campaign, "c1", POS, POS, POS)
    vote_in_turn(campaign, "c2", "reject")
    settle(campaign, find_person(campaign, "lead"), campaign.number_of("c3"), "reject")
    found = rejected_examples(campaign.folder)
    assert [(one.id, one.label) for one in found] == [("c0", "reject"), ("c3", "reject")]
    assert [one.extra.get("adjudicated") for one in found] == [None, True]
    assert all(one.extra["chosen_by"] for one in found)


def test_the_card_says_that_annotators_are_simulated(start):
    campaign = start()
    add_person(campaign, "robot", simulated=True)
    vote(campaign, "robot", "c0", POS)
    assert (
        "1 of the annotators are simulated" in export_dataset(campaign.folder).facts["Annotators"]
    )


def test_kappa_is_the_textbook_formula():
    table = np.random.default_rng(0).choice(4, size=(60, 5), p=[0.6, 0.2, 0.1, 0.1])
    table[:30, 1:3] = table[:30, :1]
    counts = np.stack([(table == value).sum(axis=1) for value in range(4)], axis=1)
    observed = (counts * (counts - 1)).sum(axis=1).mean() / (5 * 4)
    chance = ((counts.sum(axis=0) / table.size) ** 2).sum()
    found = measure(np.repeat(np.arange(60), 5), table.ravel())
    assert (found.items, found.kappa) == (60, pytest.approx((observed - chance) / (1 - chance)))


@pytest.mark.parametrize("seed", range(3))
def test_alpha_with_missing_votes_equals_the_reference_library(seed):
    rng = np.random.default_rng(seed)
    table = np.where(
        rng.random((5, 80)) < 0.6, rng.integers(4, size=80), rng.integers(4, size=(5, 80))
    )
    cast = rng.random(table.shape) < 0.6
    expected = krippendorff.alpha(np.where(cast, table, np.nan), level_of_measurement="nominal")
    assert measure(np.nonzero(cast)[1], table[cast]).alpha == pytest.approx(expected)


def test_agreement_counts_only_items_that_could_not_stop_early(start):
    campaign, rng = start(candidates(20), full_share=0.2), random.Random(0)
    assert campaign_status(campaign).agreement.kappa is None
    for number in range(20):
        vote_in_turn(campaign, f"c{number}", *rng.choices([POS, NEG], k=5 if number else 3))
    assert campaign_status(campaign).agreement.items == 4
    for name in NAMES[3:]:
        vote(campaign, name, "c0", POS)
    assert campaign_status(campaign).agreement.items == 20


@pytest.mark.parametrize("change", ["edit", "undo"])
def test_a_kept_item_follows_its_quorum(start, change):
    campaign = start()
    lead = find_person(campaign, "lead")
    vote_in_turn(campaign, "c0", POS, POS, POS, NEG)
    assert review(campaign, lead, 1, POS).kept
    vote(campaign, "e", "c0", NEG)
    vote(campaign, "a", "c0", POS, note="only the note is new")
    assert len(reviews(campaign)) == 1
    if change == "undo":
        retract(campaign, find_person(campaign, "a"), 1)
        assert campaign_status(campaign).open == 5
    vote(campaign, "a", "c0", NEG)
    assert (exported(campaign), reviews(campaign)) == ({"c0": NEG}, [])
    with pytest.raises(TinyrelError, match="has changed"):
        review_doubt(campaign, lead, Doubt(1, POS, NEG, 0.9), POS)


def test_an_overruled_item_stays_overruled_and_says_what_it_was(start):
    campaign = start()
    vote_in_turn(campaign, "c0", POS, POS, POS, NEG)
    review(campaign, find_person(campaign, "lead"), 1, NEG)
    for name in "ad":
        vote(campaign, name, "c0", FORBID)
    assert [(found.before, found.instance.label) for found in reviews(campaign)] == [(POS, NEG)]
    assert exported(campaign, include_adjudicated=True) == {"c0": NEG}
