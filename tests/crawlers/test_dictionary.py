from collections import Counter

import pytest
from openpyxl import Workbook

from tinyrel.crawlers.align.dictionary import load_dictionary
from tinyrel.crawlers.align.dictionary_files import DictionaryFile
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
        ("food=", "苹果\r\n\r\n　牛奶 \r\n苹果"),
        ("食物=", "# foods\n苹果\n牛奶\n"),
        ("food=", "名称\n苹果\n牛奶\n"),
        ("food=", "苹果\t120\n牛奶 \t 7\n"),
        ("food=", "苹果 120 n\n牛奶 7\n"),
        ("food=", "name,category\n苹果,水果\n牛奶,饮品\n"),
        ("food=", "name,type\n苹果,food\n牛奶,food\n贫血,disease\n"),
        ("food=", ",,苹果\n,,牛奶\n"),
        ("", ",苹果,food\n,牛奶,food\n"),
        ("", "苹果,food\n牛奶,Food\n"),
        ("", "食物\t苹果\n食物\t牛奶\n"),
        ("", "我的词典;\n类型;名称\n食物;苹果\n;\n食物;牛奶\n"),
    ],
)
def test_every_usual_shape_gives_the_same_names(load, prefix, text, encoding):
    assert load(prefix, text, encoding=encoding) == {"苹果": ("food",), "牛奶": ("food",)}


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    book = Workbook()
    book.active.append(["说明：第二张表是词典"])
    book.create_sheet().append([None, "菠菜", "食物"])
    book.save(path := tmp_path / "names.xlsx")
    assert load_dictionary([DictionaryFile(path)], default_schema(), Counter()).names == ("菠菜",)


def test_a_list_named_after_a_type_needs_no_prefix(load):
    assert load("", "菠菜\n", name="food.txt") == {"菠菜": ("food",)}


@pytest.mark.parametrize(
    ("prefix", "text"),
    [
        ("food=", "山药 nz\n莲子\n"),
        ("food=", "山药\n莲子 8 n\n"),
        ("food=", "山药\n莲子 8\n"),
        ("food=", "山药 3 shiwu\n莲子 shiwu\n"),
        ("food=", "山药\t3\n莲子 n\n"),
        ("food=", "山药　30,\n莲子  2 n,\n"),
        ("", "山药 食物\n莲子 12 food\n"),
        ("food=", "<b>山药</b>&nbsp;\n莲子\u200b\n"),
        ("food=", "1,山药\n2,莲子\n"),
        ("food=", "F01\t山药\t根茎\nF02\t莲子\t种子\n"),
        ("food=", "A09.0,120,山药\nK52.9,7,莲子\n"),
        ("food=", "code,food\nSY,山药\nLZ,莲子\n"),
        ("food=", "食物编码,分类名称,食物名称\n011,根茎,山药\n012,种子,莲子\n"),
        ("food=", "ref,label\nQ1001,山药\nQ2002,莲子\n"),
        ("food=", ",0\n0,山药\n1,莲子\n"),
        ("", "FOOD:0001,山药,food\nFOOD:0002,莲子,food\n"),
        ("", "1,food,山药\n2,food,莲子\n"),
        ("", "id,name,label\n1,山药,food\n2,莲子,food\n"),
    ],
)
def test_frequencies_tags_and_codes_are_not_names(load, prefix, text):
    assert load(prefix, text) == {"山药": ("food",), "莲子": ("food",)}


@pytest.mark.parametrize(
    "names",
    [
        ["Omega 3", "iron", "zinc"],
        ["Red 40", "Yellow 5", "Blue 1"],
        ["factor 8", "factor 9", "omega 3"],
        ["type 2 collagen", "omega 3 oil", "vitamin d", "junk food"],
        ["维生素 a", "维生素 c", "维生素 d"],
        ["辅酶 Q10", "Omega 3", "叶酸"],
        ["欧米伽 3", "欧米伽 6", "叶酸"],
    ],
)
def test_numbers_and_letters_that_end_a_name_stay(load, names):
    found = load("nutrient=", "\n".join(names))
    assert set(found) == {n.lower() if n.isascii() else n.lower().replace(" ", "") for n in names}


@pytest.mark.parametrize(
    ("text", "names", "guess"),
    [
        ("iron 7\nfolic acid 120", {"iron", "folic acid"}, "'iron 7' as frequencies"),
        ("Red 40\nBlue 1", {"red 40", "blue 1"}, "'Red 40' as part of the names"),
        ("Iron 90\nZinc 41\nTin 8\nBoron 8", {"iron", "zinc", "tin", "boron"}, None),
        ("Iron 7 n\nZinc 9\nTin nz", {"iron", "zinc", "tin"}, None),
        ("name\n欧米伽 3\nomega 6", {"欧米伽3", "omega 6"}, None),
        ("omega 3\t70\nomega 6\t9", {"omega 3", "omega 6"}, None),
        ("维生素 c\n维生素 B12 5\n叶酸 n", {"维生素c", "维生素b12", "叶酸"}, None),
        ("HBA1,a protein\nTP53,another", {"hba1", "tp53"}, None),
        ("N01,iron\nN02,zinc", {"iron", "zinc"}, "'N01' and its like for codes"),
    ],
)
def test_a_guess_is_announced_and_a_header_or_a_tab_settles_it(load, caplog, text, names, guess):
    assert set(load("nutrient=", text)) == names
    assert guess in caplog.text if guess else not caplog.text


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
        ("", "", "holds no names"),
        ("", "name,type\n,food\n", "holds no names"),
        ("food=", f"菠菜\n{'长' * 200}\n", "line 2: a name is over the limit"),
    ],
)
def test_errors_name_the_cause(load, prefix, text, message):
    with pytest.raises(TinyrelError, match=message):
        load(prefix, text)
