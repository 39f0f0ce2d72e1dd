import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.facts.helpers import event, predicted, triples
from tinyrel.errors import TinyrelError
from tinyrel.facts import find_facts, mentions
from tinyrel.schema import Schema

BOUGHT = "Tailspin bought Litware."
SOLD = "The founders sold Litware last spring, and Tailspin paid in cash."
OWNS = "Since the merger closed, Tailspin has owned all of Litware."
PASSAGE = "经过两年谈判，Tailspin终于用现金收购了Litware。"


def test_a_fact_has_its_best_evidence_first_and_that_confidence():
    rows = [
        predicted(BOUGHT, "Tailspin", "Litware", confidence=0.6, document="a.txt"),
        predicted(SOLD, "Tailspin", "Litware", confidence=0.8, id="b", url="https://example.org/b"),
        predicted("Contoso bought Fabrikam.", "Contoso", "Fabrikam", confidence=0.7),
    ]
    first, second = find_facts(rows)
    assert (first.head, first.tail, first.confidence, first.count) == (
        "Tailspin",
        "Litware",
        0.8,
        2,
    )
    assert [evidence.address for evidence in first.evidence] == ["https://example.org/b", "a.txt"]
    assert (first.evidence[0].instance.id, first.evidence[0].instance.text) == ("b", SOLD)
    assert (second.head, second.count, second.evidence[0].address) == ("Contoso", 1, None)


def test_repetition_does_not_make_weak_evidence_strong():
    weak = [
        predicted(f"Tailspin a{n} b{n} c{n} Litware", "Tailspin", "Litware", confidence=0.55)
        for n in range(28)
    ]
    facts = find_facts([*weak, predicted("Ann hired Bo.", "Ann", "Bo", "hired", 0.6)])
    assert [(fact.confidence, fact.count) for fact in facts] == [(0.6, 1), (0.55, 28)]


def test_rows_that_state_nothing_are_counted_and_make_no_fact():
    labels = ["NA", "no_relation", "DISEASE-NA-FOOD", "reject", None]
    rows = [predicted(BOUGHT, "Tailspin", "Litware", label) for label in labels]
    facts = find_facts([*rows, predicted(OWNS, "Tailspin", "Litware", "unrelated", na=True)])
    assert facts == [] and facts.predictions == 6
    assert facts.left_out == {"no relation": 4, "rejected": 1, "no label": 1}


@pytest.mark.parametrize(
    ("one", "other", "count"),
    [
        (SOLD, SOLD, 1),
        (SOLD, SOLD.upper().replace("LITWARE", "Litware").replace("TAILSPIN", "Tailspin"), 1),
        (SOLD, f"(Wire) {SOLD.replace(',', ' --')}", 1),
        (SOLD, SOLD.replace("spring", "autumn"), 1),
        (BOUGHT, "Tailspin  bought Litware!", 1),
        (BOUGHT, "Tailspin swallowed Litware.", 2),
        (BOUGHT, "Litware bought Tailspin.", 2),
        (SOLD, OWNS, 2),
        (PASSAGE, f"{PASSAGE[:-1]}，各地门店随后更名，员工全部留任，总部也将迁往上海。", 1),
        ("Tailspin去年用现金收购了Litware。", "据报道，Tailspin去年用现金收购了Litware！", 1),
        ("Tailspin去年用现金收购了Litware。", "Tailspin如今是Litware的母公司。", 2),
    ],
)
def test_copies_and_near_copies_count_once(one, other, count):
    (fact,) = find_facts([predicted(text, "Tailspin", "Litware") for text in (one, other)])
    assert fact.count == count


def test_long_names_do_not_make_sentences_alike():
    head, tail = "The First National Bank of the North", "Wide World Importers and Sons Limited"
    rows = [predicted(f"{head} {verb} {tail}.", head, tail) for verb in ("bought", "now owns")]
    assert find_facts(rows)[0].count == 2


def test_a_sentence_that_names_the_pair_twice_counts_once():
    text = "Ann hired Bo, and a year later Ann hired Bo again."
    assert (
        find_facts([predicted(text, "Ann", "Bo"), predicted(text, (31, 34), (41, 43))])[0].count
        == 1
    )


def test_a_copy_is_found_among_many_sentences():
    texts = [f"Tailspin said that a{n} b{n} c{n} d{n} e{n} f{n} of Litware" for n in range(200)]
    rows = [predicted(text, "Tailspin", "Litware") for text in texts]
    rows += [predicted(f"Update: {text}", "Tailspin", "Litware") for text in texts]
    assert find_facts(rows)[0].count == 200


