"""A crawl's memory: every address, each raw page, and what was extracted from it.

Each step is one transaction, so a killed crawl loses at most the requests that were under way.
"""

import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import orjson

from tinyrel import __version__
from tinyrel.crawlers.crawl.fetch import Reply
from tinyrel.crawlers.crawl.host import FORBIDDEN, REDIRECTED, Visit
from tinyrel.crawlers.crawl.sitemaps import USUAL_PATH
from tinyrel.crawlers.extract.harvest import Name
from tinyrel.crawlers.extract.page import Extraction
from tinyrel.crawlers.extract.profile import Profile
from tinyrel.errors import input_error

# An index can lead to further indexes without end.
MOST_SITEMAPS = 1000


class Store:
    def __init__(self, folder: Path, db: sqlite3.Connection) -> None:
        self._folder, self._db = folder, db

    def adopt(self, profile: Profile, encoding: str | None) -> None:
        """If the rules have changed, forget all that followed from the old ones but the pages."""
        known = self.pauses().keys()
        if known and profile.all_hosts.isdisjoint(known):
            cause = f"this is a crawl of {', '.join(sorted(known))}; choose another folder"
            raise input_error(self._folder, None, cause)
        fingerprint = __version__ + profile.model_dump_json(exclude={"delay"})
        rules = (fingerprint, encoding or self.chosen_encoding())
        with self._db as db:
            if db.execute("SELECT fingerprint, encoding FROM rules").fetchone() == rules:
                return
            db.execute("DELETE FROM rules")
            db.execute("DELETE FROM extractions")
            db.execute("DELETE FROM addresses WHERE final IS NOT 1 OR outcome = ?", [FORBIDDEN])
            db.execute("INSERT INTO rules (fingerprint, encoding) VALUES (?, ?)", rules)
            hosts = [(host,) for host in profile.all_hosts]
            db.executemany("INSERT OR IGNORE INTO hosts (host) VALUES (?)", hosts)
            targets = self._column("SELECT location FROM addresses WHERE location NOT NULL")
            self._add([*profile.start_pages, *filter(profile.permits, targets)])
            self._add_sitemaps(profile.start_sitemaps)
            if profile.reads_sitemaps:
                for (packed,) in db.execute("SELECT pages FROM sitemaps WHERE pages NOT NULL"):
                    self._add(filter(profile.follows, orjson.loads(zlib.decompress(packed))))

    def chosen_encoding(self) -> str | None:
        """The last --encoding that was given. It holds for later runs too."""
        return next(iter(self._column("SELECT encoding FROM rules")), None)

    # Addresses.

    def waiting(self) -> list[str]:
        """The addresses still to fetch, in the order found, with those that failed before last."""
        return self._column(
            "SELECT url FROM addresses WHERE final IS NOT 1 ORDER BY outcome NOT NULL, rowid"
        )

    def count_finished(self) -> int:
        query = "SELECT count(*) FROM addresses WHERE final AND outcome != ?"
        return int(self._db.execute(query, [FORBIDDEN]).fetchone()[0])

    def save_visit(self, visit: Visit, links: Iterable[str] = ()) -> list[str]:
        """Returns the links that are new."""
        reply = visit.reply
        with self._db as db:
            db.execute(
                "UPDATE addresses SET outcome = ?, final = ?, location = ? WHERE url = ?",
                [visit.outcome, visit.final, reply.location, visit.url],
            )
            if reply.content is not None:
                page = [visit.url, reply.charset, zlib.compress(reply.content, 1), reply.nofollow]
                db.execute("INSERT INTO pages VALUES (?, ?, ?, ?)", page)
            return self._add(links)

    def reopen_redirect(self, url: str) -> bool:
        """If this address answered with a redirect, make it wait to be requested again."""
        query = """
            UPDATE addresses SET outcome = NULL, final = NULL, location = NULL
            WHERE url = ? AND outcome = ?"""
        with self._db as db:
            return db.execute(query, [url, REDIRECTED]).rowcount > 0

    def outcomes(self) -> Counter[str]:
        return self._outcomes("addresses")

    # Sitemaps.

    def add_sitemaps(self, urls: Iterable[str]) -> list[str]:
        """Returns those that are new."""
        with self._db:
            return self._add_sitemaps(urls)

    def waiting_sitemaps(self) -> list[str]:
        return self._column("SELECT url FROM sitemaps WHERE final IS NOT 1 ORDER BY rowid")

    def save_sitemap(self, visit: Visit, listed: list[str], wanted: Iterable[str]) -> list[str]:
        """Keep all the `listed` pages for a changed profile. Returns the new `wanted` ones."""
        packed = zlib.compress(orjson.dumps(listed), 1)
        with self._db as db:
            db.execute(
                "UPDATE sitemaps SET outcome = ?, final = ?, pages = ? WHERE url = ?",
                [visit.outcome, visit.final, packed, visit.url],
            )
            return self._add(wanted)

    def sitemap_outcomes(self) -> Counter[str]:
        """Many sites have none at the usual address, which is not worth a line."""
        absent = f"url LIKE '%{USUAL_PATH}' AND outcome IS 'HTTP 404'"
        return self._outcomes(f"sitemaps WHERE NOT ({absent})")

    # Pages.

    def save_extraction(self, url: str, found: Extraction, links: Iterable[str]) -> list[str]:
        """Returns the links that are new."""
        with self._db as db:
            db.execute("INSERT INTO extractions VALUES (?, ?)", [url, orjson.dumps(found)])
            return self._add(links)

    def unextracted(self) -> list[str]:
        return self._column(
            "SELECT url FROM pages WHERE url NOT IN (SELECT url FROM extractions) ORDER BY rowid"
        )

    def page(self, url: str) -> Reply:
        query = "SELECT content, charset, nofollow FROM pages WHERE url = ?"
        content, charset, nofollow = self._db.execute(query, [url]).fetchone()
        return Reply(content=zlib.decompress(content), charset=charset, nofollow=bool(nofollow))

    def extractions(self) -> Iterator[tuple[str, Extraction]]:
        for url, found in self._db.execute("SELECT url, found FROM extractions ORDER BY url"):
            yield url, Extraction(**orjson.loads(found))

    # Hosts.

    def pauses(self) -> dict[str, float]:
        """Each host's Retry-After, as a time since the epoch. It binds later runs too."""
        return dict(self._db.execute("SELECT host, not_before FROM hosts"))

    def save_pause(self, host: str, not_before: float) -> None:
        with self._db as db:
            db.execute("UPDATE hosts SET not_before = ? WHERE host = ?", [not_before, host])

    # What earlier runs wrote, by which a user's edits are told from the crawl's own work.

    def corpus_digest(self) -> str | None:
        """None unless a corpus was written under the present rules."""
        return self._column("SELECT corpus_digest FROM rules")[0]

    def save_corpus_digest(self, digest: str) -> None:
        with self._db as db:
            db.execute("UPDATE rules SET corpus_digest = ?", [digest])

    def written_names(self) -> set[Name]:
        return set(self._db.execute("SELECT name, type FROM written_names"))

    def save_written_names(self, names: Iterable[Name]) -> None:
        with self._db as db:
            db.execute("DELETE FROM written_names")
            db.executemany("INSERT INTO written_names VALUES (?, ?)", names)

    def _add(self, urls: Iterable[str]) -> list[str]:
        insert = "INSERT OR IGNORE INTO addresses (url) VALUES (?)"
        return [url for url in urls if self._db.execute(insert, [url]).rowcount]

    def _add_sitemaps(self, urls: Iterable[str]) -> list[str]:
        insert = """
            INSERT OR IGNORE INTO sitemaps (url)
            SELECT ? WHERE (SELECT count(*) FROM sitemaps) < ?"""
        return [url for url in urls if self._db.execute(insert, [url, MOST_SITEMAPS]).rowcount]

    def _outcomes(self, rows: str) -> Counter[str]:
        query = f"""
            SELECT coalesce(outcome || iif(final, '', ' (a rerun tries again)'), 'waiting'),
                count(*)
            FROM {rows} GROUP BY 1"""
        return Counter(dict(self._db.execute(query)))

    def _column(self, query: str) -> list[str]:
        return [value for (value,) in self._db.execute(query)]
