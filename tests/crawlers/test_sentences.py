import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.crawlers.align.folding import fold
from tinyrel.crawlers.align.sentences import MAX_SENTENCE_LENGTH, split_sentences


@pytest.mark.parametrize(
    "marked",
    [
        "贫血怎么办？|多吃菠菜！|也要休息；别熬夜。",
        "医生说：“多吃菠菜。它能补铁。”|他照做了。",
        "他问“能吃吗？”，医生点头。|好。",
        "关于“能吃吗？”的问题很多。",
        "每天2.5克（真的吗？不一定）即可。|《你贫血吗？》是本书。",
        "“引号没有关上。|下一句。",
        "做法如下：1. 洗净 2. 切片。",
        "Dr. Lee gave 2.5 mg, e.g. Iron, to U.S. Army staff.| It helped.",
        "Oranges hold vitamin C.| E. coli does not.",
        'She said "Eat peas. They help."| He did.',
        "John F. Lee ran Acme Inc. in Jan. 1990 in the U.S.| The firm grew.",
        "She left in May.| Émile stayed.| ‘Why’ is not known.",
        "He joined Yahoo! in 1999, as Yahoo!'s cook.| What luck!| It paid.",
        '"Is it safe?" he asked.| Yes!',
    ],
)
def test_sentences_end_at_the_bars(marked):
    assert split_sentences(marked.replace("|", "")) == [s.strip() for s in marked.split("|")]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("1.多吃菠菜。2、少喝茶。\n（三）休息\n① 睡觉", ["多吃菠菜。", "少喝茶。", "休息", "睡觉"]),
        ("<ul><li>Eat peas<li>sleep well.</ul>", ["Eat peas", "sleep well."]),
        ("1. Eat peas.\n2) Sleep.", ["Eat peas.", "Sleep."]),
        ("2.5克盐。一、二期梅毒。", ["2.5克盐。", "一、二期梅毒。"]),
        ("　　&nbsp&nbsp;<b>钙</b>&amp;铁&lt;5。<br>R&D", ["钙&铁<5。", "R&D"]),
        (
            "Scurvy comes of too\r\nlittle fruit.\r\nDiet",
            ["Scurvy comes of too little fruit.", "Diet"],
        ),
    ],
)
def test_what_is_not_prose_is_taken_off(text, sentences):
    assert split_sentences(text) == sentences


@pytest.mark.parametrize("unit", ["菠菜补铁，", "铁", "“", "(", "a. ", " ", "&"])
def test_an_endless_sentence_is_cut_and_nothing_is_lost(unit):
    sentences = split_sentences(text := f"菜{unit * 20_000}")
    assert max(map(len, sentences)) <= MAX_SENTENCE_LENGTH
    assert "".join("".join(sentences).split()) == "".join(text.split())


@given(st.text('铁菜aB 。！?.“”"（）()《》「」\n，'))
def test_splitting_keeps_every_character_in_order(text):
    sentences = split_sentences(text)
    assert all(sentence == sentence.strip() and "\n" not in sentence for sentence in sentences)
    assert "".join("".join(sentences).split()) == "".join(text.split())


@given(st.text())
def test_folding_keeps_offsets(text):
    assert len(fold(text)) == len(text)


def test_folding_ignores_width_and_case():
    assert fold("维生素Ｂ１２　İ…𠮷Crohn’s") == "维生素b12 İ…𠮷crohn's"
