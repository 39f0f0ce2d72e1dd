import random

import pytest

from tests.facts.helpers import predicted
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.errors import TinyrelError
from tinyrel.facts import find_facts
from tinyrel.io.tables import write_table
from tinyrel.schema import Schema
from tinyrel.sources import as_instances


def row(number, confidence, label="hired", **fields):
    head, tail = f"A{number}", f"B{number}"
    return predicted(f"{head} met {tail} and C.", head, tail, label, confidence, **fields)


def ranked(right, wrong):
    """Predictions from the most confident down, and their true labels: the right ones first."""
    truths = ["hired"] * right + ["NA"] * wrong
    return [row(n, 1 - n / 1000) for n in range(len(truths))], truths


def gold_of(truths):
    return [row(n, None, truth) for n, truth in enumerate(truths)]


def test_gold_for_some_rows_picks_a_threshold_that_holds_for_the_rest():
    rng = random.Random(0)
    confidences = [rng.uniform(0.4, 1) for _ in range(1500)]
    truths = ["hired" if rng.random() < confidence else "NA" for confidence in confidences]
    rows = [row(n, confidence) for n, confidence in enumerate(confidences)]
    facts = find_facts(rows, precision=0.8, gold=gold_of(truths[:300]))
    kept = [truths[int(fact.head[1:])] for fact in facts]
    assert len(kept) > 500 and 0.8 <= kept.count("hired") / len(kept) < 0.9
    assert facts.threshold == facts[-1].confidence and facts.basis.startswith("300 facts")


def test_gold_comes_before_the_precision_field_and_that_before_gold_fields():
    rows, truths = ranked(40, 40)
    with_gold = [r | {"gold": truth} for r, truth in zip(rows, truths, strict=True)]
    with_both = [r | {"precision": 0.95 if n < 5 else 0.5} for n, r in enumerate(with_gold)]
    assert len(find_facts(with_gold, precision=0.9)) == 42
    by_field = find_facts(with_both, precision=0.9)
    assert (len(by_field), by_field.threshold) == (5, 0.996)
    assert len(find_facts(with_both, precision=0.9, gold=gold_of(truths))) == 42


def test_the_gold_field_of_a_turned_row_holds_for_the_opposite_order():
    rows = [row(n, 0.9, gold="hired", turned=True) for n in range(30)]
    with pytest.raises(TinyrelError, match="the most that can be promised is 0"):
        find_facts(rows, precision=0.9)
    assert len(find_facts([r | {"symmetric": True} for r in rows], precision=0.9)) == 30


def test_a_pair_that_the_gold_lacks_is_wrong_only_if_it_lists_nothing_but_facts():
    rows, truths = ranked(30, 0)
    unlisted = [predicted(r["text"], f"A{n}", "C", "hired", 0.5) for n, r in enumerate(rows)]
    assert find_facts(rows + unlisted, precision=0.9, gold=gold_of(truths)).basis.startswith("60 ")
    with_na = gold_of([*truths, "NA"])
    assert find_facts(rows + unlisted, precision=0.9, gold=with_na).basis.startswith("30 ")


def test_a_campaigns_rejects_count_as_mistakes(tmp_path):
    group = {"name": "P-P", "head": "person", "tail": "person", "labels": [{"name": "hired"}]}
    schema = {
        "types": {"person": "person"},
        "groups": [group],
        "quorum": {"agree": 1, "annotators": 1},
    }
    rows = [row(n, 1 - n / 1000, id=f"r{n}") for n in range(50)]
    folder = tmp_path / "campaign"
    create_campaign(folder, as_instances(rows), ["a"], schema=Schema.model_validate(schema))
    votes = [("a", f"r{n}", "hired" if n < 25 else "reject") for n in range(50)]
    write_table(tmp_path / "votes.csv", ["annotator", "id", "label"], votes)
    with Campaign(folder) as campaign:
        import_votes(campaign, tmp_path / "votes.csv")
    facts = find_facts(rows, precision=0.9, gold=folder)
    assert (len(facts), facts.basis) == (26, "50 facts labelled in campaign")


def test_one_fact_in_many_sentences_is_one_label():
    rows = [
        predicted(f"Ann hired Bo in {1900 + n}.", "Ann", "Bo", gold="acquired") for n in range(50)
    ]
    with pytest.raises(TinyrelError, match=r"too few.* takes 20 labelled facts, and 1 of"):
        find_facts(rows, precision=0.9)


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({}, {"precision": 0.9}, "too few.*Label at least 20 predicted facts"),
        ({"gold": "hired"}, {"precision": 0.95}, "too few.*takes 40 labelled facts, and 30 of"),
        ({"precision": 0.815}, {"precision": 0.9}, r"the most that can be promised is 0\.81\."),
        ({}, {"precision": 90}, "such as 0.9, not 90"),
        ({}, {"precision": 0.9, "threshold": 0.5}, "only one of the two"),
        ({}, {"gold": []}, "also give a precision"),
        ({}, {"threshold": float("nan")}, "must be a number"),
        ({}, {"min_count": 0}, "1 or more"),
    ],
)
def test_what_cannot_be_done_is_said(fields, options, message):
    with pytest.raises(TinyrelError, match=message):
        find_facts([row(n, 0.9, **fields) for n in range(30)], **options)


def test_by_default_the_rows_own_estimates_set_the_threshold_if_they_can():
    def row(name, **fields):
        text = f"{name} met Bo."
        return {"text": text, "head": name, "tail": "Bo", "label": "knows"} | fields

    sure, weak = (
        row("Ann", confidence=0.9, precision=0.85),
        row("Cy", confidence=0.5, precision=0.6),
    )
    rows = [sure, weak, row("Di", confidence=1)]
    assert {fact.head for fact in find_facts(rows)} == {"Ann", "Di"}
    assert len(find_facts(rows, threshold=0)) == 3
    assert len(find_facts([weak])) == 1
