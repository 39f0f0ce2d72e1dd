import re
import tomllib
from pathlib import Path

import pytest

from tinyrel.project import (
    STARTERS,
    Draft,
    LabelRow,
    Refusal,
    TypeRow,
    blank_draft,
    draft_of,
    refusals,
    save_draft,
    start_draft,
    starter,
)
from tinyrel.project.labels import typed_label


@pytest.mark.parametrize("name", STARTERS)
def test_a_starter_is_a_whole_schema_in_both_languages(name):
    for group in starter(name).to_schema().groups:
        *labels, none = group.labels
        assert none.na
        for label in labels:
            wordings = (label.title, label.statement, label.explanation)
            assert all(wording.zh and wording.en for wording in wordings)
    for language in ("zh", "en"):
        assert all(row.word_list or row.recognised_as for row in starter(name, language).sought)


def test_a_form_typed_in_chinese_gives_groups_statements_and_explanations():
    draft = blank_draft()
    drug, unused = (row.key for row in draft.types)
    draft = draft.changed(drug, title={"zh": "药物"}).with_row(LabelRow())
    statement = {"zh": "｛head｝不能与｛tail｝同服。"}
    fields = {"title": {"zh": "相互 作用"}, "statement": statement, "symmetric": True}
    schema = draft.changed(draft.labels[0].key, head=drug, tail=drug, **fields).to_schema()
    assert list(schema.types) == ["药物"] and unused not in schema.types
    label = schema.label("药物-药物", "相互_作用")
    assert (label.statement.zh, label.symmetric) == ("{head}不能与{tail}同服。", True)
    assert label.explanation.zh == "实体1不能与实体2同服。"


@pytest.mark.parametrize(
    ("row", "changes", "cause"),
    [
        (0, {"title": ""}, "label 1 has no name"),
        (0, {"title": "None"}, "no need for the label"),
        (0, {"title": "None of  these"}, "no need for the label"),
        (0, {"title": {"en": "serves", "zh": "没有关系"}}, "no need for the label"),
        (0, {"title": "x" * 61}, "over 60 characters"),
        (0, {"tail": None}, "choose the two types"),
        (0, {"symmetric": True}, "cannot hold both ways"),
        (0, {"statement": "{head} works."}, "needs {head} and {tail}"),
        (1, {"head": "organisation", "tail": "person"}, "so that “person” comes first"),
        (1, {"tail": "organisation", "title": "Works For"}, "is there twice"),
        ("place", {"title": "Person"}, "two types are called"),
        ("place", {"title": " "}, "type 3 has no name"),
    ],
)
def test_a_faulty_form_says_what_to_mend(row, changes, cause):
    draft = starter("news")
    key = draft.labels[row].key if isinstance(row, int) else row
    with pytest.raises(Refusal, match=re.escape(cause)) as error:
        draft.changed(key, **changes).to_schema()
    assert error.value.wording.zh


def test_every_refusal_has_the_same_values_in_both_languages():
    for wording in tomllib.loads(Path(refusals.__file__).with_suffix(".toml").read_text()).values():
        assert set(re.findall(r"{\w+", wording["zh"])) == set(re.findall(r"{\w+", wording["en"]))


def test_once_a_campaign_has_begun_only_the_words_can_change(begun):
    draft = draft_of(begun)
    save_draft(begun, draft.with_words("place", ["Lima"]))
    for changed in (None, draft.changed("place", title="city")):
        with pytest.raises(Refusal, match="has begun"):
            save_draft(begun, changed)


def test_a_label_typed_in_mid_campaign_changes_only_what_differs():
    group = starter("news").to_schema().groups[0]
    old, none = group.labels
    same = {"explanation": old.explanation.en, "statement": old.statement.en}
    assert typed_label(group, old, "en", title="serves", **same).keys() == {"name", "title"}
    assert typed_label(group, none, "en", title="none", explanation="Neither.")["name"] == "NA"
    new = typed_label(group, None, "en", title="founder of", statement="{head} founded {tail}.")
    assert (new["name"], new["explanation"]) == ("founder_of", {"en": "Entity 1 founded entity 2."})
    with pytest.raises(Refusal, match="as before"):
        typed_label(group, old, "en", title="works for", **same)
    with pytest.raises(Refusal, match="twice"):
        typed_label(group, None, "en", title="works for")


def test_a_label_cannot_take_the_title_of_another_answer():
    group = starter("health").to_schema().groups_by_name["drug-symptom"]
    first, second = group.labels[:2]
    for title in (first.title.en.upper(), first.title.zh, "none of these", "没有关系", "Reject"):
        for old in (None, second):
            with pytest.raises(Refusal, match=r"twice|no need"):
                typed_label(group, old, "en", title=title)


def test_hyphens_in_types_do_not_give_two_groups_one_name():
    pairs = [("drug", "side-effect"), ("drug-side", "effect")]
    types = [TypeRow(key=name, title=name) for pair in pairs for name in pair]
    labels = [LabelRow(title="causes", head=head, tail=tail) for head, tail in pairs]
    groups = Draft(types=types, labels=labels).to_schema().groups_by_name
    assert [(group.head, group.tail) for group in groups.values()] == pairs


def test_a_stale_tab_loses_nothing(project):
    begun = starter("health")
    start_draft(project, begun)
    with pytest.raises(Refusal, match="another tab"):
        start_draft(project, starter("news"))
    assert draft_of(project) == begun
    unused = Draft(types=[TypeRow(key="food", words="rice")])
    assert unused.with_words("food", ["tea"]).types[0].word_list == ["rice", "tea"]