def test_equally_likely_originals_are_tried_from_the_best_down():
    def words(prefix, count):
        return " ".join(f"{prefix}w{n}" for n in range(count))

    # The digest quotes as much of each sentence, but only of the first is that the greater part.
    texts = [words("s0", 13), *(words(f"s{n}", 40) for n in range(1, 40))]
    digest = " and ".join(words(f"s{n}", 13) for n in range(40))
    rows = [predicted(f"Ann hired Bo: so {text}", "Ann", "Bo") for text in texts]
    rows.append(predicted(f"{digest} of Bo by Ann", "Ann", "Bo", confidence=0.5))
    assert find_facts(rows)[0].count == 40


def test_names_merge_under_the_dictionarys_name():
    rows = [
        predicted("心梗发作时常有胸痛。", "心梗", "胸痛", "has", head_name="心肌梗死"),
        predicted("胸痛不止，要当心心梗。", "心梗", "胸痛", "has", head_name="心肌梗死"),
        predicted("心肌梗死的典型表现是胸 痛。", "心肌梗死", "胸 痛", "has"),
    ]
    (fact,) = find_facts(rows)
    assert (fact.head, fact.head_aliases, fact.count) == ("心肌梗死", ("心梗",), 3)
    assert (fact.tail, fact.tail_aliases) == ("胸痛", ("胸 痛",))


def test_an_entity_has_one_name_in_all_its_facts():
    spellings = ["Vitamin C", "VITAMIN C", "Ｖｉｔａｍｉｎ　Ｃ", "Vitamin\u200bC", "Vitamin C"]
    rows = [predicted(f"F{n} has {name}.", f"F{n}", name) for n, name in enumerate(spellings)]
    assert [fact.tail for fact in find_facts(rows)] == ["Vitamin C"] * 5


def test_a_symmetric_relation_merges_both_orders():
    def rows(**fields):
        return [
            predicted(BOUGHT, "Tailspin", "Litware", "partner", **fields),
            predicted(SOLD, "Litware", "Tailspin", "partner", **fields),
        ]

    labels = [{"name": "partner", "symmetric": True, "statement": "{head} works with {tail}."}]
    group = {"name": "O-O", "head": "org", "tail": "org", "labels": labels}
    schema = Schema.model_validate({"types": {"org": "org"}, "groups": [group]})
    (by_schema,), (by_field,) = find_facts(rows(), schema=schema), find_facts(rows(symmetric=True))
    for fact in (by_schema, by_field):
        assert (fact.count, fact.symmetric, fact.conflicts) == (2, True, ())
    assert by_schema.statement == "Tailspin works with Litware."
    assert len(find_facts(rows())) == 2


def test_conflicts_name_each_other():
    rows = [
        predicted(BOUGHT, "Tailspin", "Litware", confidence=0.9),
        predicted(SOLD, "Litware", "Tailspin", confidence=0.8),
        predicted(OWNS, "Tailspin", "Litware", "supplies", 0.7),
        predicted("Tailspin bought Contoso.", "Tailspin", "Contoso", confidence=0.6),
    ]
    forward, backward, other, unrelated = find_facts(rows)

    def conflicts(fact):
        return [(conflict.kind, conflict.id) for conflict in fact.conflicts]

    assert conflicts(forward) == [("opposite direction", backward.id), ("other relation", other.id)]
    assert conflicts(other) == [("other relation", forward.id), ("other relation", backward.id)]
    assert conflicts(unrelated) == []
    (alone,) = find_facts(rows, threshold=0.9)
    assert (alone.id, alone.conflicts) == (forward.id, ())


def test_events_merge_by_trigger_and_label():
    rows = [
        event("The board fired him.", "fired", "Dismissal"),
        event("Fired last week, she sued.", "Fired", "Dismissal", 0.5),
        event("Two more were fired today.", "fired", "Dismissal", 0.5),
        event("Troops fired at dawn.", "fired", "Attack", 0.7),
    ]
    facts = find_facts(rows)
    assert triples(facts) == [("fired", "Dismissal", None), ("fired", "Attack", None)]
    assert [(fact.count, fact.conflicts) for fact in facts] == [(3, ()), (1, ())]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (predicted("Annette hired Bo.", "Ann", "Bo"), mentions.BROKEN),
        (predicted("Ann hired Jimbo.", "Ann", "bo"), mentions.BROKEN),
        (predicted("Ann hired René.", "Ann", "Ren"), mentions.BROKEN),
        (predicted("牛肉富含维生素B12。", "牛肉", "维生素B"), mentions.BROKEN),
        (predicted("贫血时要查血糖。", "贫血", "糖", broken=True), mentions.BROKEN),
        (predicted("糖尿病很常见。", "糖尿病", "糖"), mentions.OVERLAPPING),
        (predicted("Litware sued LITWARE.", "Litware", "LITWARE"), mentions.SAME_NAME),
        (
            predicted("心梗即心肌梗死。", "心梗", "心肌梗死", head_name="心肌梗死"),
            mentions.SAME_NAME,
        ),
    ],
)
def test_bad_mentions_are_left_out_by_reason(row, reason):
    facts = find_facts([row])
    assert (facts, facts.left_out) == ([], {reason: 1})
    assert len(find_facts([row], check_mentions=False)) == 1


