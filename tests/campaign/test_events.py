import json

import pytest
from typer.testing import CliRunner

from tests.campaign.helpers import INCIDENTS, NAMES, candidate, decide, event, hand, vote
from tinyrel.campaign.adjudication import disputes, review, settle
from tinyrel.campaign.candidates import add_candidates, import_candidates
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.front import ask_first
from tinyrel.campaign.gold import gold_checks
from tinyrel.campaign.guide import Guide
from tinyrel.campaign.label_changes import set_label
from tinyrel.campaign.people import find_person
from tinyrel.campaign.study import Study, create_study
from tinyrel.campaign.vote_tables import export_votes, import_votes
from tinyrel.cli.campaign import app
from tinyrel.errors import TinyrelError
from tinyrel.publish import publish
from tinyrel.settings import validated
from tinyrel.sources import load_source

MENDED = {"trigger": (7, 18)}


@pytest.fixture
def incidents(start):
    return lambda **options: start([event(n) for n in range(4)], schema=INCIDENTS, **options)


def test_a_quorum_must_agree_on_the_type_and_the_trigger(incidents):
    campaign = incidents()
    for name, spans in zip("abc", (MENDED, MENDED, None), strict=True):
        vote(campaign, name, "e0", "Attack", spans=spans)
    assert export_dataset(campaign.folder).instances == []
    vote(campaign, "d", "e0", "Attack", offsets=(7, 18))
    dataset = export_dataset(campaign.folder)
    [accepted] = dataset.instances
    assert (accepted.label, accepted.trigger.text) == ("Attack", "opened fire")
    assert "agreed on its label and trigger" in dataset.facts["Quorum"]
    done = review(campaign, find_person(campaign, "lead"), campaign.number_of("e0"), "Arrest")
    assert done.instance.trigger.text == "opened fire"
    assert "\topened fire\t" in CliRunner().invoke(app, ["reviews", str(campaign.folder)]).stdout


@pytest.mark.parametrize("spans", [{"trigger": (7, 99)}, {"head": (0, 6), "tail": (7, 13)}])
def test_spans_that_are_no_trigger_are_refused(incidents, spans):
    with pytest.raises(TinyrelError, match="do not mark a trigger"):
        vote(incidents(), "a", "e0", "Attack", spans=spans)


def test_a_pair_is_refused_and_the_command_asks_for_a_schema_of_events(incidents, tmp_path):
    with pytest.raises(TinyrelError, match="the schema describes events"):
        add_candidates(incidents(), [candidate(0)])
    path = tmp_path / "found.jsonl"
    path.write_text(json.dumps(event(0).to_dict()))
    words = ["create", str(tmp_path / "new"), "--candidates", str(path), "--annotators", "a"]
    assert "[[events]]" in str(CliRunner().invoke(app, words).exception)


def test_votes_and_rulings_move_to_another_campaign(incidents, tmp_path):
    campaign = incidents(names="ab")
    for name, label in (("a", "Attack"), ("b", "NA")):
        vote(campaign, name, "e0", "Attack", spans=MENDED)
        vote(campaign, name, "e1", label)
    [disputed] = disputes(campaign)
    settle(campaign, find_person(campaign, "lead"), disputed, "Attack", spans=MENDED)
    export_votes(campaign, tmp_path / "votes.csv")
    assert ",opened fire,7 13," in (tmp_path / "votes.csv").read_text("utf-8")
    other = incidents(names="ab", folder="other")
    import_votes(other, tmp_path / "votes.csv")
    moved = export_dataset(other.folder, include_adjudicated=True).instances
    assert [one.trigger.text for one in moved] == ["opened fire"] * 2


def test_votes_name_an_event_by_its_words_or_come_from_label_studio(incidents, tmp_path):
    campaign = incidents(names="a")
    (tmp_path / "v.csv").write_text(
        f"标注者,句子,触发词,标签\na,{event(1).text},opened,attack\n", "utf-8"
    )
    import_votes(campaign, tmp_path / "v.csv")
    region = {
        "id": "r",
        "value": {"start": 7, "end": 18, "text": "opened fire", "labels": ["Attack"]},
    }
    annotation = {"completed_by": {"email": "a"}, "result": [region]}
    task = {"data": {"id": "e2", "text": event(2).text}, "annotations": [annotation]}
    (tmp_path / "v.json").write_text(json.dumps([task]))
    import_votes(campaign, tmp_path / "v.json")
    found = [(one.id, one.trigger.text) for one in export_dataset(campaign.folder).instances]
    assert found == [("e1", "opened"), ("e2", "opened fire")]


def test_gold_checks_practice_new_types_and_requests_take_events(incidents, tmp_path):
    campaign = incidents()
    (tmp_path / "gold.csv").write_text("id,text,trigger,label\ng,They raided it.,raided,attack\n")
    import_candidates(campaign, tmp_path / "gold.csv", gold=True)
    vote(campaign, "a", "g", "Attack")
    vote(campaign, "b", "g", "Attack", spans={"trigger": (5, 14)})
    assert [(check.seen, check.right) for check in gold_checks(campaign)] == [(2, 1)]
    exercise = {"text": "A heart attack.", "trigger": "attack", "label": "NA", "why": "An illness."}
    campaign.change_guide(validated(Guide, {"practice": [exercise]}))
    assert campaign.guide.practice[0].candidate.trigger.start == 8
    set_label(campaign, None, {"name": "Protest"})
    assert "{trigger}" in campaign.schema.label("events", "Protest").statement_in("en")
    assert ask_first(campaign, [event(9, "Attack")]).added == ["e9"]
    assert hand(campaign, "c")[0] == "e9"


def test_a_campaign_of_events_is_published_and_studied(start, tmp_path):
    truths = [event(n, label) for n, label in enumerate(["Attack", "Arrest", "NA"] * 12)]
    campaign = start(truths, schema=INCIDENTS)
    decide(campaign, truths)
    publish(campaign.folder, tmp_path / "published")
    published = load_source(tmp_path / "published")
    assert published.schema.is_events
    assert {(i.trigger, i.label) for i in published.instances} == {
        (i.trigger, i.label) for i in truths
    }
    create_study(tmp_path / "study", campaign.folder, NAMES, episodes=1)
    with Study(tmp_path / "study") as study:
        assert study.marked() == ["trigger"]
