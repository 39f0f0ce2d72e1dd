import json
import random

import pytest
from typer.testing import CliRunner

from tinyrel.cli.evaluate import app
from tinyrel.errors import TinyrelError
from tinyrel.evaluation import evaluate
from tinyrel.evaluation.scores import Tally, score_of
from tinyrel.io.writing import write_json_lines
from tinyrel.schema import Schema

SCHEMA = Schema.model_validate(
    {
        "types": {"person": "person"},
        "groups": [
            {
                "name": "P-P",
                "head": "person",
                "tail": "person",
                "labels": [
                    {"name": "hired"},
                    {"name": "taught"},
                    {"name": "married", "symmetric": True},
                    {"name": "none", "na": True},
                ],
            }
        ],
    }
)


def row(text, head, tail, label, score=None, **fields):
    spans = {
        role: {"start": text.index(name), "end": text.index(name) + len(name)}
        for role, name in (("head", head), ("tail", tail))
    }
    scores = {} if score is None else {"scores": {label: score}}
    return {"text": text, **spans, "label": label, **scores, **fields}


GOLD = [
    row("Ann hired Bo.", "Ann", "Bo", "hired"),
    row("Ann was hired by Bo.", "Bo", "Ann", "hired"),
    row("Ann was taught by Bo.", "Bo", "Ann", "taught"),
    row("Ann married Bo.", "Ann", "Bo", "married"),
    row("Ann taught Bo.", "Ann", "Bo", "taught"),
    row("Ann schooled Bo.", "Ann", "Bo", "taught"),
    row("Ann saw Bo.", "Ann", "Bo", "none"),
    row("Ann and Bo.", "Ann", "Bo", "reject"),
]
PREDICTED = [
    row("Ann hired Bo.", "Ann", "Bo", "hired", 0.9),
    row("Ann was hired by Bo.", "Bo", "Ann", "hired", 0.7),
    row("Ann was taught by Bo.", "Ann", "Bo", "taught", 0.8),
    row("Ann married Bo.", "Bo", "Ann", "married", 0.7),
    row("Ann taught Bo.", "Ann", "Bo", "hired", 0.5),
    row("Ann schooled Bo.", "Ann", "Bo", "reject", 0.99),
    row("Ann saw Bo.", "Ann", "Bo", "hired", 0.6),
    row("Ann and Bo.", "Bo", "Ann", "married", 0.4),
]


def counts(score):
    return score.correct, score.predicted, score.gold


def test_scores_are_micro_averages_over_directed_facts():
    result = evaluate(PREDICTED[::-1], GOLD, SCHEMA)
    assert (result.precision, result.recall, result.f1) == (3 / 7, 3 / 6, 6 / 13)
    by_label = {label: counts(score) for label, score in result.labels.items()}
    assert by_label == {"taught": (0, 1, 3), "hired": (2, 4, 2), "married": (1, 2, 1)}


def test_the_curve_has_a_point_for_each_confidence():
    curve = evaluate(PREDICTED, GOLD, SCHEMA).curve
    assert [(point.threshold, point.precision, point.recall) for point in curve] == [
        (0.9, 1, 1 / 6),
        (0.8, 1 / 2, 1 / 6),
        (0.7, 3 / 4, 3 / 6),
        (0.6, 3 / 5, 3 / 6),
        (0.5, 3 / 6, 3 / 6),
        (0.4, 3 / 7, 3 / 6),
    ]
    assert evaluate(GOLD, GOLD, SCHEMA).curve == []


def test_the_most_confident_mistakes_come_first():
    mistakes = evaluate(PREDICTED, GOLD, SCHEMA).mistakes
    assert [(mistake.kind, mistake.confidence) for mistake in mistakes] == [
        ("wrong direction", 0.8),
        ("no such fact", 0.6),
        ("wrong label", 0.5),
        ("no such fact", 0.4),
        ("missed", 0.99),
    ]


