import json
import random
from dataclasses import replace
from itertools import count, islice

import pytest

from tinyrel.errors import TinyrelError
from tinyrel.io.tables import read_table
from tinyrel.models.classifier import Classifier
from tinyrel.models.model_folder import train_model
from tinyrel.models.predict import predict_file


def accuracy(predictions):
    predictions = list(predictions)
    return sum(p.label == p.query.label for p in predictions) / len(predictions)


@pytest.mark.parametrize("events", [False, True])
def test_one_example_a_class_is_enough_beside_a_large_class(toy, events):
    instances = toy(classes=4, size=40, groups=0, events=events)
    support = instances[:4] + [i for i in instances[4:] if i.label == "L0"]
    queries = toy(classes=4, groups=0, events=events, seed=1)
    assert accuracy(Classifier(support, encoder="ngrams").predict(queries)) > 0.85


def test_scores_sum_to_one_agree_with_the_label_and_allow_abstaining(toy):
    classifier, queries = Classifier(toy()[:16], encoder="ngrams"), toy(seed=1)
    predictions = list(classifier.predict(queries))
    for prediction in predictions:
        assert sum(prediction.scores.values()) == pytest.approx(1, abs=1e-4)
        assert prediction.label == max(prediction.scores, key=prediction.scores.get)
        assert {int(label[1]) % 2 for label in prediction.scores} == {
            int(prediction.query.group[1])
        }
    best = [max(prediction.scores.values()) for prediction in predictions]
    threshold = sorted(best)[50]
    abstained = [p.label is None for p in classifier.predict(queries, threshold)]
    assert abstained == [score < threshold for score in best]


def test_examples_that_teach_nothing_give_modest_scores(toy):
    instances = toy(classes=2, size=80, groups=0)
    rng = random.Random(0)
    noise = [replace(instance, label=rng.choice("ab")) for instance in instances]

    def confidence(support):
        predictions = Classifier(support, encoder="ngrams").predict(
            toy(classes=2, groups=0, seed=1)
        )
        return sum(max(p.scores.values()) for p in predictions) / 28

    assert confidence(noise) < 0.75
    assert confidence(instances) > 0.95


def test_examples_that_a_model_was_trained_on_do_not_inflate_its_scores(toy, save, tmp_path):
    rng = random.Random(0)
    noise = [replace(i, label=rng.choice("abcd")) for i in toy(size=20, groups=0)]
    train_model(save(noise), tmp_path / "model", encoder="ngrams", steps=5)
    predictions = Classifier(noise, model=tmp_path / "model").predict(toy(groups=0, seed=1))
    assert sum(max(p.scores.values()) for p in predictions) / 112 < 0.45


def test_identical_examples_give_even_scores(toy):
    support = [replace(toy()[0], label=label) for label in "ab" * 10]
    [prediction] = Classifier(support, encoder="ngrams").predict(support[:1])
    assert prediction.scores == pytest.approx({"a": 0.5, "b": 0.5}, abs=0.05)


def test_queries_stream_and_a_group_without_examples_gets_no_label(toy):
    classifier = Classifier([i for i in toy() if i.group == "G0"], encoder="ngrams")
    queries = toy(seed=1)
    first, second = islice(classifier.predict(queries[n % 2] for n in count()), 2)
    assert (first.label, second.label, second.scores) == ("L0", None, {})


def test_the_nearest_example_of_an_example_is_itself(toy):
    support = toy()
    (found, cosine), (other, _) = Classifier(support, encoder="ngrams").nearest(support[5], 2)
    assert (found, cosine, other.label) == (support[5], pytest.approx(1, abs=1e-4), "L5")


def test_train_then_predict_as_a_user_does(tinyrel, toy, save, tmp_path, tiny_bert):
    tinyrel("train", save(toy()), "--out", "model", "--encoder", tiny_bert, "--steps", 20)
    assert {path.name for path in (tmp_path / "model").iterdir()} == {
        "config.json",
        "model.safetensors",
    }
    new = [i for i in toy(classes=12, groups=0, seed=1) if i.label in ("L9", "L10", "L11")]
    queries = [replace(i, label=None, extra={"url": "here"}) for i in new[9:]]
    files = save(queries, "queries.jsonl"), "--support", save(new[:9], "support.jsonl")
    tinyrel("predict", *files, "--model", "model", "--out", "out.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert [(row["id"], row["url"]) for row in rows] == [(i.id, "here") for i in queries]
    assert sum(row["label"] == i.label for row, i in zip(rows, new[9:], strict=True)) > 0.7 * len(
        rows
    )


def test_predictions_can_go_to_a_spreadsheet_but_not_over_an_input(toy, save, tmp_path):
    support, queries = save(toy()), save(toy(seed=1)[:5], "queries.jsonl")
    predict_file(queries, support, tmp_path / "out.csv", encoder="ngrams")
    rows = [row for _, row in read_table(tmp_path / "out.csv", ["label", "confidence"])]
    assert [row["label"] for row in rows] == ["L0", "L1", "L2", "L3", "L4"]
    assert all(0.5 < float(row["confidence"]) <= 1 for row in rows)
    with pytest.raises(TinyrelError, match="would overwrite the input"):
        predict_file(queries, support, queries, encoder="ngrams")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "a newer tinyrel"),
        ({"fingerprint": "other"}, "no longer has the weights"),
        ({"data": {"chinese": False, "events": False, "labels": 3}}, "the weights are damaged"),
    ],
)
def test_a_model_that_cannot_be_trusted_is_refused(toy, save, tmp_path, change, cause):
    train_model(save(toy()), tmp_path / "model", encoder="ngrams", steps=1)
    config = tmp_path / "model/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(TinyrelError, match=cause):
        Classifier(toy(), model=tmp_path / "model")


def test_too_little_data_leaves_no_model_and_events_need_event_examples(toy, save, tmp_path):
    with pytest.raises(TinyrelError, match="predict without --model"):
        train_model(save(toy(size=3)), tmp_path / "model", encoder="ngrams")
    assert not (tmp_path / "model").exists()
    with pytest.raises(TinyrelError, match="is for relations"):
        list(Classifier(toy(), encoder="ngrams").predict(toy(events=True)))
