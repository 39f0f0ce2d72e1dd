from dataclasses import replace

import pytest

from tests.campaign.helpers import POS, candidate, candidates, vote
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.guide import Guide, load_guide
from tinyrel.campaign.people import authenticate, invite, new_token, revoke, split_names
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import default_schema


def test_a_closed_campaign_is_one_file_that_holds_no_token(start):
    campaign = start()
    campaign.close()
    [file] = campaign.folder.iterdir()
    assert not any(token.encode() in file.read_bytes() for token in campaign.tokens.values())


def test_a_campaign_is_never_overwritten(start):
    campaign = start()
    vote(campaign, "a", "c0", POS)
    with pytest.raises(TinyrelError, match="already holds a campaign"):
        start()
    assert campaign_status(campaign).votes == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"names": ["a", "Ａ "]}, "is taken"),
        ({"names": ["Lead"]}, "is taken"),
        ({"instances": [candidate(0), candidate(0)]}, "used twice"),
        ({"instances": [candidate(0, group="X")]}, "schema's groups are D-D"),
        ({"instances": [candidate(0, group=None)]}, "has no group"),
        ({"instances": [Instance(text="爆炸", trigger=Span(0, 2, "爆炸"))]}, "is an event"),
    ],
)
def test_a_refused_campaign_leaves_nothing(start, tmp_path, arguments, cause):
    with pytest.raises(TinyrelError, match=cause):
        start(**arguments)
    assert list(tmp_path.iterdir()) == []


def test_a_newer_format_and_a_stray_file_are_refused(start, tmp_path):
    campaign = start()
    campaign.rows("PRAGMA user_version = 999")
    with pytest.raises(TinyrelError, match="newer tinyrel"):
        Campaign(campaign.folder)
    Campaign.file_in(tmp_path).write_text("not a database, but long enough to look at" * 9)
    with pytest.raises(TinyrelError, match="cannot be read"):
        Campaign(tmp_path)


def test_types_place_a_candidate_and_its_label_is_dropped(start):
    food, disease = Span(8, 10, "菠菜", "food"), Span(0, 2, "贫血", "disease")
    campaign = start([replace(candidate(0, group=None, label=POS), head=food, tail=disease)])
    kept = campaign.item(1).candidate
    assert (kept.group, kept.head, kept.tail, kept.label) == ("D-F", disease, food, None)


def test_candidates_can_be_added_again_but_an_id_cannot_change_meaning(start):
    campaign = start(candidates(3))
    assert add_candidates(campaign, candidates(5)) == 2
    with pytest.raises(TinyrelError, match="another candidate"):
        add_candidates(campaign, [candidate(8), replace(candidate(9), id="c0")])
    assert campaign_status(campaign).open == 5


def test_links_identify_people_until_replaced_or_revoked(start):
    campaign = start()
    assert authenticate(campaign, campaign.tokens["lead"]).lead
    assert not authenticate(campaign, campaign.tokens["a"]).lead
    token = new_token(campaign, "a")
    assert authenticate(campaign, campaign.tokens["a"]) is None
    assert authenticate(campaign, token).name == "a"
    revoke(campaign, "a")
    assert authenticate(campaign, token) is None
    assert authenticate(campaign, "") is None
    assert list(invite(campaign, split_names("甲，乙、 丙 ,"))) == ["甲", "乙", "丙"]


def test_bad_settings_and_a_guide_for_another_schema_are_refused(start):
    campaign = start()
    with pytest.raises(TinyrelError, match="target"):
        campaign.change_settings(target=0)
    exercise = load_guide(None, default_schema()).practice[0]
    with pytest.raises(TinyrelError, match="not a label of D-F"):
        campaign.change_guide(Guide(practice=[exercise.model_copy(update={"label": "x"})]))
