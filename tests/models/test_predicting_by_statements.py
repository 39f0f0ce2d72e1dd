"""The classifier with a schema's statements, read by a judge or a language model."""

import pytest
import torch

from testkit.chat_server import chat_server, completion
from tests.models.firms import CORPUS, PHRASES, SCHEMA, firms, predicted, scored
from tinyrel import Instance, Span, TinyrelError
from tinyrel.cli import app
from tinyrel.formats import read_instances
from tinyrel.models.classifier import Classifier
from tinyrel.models.classifier.cross_validation import as_candidate
from tinyrel.models.classifier.recipe import Recipe
from tinyrel.schema import filled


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


@pytest.mark.parametrize("statement", ["{head} bought it", "{head} bought {tail} for {price}"])
def test_a_statement_must_name_just_the_two_mentions(statement):
    label = {"name": "bought", "statement": statement}
    with pytest.raises(TinyrelError, match="must hold"):
        SCHEMA.changed(groups=[{"name": "F-F", "head": "firm", "tail": "firm", "labels": [label]}])


def test_a_mention_in_braces_stays_text():
    row = Instance(text="{tail} bought B", head=Span(0, 6, "{tail}"), tail=Span(14, 15, "B"))
    assert filled("{head} bought {tail}.", row) == "{tail} bought B."
