import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.text import UnclearName, has_chinese, is_unspaced, locate, sentence_ends, unwrap

ENGLISH = (
    "Sailors on the long voyage from Lisbon to Goa fell ill with scurvy after about 70 days at "
    "sea, and Dr. Lind later showed that lemons from Sicily cured them. His trial had only 12 men, "
    "but the Royal Navy still took forty years to act on it."
)
CHINESE = (
    "长期贫血的人除了按时服药以外，平时还可以多吃一些菠菜、猪肝和红枣等含铁较多的食物。"
    "饭后不宜马上喝浓茶，因为茶里的鞣酸会妨碍铁的吸收，而维生素B12则有助于造血。"
)


def test_scripts():
    assert all(map(has_chinese, ["铁", "𠮷", "vitamin 丙"]))
    assert not any(map(has_chinese, ["iron", "。", "かな"]))
    assert is_unspaced("维生素B12缺乏")
    assert not is_unspaced("The Chinese for iron is 铁.")


@pytest.mark.parametrize("width", range(40, 101, 3))
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n"])
def test_wrapped_lines_are_joined_at_any_margin(width, line_end):
    for text, lines in (
        (ENGLISH, textwrap.wrap(ENGLISH, width)),
        (CHINESE, textwrap.wrap(CHINESE, width // 2)),
    ):
        wrapped = line_end.join(lines)
        assert len(sentence_ends(wrapped)) == 2
        # A line that happens to end with a sentence keeps its break.
        assert unwrap(wrapped).replace(" \n", "\n").replace(".\n", ". ").replace("\n", "") == text


@pytest.mark.parametrize(
    ("text", "joined"),
    [
        ("Owls hunt the\nHouse mouse", "Owls hunt the House mouse"),
        ("Owls hunt small\nmice at night.", "Owls hunt small mice at night."),
        ("贫血的人，\n可以吃菠菜。", "贫血的人，可以吃菠菜。"),
        ("Ginger is an anti-\ninflammatory.", "Ginger is an anti-inflammatory."),
        ("- Owls hunt small\n  mice.\n- Bats do not.", "- Owls hunt small mice.\n- Bats do not."),
    ],
)
def test_a_short_line_is_joined_where_it_is_plainly_unfinished(text, joined):
    assert unwrap(text) == joined


@pytest.mark.parametrize(
    "text",
    [
        "We saw these.\nowl in the barn\nmouse by the door",
        "Seen this week\nowl in the barn\nmouse by the door.",
        "We saw:\nowl in the barn;\nmouse by the door.",
        "owl in the barn beside the old mill, seen at dawn\n"
        "mouse by the door of the farmhouse, seen at noon\nNothing else came.",
        "owl in the barn beside the old mill, seen at dawn.\n"
        "mouse by the door of the farmhouse, seen at noon.",
        "Eat more leafy vegetables such as spinach and kale\n"
        "Drink less tea with meals that hold a lot of iron\nSee a doctor if it lasts.",
        "- Eat more leafy vegetables such as spinach and kale\n- Drink less tea.",
        "Owls and Their Habits in the Counties of the North\nMice hide from them.",
        "What owls hunt in the counties of the north and west\nThe mouse is their staple.",
        "What to look for\nOwls leave pellets.",
        "# Owls and their habits in the counties of the north\nmice hide from them.",
        "贫血的人可以多吃菠菜\n高血压的人要少吃咸菜\n以上仅供参考。",
        "贫血的饮食\n" + CHINESE,
        "长期贫血的人平时可以多吃的几种常见食物和水果\n\u3000\u3000菠菜含铁。",
    ],
)
def test_items_and_headings_keep_their_lines(text):
    assert unwrap(text) == text


@given(st.text('铁aB the。.,，“”"(\n\r-1\u3000\t'))
def test_any_text_is_covered_by_its_sentences_and_keeps_its_characters(text):
    assert sentence_ends(text)[-1] == len(text)
    assert "".join(unwrap(text).split()) == "".join(text.split())


def test_sentence_ends_are_offsets_in_the_text_as_given():
    text = "John F. Lee left the\r\nRoyal Navy. It rained.\r\nNotes"
    assert [text[:end][-5:] for end in sentence_ends(text)] == ["Navy.", "ned.\r", "Notes"]


def test_a_name_is_found_as_a_whole_word_or_in_brackets():
    text, places = locate(" Tea or [tea]? A teapot of rum. ", {"head": "tea", "tail": "[rum]"})
    assert (text, places) == ("Tea or tea? A teapot of rum.", {"head": (7, 10), "tail": (24, 27)})


@pytest.mark.parametrize(("name", "count", "message"), [("茶", 2, "occurs 2"), ("酒", 0, "not in")])
def test_an_unclear_name_is_refused(name, count, message):
    with pytest.raises(UnclearName, match=f"the tail '{name}' .*{message}") as raised:
        locate("贫血少喝茶，浓茶更不宜。", {"head": "贫血", "tail": name})
    assert (raised.value.name, raised.value.count) == (name, count)
