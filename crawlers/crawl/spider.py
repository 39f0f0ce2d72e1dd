"""Where each reply leads: a page's links, a redirect's target, a sitemap's entries."""

import time
from dataclasses import replace
from typing import NamedTuple

from tinyrel.crawlers.crawl.fetch import Reply
from tinyrel.crawlers.crawl.frontier import Frontier
from tinyrel.crawlers.crawl.host import FETCHED, Host, Visit
from tinyrel.crawlers.crawl.robots import PRODUCT_TOKEN, forbids_following
from tinyrel.crawlers.crawl.sitemaps import read_sitemap
from tinyrel.crawlers.crawl.store import MOST_SITEMAPS, Store
from tinyrel.crawlers.extract.page import Page
from tinyrel.crawlers.extract.profile import Profile
from tinyrel.crawlers.extract.urls import host_of
from tinyrel.runtime.progress import notice, progress_bar

MAX_REDIRECTS = 10
NOFOLLOW = "pages whose links or pager are marked nofollow, and were not followed"
REFRESHES_OFF_THE_SITE = "start pages that redirect off the site"

_NOTICE_SECONDS = 30


class _Trail(NamedTuple):
    """The redirects that led to an address."""

    hops: int = 0
    since_last_cookie: tuple[str, ...] = ()
    """To come back to one of these addresses is a loop, as it would get the same request."""


class Spider:
    def __init__(
        self, store: Store, profile: Profile, hosts: dict[str, Host], max_pages: int
    ) -> None:
        self._store, self._profile, self._hosts, self._max_pages = store, profile, hosts, max_pages
        self._encoding = store.chosen_encoding()
        self._frontier = Frontier(hosts, max_pages - store.count_finished())
        self._trails: dict[str, _Trail] = {}
        self._known_sitemaps: set[str] = set()

    def read_stored_pages(self) -> None:
        """Extract the pages that have not been read under the present rules."""
        stored = self._store.unextracted()
        with progress_bar("Extracting stored pages", len(stored)) as advance:
            for url in stored:
                self._read_page(url, self._store.page(url))
                advance(1)

    def fetch_all(self) -> list[str]:
        """Returns the reasons why addresses are left waiting."""
        frontier = self._frontier
        frontier.add(self._store.waiting())
        if self._profile.reads_sitemaps:
            frontier.add_sitemaps(filter(self._profile.permits, self._store.waiting_sitemaps()))
        last_notice = time.monotonic()
        with progress_bar("Crawling", None):
            for count, visit in enumerate(frontier.visits(), start=1):
                self._take(visit)
                if time.monotonic() - last_notice > _NOTICE_SECONDS:
                    waiting = frontier.waiting
                    notice(f"{count:,} addresses visited in this run, {waiting:,} waiting.")
                    last_notice = time.monotonic()
        notes = [f"Left {name} for now: {reason}." for name, reason in frontier.closed.items()]
        if frontier.capped:
            advice = "rerun with a higher --max-pages to go on"
            notes.append(f"Stopped at {self._max_pages:,} pages; {advice}.")
        if self._store.sitemap_outcomes().total() >= MOST_SITEMAPS:
            notes.append(f"Only the first {MOST_SITEMAPS:,} sitemaps are read.")
        return notes

    def _take(self, visit: Visit) -> None:
        if self._profile.sitemaps:
            self._add_sitemaps(self._hosts[host_of(visit.url)].sitemaps)
        trail = self._trails.pop(visit.url, _Trail())
        if visit.is_sitemap:
            self._take_sitemap(visit, trail)
            return
        if visit.reply.location and self._profile.permits(visit.reply.location):
            self._follow_redirect(visit, visit.reply.location, trail)
            return
        self._store.save_visit(visit)
        if visit.outcome == FETCHED:
            self._frontier.request_pages()  # The next request is under way while this is read.
            self._frontier.add(self._read_page(visit.url, visit.reply))

    def _follow_redirect(self, visit: Visit, target: str, trail: _Trail) -> None:
        passed = () if visit.reply.sets_cookie else (*trail.since_last_cookie, visit.url)
        if trail.hops == MAX_REDIRECTS or target in passed:
            self._store.save_visit(Visit(visit.url, "too many redirects"))
            return
        if not self._store.save_visit(visit, [target]):
            # An address that redirected before may answer otherwise, now that we have a cookie.
            if not self._store.reopen_redirect(target):
                return
            self._frontier.budget += 1  # It has been counted once.
        self._trails[target] = _Trail(trail.hops + 1, passed)
        # The target goes first, since every other page may be waiting for the same cookie.
        self._frontier.add_first(target)

    def _take_sitemap(self, visit: Visit, trail: _Trail) -> None:
        pages, sitemaps = read_sitemap(visit.reply.content or b"", visit.url)
        if visit.outcome == FETCHED and not (pages or sitemaps):
            visit = replace(visit, outcome="empty, or not a sitemap")
        if (target := visit.reply.location) and trail.hops < MAX_REDIRECTS:
            sitemaps = [target]
            self._trails[target] = _Trail(trail.hops + 1)
        self._add_sitemaps(sitemaps)
        wanted = filter(self._profile.follows, pages)
        self._frontier.add(self._store.save_sitemap(visit, pages, wanted))

    def _add_sitemaps(self, urls: list[str]) -> None:
        if new := [url for url in urls if url not in self._known_sitemaps]:
            self._known_sitemaps.update(new)
            permitted = filter(self._profile.permits, new)
            self._frontier.add_sitemaps(self._store.add_sitemaps(permitted))

    def _read_page(self, url: str, reply: Reply) -> list[str]:
        """Store what the page gives, and return its links that are new."""
        profile = self._profile
        page = Page(reply.content or b"", url, reply.charset, self._encoding)
        links, doubts = self._wanted_links(page, reply)
        if target := page.refresh_target():
            if profile.permits(target):
                links.insert(0, target)
            elif url in profile.start and not profile.covers(target):
                doubts.append(f"{REFRESHES_OFF_THE_SITE}, to {target}")
        found = page.extract(profile)
        found.doubts += doubts
        return self._store.save_extraction(url, found, links)

    def _wanted_links(self, page: Page, reply: Reply) -> tuple[list[str], list[str]]:
        """The links to follow, a pager's first, and a doubt if nofollow may end the crawl early."""
        profile = self._profile
        followable = page.links()
        pager = page.pager_links(profile.pagination) if profile.pagination else []
        wanted = [*filter(profile.permits, pager), *filter(profile.follows, followable)]
        if reply.nofollow or forbids_following([*page.meta("robots"), *page.meta(PRODUCT_TOKEN)]):
            followable = []
        allowed = set(followable)
        links = [link for link in wanted if link in allowed]
        return links, [NOFOLLOW] if len(links) < len(wanted) else []
