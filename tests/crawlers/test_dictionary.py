from collections import Counter

import pytest
from openpyxl import Workbook

from tinyrel.crawlers.align.dictionary import DictionaryFile, load_dictionary
from tinyrel.errors import TinyrelError
from tinyrel.schema import default_schema


@pytest.fixture
def load(tmp_path):
    def read(prefix, text, name="list.txt", encoding="utf-8", dropped=None):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        file = DictionaryFile.parse(f"{prefix}{path}")
        found = load_dictionary([file], default_schema(), Counter() if dropped is None else dropped)
        return dict(zip(found.names, found.types, strict=True))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        ("food=", "菠菜\r\n\r\n　猪肝 \r\n菠菜"),
        ("食物=", "# vegetables\n菠菜\n猪肝\n"),
        ("food=", "名称\n菠菜\n猪肝\n"),
        ("food=", "菠菜\t120\n猪肝 \t 7\n"),
        ("food=", "菠菜 120 n\n猪肝 7\n"),
        ("food=", "name,category\n菠菜,蔬菜\n猪肝,肉\n"),
        ("food=", "name,type\n菠菜,food\n猪肝,food\n贫血,disease\n"),
        ("food=", ",,菠菜\n,,猪肝\n"),
        ("", ",菠菜,food\n,猪肝,food\n"),
        ("", "菠菜,food\n猪肝,Food\n"),
        ("", "食物\t菠菜\n食物\t猪肝\n"),
        ("", "我的词典;\n类型;名称\n食物;菠菜\n;\n食物;猪肝\n"),
    ],
)
def test_every_usual_shape_gives_the_same_names(load, prefix, text, encoding):
    assert load(prefix, text, encoding=encoding) == {"菠菜": ("food",), "猪肝": ("food",)}


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    book = Workbook()
    book.active.append(["说明：第二张表是词典"])
    book.create_sheet().append([None, "菠菜", "食物"])
    book.save(path := tmp_path / "names.xlsx")
    assert load_dictionary([DictionaryFile(path)], default_schema(), Counter()).names == ("菠菜",)


def test_a_list_named_after_a_type_needs_no_prefix(load):
    assert load("", "菠菜\n", name="food.txt") == {"菠菜": ("food",)}


def test_a_number_in_a_name_is_not_a_frequency(load):
    assert set(load("nutrient=", "Omega 3\niron\nzinc\n")) == {"omega 3", "iron", "zinc"}


def test_unusable_rows_are_counted(load):
    dropped = Counter()
    text = "name,type\n腹泻,symptom\n腹泻,disease\n阿司匹林,drug\n菠菜,\n12,food\n"
    assert load("", text, dropped=dropped) == {"腹泻": ("disease", "symptom")}
    assert len(dropped) == dropped.total() == 3
    assert any("'drug'" in reason for reason in dropped)


@pytest.mark.parametrize(
    ("prefix", "text", "message"),
    [
        ("", "菠菜\n", "found no column of types"),
        ("fod=", "菠菜\n", "no type 'fod', only disease"),
        ("food=", "", "holds no name"),
        ("food=", f"菠菜\n{'长' * 200}\n", "line 2: a name is over the limit"),
    ],
)
def test_errors_name_the_cause(load, prefix, text, message):
    with pytest.raises(TinyrelError, match=message):
        load(prefix, text)
