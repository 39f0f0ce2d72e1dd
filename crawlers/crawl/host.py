"""Politeness towards one host: robots.txt by RFC 9309, a delay, and retries that back off."""

import threading
import time
from dataclasses import dataclass

from protego import Protego

from tinyrel.crawlers.crawl.fetch import PRODUCT, Fetcher, Reply
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES
from tinyrel.crawlers.extract.profile import Profile
from tinyrel.crawlers.extract.urls import host_of
from tinyrel.runtime.progress import notice

FETCHED = "fetched"
FORBIDDEN = "forbidden by robots.txt"
ATTEMPTS = 3
FIRST_BACK_OFF = 1.0
LONGEST_WAIT = 300
MOST_FAILURES_IN_A_ROW = 20

_ROBOTS_BYTES = 500 * 1024
_ROBOTS_REDIRECTS = 5
_ROBOTS_LIFETIME = 24 * 3600


@dataclass(frozen=True)
class Visit:
    url: str
    outcome: str
    final: bool = True
    """Otherwise the next run tries again."""
    content: bytes | None = None
    charset: str | None = None
    location: str | None = None


class HostClosed(Exception):
    """The host must be left alone for the rest of this run. The message says why."""


class Host:
    """Used by one thread at a time."""

    def __init__(self, profile: Profile, fetcher: Fetcher, delay: float, not_before: float) -> None:
        self.not_before = not_before
        """The time, since the epoch, until which the host asked to be left alone."""
        self._profile, self._fetcher, self._delay = profile, fetcher, delay
        self._stopping = threading.Event()
        self._robots: dict[str, tuple[Protego, float]] = {}
        self._last_reply = float("-inf")
        self._failures = 0

    def visit(self, url: str) -> Visit:
        if self._failures >= MOST_FAILURES_IN_A_ROW:
            raise HostClosed(f"{self._failures} pages in a row failed")
        if not self._rules(url).can_fetch(url, PRODUCT):
            return Visit(url, FORBIDDEN)
        reply = self._request(url, MAX_PAGE_BYTES, html_only=True)
        # Sites that limit the rate often answer 403, so that is not taken as final either.
        if reply.is_temporary or reply.status == 403:
            self._failures += 1
            return Visit(url, reply.description, final=False)
        self._failures = 0
        if reply.location:
            outcome = "redirected"
            if not self._profile.covers(reply.location):
                outcome += " off the site"
                outcome += f", to {reply.location}" if url in self._profile.start else ""
            return Visit(url, outcome, location=reply.location)
        if reply.status >= 300:
            return Visit(url, reply.description)
        if reply.content is None:
            return Visit(url, "not HTML")
        if len(reply.content) > MAX_PAGE_BYTES:
            return Visit(url, "over the size limit")
        return Visit(url, FETCHED, content=reply.content, charset=reply.charset)

    def close(self) -> None:
        self._stopping.set()
        self._fetcher.close()

    def _rules(self, url: str) -> Protego:
        origin = "/".join(url.split("/", 3)[:3])
        if origin not in self._robots or self._robots[origin][1] < time.monotonic():
            rules = Protego.parse(self._robots_text(f"{origin}/robots.txt"))
            self._robots[origin] = rules, time.monotonic() + _ROBOTS_LIFETIME
            if (asked := rules.crawl_delay(PRODUCT) or 0) > self._delay:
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
