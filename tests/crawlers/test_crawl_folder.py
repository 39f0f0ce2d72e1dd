"""What a rerun does with the folder that it finds: edited, damaged, or from an older version."""

import shutil
import sqlite3
import zlib
from contextlib import closing

import orjson
import pytest

from tinyrel.errors import TinyrelError
from tinyrel.io.tables import read_rows, write_table

NAMES = '[[names]]\ntype = "food"\nselect = "{}"'


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def profile(site, write_profile):
    """Three pages in a row, with two names on each."""
    for n in range(3):
        site.page(f"/{n}", links=[f"/{min(n + 1, 2)}"])
        site.routes[f"/{n}"] += f"<ul><li class=a>a{n}</li><li>b{n}</li></ul>"
    return write_profile(f"{site.url}/0", rest=NAMES.format("li"))


def rows(out):
    return [cells for _, cells in read_rows(out / "dictionary.tsv")]


def names(out):
    return [cells[0] for cells in rows(out)[1:]]


def test_edits_to_the_dictionary_outlast_every_rerun(site, run, profile, out):
    run(profile, max_pages=1)
    edited = [["菠菜", "spinach", "food"], ["", "a0", "drink"]]
    write_table(out / "dictionary.tsv", ["note", "Name", "type"], edited)
    run(profile, max_pages=2)
    run(profile, max_pages=3)
    assert rows(out) == [
        ["note", "Name", "type"],
        *edited,
        *(["", name, "food"] for name in ("a1", "b1", "a2", "b2")),
    ]


def test_a_changed_profile_withdraws_only_the_crawls_own_names(
    site, run, profile, write_profile, out
):
    run(profile, max_pages=1)
    write_table(out / "dictionary.tsv", ["name", "type"], [["a0", "food"], ["b1", "food"]])
    run(profile)
    run(write_profile(f"{site.url}/0", rest=NAMES.format("li.a")))
    assert names(out) == ["a0", "b1", "a1", "a2"]
    run(write_profile(f"{site.url}/0", rest=NAMES.format("li")))
    assert names(out) == ["a0", "b1", "a1", "a2", "b2"]
    (out / "dictionary.tsv").unlink()
    run(profile)
    assert names(out) == ["a0", "a1", "a2", "b0", "b1", "b2"]


def test_a_dictionary_with_no_header_stops_the_run_before_any_request(site, run, profile, out):
    run(profile, max_pages=1)
    (out / "dictionary.tsv").write_text("a0\tfood\n")
    with pytest.raises(TinyrelError, match="tsv: the header"):
        run(profile)
    assert site.paths == ["/0"]


def test_a_corpus_is_kept_only_if_it_was_edited(run, profile, out):
    run(profile, max_pages=1)
    (out / "corpus.jsonl").write_text(edited := '{"text": "Mine."}\n')
    run(profile, max_pages=2)
    run(profile, max_pages=3)
    assert {path.name: path.read_text() for path in out.glob("corpus*~")} == {
        "corpus.jsonl~": edited
    }


@pytest.mark.parametrize("was_killed", [False, True])
def test_a_crawl_of_format_1_resumes(site, run, profile, out, tmp_path, was_killed):
    (old := tmp_path / "old").mkdir()
    found = {
        "title": "",
        "text": "Old.",
        "names": [["a0", "food"], ["b0", "food"]],
        "selectors": {},
    }
    with closing(sqlite3.connect(old / "crawl.sqlite", isolation_level=None)) as db:
        db.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE addresses (
                url TEXT UNIQUE NOT NULL, outcome TEXT, final INTEGER, location TEXT);
            CREATE TABLE pages (url TEXT PRIMARY KEY, charset TEXT, content BLOB NOT NULL);
            CREATE TABLE extractions (url TEXT PRIMARY KEY, found BLOB NOT NULL);
            CREATE TABLE hosts (host TEXT PRIMARY KEY, not_before REAL NOT NULL DEFAULT 0);
            CREATE TABLE rules (fingerprint TEXT NOT NULL);
            INSERT INTO rules VALUES ('0.1.0{}');
            PRAGMA user_version = 1;
        """)
        first, second = f"{site.url}/0", f"{site.url}/1"
        db.execute("INSERT INTO hosts VALUES (?, 0)", [site.host])
        db.execute("INSERT INTO addresses VALUES (?, 'fetched', 1, NULL)", [first])
        db.execute("INSERT INTO addresses VALUES (?, 'redirected', 1, ?)", [second, second])
        page = zlib.compress(site.routes["/0"].encode())
        db.execute("INSERT INTO pages VALUES (?, NULL, ?)", [first, page])
        db.execute("INSERT INTO extractions VALUES (?, ?)", [first, orjson.dumps(found)])
        if was_killed:
            shutil.copytree(old, out)
    if not was_killed:
        shutil.copytree(old, out)
    write_table(out / "dictionary.tsv", ["name", "type"], [["a0", "food"], ["mine", "food"]])

    assert run(profile).documents == 3
    assert site.paths == ["/1", "/2"]
    # A killed run never wrote b0. After one that ended, its absence is the user's doing.
    unwritten = {"b0"} if was_killed else set()
    assert set(names(out)) == {"a0", "mine", "a1", "b1", "a2", "b2"} | unwritten


def change(sql):
    def apply(path):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(sql)

    return apply


def overwrite_the_middle(path):
    content = path.read_bytes()
    path.write_bytes(content[:8192] + b"\xff" * 8192 + content[16384:])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_text("not a database, but long enough for one"), "is damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:10_000]), "is damaged"),
        (overwrite_the_middle, "is damaged"),
        (change("UPDATE extractions SET found = x'00'"), "is damaged"),
        (change("DELETE FROM extractions; UPDATE pages SET content = x'00'"), "is damaged"),
        (change("DROP TABLE addresses"), "not a crawl's"),
        (change("PRAGMA user_version = 99"), "newer tinyrel"),
        (lambda path: path.write_bytes(b""), "crawl.sqlite is missing or empty"),
        (lambda path: path.unlink(), "crawl.sqlite is missing or empty"),
    ],
)
def test_a_damaged_database_gives_a_message_and_loses_nothing(run, profile, out, damage, message):
    run(profile)
    before = (out / "corpus.jsonl").read_bytes(), rows(out)
    damage(out / "crawl.sqlite")
    with pytest.raises(TinyrelError, match=message):
        run(profile)
    assert ((out / "corpus.jsonl").read_bytes(), rows(out)) == before


def test_a_folder_takes_one_site(site, new_site, run, profile):
    run(profile)
    with pytest.raises(TinyrelError, match=f"this is a crawl of {site.host}"):
        run(new_site().url)


def test_aliases_that_a_rerun_finds_get_a_column_beyond_the_users_own(
    site, run, write_profile, out
):
    site.routes["/0"] = '<li>kale</li><a href="/1">more</a>'
    site.routes["/1"] = "<li>aubergine</li><i>eggplant</i>"
    rules = NAMES.format("li") + "\n" + NAMES.format("i") + "\naliases = true\n"
    run(profile := write_profile(f"{site.url}/0", rest=rules), max_pages=1)
    assert rows(out)[0] == ["name", "type", "url"]
    (out / "dictionary.tsv").write_text("name\ttype\nkale\tfood\tmy note\n")
    run(profile)
    assert rows(out) == [
        ["name", "type", "", "alias of"],
        ["kale", "food", "my note", ""],
        ["aubergine", "food", "", ""],
        ["eggplant", "food", "", "aubergine"],
    ]
