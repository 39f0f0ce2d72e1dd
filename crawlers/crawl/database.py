"""Opening a crawl's database: its tables, its migrations, and messages for what can go wrong."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from tinyrel.errors import TinyrelError, input_error, sqlite_code

# Each script makes one format version from the one before it.
MIGRATIONS = (
    """
    CREATE TABLE addresses (url TEXT UNIQUE NOT NULL, outcome TEXT, final INTEGER, location TEXT);
    CREATE TABLE pages (url TEXT PRIMARY KEY, charset TEXT, content BLOB NOT NULL);
    CREATE TABLE extractions (url TEXT PRIMARY KEY, found BLOB NOT NULL);
    CREATE TABLE hosts (host TEXT PRIMARY KEY, not_before REAL NOT NULL DEFAULT 0);
    CREATE TABLE rules (fingerprint TEXT NOT NULL);
    """,
    """
    ALTER TABLE pages ADD COLUMN nofollow INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE rules ADD COLUMN encoding TEXT;
    ALTER TABLE rules ADD COLUMN corpus_digest TEXT;
    CREATE TABLE sitemaps (url TEXT UNIQUE NOT NULL, outcome TEXT, final INTEGER, pages BLOB);
    CREATE TABLE written_names (name TEXT, type TEXT, PRIMARY KEY (name, type));

    -- Version 1 wrote every name when a run ended, so a name that is gone was deleted by hand.
    INSERT OR IGNORE INTO written_names
        SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]')
        FROM extractions, json_each(CAST(found AS TEXT), '$.names')
        WHERE NOT last_run_was_killed();

    -- Version 1 gave up on a redirect that came back, though it may have been to set a cookie.
    UPDATE addresses SET outcome = NULL, final = NULL, location = NULL WHERE url IN (
        SELECT one.url FROM addresses AS one JOIN addresses AS other ON other.url = one.location
        WHERE other.location = one.url
    );
    """,
)


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """The database in today's format, for this process alone."""
    # SQLite removes its log when a connection closes, so one that is left shows a killed run.
    was_killed = path.with_name(f"{path.name}-wal").exists()
    try:
        with closing(sqlite3.connect(path, timeout=0)) as db:
            # The lock lasts as long as the connection, and ends with the process if it is killed.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            version = _checked_version(path, db)
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            db.create_function("last_run_was_killed", 0, lambda: was_killed)
            for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
                db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
            yield db
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from None
    except (zlib.error, orjson.JSONDecodeError):
        raise _damaged(path, "a stored page cannot be read") from None


def _checked_version(path: Path, db: sqlite3.Connection) -> int:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    if (tables or version) and (version < 1 or "addresses" not in tables):
        raise input_error(path, None, "this database is not a crawl's; choose another folder")
    if version > len(MIGRATIONS):
        raise input_error(path, None, "a newer tinyrel made this crawl; upgrade to use it")
    if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise _damaged(path, "it fails SQLite's check")
    return int(version)


def _explained(path: Path, error: sqlite3.DatabaseError) -> TinyrelError:
    code = sqlite_code(error)
    if code == sqlite3.SQLITE_BUSY:
        return input_error(path, None, "another crawl is using this")
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return input_error(path, None, f"{error}; if the disk is full, make room and rerun")
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
        return input_error(path, None, f"{error}; check the folder's permissions")
    return _damaged(path, error)


def _damaged(path: Path, cause: object) -> TinyrelError:
    advice = "restore it from a backup, or crawl into a new folder"
    return input_error(path, None, f"this crawl's database is damaged ({cause}); {advice}")
