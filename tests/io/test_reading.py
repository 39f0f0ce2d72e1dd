import gzip

import pytest

from tinyrel.errors import TinyrelError
from tinyrel.io import reading


def test_limits(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(reading.MAX_FILE_BYTES + 1)
    with pytest.raises(TinyrelError, match="limit of 512 MB"):
        reading.read_text(path)
    with pytest.raises(TinyrelError, match=r"line 1: .*limit of 16 MB"):
        list(reading.read_json_lines(path))


def test_a_cut_off_gzip_file_is_named(tmp_path):
    (path := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 99)[:-9])
    with pytest.raises(TinyrelError, match="not a whole gzip file"):
        list(reading.read_json_lines(path))


def test_damaged_text_is_refused_not_patched(tmp_path):
    (path := tmp_path / "cut.csv").write_bytes("贫血的人可以多吃菠菜。".encode() + b"\x81\xff\x90")
    with pytest.raises(TinyrelError, match="save it as UTF-8"):
        reading.read_text(path)


def test_a_cut_character_in_utf8_is_named_by_its_line(tmp_path):
    line = "贫血的人可以多吃菠菜\n".encode()
    (path := tmp_path / "cut.csv").write_bytes(line * 2 + line[1:] + line)
    with pytest.raises(TinyrelError, match="line 3: this is not utf-8"):
        reading.read_text(path)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_empty_text(tmp_path, content):
    (path := tmp_path / "empty.ann").write_bytes(content)
    assert reading.read_text(path) == ""


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Water boils at 100°C.", "cp1252"),
        ("Müller’s café – open 9–5, £4.", "cp1252"),
        ("from 1990 – 1995", "cp1252"),
        ("缺乏維生素的人容易疲勞。", "big5"),
        ("缺乏维生素的人容易疲劳。", "gbk"),
        ("The red fox (红色的狐狸) eats the hen in the yard at night.", "gbk"),
        ("the fox eats the hen\n" * 20_000 + "狐狸是一种动物。", "gbk"),
        ("".join(f"张三,item{n},eats\n" for n in range(50)), "gbk"),
        ("菠菜\n猪肝", "gbk"),
        ("鸡血\n皮炎", "gbk"),
        ("the hen’s egg", "gbk"),
        ("Beyoncé", "cp1252"),
        ("缺乏维生素", "utf-16"),
        ("the fox eats the hen\n", "utf-16-le"),
        ("the fox eats 母鸡\n", "utf-16-be"),
    ],
    ids=lambda value: value[:12],
)
def test_the_encoding_is_detected(tmp_path, text, encoding):
    (path := tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert reading.read_text(path) == text
    with reading.open_utf8(path) as file:
        assert file.read().decode() == text


@pytest.mark.parametrize(
    "content",
    [
        "Лиса съела курицу.".encode("cp1251"),
        "きつねはにわとりを食べる。".encode("shift_jis"),
        "un café noir\n".encode() + "un thé vert\n".encode("cp1252"),
        "狐狸是一种动物。\n".encode() + "狐狸是一种动物。\n".encode("gbk"),
        "狐狸是一种动物。".encode()[:-1] + b"\n",
        "狐狸是一种动物。".encode("gbk")[:-1] + "\n母鸡是一种鸟。".encode("gbk"),
    ],
)
def test_a_doubtful_file_is_refused(tmp_path, content):
    (path := tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(TinyrelError, match="--encoding"):
        reading.read_text(path)


def test_a_chosen_encoding_leaves_unicode_files_alone(tmp_path):
    for encoding in ("cp1251", "utf-8", "utf-8-sig", "utf-16"):
        (path := tmp_path / "a.txt").write_bytes("Лиса".encode(encoding))
        with reading.text_encoding("cp1251"):
            assert reading.read_text(path) == "Лиса"
    assert reading.chosen_encoding() is None


def test_a_chosen_encoding_settles_json_lines_that_start_as_ascii(tmp_path):
    padding = b'{"a": "%s"}\n' % (b"x" * reading.MEGABYTE)
    (path := tmp_path / "a.jsonl").write_bytes(padding + '{"a": "Лиса"}'.encode("cp1251"))
    with pytest.raises(TinyrelError, match=r"line 2: .*--encoding"):
        list(reading.read_json_lines(path))
    with reading.text_encoding("cp1251"):
        assert list(reading.read_json_lines(path))[1] == (2, {"a": "Лиса"})


def test_the_encoding_option(tinyrel, tmp_path):
    table = "text,head,tail,label\nЛиса съела курицу.,Лиса,курицу,ест\n"
    (tmp_path / "a.csv").write_bytes(table.encode("cp1251"))
    schema = '[types]\na = "a"\n[[groups]]\nname = "звери"\nhead = "a"\ntail = "a"\n'
    (tmp_path / "s.toml").write_text(schema + 'labels = [{name = "ест"}]', "utf-8")
    command = ("convert", "a.csv", "a.jsonl", "--schema", "s.toml", "--encoding")
    assert "no encoding 'hex'" in tinyrel(*command, "hex", fails=True).stderr
    tinyrel(*command, "cp1251")
    ((_, row),) = reading.read_json_lines(tmp_path / "a.jsonl")
    assert (row["text"], row["group"]) == ("Лиса съела курицу.", "звери")
