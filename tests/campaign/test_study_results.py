"""Who counts in a study's report, the table of answers, and the rows of scored models."""

import csv
import json
from dataclasses import replace

import pytest

from tests.campaign.helpers import candidates
from tinyrel.campaign.people import find_person
from tinyrel.campaign.study import Study, create_study
from tinyrel.campaign.study_report import study_report
from tinyrel.cli.study import score_model
from tinyrel.formats import write_instances


def labelled(group, labels, start=0):
    return [
        instance
        for n, label in enumerate(labels)
        for instance in candidates(12, group, label, start=start + 12 * n)
    ]


@pytest.fixture
def study(tmp_path):
    create_study(tmp_path / "study", labelled(None, "XYZ"), ["a", "b", "stray"], episodes=1)
    with Study(tmp_path / "study") as opened:
        yield opened


def answer(study, name, *, right, count=999):
    person = find_person(study, name)
    for question in study.questions(person, answered=False, count=count):
        labels = [examples[0].label for examples in study.support(question.episode)]
        truth = labels.index(question.instance.label)
        study.answer(person, question.number, truth if right else (truth + 1) % 3, 2.5)


def test_only_those_who_finished_and_are_not_left_out_move_the_headline(study, tinyrel):
    answer(study, "stray", right=False, count=1)
    assert study_report(study).people.mean is None
    answer(study, "a", right=True)
    answer(study, "b", right=False)
    report = study_report(study)
    assert (report.people.mean.accuracy, report.counted) == (0.5, 2)
    assert report.people.answers == 2 * report.questions

    printed = tinyrel("study", "leave-out", "study", "B").stdout
    assert "b (left out)" in printed and "stray (unfinished)" in printed
    report = json.loads(tinyrel("study", "report", "study", "--json").stdout)
    assert report["people"]["mean"]["accuracy"] == 1
    assert [one["answers"] for one in report["participants"]] == [8, 8, 1]
    tinyrel("study", "leave-out", "study", "b", "--undo")
    assert study_report(study).people.mean.accuracy == 0.5
    assert "not a participant" in tinyrel("study", "leave-out", "study", "lead", fails=True).stderr


def test_exported_answers_name_the_classes_and_say_who_counts(study, tinyrel, tmp_path):
    answer(study, "a", right=True)
    answer(study, "stray", right=False, count=2)
    assert "10 answers" in tinyrel("study", "export-answers", "study", "answers.csv").stdout
    rows = list(csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()))
    truths = {instance.id: instance.label for instance in study.instances()}
    assert all(row["label"] == truths[row["id"]] for row in rows)
    found = [(r["participant"], r["status"], r["answer"] == r["label"], r["right"]) for r in rows]
    assert found == [("a", "counted", True, "1")] * 8 + [("stray", "unfinished", False, "0")] * 2
    assert (rows[0]["mentions"], rows[0]["seconds"]) == ("贫血 | 菠菜", "2.5")
    tinyrel("study", "export-answers", "study", "study/study.sqlite", fails=True)


def test_a_models_name_says_how_it_was_trained_and_it_can_be_removed(
    study, tinyrel, tmp_path, caplog
):
    other = [replace(i, group="other") for i in labelled(None, "UVW", start=100)]
    write_instances(other, tmp_path / "more.jsonl")
    write_instances(labelled(None, "XYZ", start=200), tmp_path / "same.jsonl")
    score_model(study.folder, encoder="ngrams", steps=4)
    assert "was not trained" in caplog.text
    # The classes that are tested are never trained on, so this only replaces the first row.
    score_model(study.folder, encoder="ngrams", steps=4, train=tmp_path / "same.jsonl")
    score = ("study", "score", "study", "--encoder", "ngrams", "--steps", 4)
    tinyrel(*score, "--train", "more.jsonl", "--seed", 1)
    trained = "Model (ridge on ngrams, 4 steps on more, seed 1)"
    untrained = "Model (ridge on ngrams, no training steps)"
    assert [model.name for model in study_report(study).models] == [trained, untrained]

    refused = tinyrel("study", "remove-model", "study", "ngrams", fails=True).stderr
    assert "names 2 models" in refused
    tinyrel("study", "remove-model", "study", "no training")
    assert [model.name for model in study_report(study).models] == [trained]


def test_a_model_that_trained_for_only_some_groups_says_so(tmp_path):
    data = labelled("G", "XY") + labelled("H", "U", start=100)
    data += [replace(i, group="H") for i in candidates(2, label="V", start=200)]
    create_study(tmp_path / "study", data, ["a"], shots=1, episodes=1)
    name = score_model(tmp_path / "study", encoder="ngrams", steps=2)
    assert name == "Model (ridge on ngrams, 2 steps on the other groups but none for G)"
