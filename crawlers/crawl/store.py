"""A crawl's memory in SQLite: every address, each raw page, and what was extracted from it.

Each step is one transaction, so a killed crawl loses at most the requests that were under way.
"""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import orjson

from tinyrel import __version__
from tinyrel.crawlers.crawl.host import FORBIDDEN, Visit
from tinyrel.crawlers.extract.page import Extraction
from tinyrel.crawlers.extract.profile import Profile
from tinyrel.errors import input_error

FORMAT_VERSION = 1

_TABLES = f"""
BEGIN;
CREATE TABLE addresses (url TEXT UNIQUE NOT NULL, outcome TEXT, final INTEGER, location TEXT);
CREATE TABLE pages (url TEXT PRIMARY KEY, charset TEXT, content BLOB NOT NULL);
CREATE TABLE extractions (url TEXT PRIMARY KEY, found BLOB NOT NULL);
CREATE TABLE hosts (host TEXT PRIMARY KEY, not_before REAL NOT NULL DEFAULT 0);
CREATE TABLE rules (fingerprint TEXT NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def open_store(path: Path) -> Iterator["Store"]:
    try:
        with closing(sqlite3.connect(path, timeout=0)) as db:
            # The lock lasts as long as the connection, and ends with the process if it is killed.
            db.execute("PRAGMA locking_mode = EXCLUSIVE")
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise input_error(path, None, "a newer tinyrel made this crawl; upgrade to use it")
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("PRAGMA synchronous = NORMAL")
            if not version:
                db.executescript(_TABLES)
            yield Store(path, db)
    except sqlite3.DatabaseError as error:
        busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise input_error(path, None, "another crawl is using this" if busy else error) from None


class Store:
    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self._path, self._db = path, db

    def adopt(self, profile: Profile) -> None:
        """If the rules have changed, forget all that followed from the old ones but the pages."""
        known = self.pauses().keys()
        if known and profile.all_hosts.isdisjoint(known):
            cause = f"this is a crawl of {', '.join(sorted(known))}; choose another folder"
            raise input_error(self._path.parent, None, cause)
        fingerprint = __version__ + profile.model_dump_json(exclude={"delay"})
        with self._db as db:
            if db.execute("SELECT fingerprint FROM rules").fetchone() != (fingerprint,):
                db.execute("DELETE FROM rules")
                db.execute("DELETE FROM extractions")
                db.execute("DELETE FROM addresses WHERE final IS NOT 1 OR outcome = ?", [FORBIDDEN])
                db.execute("INSERT INTO rules VALUES (?)", [fingerprint])
                hosts = [(host,) for host in profile.all_hosts]
                db.executemany("INSERT OR IGNORE INTO hosts (host) VALUES (?)", hosts)
                targets = self._column("SELECT location FROM addresses WHERE location NOT NULL")
                self._add([*profile.start, *filter(profile.permits, targets)])

    def waiting(self) -> list[str]:
        """The addresses still to fetch, in the order found, with those that failed before last."""
        return self._column(
            "SELECT url FROM addresses WHERE final IS NOT 1 ORDER BY outcome NOT NULL, rowid"
        )

    def count_finished(self) -> int:
        query = "SELECT count(*) FROM addresses WHERE final AND outcome != ?"
        return int(self._db.execute(query, [FORBIDDEN]).fetchone()[0])

    def save_visit(self, visit: Visit, links: Iterable[str]) -> list[str]:
        """Returns the links that are new."""
        with self._db as db:
            db.execute(
                "UPDATE addresses SET outcome = ?, final = ?, location = ? WHERE url = ?",
                [visit.outcome, visit.final, visit.location, visit.url],
            )
            if visit.content is not None:
                page = [visit.url, visit.charset, zlib.compress(visit.content, 1)]
                db.execute("INSERT INTO pages VALUES (?, ?, ?)", page)
            return self._add(links)

    def save_extraction(self, url: str, found: Extraction, links: Iterable[str]) -> list[str]:
        """Returns the links that are new."""
        with self._db as db:
            db.execute("INSERT INTO extractions VALUES (?, ?)", [url, orjson.dumps(found)])
            return self._add(links)

    def unextracted(self) -> list[str]:
        return self._column(
            "SELECT url FROM pages WHERE url NOT IN (SELECT url FROM extractions) ORDER BY rowid"
        )

    def page(self, url: str) -> tuple[bytes, str | None]:
        """The bytes as they came, and the header's charset."""
        query = "SELECT content, charset FROM pages WHERE url = ?"
        content, charset = self._db.execute(query, [url]).fetchone()
        return zlib.decompress(content), charset

    def extractions(self) -> Iterator[tuple[str, Extraction]]:
        for url, found in self._db.execute("SELECT url, found FROM extractions ORDER BY url"):
            yield url, Extraction(**orjson.loads(found))

    def outcomes(self) -> Counter[str]:
        query = """
            SELECT coalesce(outcome || iif(final, '', ' (a rerun tries again)'), 'waiting'),
                count(*)
            FROM addresses GROUP BY 1"""
        return Counter(dict(self._db.execute(query)))

    def pauses(self) -> dict[str, float]:
        """Each host's Retry-After, as a time since the epoch. It binds later runs too."""
        return dict(self._db.execute("SELECT host, not_before FROM hosts"))

    def save_pause(self, host: str, not_before: float) -> None:
        with self._db as db:
            db.execute("UPDATE hosts SET not_before = ? WHERE host = ?", [not_before, host])

    def _add(self, urls: Iterable[str]) -> list[str]:
        insert = "INSERT OR IGNORE INTO addresses (url) VALUES (?)"
        return [url for url in urls if self._db.execute(insert, [url]).rowcount]

    def _column(self, query: str) -> list[str]:
        return [value for (value,) in self._db.execute(query)]