@pytest.mark.parametrize("nothing", ["NA", "no_relation", "Other", "none", "reject", None])
def test_without_a_schema_na_is_known_by_its_name(nothing):
    gold = [GOLD[0], GOLD[6] | {"label": nothing or "NA"}]
    assert counts(evaluate([GOLD[0], GOLD[6] | {"label": nothing}], gold)) == (1, 1, 1)


def test_ids_white_space_and_repeats_make_no_difference():
    predicted = [row(" Ann  hired Bo .", "Ann", "Bo", "hired", id=str(n)) for n in range(3)]
    assert counts(evaluate(predicted, GOLD[:1])) == (1, 1, 1)


def test_a_pair_may_have_several_facts_and_an_event_is_its_trigger():
    both = [GOLD[0], GOLD[0] | {"label": "taught"}]
    assert counts(evaluate(both[1:], both)) == (1, 1, 2)
    events = [{"text": "It fell.", "trigger": {"start": 3, "end": 7}, "label": "fall"}]
    assert evaluate(events, events).f1 == 1


def test_pairs_that_one_side_lacks(caplog):
    text = "Ann hired Bo and Cy."
    gold = [row(text, "Ann", "Bo", "hired"), GOLD[1]]
    predicted = [gold[0], row(text, "Ann", "Cy", "hired"), PREDICTED[4]]
    result = evaluate(predicted, gold)
    assert (counts(result), result.unjudged, result.unanswered) == ((1, 2, 2), 1, 1)
    assert len(caplog.messages) == 3
    assert counts(evaluate(predicted, gold, partial_gold=True)) == (1, 1, 2)
    from_a_campaign = [labelled | {"chosen_by": "random"} for labelled in gold]
    assert counts(evaluate(predicted, from_a_campaign)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("predicted", "gold", "message"),
    [
        (PREDICTED[:1], GOLD[1:], "no prediction has the text"),
        ([GOLD[0] | {"label": None}], GOLD, "no prediction has a `label`"),
        (PREDICTED, [GOLD[0] | {"label": None}], "row 0: this instance has no label"),
        (PREDICTED, [GOLD[0] | {"label": "fired"}], "row 0: the label 'fired' is not in"),
    ],
)
def test_what_cannot_be_scored_is_refused(predicted, gold, message):
    with pytest.raises(TinyrelError, match=message):
        evaluate(predicted, gold, SCHEMA)


def test_independent_facts_get_wilson_s_interval():
    score = score_of([Tally(1, 1, 1)] * 8 + [Tally(0, 1, 0)] * 2)
    assert score.precision_interval == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert score.recall_interval == pytest.approx((0.6756, 1), abs=1e-4)


def test_intervals_cover_the_truth_when_a_sentence_s_facts_fail_together():
    rng = random.Random(0)

    def sentence():
        facts = rng.randint(1, 6)
        return Tally(facts if rng.random() < 0.7 else 0, facts, facts)

    scores = [score_of([sentence() for _ in range(60)]) for _ in range(400)]
    for intervals in ([s.precision_interval for s in scores], [s.f1_interval for s in scores]):
        assert 0.92 <= sum(low <= 0.7 <= high for low, high in intervals) / 400 <= 0.98


def test_the_command_prints_text_or_json_and_writes_a_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "Ann <b>hired</b> Bo."
    write_json_lines(tmp_path / "gold.jsonl", [GOLD[0], row(text, "Ann", "Bo", "hired")])
    write_json_lines(tmp_path / "p.jsonl", [PREDICTED[0], row(text, "Bo", "Ann", "hired", 0.6)])

    def run(*options):
        return CliRunner().invoke(app, ["p.jsonl", "--gold", "gold.jsonl", *options]).stdout

    scores = json.loads(run("--json"))
    assert (scores["precision"], scores["recall"], scores["f1"]) == (0.5, 0.5, 0.5)
    verdict = "Wrong direction: predicted hired(Bo, Ann) at 0.60; the gold has hired(Ann, Bo)"
    assert verdict in run("--out", "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "[Ann] &lt;b&gt;hired&lt;/b&gt; [Bo]." in page and "150.0,0.0 150.0,150.0" in page
