import gzip
import sqlite3
from contextlib import closing

import pytest

from tinyrel import files
from tinyrel.errors import TinyrelError


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), files.atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [child.read_text() for child in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_an_output(tmp_path):
    (path := tmp_path / "in").touch()
    (link := tmp_path / "link").symlink_to(path)
    for out in (path, link, tmp_path):
        with pytest.raises(TinyrelError, match="would overwrite the input"):
            files.refuse_overwrite(out, [None, "sample", path])


def test_a_database_is_never_replaced(tmp_path):
    with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE votes (label)")
        for name in ("campaign.sqlite", "campaign.sqlite-wal"):
            with pytest.raises(TinyrelError, match="campaign"):
                files.write_text(tmp_path / name, "")


def test_limits(tmp_path):
    with (path := tmp_path / "huge").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(TinyrelError, match="limit of 512 MB"):
        files.read_text(path)
    with pytest.raises(TinyrelError, match=r"line 1: .*limit of 16 MB"):
        list(files.read_json_lines(path))


def test_a_cut_off_gzip_file_is_named(tmp_path):
    (path := tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"{}\n" * 99)[:-9])
    with pytest.raises(TinyrelError, match="not a whole gzip file"):
        list(files.read_json_lines(path))


def test_damaged_text_is_refused_not_patched(tmp_path):
    (path := tmp_path / "cut.csv").write_bytes("贫血的人可以多吃菠菜。".encode() + b"\x81\xff\x90")
    with pytest.raises(TinyrelError, match="save it as UTF-8"):
        files.read_text(path)


@pytest.mark.parametrize("content", [b"", b"\xef\xbb\xbf"])
def test_an_empty_file_is_empty_text(tmp_path, content):
    (path := tmp_path / "empty.ann").write_bytes(content)
    assert files.read_text(path) == ""