@pytest.mark.parametrize(
    "row",
    [
        predicted("Ann's firm hired ex-Litware staff.", "Ann", "Litware"),
        predicted("患者做CT查出肺炎。", "CT", "肺炎"),
        predicted("민수는 서울에서 산다.", "민수", "서울"),
        predicted("高血压头痛很常见。", "高血压", "头痛", broken=False),
    ],
)
def test_sound_mentions_stay(row):
    assert len(find_facts([row])) == 1


def test_a_mention_is_nested_only_where_a_longer_one_covers_it():
    text = "肥胖的人易患糖尿病，要少吃糖。"
    rows = [
        predicted(text, "肥胖", "糖尿病", "NA"),
        predicted(text, "肥胖", (6, 7), "cause"),
        predicted(text, "肥胖", (13, 14), "avoid"),
    ]
    facts = find_facts(rows)
    assert triples(facts) == [("肥胖", "avoid", "糖")] and facts.left_out[mentions.NESTED] == 1


def test_the_count_is_of_sentences_above_the_threshold():
    confidences = {BOUGHT: 0.9, SOLD: 0.7, OWNS: 0.5}
    rows = [predicted(text, "Tailspin", "Litware", confidence=c) for text, c in confidences.items()]
    assert find_facts(rows, threshold=0.7, min_count=2)[0].count == 2
    none = find_facts(rows, threshold=0.7, min_count=3)
    assert none == []
    assert none.left_out == {"under the threshold": 1, "in fewer than 3 independent sentences": 2}


def test_a_frame_with_no_confidences_gives_facts_but_takes_no_threshold():
    frame = pd.DataFrame([{"text": BOUGHT, "head": "Tailspin", "tail": "Litware", "label": "owns"}])
    assert [(fact.relation, fact.confidence) for fact in find_facts(frame)] == [("owns", None)]
    with pytest.raises(TinyrelError, match="no prediction has `scores` or a `confidence`"):
        find_facts(frame, threshold=0.5)


def test_a_row_with_no_confidence_comes_last_and_passes_no_threshold():
    rows = [
        predicted("Ann met Bo.", "Ann", "Bo", confidence=None),
        predicted(BOUGHT, "Tailspin", "Litware"),
    ]
    assert [fact.confidence for fact in find_facts(rows)] == [0.9, None]
    assert find_facts(rows, threshold=0.5).left_out == {"no confidence": 1}


def test_candidates_are_refused():
    with pytest.raises(TinyrelError, match="give the file that `predict` wrote"):
        find_facts([predicted(BOUGHT, "Tailspin", "Litware", None, None)])


_NAMES = st.sampled_from(["Ann", "ANN", "Bo", "Cy"])
_ROWS = st.builds(
    lambda head, words, tail, label, confidence: predicted(
        f"{head} {words} {tail}",
        head,
        (len(head + words) + 2, len(head + words + tail) + 2),
        label,
        confidence,
    ),
    _NAMES,
    st.sampled_from(["met", "then met", "once wrote a long letter to"]),
    _NAMES,
    st.sampled_from(["knows", "hired", "NA", "DISEASE-IS-DISEASE"]),
    st.sampled_from([0.2, 0.5, 0.9]),
)


@given(st.lists(_ROWS, min_size=1, max_size=12), st.randoms())
def test_the_order_of_rows_and_their_repeats_change_nothing(rows, random):
    shuffled = rows * 2
    random.shuffle(shuffled)
    facts = find_facts(rows)
    assert [fact.to_dict() for fact in find_facts(shuffled)] == [fact.to_dict() for fact in facts]
    assert len(set(triples(facts))) == len({fact.id for fact in facts}) == len(facts)


@pytest.mark.parametrize("name", ["conll04_pool", "medical_pool"])
def test_the_checks_of_mentions_spare_gold_facts(real_data, name):
    facts = find_facts(real_data(f"extraction/{name}.jsonl"))
    stated = facts.predictions - facts.left_out.pop("no relation")
    assert facts.left_out.total() < stated / 100
