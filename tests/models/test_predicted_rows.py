"""The fields of a predicted row, also when it is corrected or predicted again."""

from dataclasses import replace

import pytest

from tests.models.firms import firms, predicted
from tinyrel import evaluate
from tinyrel.formats import read_instances
from tinyrel.models.classifier import Classifier
from tinyrel.models.classifier.cross_validation import as_candidate
from tinyrel.models.predict import predict_file


def test_correcting_a_row_that_was_na_keeps_its_new_label_a_fact(save):
    gold = firms({"bought": 4, "NA": 1}, seed=1)
    rows = [p.instance for p in predicted(firms({"bought": 8, "NA": 8}), gold)]
    assert evaluate([replace(row, label="bought") for row in rows], gold).predicted == 5


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx"])
def test_every_field_is_kept_and_the_label_becomes_gold(name, save, tmp_path):
    fields = {"url": "here", "head_name": "First", "note": "=1+1"}
    gold = firms({"bought": 2, "NA": 1}, seed=1)
    queries = [replace(as_candidate(row), label="old", extra=fields) for row in gold]
    support = firms({"bought": 8, "NA": 8})
    predict_file(save(queries), support, tmp_path / name, encoder="ngrams")
    for row, truth in zip(read_instances(tmp_path / name), gold, strict=True):
        turned = truth.head.start > truth.tail.start
        assert (row.id, row.label, row.head) == (truth.id, truth.label, truth.head)
        assert row.extra.get("turned", False) == turned
        named = "tail_name" if turned else "head_name"
        wanted = {"url": "here", "note": "=1+1", "gold": "old", named: "First"}
        assert wanted.items() <= row.extra.items()


@pytest.mark.parametrize("name", ["first.jsonl", "first.csv"])
def test_predicting_again_keeps_the_gold_and_not_the_old_prediction(name, tmp_path):
    gold, support = firms({"bought": 4, "NA": 2}, seed=1), firms({"bought": 8, "NA": 8})
    first, second = tmp_path / name, tmp_path / "second.jsonl"
    predict_file(
        [*gold, as_candidate(firms({"bought": 1}, 2)[0])], support, first, encoder="ngrams"
    )
    predict_file(first, support, second, encoder="ngrams")
    assert [row.extra.get("gold") for row in read_instances(second)] == [
        *(r.label for r in gold),
        None,
    ]
    assert (evaluate(second).f1, evaluate(second).gold) == (1, 4)


def test_a_query_without_a_label_says_why():
    [row] = firms({"bought": 1}, seed=1)
    strangers = [
        replace(row, group="other"),
        replace(row, group=None, head=replace(row.head, type="cat")),
    ]
    classifier = Classifier(firms({"bought": 4, "NA": 4}), encoder="ngrams")
    reasons = [
        p.to_dict()["unlabelled"] for p in classifier.predict([row, *strangers], threshold=1)
    ]
    assert reasons == ["under the threshold", *["no examples for this group"] * 2]
