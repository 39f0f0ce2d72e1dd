import os
import sqlite3
from contextlib import closing

import pytest

from tinyrel.convert import convert
from tinyrel.errors import TinyrelError
from tinyrel.io import writing
from tinyrel.publish import publish


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt), writing.atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [child.read_text() for child in tmp_path.iterdir()] == ["old"]


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_replaced_file_is_kept_and_one_line_says_so(tmp_path, caplog):
    (path := tmp_path / "votes.csv").write_text("old")
    inode = path.stat().st_ino
    writing.write_text(path, "new")
    assert contents(tmp_path) == {"votes.csv": "new", "votes.csv~": "old"}
    assert (tmp_path / "votes.csv~").stat().st_ino == inode
    assert caplog.messages == [f"Replaced {path}. The earlier file is kept as votes.csv~"]


@pytest.mark.parametrize(
    ("writes", "expected"),
    [
        ("aa", {"f": "a"}),
        ("abb", {"f": "b", "f~": "a"}),
        ("abab", {"f": "b", "f~": "a"}),
        ("abcd", {"f": "d", "f~": "c", "f.~1~": "a", "f.~2~": "b"}),
    ],
)
def test_no_run_of_slips_loses_a_version(tmp_path, writes, expected):
    for text in writes:
        writing.write_text(tmp_path / "f", text)
    assert contents(tmp_path) == expected


def test_a_file_is_kept_where_links_cannot_be_made(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    for text in "ab":
        writing.write_text(tmp_path / "f", text)
    assert contents(tmp_path) == {"f": "b", "f~": "a"}


def test_a_working_file_is_replaced_without_a_copy(tmp_path):
    for number in (1, 2):
        writing.write_json(tmp_path / "f", number, keep=False)
    assert contents(tmp_path) == {"f": "2\n"}


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits, modes or signals")


@posix_only
def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    (private := tmp_path / "private").touch(0o600)
    (link := tmp_path / "link").symlink_to(private)
    writing.write_text(link, "new")
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


def test_no_file_of_a_published_folder_is_an_output_of_its_own_conversion(tmp_path):
    folder = publish("sample", tmp_path / "published")
    for file in filter(lambda path: path.is_file(), folder.rglob("*")):
        with pytest.raises(TinyrelError, match="would overwrite the input"):
            convert(folder, file)


def test_an_input_is_never_an_output(tmp_path):
    (path := tmp_path / "in").touch()
    (link := tmp_path / "link").symlink_to(path)
    for out in (path, link, tmp_path):
        with pytest.raises(TinyrelError, match="would overwrite the input"):
            writing.refuse_overwrite(out, [None, "sample", path])


def test_a_database_is_never_replaced(tmp_path):
    with closing(sqlite3.connect(tmp_path / "campaign.sqlite")) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE votes (label)")
        for name in ("campaign.sqlite", "campaign.sqlite-wal"):
            with pytest.raises(TinyrelError, match="campaign"):
                writing.write_text(tmp_path / name, "")
