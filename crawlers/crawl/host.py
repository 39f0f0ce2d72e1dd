"""Politeness towards one host: robots.txt by RFC 9309, a delay, and retries that back off."""

import threading
import time
from dataclasses import dataclass, field, replace

from protego import Protego

from tinyrel.crawlers.crawl.compression import GZIP_MARK, BrokenStream, unpacked
from tinyrel.crawlers.crawl.fetch import Fetcher, Reply
from tinyrel.crawlers.crawl.robots import PRODUCT_TOKEN, parse_robots
from tinyrel.crawlers.crawl.sitemaps import MAX_SITEMAP_BYTES, USUAL_PATH
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES
from tinyrel.crawlers.extract.profile import Profile
from tinyrel.crawlers.extract.urls import canonical, host_of, origin_of
from tinyrel.runtime.progress import notice

FETCHED = "fetched"
REDIRECTED = "redirected"
FORBIDDEN = "forbidden by robots.txt"
ATTEMPTS = 3
FIRST_BACK_OFF = 1.0
LONGEST_WAIT = 300
MOST_FAILURES_IN_A_ROW = 20

_TOO_LARGE = "over the size limit"
_ROBOTS_BYTES = 500 * 1024
_ROBOTS_REDIRECTS = 5
_ROBOTS_LIFETIME = 24 * 3600


@dataclass(frozen=True)
class Visit:
    url: str
    outcome: str
    final: bool = True
    """Otherwise the next run tries again."""
    reply: Reply = field(default_factory=Reply)
    """Only of a page that was fetched, or that redirects."""
    is_sitemap: bool = False


class HostClosed(Exception):
    """The host must be left alone for the rest of this run. The message says why."""


class Host:
    """Used by one thread at a time."""

    def __init__(self, profile: Profile, fetcher: Fetcher, delay: float, not_before: float) -> None:
        self.not_before = not_before
        """The time, since the epoch, until which the host asked to be left alone."""
        self.sitemaps: list[str] = []
        """Once robots.txt is read: the sitemaps that it names, or else the usual address."""
        self._profile, self._fetcher, self._delay = profile, fetcher, delay
        self._stopping = threading.Event()
        self._robots: dict[str, tuple[Protego, float]] = {}
        self._last_reply = float("-inf")
        self._failures = 0

    def visit(self, url: str) -> Visit:
        visit = self._visit(url, MAX_PAGE_BYTES, html_only=True)
        if visit.outcome != FORBIDDEN:
            self._failures = 0 if visit.final else self._failures + 1
        return visit

    def visit_sitemap(self, url: str) -> Visit:
        visit = self._visit(url, MAX_SITEMAP_BYTES, html_only=False)
        content = visit.reply.content
        if content and content.startswith(GZIP_MARK):
            try:
                content = unpacked(content, MAX_SITEMAP_BYTES)
            except BrokenStream:
                return Visit(url, "cut short or damaged", final=False, is_sitemap=True)
            if len(content) > MAX_SITEMAP_BYTES:
                return Visit(url, _TOO_LARGE, is_sitemap=True)
        return replace(visit, reply=replace(visit.reply, content=content), is_sitemap=True)

    def _visit(self, url: str, limit: int, *, html_only: bool) -> Visit:
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise HostClosed(f"{self._failures} pages in a row failed")
        if not self._rules(url).can_fetch(url, PRODUCT_TOKEN):
            return Visit(url, FORBIDDEN)
        reply = self._request(url, limit, html_only=html_only)
        # Sites that limit the rate often answer 403, so that is not taken as final either.
        if reply.is_temporary or reply.status == 403:
            return Visit(url, reply.description, final=False)
        if reply.location:
            outcome = REDIRECTED
            if not self._profile.covers(reply.location):
                outcome += " off the site"
                if url in self._profile.start:
                    outcome += f", to {reply.location}"
            return Visit(url, outcome, reply=reply)
        if reply.status >= 300:
            return Visit(url, reply.description)
        if reply.content is None:
            return Visit(url, "not HTML")
        if len(reply.content) > limit:
            return Visit(url, _TOO_LARGE)
        return Visit(url, FETCHED, reply=reply)

    def close(self) -> None:
        self._stopping.set()
        self._fetcher.close()

    def _rules(self, url: str) -> Protego:
        origin = origin_of(url)
        if origin not in self._robots or self._robots[origin][1] < time.monotonic():
            rules = parse_robots(self._robots_text(f"{origin}/robots.txt"))
            self._robots[origin] = rules, time.monotonic() + _ROBOTS_LIFETIME
            named = (canonical(link, origin) for link in rules.sitemaps)
            self.sitemaps = list(filter(None, named)) or [origin + USUAL_PATH]
            if (asked := rules.crawl_delay(PRODUCT_TOKEN) or 0) > self._delay:
                notice(f"{host_of(url)} asks for {asked:g} s between requests.")
                self._delay = asked
        return self._robots[origin][0]

    def _robots_text(self, url: str) -> str:
        for _ in range(_ROBOTS_REDIRECTS + 1):
            reply = self._request(url, _ROBOTS_BYTES, html_only=False)
            if reply.is_temporary:
                raise HostClosed(f"robots.txt could not be read ({reply.description})")
            if not reply.location:
                content = reply.content or b""
                if len(content) > _ROBOTS_BYTES:  # Half a rule could allow more than the whole.
                    content = content.rpartition(b"\n")[0]
                return content.decode("utf-8-sig", "replace")
            if not self._profile.covers(url := reply.location):
                raise HostClosed(
                    f"robots.txt redirects off the site; start at {host_of(url)}, "
                    "or add that to the profile's hosts"
                )
        return ""

    def _request(self, url: str, limit: int, *, html_only: bool) -> Reply:
        pause = self._delay
        for attempt in range(ATTEMPTS):
            wait = max(self._last_reply + pause - time.monotonic(), self.not_before - time.time())
            if wait > LONGEST_WAIT:
                raise HostClosed(f"it asks for a pause of {wait / 60:.0f} minutes")
            if self._stopping.wait(max(wait, 0)):
                raise HostClosed("the crawl was stopped")
            reply = self._fetcher.get(url, limit, html_only=html_only)
            self._last_reply = time.monotonic()
            if not reply.is_temporary:
                break
            self.not_before = time.time() + reply.retry_after
            pause = max(self._delay, FIRST_BACK_OFF) * 2**attempt
        return reply
