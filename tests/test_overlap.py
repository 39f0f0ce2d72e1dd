import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.overlap import bare_text, overlapping

TESTED = "贫血的人可以多吃菠菜，补充维生素B12。"


@pytest.mark.parametrize(
    "text",
    [
        TESTED,
        "贫血的人,可以多吃“菠菜” 补充维生素 ｂ１２!",
        f"医生说：{TESTED}这很重要。",
        "贫血的人可以多吃菠菜。",
    ],
)
def test_a_copy_overlaps_whatever_its_punctuation_and_surroundings(text):
    assert overlapping([text, "贫血的人可以少吃菠菜。"], [TESTED]) == {text}


def test_a_text_of_punctuation_alone_is_not_inside_everything():
    assert overlapping(["Owls eat voles."], ["?!"]) == set()


@given(*[st.lists(st.text("ab,", min_size=1, max_size=14), max_size=8)] * 2)
def test_the_index_finds_what_comparing_every_pair_finds(texts, others):
    def overlap(one, other):
        return bare_text(one) in bare_text(other) or bare_text(other) in bare_text(one)

    expected = {text for text in texts if any(overlap(text, other) for other in others)}
    assert overlapping(texts, others) == expected
