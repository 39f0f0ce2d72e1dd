import pytest

from tinyrel.crawlers.align import align
from tinyrel.crawlers.align.inflections import verb_forms
from tinyrel.crawlers.align.ranking import LAST_BELOW, SENTENCES_PER_TRIGGER
from tinyrel.errors import TinyrelError
from tinyrel.schema import Schema

EVENTS = Schema(events=[{"name": "Attack", "title": {"zh": "袭击"}}, {"name": "Arrest"}])


def triggers(texts, words):
    given = {"trigger": words} if isinstance(words, list) else words
    return list(align(texts, given, schema=EVENTS))


def test_a_candidate_marks_its_trigger_and_gives_no_type_away():
    words = {"Attack": ["attack", "seize"], "Arrest": ["seize"]}
    found = triggers(["Nothing here. Police seized the men who attacked it."], words)
    assert {(c.trigger.text, c.extra["trigger_name"]) for c in found} == {
        ("seized", "seize"),
        ("attacked", "attack"),
    }
    assert len(found) == 2
    for candidate in found:
        assert (candidate.id, candidate.group) == (candidate.identity, "events")
        assert (candidate.head, candidate.label, candidate.trigger.type) == (None, None, None)


@pytest.mark.parametrize(
    ("verb", "forms"),
    [
        ("attack", "attacks, attacked, attacking"),
        ("invade", "invades, invaded, invading"),
        ("rob", "robs, robbed, robbing"),
        ("marry", "marries, married, marrying"),
        ("destroy", "destroys, destroyed, destroying"),
        ("die", "dies, died, dying"),
        ("crush", "crushes, crushed, crushing"),
        ("panic", "panics, panicked, panicking"),
        ("flee", "flees, fled, fleeing"),
        ("win", "wins, won, winning"),
        ("break out", "breaks out, broke out, broken out, breaking out"),
    ],
)
def test_a_verbs_forms(verb, forms):
    assert list(verb_forms(verb)) == forms.split(", ")


def test_forms_are_found_as_whole_words_and_each_keeps_its_spelling():
    text = "One sank and one was sunk after kidnapping a sinker and two air raids."
    found = triggers([text], ["sink", "kidnap", "air raid"])
    assert {c.trigger.text for c in found} == {"sank", "sunk", "kidnapping", "air raids"}


@pytest.mark.parametrize(
    ("text", "word", "is_broken"),
    [
        ("警方正在调查这起爆炸案。", "爆炸", False),
        ("他昨天打了邻居。", "打", False),
        ("他打算明天出发。", "打", True),
        ("我们要发现和解决问题。", "和解", True),
        ("Riots may break out soon.", "break", True),
    ],
)
def test_a_trigger_inside_something_else_is_broken(text, word, is_broken):
    [found] = [c for c in triggers([text], [word, "break out"]) if c.trigger.text == word]
    assert ("broken" in found.extra) == is_broken


def test_a_common_word_does_not_flood_the_queue_and_a_capital_counts_against_one():
    texts = [f"They attacked {hex(n * 7919**9)} with {hex(n * 104729**7)}." for n in range(1, 40)]
    texts += ["The workers went home early in March that year.", "The workers came to march on us."]
    ahead = [c for c in triggers(texts, ["attack", "march"]) if c.extra["score"] >= LAST_BELOW]
    words = [candidate.trigger.text for candidate in ahead]
    assert words.count("attacked") == SENTENCES_PER_TRIGGER
    assert words.index("march") < min(5, words.index("March"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("words.txt", "attack\narrest\n"),
        ("attack.txt", "attack\narrest\n"),
        ("words.txt", "trigger\nattack\narrest\n"),
        ("words.csv", "attack,Attack\narrest,Arrest\n"),
        ("words.csv", "event,trigger\nAttack,attack\nArrest,arrest\nMeet,met\nMeet,trigger\n"),
        ("words.csv", "触发词,事件类型\nattack,袭击\narrest,\n"),
    ],
)
def test_a_word_list_in_each_usual_shape(tmp_path, name, content):
    (path := tmp_path / name).write_text(content, "utf-8")
    found = triggers(["The attack was a trigger, and met with an arrest."], path)
    assert {candidate.trigger.text for candidate in found} == {"attack", "arrest"}


@pytest.mark.parametrize("texts", [[""], ["Nothing happened."], ["无事发生。"]])
def test_a_corpus_with_no_trigger(texts):
    assert triggers(texts, ["attack"]) == []


def test_events_need_a_word_list():
    with pytest.raises(TinyrelError, match="a list of trigger words"):
        align(["They attacked."], ner="jieba", schema=EVENTS)
