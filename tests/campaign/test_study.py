import time
from collections import Counter
from uuid import uuid4

import orjson
import pytest

from tests.campaign.helpers import candidates
from tinyrel.campaign.desk import Envelope, briefing, sync
from tinyrel.campaign.people import find_person
from tinyrel.campaign.study import Study, create_study
from tinyrel.campaign.study_report import study_report, wilson
from tinyrel.episodes import sample_episodes
from tinyrel.errors import TinyrelError

DATA = [
    instance
    for n, group in enumerate(["G", "G", "G", "H", "H"])
    for instance in candidates(30, group, f"SECRET{n}", start=30 * n)
]


@pytest.fixture
def study(tmp_path):
    create_study(tmp_path / "study", DATA, ["a", "b"], seed=3)
    with Study(tmp_path / "study") as opened:
        yield opened


def answer_all(study, name, right):
    """Answer from the examples alone, rightly wherever `right(question)`."""
    person = find_person(study, name)
    for question in study.questions(person, answered=False, count=999):
        labels = [shots[0].label for shots in study.support(question.episode)]
        truth = labels.index(question.instance.label)
        study.answer(person, question.number, (truth + (not right(question))) % len(labels))


def send(study, name, *events):
    envelopes = [Envelope(id=uuid4().hex, **event) for event in events]
    return sync(study, find_person(study, name), envelopes)


def answering(item, label="1", **details):
    return {"kind": "vote", "item": item, "label": label, **details}


def test_episodes_are_the_models_own(study):
    expected = sample_episodes([i for i in DATA if i.group == "H"], shots=5, count=2, seed=3)
    stored = study.groups[1].episodes
    assert (stored.support == expected.support).all() and (stored.queries == expected.queries).all()
    assert study.support(3) == [[DATA[90 + n] for n in shots] for shots in expected.support[0]]
    assert study.instances() == DATA


def test_questions_are_new_to_the_participant_and_cannot_be_had_by_elimination(study):
    questions = study.questions(find_person(study, "a"), answered=False, count=999)
    shown = set()
    for question in questions:
        shown |= {i.id for shots in study.support(question.episode) for i in shots}
        assert question.instance.id not in shown
        shown.add(question.instance.id)
    assert Counter(question.episode for question in questions)[1] == 8


def test_neither_names_nor_answers_reach_the_browser(study):
    person = find_person(study, "a")
    work = sync(study, person, [Envelope(id="1", kind="vote", item=1, label="2")])
    assert b"SECRET" not in orjson.dumps([briefing(study, person), work])
    assert set(work["hand"][0]) == {"item", "text", "spans"}
    assert (work["done"], work["hand"][0]["item"], work["recent"][0]["label"]) == (1, 2, "2")
    assert sync(study, person, [Envelope(id="2", kind="vote", item=2, label="9")])["refused"]


def test_no_question_is_sent_as_an_example_while_its_answer_can_change(tmp_path):
    create_study(tmp_path / "study", DATA, ["a"], shots=20, groups=["G"])
    with Study(tmp_path / "study") as study:
        hand = send(study, "a")["hand"]
        asked = {card["text"] for card in hand}

        def given_away(work):
            return asked & {shot["text"] for shots in work["support"] for shot in shots}

        opening = {"kind": "open_episode", "episode": 2}
        last = hand[-1]["item"]
        for early in (opening, answering(last + 1)):
            work = send(study, "a", early)
            assert work["refused"] == ["round 1 is not finished"] and not given_away(work)
        work = send(study, "a", *(answering(card["item"]) for card in hand))
        assert work["hand"] == [] and not given_away(work)
        assert not send(study, "a", {"kind": "undo", "item": last}, answering(last))["refused"]

        work = send(study, "a", opening)
        assert given_away(work) and work["recent"] == []
        work = send(study, "a", {"kind": "undo", "item": last}, answering(1, "2"))
        assert work["refused"] == ["round 1 is over, and its answers are final"] * 2
        assert study.rows("SELECT DISTINCT choice FROM answers") == [(0,)]


def test_an_older_answer_from_a_second_device_does_not_replace_a_later_one(study):
    send(study, "a", answering(1, "2", device="laptop"))
    work = send(study, "a", answering(1, "3", device="phone", acted=time.time() - 60))
    assert (work["overtaken"], work["recent"][0]["label"]) == (1, "2")


def test_the_report_sets_people_beside_a_model(study):
    assert study_report(study).people.mean is None
    answer_all(study, "a", lambda _: True)
    answer_all(study, "b", lambda question: question.instance.group == "G")
    perfect_on_g = [group.episodes.targets for group in study.groups]
    perfect_on_g[1] = 1 - perfect_on_g[1]
    study.record_model("model", perfect_on_g)
    report = study_report(study)
    assert report.ways == {"G": 3, "H": 2}
    rows = (report.people, *report.participants, *report.models)
    assert [row.mean.accuracy for row in rows] == [0.75, 1, 0.5, 0.5]
    assert report.people.mean.low < 0.75 < report.people.mean.high
    assert report.models[0].answers == report.participants[0].answers == report.questions


def test_the_interval_is_wilsons():
    from scipy.stats import binomtest

    expected, found = binomtest(17, 20).proportion_ci(method="wilson"), wilson(17 / 20, 20)
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shots": 30}, "in group G, .* fewer shots"),
        ({"groups": ["X"]}, "no group 'X'"),
        ({"episodes": 200}, "fewer episodes"),
        ({"ways": 11}, "2 to 10 ways, not 11"),
        ({"ways": 0}, "2 to 10 ways, not 0"),
        ({"ways": 3}, "group H has 2; ask for fewer ways, or keep to the groups G$"),
        ({"shots": 0}, "1 or more shots"),
    ],
)
def test_an_impossible_study_is_refused_and_leaves_nothing(tmp_path, options, cause):
    with pytest.raises(TinyrelError, match=cause):
        create_study(tmp_path / "study", DATA, ["a"], **options)
    assert list(tmp_path.iterdir()) == []
