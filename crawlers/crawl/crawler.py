"""A site to a corpus and a typed dictionary: politely, and resumably."""

import hashlib
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tinyrel.crawlers.crawl.fetch import Fetcher
from tinyrel.crawlers.crawl.frontier import Frontier
from tinyrel.crawlers.crawl.host import FETCHED, Host, Visit
from tinyrel.crawlers.crawl.store import Store, open_store
from tinyrel.crawlers.extract.harvest import Harvest
from tinyrel.crawlers.extract.page import Page
from tinyrel.crawlers.extract.profile import Profile, load_profile
from tinyrel.crawlers.report import count_lines
from tinyrel.errors import TinyrelError, input_error
from tinyrel.runtime.progress import notice, progress_bar

DEFAULT_MAX_PAGES = 10_000
MAX_REDIRECTS = 10
_NOTICE_SECONDS = 30
STORE, CORPUS, DICTIONARY = "crawl.sqlite", "corpus.jsonl", "dictionary.tsv"


@dataclass(frozen=True)
class CrawlReport:
    """It covers all the runs into one folder."""

    outcomes: Counter[str]
    harvest: Harvest
    notes: list[str]

    @property
    def documents(self) -> int:
        return self.harvest.documents

    @property
    def names(self) -> int:
        return len(self.harvest.names)

    def summary(self) -> str:
        addresses = count_lines("Addresses", self.outcomes)
        return "\n".join([*addresses, self.harvest.summary(), *self.notes])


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

    A rerun resumes, and applies a changed profile to the pages that it has. `max_pages` counts
    the addresses requested over all runs. `delay` replaces the profile's, but never shortens a
    Crawl-delay. Raises TinyrelError if there is not one page at the end.
    """
    profile, out = load_profile(site), Path(out)
    _prepare(out, offline)
    max_pages = DEFAULT_MAX_PAGES if max_pages is None else max_pages
    with open_store(out / STORE) as store:
        store.adopt(profile)
        stored = store.unextracted()
        with progress_bar("Extracting stored pages", len(stored)) as advance:
            for url in stored:
                _extract(store, profile, url, *store.page(url))
                advance(1)

        pause = profile.delay if delay is None else delay
        hosts = {
            name: Host(profile, Fetcher(timeout, contact), pause, not_before)
            for name, not_before in store.pauses().items()
        }
        try:
            notes = [] if offline else _fetch_all(store, profile, hosts, max_pages)
        except KeyboardInterrupt:
            _export(store, out)
            raise
        finally:
            for name, host in hosts.items():
                host.close()
                store.save_pause(name, host.not_before)
        report = CrawlReport(store.outcomes(), _export(store, out), notes)
    if not report.outcomes[FETCHED]:
        addresses = count_lines("Addresses", report.outcomes)
        raise TinyrelError("\n".join([f"no page of {site} was fetched.", *notes, *addresses]))
    return report


def _prepare(out: Path, offline: bool) -> None:
    if not (out / STORE).exists():
        if offline:
            raise input_error(out, None, "there is no crawl here to work on offline")
        for path in (out / CORPUS, out / DICTIONARY):
            if path.exists():
                raise input_error(path, None, "a crawl would overwrite this; choose another folder")
    out.mkdir(parents=True, exist_ok=True)


def _fetch_all(store: Store, profile: Profile, hosts: dict[str, Host], max_pages: int) -> list[str]:
    """Returns the reasons why addresses are left waiting."""
    frontier = Frontier(hosts, max_pages - store.count_finished())
    frontier.add(store.waiting())
    redirects: dict[str, int] = {}
    last_notice = time.monotonic()
    with progress_bar("Crawling", None):
        for count, visit in enumerate(frontier.visits(), start=1):
            targets = []
            hops = redirects.pop(visit.url, 0) + 1
            if visit.location and hops > MAX_REDIRECTS:
                visit = Visit(visit.url, "too many redirects")
            elif visit.location and profile.permits(visit.location):
                targets, redirects[visit.location] = [visit.location], hops
            frontier.add(store.save_visit(visit, targets))
            if time.monotonic() - last_notice > _NOTICE_SECONDS:
                notice(f"{count:,} addresses visited in this run, {frontier.waiting:,} waiting.")
                last_notice = time.monotonic()
            if visit.content is not None:
                frontier.send()  # The next request is under way while this page is read.
                frontier.add(_extract(store, profile, visit.url, visit.content, visit.charset))
    notes = [f"Left {name} for now: {reason}." for name, reason in frontier.closed.items()]
    if frontier.capped:
        notes.append(f"Stopped at {max_pages:,} pages; rerun with a higher --max-pages to go on.")
    return notes


def _extract(
    store: Store, profile: Profile, url: str, content: bytes, charset: str | None
) -> list[str]:
    """Returns the page's links that are new."""
    page = Page(content, url, charset)
    links = page.links(profile)
    return store.save_extraction(url, page.extract(profile), links)


def _export(store: Store, out: Path) -> Harvest:
    harvest = Harvest()
    pages = (
        (hashlib.blake2b(url.encode(), digest_size=8).hexdigest(), url, found)
        for url, found in store.extractions()
    )
    harvest.write_corpus(out / CORPUS, pages, distinct=True)
    harvest.write_dictionary(out / DICTIONARY)
    return harvest
