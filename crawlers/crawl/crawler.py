"""A site to a corpus and a typed dictionary: politely, and resumably."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from requests.cookies import RequestsCookieJar

from tinyrel.crawlers.crawl.database import open_database
from tinyrel.crawlers.crawl.fetch import Fetcher
from tinyrel.crawlers.crawl.host import FETCHED, Host
from tinyrel.crawlers.crawl.outputs import CORPUS, DICTIONARY, DictionaryFile, write_outputs
from tinyrel.crawlers.crawl.spider import Spider
from tinyrel.crawlers.crawl.store import Store
from tinyrel.crawlers.extract.decoding import chosen_page_encoding
from tinyrel.crawlers.extract.harvest import Harvest
from tinyrel.crawlers.extract.profile import load_profile
from tinyrel.crawlers.report import count_lines
from tinyrel.errors import TinyrelError, input_error

DEFAULT_MAX_PAGES = 10_000
DATABASE = "crawl.sqlite"


@dataclass(frozen=True)
class CrawlReport:
    """What all the runs into one folder have found."""

    outcomes: Counter[str]
    """How many addresses came to each end, such as "fetched" or "HTTP 404"."""
    sitemap_outcomes: Counter[str]
    harvest: Harvest
    notes: list[str]
    """Why this run left addresses waiting."""
    folder: Path

    @property
    def documents(self) -> int:
        return self.harvest.documents

    @property
    def names(self) -> int:
        return len(self.harvest.names)

    @property
    def corpus(self) -> Path:
        return self.folder / CORPUS

    @property
    def dictionary(self) -> Path:
        return self.folder / DICTIONARY

    def summary(self) -> str:
        return "\n".join([*self.request_lines(), self.harvest.summary(), *self.notes])

    def request_lines(self) -> list[str]:
        addresses = count_lines("Addresses", self.outcomes)
        return addresses + count_lines("Sitemaps", self.sitemap_outcomes)


def crawl(
    site: str | Path,
    out: Path | str,
    *,
    max_pages: int | None = None,
    delay: float | None = None,
    timeout: float = 20,
    contact: str | None = None,
    offline: bool = False,
) -> CrawlReport:
    """Crawl a built-in profile, a profile's TOML file or a start address into the folder `out`.

    A rerun resumes, and applies a changed profile to the pages that it has. It keeps the edits
    made to the dictionary. `max_pages` counts the addresses finished over all runs. `delay`
    replaces the profile's, but never shortens a Crawl-delay.

    Raises TinyrelError if there is not one page at the end.
    """
    profile, out, encoding = load_profile(site), Path(out), chosen_page_encoding()
    _prepare(out, offline)
    with open_database(out / DATABASE) as db:
        store = Store(out, db)
        store.adopt(profile, encoding)
        cookies = RequestsCookieJar()  # One jar, since a host may set a cookie for its siblings.
        pause = profile.delay if delay is None else delay
        hosts = {
            name: Host(profile, Fetcher(timeout, contact, cookies), pause, not_before)
            for name, not_before in store.pauses().items()
        }
        limit = DEFAULT_MAX_PAGES if max_pages is None else max_pages
        spider = Spider(store, profile, hosts, limit)
        spider.read_stored_pages()
        try:
            notes = [] if offline else spider.fetch_all()
        except KeyboardInterrupt:
            write_outputs(store, out)
            raise
        finally:
            for name, host in hosts.items():
                host.close()
                store.save_pause(name, host.not_before)
        harvest = write_outputs(store, out)
        report = CrawlReport(store.outcomes(), store.sitemap_outcomes(), harvest, notes, out)
    if not report.outcomes[FETCHED]:
        lines = [f"no page of {site} was fetched.", *notes, *report.request_lines()]
        raise TinyrelError("\n".join(lines))
    return report


def _prepare(out: Path, offline: bool) -> None:
    """Refuse, before any request, a folder that the crawl could not write its results to."""
    database = out / DATABASE
    if not database.exists() or database.stat().st_size == 0:
        if offline:
            raise input_error(out, None, "there is no crawl here to work on offline")
        for path in (out / CORPUS, out / DICTIONARY):
            if path.exists():
                cause = f"a crawl would overwrite this, and {DATABASE} is missing or empty"
                raise input_error(path, None, f"{cause}; choose another folder")
    DictionaryFile(out / DICTIONARY)
    out.mkdir(parents=True, exist_ok=True)
