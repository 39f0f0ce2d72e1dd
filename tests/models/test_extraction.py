"""The classifier on what a corpus gives it: mostly NA, no direction, and uneven labels."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest
import torch

from testkit.chat_server import chat_server, completion
from testkit.made_up import FILLER
from tinyrel import Instance, Schema, Span, TinyrelError, evaluate
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.cli import app
from tinyrel.formats import read_instances
from tinyrel.io.tables import write_table
from tinyrel.models.classifier import Classifier, cross_validate, learning_curve, runner
from tinyrel.models.classifier.cross_validation import as_candidate
from tinyrel.models.classifier.recipe import Recipe
from tinyrel.models.classifier.regression import kernel_ridge, softmax_regression
from tinyrel.models.predict import predict_file
from tinyrel.runtime.parallel import open_pool
from tinyrel.schema import filled

# The words between two firms, the label, and whether the second firm is the head.
PHRASES = {
    "bought": [("bought", False), ("was taken over by", True)],
    "sued": [("sued", False), ("was put in court by", True)],
    "merged": [("merged with", False)],
    "NA": [("and also", False), ("is far from", False), ("unlike", False), ("or maybe", False)],
    "reject": [("@ @ @", False)],
}
SCHEMA = Schema.model_validate(
    {
        "types": {"firm": "firm"},
        "groups": [
            {
                "name": "F-F",
                "head": "firm",
                "tail": "firm",
                "labels": [
                    {"name": "bought", "statement": "{head} bought {tail}"},
                    {"name": "sued", "title": "sued"},
                    {"name": "merged", "statement": "{head} merged {tail}", "symmetric": True},
                    {"name": "NA"},
                ],
            }
        ],
    }
)
CORPUS = {"bought": 40, "sued": 20, "merged": 20, "NA": 220}


def firms(sizes, seed=0):
    """Made-up sentences, each with its true head and tail."""
    rng, rows = random.Random(seed), []
    for label, size in sizes.items():
        for number in range(size):
            phrase, is_backwards = PHRASES[label][number % len(PHRASES[label])]
            first, second = (f"{letter}{rng.randrange(10**6)}" for letter in "xy")
            before, after = (" ".join(rng.choices(FILLER, k=rng.randint(1, 4))) for _ in range(2))
            text = f"{before} {first} {phrase} {second} {after} ."
            spans = [
                Span(text.index(w), text.index(w) + len(w), w, "firm") for w in (first, second)
            ]
            head, tail = reversed(spans) if is_backwards else spans
            rows.append(
                Instance(
                    text=text, head=head, tail=tail, label=label, group="F-F", extra={"score": 1}
                )
            )
    rng.shuffle(rows)
    return rows


def predicted(support, gold, **options):
    classifier = Classifier(support, **{"encoder": "ngrams"} | options)
    return list(classifier.predict([as_candidate(row) for row in gold]))


def scored(predictions, gold):
    return evaluate([prediction.instance for prediction in predictions], gold, SCHEMA)


@pytest.fixture
def judged(monkeypatch):
    """Stands in for an entailment model that understands the phrases. Lists what it is asked."""
    asked = []

    def log_odds(self, claims):
        answers = []
        for row, statement in claims:
            asked.append(filled(statement, row))
            head, label, tail = asked[-1].rstrip(".").split()
            orders = {False: (head, tail), True: (tail, head)}
            ways = PHRASES[label] + [(p, True) for p, _ in PHRASES[label] if label == "merged"]
            says = any(f" {p} ".join(orders[backwards]) in row.text for p, backwards in ways)
            answers.append(5.0 if says else -6.0)
        return torch.tensor(answers)

    monkeypatch.setattr(Recipe, "log_odds", log_odds)
    return asked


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


def test_correcting_a_row_that_was_na_keeps_its_new_label_a_fact(save):
    gold = firms({"bought": 4, "NA": 1}, seed=1)
    rows = [p.instance for p in predicted(firms({"bought": 8, "NA": 8}), gold)]
    assert evaluate([replace(row, label="bought") for row in rows], gold).predicted == 5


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


def test_statements_need_no_example(judged):
    gold = firms({"bought": 10, "sued": 10, "merged": 5, "NA": 20}, seed=1)
    assert scored(predicted(None, gold, schema=SCHEMA), gold).f1 == 1
    assert len(judged) == 5 * len(gold)


def test_statements_cover_labels_that_have_no_example(judged):
    gold = firms(CORPUS, seed=1)
    predictions = predicted(firms({"bought": 8, "NA": 8}), gold, schema=SCHEMA, statements=True)
    assert scored(predictions, gold).f1 > 0.95


@pytest.mark.parametrize("sizes", [None, {"bought": 2, "sued": 2, "merged": 1, "NA": 2}])
def test_a_student_takes_over_where_the_judges_budget_ends(judged, sizes):
    gold = firms({label: 2 * size for label, size in CORPUS.items()}, seed=1)
    support = firms(sizes) if sizes else None
    predictions = predicted(support, gold, schema=SCHEMA, judge_budget=1500)
    texts = {row.head.text for row in gold} | {row.tail.text for row in gold}
    assert sum(claim.split()[0] in texts for claim in judged) <= 1500
    assert scored(predictions, gold).f1 > 0.95


def test_a_budget_that_cannot_teach_a_student_is_refused(judged):
    with pytest.raises(TinyrelError, match="would learn from 10 queries"):
        predicted(None, firms(CORPUS), schema=SCHEMA, judge_budget=100)


def test_examples_outweigh_a_statement_that_says_the_wrong_thing(judged):
    labels = [label.model_dump() for label in SCHEMA.groups[0].labels]
    labels[0]["statement"] = "{tail} bought {head}"
    wrong = SCHEMA.changed(groups=[SCHEMA.groups[0].model_dump() | {"labels": labels}])
    gold = firms({"bought": 20, "NA": 20}, seed=1)
    support = firms({"bought": 20, "sued": 2, "merged": 2, "NA": 20})
    assert scored(predicted(support, gold, schema=wrong, statements=True), gold).f1 > 0.9


def test_a_real_judge_and_encoder_run_from_the_command(tiny_bert, tiny_judge, save, tmp_path):
    queries = save([as_candidate(row) for row in firms({"bought": 3, "NA": 3}, seed=1)])
    (schema := tmp_path / "schema.toml").write_text(
        '[types]\nfirm = "firm"\n[[groups]]\nname = "F-F"\nhead = "firm"\ntail = "firm"\n'
        'labels = [{ name = "bought" }]\n'
    )
    out = tmp_path / "out.jsonl"
    flags = ["--schema", str(schema), "--judge", tiny_judge, "--out", str(out)]
    for more in ([], ["--support", save(firms({"bought": 4, "NA": 4}), "support.jsonl")]):
        assert not app(
            ["predict", queries, *flags, "--encoder", tiny_bert, *more], standalone_mode=False
        )
        rows = list(read_instances(out))
        assert len(rows) == 6
        assert all(set(row.extra["scores"]) == {"bought", "NA"} for row in rows)
    with pytest.raises(TinyrelError, match="not an entailment model"):
        list(Classifier(schema=SCHEMA, judge=tiny_bert).predict(queries))


def test_a_language_model_can_answer_and_turn_a_pair():
    def respond(request):
        options = request.prompt.split("Option ")[1:]
        wanted = next(option for option in options if "{tail} bought {head}" in option)
        return completion(wanted[0])

    gold = [row for row in firms({"bought": 4}) if row.head.start > row.tail.start]
    with chat_server(respond) as server:
        predictions = predicted(
            None, gold, schema=SCHEMA, encoder=None, method="llm", server=server.address
        )
    assert scored(predictions, gold).f1 == 1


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


@pytest.mark.parametrize("statement", ["{head} bought it", "{head} bought {tail} for {price}"])
def test_a_statement_must_name_just_the_two_mentions(statement):
    label = {"name": "bought", "statement": statement}
    with pytest.raises(TinyrelError, match="must hold"):
        SCHEMA.changed(groups=[{"name": "F-F", "head": "firm", "tail": "firm", "labels": [label]}])


def test_a_mention_in_braces_stays_text():
    row = Instance(text="{tail} bought B", head=Span(0, 6, "{tail}"), tail=Span(14, 15, "B"))
    assert filled("{head} bought {tail}.", row) == "{tail} bought B."
