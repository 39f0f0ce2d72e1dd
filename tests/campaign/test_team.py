import pytest

from tests.campaign.helpers import NEG, POS, hand, vote, vote_in_turn
from tinyrel.campaign.adjudication import review
from tinyrel.campaign.consensus import quorum_text
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import find_person, invite, revoke
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.campaign.votes import retract
from tinyrel.schema import Quorum, default_schema


def state(campaign, key):
    return campaign.value("SELECT state FROM items WHERE key = ?", key)


@pytest.mark.parametrize(
    ("names", "quorum"),
    [("a", "1/1"), ("ab", "2/2"), ("abc", "2/3"), ("abcd", "3/4"), ("abcdef", "3/5")],
)
def test_the_quorum_is_a_majority_of_the_team(start, names, quorum):
    assert quorum_text(start(names=names).schema.quorum) == quorum


def test_a_quorum_that_the_schema_sets_never_changes(start):
    campaign = start(
        names="a", schema=default_schema().changed(quorum=Quorum(agree=2, annotators=3))
    )
    invite(campaign, "bcde")
    assert quorum_text(campaign.schema.quorum) == "2/3"


def test_one_person_finishes_alone_and_the_card_says_so(start):
    campaign = start(names="a")
    while keys := hand(campaign, "a"):
        vote(campaign, "a", keys[0], POS)
    dataset = export_dataset(campaign.folder)
    assert len(dataset.instances) == 5
    assert "one annotator alone" in dataset.facts["Quorum"]
    assert not dataset.schema.sets_quorum


def test_a_newcomer_raises_the_quorum_for_what_is_not_decided(start):
    campaign = start(names="a")
    for key in ("c0", "c1", "c2"):
        vote(campaign, "a", key, POS)
    with Campaign(campaign.folder) as elsewhere:
        invite(elsewhere, "b")
    assert sorted(hand(campaign, "b")) == ["c3", "c4"]
    review(campaign, find_person(campaign, "lead"), campaign.number_of("c0"), POS)
    retract(campaign, find_person(campaign, "a"), campaign.number_of("c1"))
    vote(campaign, "a", "c1", POS)
    vote(campaign, "b", "c2", NEG)
    vote_in_turn(campaign, "c3", POS, POS)
    states = [state(campaign, f"c{n}") for n in range(4)]
    assert states == ["accepted", "open", "unresolved", "accepted"]
    rule = export_dataset(campaign.folder).facts["Quorum"]
    assert "when 2 of at most 2" in rule
    assert "But 1 of the instances date from when the team was smaller" in rule


def test_a_newcomer_can_break_a_tie_and_a_revoked_link_lowers_nothing(start):
    campaign = start(names="ab")
    vote_in_turn(campaign, "c0", POS, NEG)
    invite(campaign, "c")
    revoke(campaign, "b")
    assert hand(campaign, "c")[0] == "c0"
    assert quorum_text(campaign.schema.quorum) == "2/3"


def test_votes_imported_one_person_at_a_time_end_as_under_three_of_five(start, tmp_path):
    campaign = start(names="a")
    for name, label in zip("abcde", (POS, NEG, POS, NEG, NEG), strict=True):
        (tmp_path / "votes.csv").write_text(f"annotator,id,label\n{name},c0,{label}\n")
        import_votes(campaign, tmp_path / "votes.csv", add_annotators=True)
    dataset = export_dataset(campaign.folder)
    assert [instance.label for instance in dataset.instances] == [NEG]
    assert "smaller" not in dataset.facts["Quorum"]
