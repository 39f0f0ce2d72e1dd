"""One HTTP request, bounded in time and size. Redirects are reported, never followed."""

import time
from dataclasses import dataclass
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from urllib.parse import quote

import requests
import urllib3
from requests.cookies import RequestsCookieJar

from tinyrel import __version__
from tinyrel.crawlers.crawl.compression import BrokenStream, unpacked
from tinyrel.crawlers.crawl.robots import PRODUCT_TOKEN, forbids_following
from tinyrel.crawlers.extract.urls import canonical
from tinyrel.runtime.background import in_background

USER_AGENT = f"{PRODUCT_TOKEN}/{__version__} (crawler for research corpora; obeys robots.txt)"

_HTML = ("text/html", "application/xhtml+xml")
_BLOCK_BYTES = 2**16


@dataclass(frozen=True)
class Reply:
    status: int = 0
    failure: str | None = None
    """Why there is no status."""
    content: bytes | None = None
    """None if it was not wanted; one byte over the limit if it was cut."""
    charset: str | None = None
    location: str | None = None
    sets_cookie: bool = False
    nofollow: bool = False
    retry_after: float = 0

    @property
    def is_temporary(self) -> bool:
        return self.status in (0, 408, 429) or self.status >= 500

    @property
    def description(self) -> str:
        return self.failure or f"HTTP {self.status}"


class _Session(requests.Session):
    def __init__(self, cookies: RequestsCookieJar) -> None:
        super().__init__()
        self.cookies = cookies

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when told not to follow a redirect, requests reads its body with no limit."""


class Fetcher:
    def __init__(self, timeout: float, contact: str | None, cookies: RequestsCookieJar) -> None:
        self._timeout = timeout
        signature = f" {quote(contact, '@:/+')}" if contact else ""
        self._headers = {"User-Agent": USER_AGENT + signature, "Accept-Encoding": "gzip, deflate"}
        self._session = _Session(cookies)

    def get(self, url: str, limit: int, *, html_only: bool) -> Reply:
        # A socket's time-out starts again with each byte, so a reply that drips would never end.
        # The request runs in a thread that can be left behind.
        reply = in_background(partial(self._get, self._session, url, limit, html_only))
        try:
            return reply.result(self._timeout)
        except (TimeoutError, requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            self._session = _Session(self._session.cookies)
            return Reply(failure="timed out")
        except BrokenStream:
            return Reply(failure="compressed reply cut short or damaged")
        except requests.exceptions.SSLError:
            return Reply(failure="TLS certificate or handshake failed")
        except (OSError, ValueError, urllib3.exceptions.HTTPError):
            return Reply(failure="connection failed")

    def close(self) -> None:
        self._session.close()

    def _get(self, session: _Session, url: str, limit: int, html_only: bool) -> Reply:
        deadline = time.monotonic() + self._timeout
        with session.get(
            url, headers=self._headers, timeout=self._timeout, stream=True, allow_redirects=False
        ) as response:
            status, headers = response.status_code, response.headers
            if response.is_redirect:
                # http.client reads headers as Latin-1; this gives the server its own bytes back.
                target = quote(headers["Location"], "%/:=&?#+,;@!$'()*[]", "latin-1")
                sets_cookie = "Set-Cookie" in headers
                return Reply(status, location=canonical(target, url), sets_cookie=sets_cookie)
            if not 200 <= status < 300:
                return Reply(status, retry_after=_seconds(headers.get("Retry-After", "")))
            kind = Message()
            kind["Content-Type"] = headers.get("Content-Type") or _HTML[0]
            if html_only and kind.get_content_type() not in _HTML:
                return Reply(status)
            return Reply(
                status,
                content=_read_body(response, limit, deadline),
                charset=kind.get_content_charset(),
                nofollow=forbids_following(response.raw.headers.getlist("X-Robots-Tag")),
            )


def _read_body(response: requests.Response, limit: int, deadline: float) -> bytes:
    body = bytearray()
    while len(body) <= limit and (block := response.raw.read1(_BLOCK_BYTES, decode_content=False)):
        if time.monotonic() > deadline:
            raise TimeoutError
        body += block
    content = bytes(body[: limit + 1])
    for coding in response.headers.get("Content-Encoding", "").lower().split(","):
        if coding.strip() in ("gzip", "x-gzip", "deflate") and len(content) <= limit:
            content = unpacked(content, limit)
    return content


def _seconds(retry_after: str) -> float:
    """Retry-After is a number of seconds or a date."""
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(mktime_tz(date) - time.time(), 0) if date else 0
