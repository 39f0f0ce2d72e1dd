import pytest
from typer.testing import CliRunner

from tests.campaign.helpers import NA, NEG, POS, candidate, candidates, hand, vote, vote_in_turn
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.desk import sync
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.label_changes import label_changes, preview_label, set_label
from tinyrel.campaign.people import find_person
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.cli.campaign import app
from tinyrel.errors import TinyrelError

CURES = {"name": "CURES", "title": "cures"}


@pytest.fixture
def campaign(start):
    campaign = start(candidates(40))
    add_candidates(campaign, [candidate(99, label=NA)], gold=True)
    vote_in_turn(campaign, "c0", POS, POS, POS)
    vote_in_turn(campaign, "c1", NA, NA, NA)
    vote_in_turn(campaign, "c2", NA, NEG)
    vote_in_turn(campaign, "c3", NA, "reject", "reject", "reject")
    return campaign


def test_a_preview_counts_earlier_votes_and_changes_nothing(campaign):
    change = preview_label(campaign, "D-F", CURES)
    assert (change.kind, change.earlier_votes, change.gold_checks) == ("added", 12, 1)
    assert (change.affected_items, change.affected_votes) == (3, 8)
    assert change.affected_accepted == {POS: 1, NA: 1}
    assert preview_label(campaign, None, {"name": POS, "title": "good"}).affected_items == 1
    statement = {"name": POS, "statement": "{tail} helps {head}."}
    assert preview_label(campaign, None, statement).affected_items == 0
    assert (campaign.schema.label("D-F", "CURES"), label_changes(campaign)) == (None, [])


def test_a_new_label_reaches_an_open_connection_and_earlier_votes_stand(campaign):
    with Campaign(campaign.folder) as elsewhere:
        set_label(elsewhere, "D-F", CURES)
    [sent] = sync(campaign, find_person(campaign, "a"), [])["changedLabels"]
    assert (sent["kind"], sent["label"]["name"]) == ("added", "CURES")
    vote_in_turn(campaign, "c4", *["CURES"] * 3)
    dataset = export_dataset(campaign.folder)
    assert [instance.label for instance in dataset.instances] == [POS, NA, "CURES"]
    assert "without it: 12. They were kept." in dataset.facts["Changes to the labels"]
    assert campaign.value("SELECT count(*) FROM history WHERE action = 'add label'") == 1


def test_asking_again_reopens_the_affected_items_and_puts_them_first(campaign):
    hand(campaign, "a")
    set_label(campaign, "D-F", CURES, ask_again=True, among=[NA])
    status = campaign_status(campaign)
    assert (status.accepted, status.rejected, status.votes) == (1, 1, 7)
    assert sorted(hand(campaign, "a")[:2]) == ["c1", "c2"]
    vote(campaign, "a", "c1", "CURES")
    card = export_dataset(campaign.folder).facts["Changes to the labels"]
    assert "withdrawn: 5. Items asked about again: 2" in card
    assert campaign.value("SELECT count(*) FROM history WHERE action = 'vote'") == 13


@pytest.mark.parametrize(
    ("group", "label", "cause"),
    [
        (None, CURES, "name the label's group"),
        ("D-F", {"name": "Reject"}, "already means reject"),
        ("D-F", {"name": POS.lower()}, f"already means {POS}"),
        ("D-F", {"name": POS}, "already worded"),
        ("D-F", {"name": POS, "title": "Prevent"}, "already means DISEASE-PREVENT-FOOD"),
        ("D-F", {"name": POS, "symmetric": True}, "not `symmetric`"),
        ("D-F", {"name": "x", "statement": "{trigger}"}, "must hold {head} and {tail}"),
    ],
)
def test_a_bad_change_is_refused(campaign, group, label, cause):
    with pytest.raises(TinyrelError, match=cause):
        set_label(campaign, group, label, ask_again=True)
    assert campaign_status(campaign).votes == 12


def test_the_command_rewords_one_language_after_a_dry_run(campaign):
    before = campaign.schema.label("D-F", POS)
    words = ["reword-label", str(campaign.folder), POS, "--title", "helps", "--language", "en"]
    assert "3 votes would stand" in CliRunner().invoke(app, [*words, "--dry-run"]).stdout
    assert campaign.schema.label("D-F", POS) == before
    assert "3 votes are withdrawn" in CliRunner().invoke(app, [*words, "--ask-again"]).stdout
    after = campaign.schema.label("D-F", POS)
    assert (after.title.en, after.title.zh) == ("helps", before.title.zh)
    assert after.explanation == before.explanation
