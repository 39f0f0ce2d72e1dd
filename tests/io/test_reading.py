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


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_empty_text(tmp_path, content):
    (path := tmp_path / "empty.ann").write_bytes(content)
    assert reading.read_text(path) == ""
