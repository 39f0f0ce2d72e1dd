import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.crawlers.propose import propose
from tinyrel.crawlers.propose.enumerations import enumerations
from tinyrel.errors import TinyrelError
from tinyrel.io.reading import read_json_lines

TEXT = """贫血的人可以多吃菠菜、苋菜、芹菜等蔬菜。
常见的有猪肝、苋菜和苹果。
患者常有头晕、耳鸣、乏力、心悸。
他去过北京、上海、广州。
=患者会乏力、严重的会晕倒、恶心。
"""


@pytest.fixture
def proposed(tmp_path, names):
    def run(text):
        (path := tmp_path / "corpus.txt").write_text(text, "utf-8")
        (out := tmp_path / "terms.csv").unlink(missing_ok=True)
        return propose([path], [names], out)

    return run


def test_items_beside_known_names_are_typed_and_ranked(proposed):
    first, second = proposed(TEXT)
    assert (first.name, first.type, first.lists) == ("苋菜", "food", 2)
    assert (second.name, second.type) == ("耳鸣", "symptom")
    assert second.examples == ("患者常有头晕、耳鸣、乏力、心悸。",)


def test_texts_and_names_may_be_in_memory():
    [found] = propose(["要补叶酸、维生素 B6、铁。"], {"nutrient": ["叶酸", "铁"]})
    assert (found.name, found.type) == ("维生素B6", "nutrient")


def test_a_copied_list_counts_once(proposed):
    assert proposed(TEXT * 5) == proposed(TEXT)


def test_english_lists(proposed):
    found = proposed("Good sources are oranges, Sweet Peppers, tomatoes and kale in winter.")
    assert {(p.name, p.type) for p in found} == {("Sweet Peppers", "food"), ("kale", "food")}


def test_the_plural_of_a_known_name_is_not_new():
    [items] = enumerations("cherries, plums and kale", {"cherry": ("food",), "plum": ("food",)})
    assert [item.name for item in items] == ["cherry", "plum", "kale"]


def test_an_edited_workbook_goes_back_in_and_is_never_overwritten(tinyrel, tmp_path, names):
    (tmp_path / "corpus.txt").write_text(TEXT + "高血压会耳鸣。", "utf-8")
    tinyrel("propose", "corpus.txt", "--dict", names, "--out", "terms.xlsx")
    book = openpyxl.load_workbook(tmp_path / "terms.xlsx")
    assert book.active["A3"].value == "耳鸣"
    book.active["B2"], book.active["B3"] = "食物", None
    book.save(tmp_path / "terms.xlsx")

    tinyrel("align", "corpus.txt", "--dict", names, "--dict", "terms.xlsx", "--out", "c.jsonl")
    tails = {record["tail"]["text"] for _, record in read_json_lines(tmp_path / "c.jsonl")}
    assert "苋菜" in tails
    assert "耳鸣" not in tails
    with pytest.raises(TinyrelError, match="may hold your edits"):
        propose([tmp_path / "corpus.txt"], [names], tmp_path / "terms.xlsx")


@given(
    st.lists(st.sampled_from([*"、，,等和及的- s。", "菠菜", "苋菜", "以及", " and ", ", ", "pea"]))
)
def test_a_new_item_is_always_found_at_its_offset(pieces):
    sentence, known = "".join(pieces), {"菠菜": ("food",), "pea": ("food",)}
    for items in enumerations(sentence, known):
        for item in items:
            if item.certainty and item.name not in known:
                assert item.name and sentence.startswith(item.name, item.start)
