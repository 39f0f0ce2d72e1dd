"""The classifier on what a corpus gives it: mostly NA, no direction, and uneven labels."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
import torch

from tests.models.firms import CORPUS, SCHEMA, firms, predicted, scored
from tinyrel import TinyrelError, evaluate
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.cli import app
from tinyrel.io.tables import write_table
from tinyrel.models.classifier import Classifier, cross_validate, learning_curve, runner
from tinyrel.models.classifier.cross_validation import as_candidate
from tinyrel.models.classifier.regression import kernel_ridge, softmax_regression
from tinyrel.runtime.parallel import open_pool


def test_a_pair_of_one_type_is_turned_round_where_the_sentence_says_so():
    gold = firms(CORPUS, seed=1)
    predictions = predicted(firms({"bought": 8, "sued": 8, "merged": 4, "NA": 16}), gold)
    assert scored(predictions, gold).f1 > 0.95
    for prediction in predictions:
        row = prediction.to_dict()
        assert prediction.turned == (" by " in row["text"]) == (row["head"]["text"][0] == "y")
        assert sum(row["scores"].values()) == pytest.approx(1, abs=1e-4)
        assert row["label"] == max(row["scores"], key=row["scores"].get)


def test_a_symmetric_label_and_a_pair_of_two_types_keep_their_order():
    support, gold = firms({"bought": 8, "merged": 8, "NA": 8}), firms({"merged": 6}, seed=1)
    classifier = Classifier(support, schema=SCHEMA, encoder="ngrams")
    for prediction in classifier.predict([row.turned() for row in gold]):
        assert (prediction.label, prediction.turned) == ("merged", False)
        assert prediction.to_dict()["symmetric"] is True

    def typed(rows):
        return [replace(r, group=None, tail=replace(r.tail, type="bank")) for r in rows]

    support = [replace(row, group="F-B") for row in typed(support)]
    classifier, gold = Classifier(support, encoder="ngrams"), typed(firms({"bought": 6}, seed=1))
    assert not any(prediction.turned for prediction in classifier.predict(gold))
    # Given in the wrong order of types, a pair is put right.
    for prediction, row in zip(classifier.predict([r.turned() for r in gold]), gold, strict=True):
        assert (prediction.label, prediction.instance.head) == ("bought", row.head)


@pytest.mark.parametrize(
    "sizes",
    [
        {"bought": 12, "sued": 6, "merged": 6, "NA": 66},
        {"bought": 8, "sued": 8, "merged": 8, "NA": 8},
        {"bought": 20, "sued": 20, "merged": 20, "NA": 4},
        {"bought": 12, "sued": 6, "merged": 1, "NA": 9},
        {"bought": 12, "sued": 12, "merged": 12},
    ],
    ids=["random", "balanced", "steered", "one example", "no NA"],
)
def test_na_is_said_as_often_as_the_corpus_calls_for(sizes):
    gold = firms(CORPUS, seed=1)
    counts = Counter(prediction.label for prediction in predicted(firms(sizes), gold))
    assert counts["NA"] == pytest.approx(CORPUS["NA"], abs=45)
    assert counts["merged"] <= 2 * CORPUS["merged"]


@pytest.mark.parametrize("sizes", [{"bought": 50, "sued": 50}, {"bought": 96, "sued": 4}])
def test_no_na_is_invented_where_every_query_has_a_label(sizes):
    gold = firms(sizes, seed=1)
    predictions = predicted(firms({"bought": 12, "sued": 12}), gold)
    assert [p.label for p in predictions] == [row.label for row in gold]


def test_queries_in_another_style_are_not_na_unless_they_are_a_corpus():
    gold = [replace(row, extra={}) for row in firms(CORPUS, seed=1)]
    assert "NA" not in {p.label for p in predicted(firms({"bought": 12, "sued": 12}), gold)}


def test_a_fact_whose_other_direction_is_listed_as_na_stays_a_fact():
    support, gold = firms({"bought": 8, "NA": 8}), firms({"bought": 6}, seed=1)
    reverses = [replace(r.turned(), id="", label="NA") for r in support if r.label == "bought"]
    assert predicted(support + reverses, gold) == predicted(support, gold)


def test_a_large_support_set_learns_each_example_in_one_direction(monkeypatch):
    monkeypatch.setattr("tinyrel.models.classifier.head._MOST_ROWS", 50)
    gold = firms({"bought": 10, "sued": 10, "NA": 20}, seed=1)
    predictions = predicted(firms({"bought": 24, "sued": 24, "NA": 24}), gold)
    assert scored(predictions, gold).f1 == 1
    assert max(prediction.precision or 0 for prediction in predictions) > 0.95


def test_workers_start_once_and_change_nothing(monkeypatch):
    support, gold, started = firms({"bought": 4, "NA": 4}), firms(CORPUS, seed=1), []
    monkeypatch.setattr("tinyrel.models.classifier.features._PAIRS_AT_ONCE", 150)
    monkeypatch.setattr(runner, "_SMALLEST_CHUNK", 50)
    monkeypatch.setattr(runner, "open_pool", lambda *given: started.append(1) or open_pool(*given))
    assert predicted(support, gold, workers=2) == predicted(support, gold)
    assert len(started) == 1


def test_closed_adds_no_na():
    predictions = predicted(firms({"bought": 12, "sued": 12}), firms(CORPUS, seed=1), closed=True)
    assert {label for p in predictions for label in p.scores} == {"bought", "sued"}


def test_the_order_of_the_queries_changes_nothing():
    support, gold = firms({"bought": 6, "sued": 6}), firms(CORPUS, seed=1)
    forward, backward = predicted(support, gold), predicted(support, gold[::-1])[::-1]
    for one, other in zip(forward, backward, strict=True):
        assert one.scores == pytest.approx(other.scores, abs=1e-3)


@pytest.fixture
def campaign(tmp_path):
    rows = firms({"bought": 8, "sued": 8, "NA": 8, "reject": 8})
    rows = [row for row in rows if row.head.start < row.tail.start]
    create_campaign(tmp_path / "campaign", list(map(as_candidate, rows)), ["a"], schema=SCHEMA)
    votes = [("a", row.id, row.label) for row in rows]
    write_table(tmp_path / "votes.csv", ["annotator", "id", "label"], votes)
    with Campaign(tmp_path / "campaign") as opened:
        import_votes(opened, tmp_path / "votes.csv")
    return tmp_path / "campaign"


def test_a_campaigns_rejects_are_learnt_and_count_in_its_scores(campaign):
    gold = firms({"NA": 10, "reject": 10}, seed=1)
    assert [p.label for p in predicted(campaign, gold)] == [row.label for row in gold]
    credulous = [
        replace(row, label="sued")
        for row in firms({"bought": 8, "sued": 8, "NA": 8, "reject": 8})
        if row.label == "reject"
    ]
    assert evaluate(credulous, campaign).predicted == 8


def test_a_mention_that_the_aligner_found_broken_is_rejected_unread():
    [row] = firms({"bought": 1}, seed=1)
    [prediction] = predicted(firms({"bought": 4, "NA": 4}), [replace(row, extra={"broken": True})])
    assert (prediction.label, prediction.scores) == ("reject", {"reject": 1})


def test_a_group_with_one_label_answers_with_it():
    lonely = [replace(row, group="other") for row in firms({"sued": 6})]
    gold = [replace(row, group="other") for row in firms({"sued": 6}, seed=1)]
    assert {p.label for p in predicted(firms({"bought": 6, "NA": 6}) + lonely, gold)} == {"sued"}
    # With no NA example anywhere, nothing weighs against it.
    for prediction in predicted(firms({"bought": 6}) + lonely, gold):
        assert prediction.scores == pytest.approx({"sued": 0.6, "NA": 0.4})


def test_the_precision_promised_is_that_of_the_labels():
    rng = random.Random(0)
    clean = firms({"bought": 60, "NA": 60})
    noisy = [replace(r, label="NA") if rng.random() < 0.3 else r for r in clean]
    gold = firms({"bought": 20, "NA": 20}, seed=1)

    def best(support):
        return max(p.precision or 0 for p in predicted(support, gold))

    assert best(clean) > 0.95
    assert 0.5 < best(noisy) < 0.9
    assert best(clean[:6]) < 0.9


def test_cross_validation_never_tests_on_a_sentence_that_it_learnt(save, capsys):
    rng = random.Random(0)
    rows = [replace(row, label=rng.choice(["bought", "sued"])) for row in firms({"merged": 40})]
    twins = [replace(row, id=f"{row.id}-again") for row in rows]
    assert cross_validate(rows + twins, encoder="ngrams", closed=True).f1 < 0.7
    labels = save(firms({"bought": 16, "sued": 16, "NA": 24}))
    assert not app(["evaluate", labels, "--encoder", "ngrams", "--json"], standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["f1"] > 0.9


def test_the_learning_curve_rises_with_the_labels():
    curve = learning_curve(firms({"bought": 8, "sued": 8, "merged": 4, "NA": 20}), encoder="ngrams")
    assert [size for size, _ in curve] == [8, 16, 24, 32]
    assert curve[0][1].f1 < curve[-1][1].f1
    with pytest.raises(TinyrelError, match="too few labels to cross-validate"):
        cross_validate(firms({"bought": 1, "NA": 1}), encoder="ngrams")


def test_calibration_recovers_from_a_first_guess_that_is_far_too_sure():
    features = torch.tensor([[1.0], [0.0]]).repeat(500, 1, 1)
    targets = torch.tensor([0.7, 0.3]).repeat(500, 1)
    [weight] = softmax_regression(features, torch.zeros(500, 2), targets, [(12.0, 4.0)])
    assert float(weight.sigmoid()) == pytest.approx(0.7, abs=0.01)


def test_held_out_outputs_equal_a_fit_without_the_sentence():
    generator = torch.Generator().manual_seed(0)
    vectors, targets = (torch.randn(7, width, generator=generator) for width in (5, 2))
    kernel, sentences = vectors @ vectors.T, torch.tensor([0, 1, 0, 2, 3, 3, 0])
    penalties = torch.rand(7, generator=generator) + 0.5
    _, held_out = kernel_ridge(kernel.clone(), targets, penalties, sentences)
    for sentence in range(4):
        rest = sentences != sentence
        weights = torch.linalg.solve(kernel[rest][:, rest] + penalties[rest].diag(), targets[rest])
        assert torch.allclose(held_out[~rest], kernel[~rest][:, rest] @ weights, atol=1e-4)


@pytest.mark.parametrize(
    ("support", "options", "cause"),
    [
        (False, {}, "give examples"),
        (False, {"schema": SCHEMA, "statements": False}, "examples are needed"),
        (True, {"judge": "any"}, "come from a schema"),
        (True, {"method": "llm"}, "go together"),
        (True, {"colour": "red"}, "colour"),
    ],
)
def test_settings_that_cannot_work_are_refused(support, options, cause):
    with pytest.raises(TinyrelError, match=cause):
        Classifier(firms({"bought": 2, "NA": 2}) if support else None, **options)
