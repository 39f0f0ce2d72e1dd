"""Requests to one server, bounded in time and size, and tried again after passing faults."""

import random
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
import requests
import urllib3

from tinyrel.errors import TinyrelError
from tinyrel.io.reading import MEGABYTE, over_the_limit, parse_json
from tinyrel.models.methods.llm.address import KEY_VARIABLE, api_key, excerpt, is_on_this_machine
from tinyrel.runtime.background import in_background
from tinyrel.runtime.progress import notice

ATTEMPTS = 6
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300
MAX_REPLY_BYTES = 32 * MEGABYTE
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Reply:
    status: int = 0
    """0 if no reply came."""
    content: bytes = b""
    failure: str = ""
    """Why no reply came."""
    location: str = ""
    retry_after: float = 0

    @property
    def is_temporary(self) -> bool:
        return self.status in (0, 408, 429) or self.status >= 500

    def json(self) -> Any:
        """None if the content is not JSON."""
        with suppress(orjson.JSONDecodeError):
            return parse_json(self.content)
        return None

    @property
    def message(self) -> str:
        """What the server says went wrong. Servers nest it in one of a few ways."""
        said = self.json() or self.content.decode(errors="replace")
        for field in ("error", "detail", "message"):
            if isinstance(said, dict) and field in said:
                said = said[field]
        return str(said)

    @property
    def description(self) -> str:
        if self.failure:
            return self.failure
        if self.location:
            target = excerpt(self.location.partition("?")[0])
            return f"it redirects to {target}, and no redirect is followed; give the final address"
        words = f"HTTP {self.status} ({excerpt(self.message) or 'no message'})"
        if self.status in (401, 403):
            return f"{words}; {'check' if api_key() else 'put a key in'} {KEY_VARIABLE}"
        if self.status == 404:
            return f"{words}; check the model's name, and the address, which mostly ends in /v1"
        return words


class Connection:
    """Shared by the threads of one batch of requests. Closing it ends their waiting."""

    def __init__(self, address: str, timeout: float, concurrency: int) -> None:
        self.address = address
        self.closed = threading.Event()
        self._timeout = timeout
        self._resume_at = 0.0
        self._session = requests.Session()
        self._session.mount(address, requests.adapters.HTTPAdapter(pool_maxsize=concurrency))
        # With `auth` set, requests adds no password from ~/.netrc.
        self._session.auth = _with_key
        # What is meant for this machine must not pass through the proxy of HTTP_PROXY.
        self._session.trust_env = not is_on_this_machine(address)

    def close(self) -> None:
        self.closed.set()
        self._session.close()

    def error(self, cause: str) -> TinyrelError:
        return TinyrelError(f"the server at {self.address}: {cause}")

    def send(self, path: str, body: dict[str, Any] | None = None) -> Reply:
        """The first reply that trying again would not change."""
        wait = 0.0
        for attempt in range(ATTEMPTS):
            if self.closed.wait(max(wait, self._resume_at - time.monotonic())):
                raise self.error("the request was called off")
            reply = self.send_once(path, body)
            if not reply.is_temporary:
                return reply
            if reply.retry_after > LONGEST_WAIT_SECONDS:
                minutes = f"{reply.retry_after / 60:.0f} minutes"
                raise self.error(f"{reply.description}, and it asks for a wait of {minutes}")
            now = time.monotonic()
            if reply.retry_after and self._resume_at < now:
                notice(f"The server asks for a wait of {reply.retry_after:.0f} s.")
            # A rate limit holds for all our threads. Other waits differ, to spread the threads out.
            self._resume_at = max(self._resume_at, now + reply.retry_after)
            wait = FIRST_WAIT_SECONDS * 2**attempt * random.SystemRandom().uniform(1, 1.5)
        raise self.error(f"{reply.description}, {ATTEMPTS} times running")

    def send_once(self, path: str, body: dict[str, Any] | None = None) -> Reply:
        """POST the body, or GET if there is none."""
        # A socket's time-out starts again with each byte, so it would not end a reply that drips.
        reply = in_background(partial(self._request, path, body))
        try:
            return reply.result(self._timeout)
        except (TimeoutError, requests.Timeout):
            return Reply(failure="no reply in time")
        except requests.exceptions.SSLError:
            raise self.error("its TLS certificate or handshake failed") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            return Reply(failure="no connection, or one that broke")

    def _request(self, path: str, body: dict[str, Any] | None) -> Reply:
        with self._session.request(
            "GET" if body is None else "POST",
            f"{self.address}/{path}",
            json=body,
            timeout=(_CONNECT_SECONDS, self._timeout),
            stream=True,
            allow_redirects=False,
        ) as response:
            content = bytearray()
            for block in response.iter_content(2**16):
                content += block
                if len(content) > MAX_REPLY_BYTES:
                    raise self.error(over_the_limit("its reply", MAX_REPLY_BYTES))
            location = response.headers["Location"] if response.is_redirect else ""
            retry_after = 0.0
            with suppress(urllib3.exceptions.InvalidHeader):
                retry_after = urllib3.Retry().get_retry_after(response.raw) or 0
            return Reply(response.status_code, bytes(content), "", location, retry_after)


def _with_key(request: requests.PreparedRequest) -> requests.PreparedRequest:
    if key := api_key():
        request.headers["Authorization"] = f"Bearer {key}"
    return request
