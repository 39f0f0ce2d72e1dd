"""Which address is fetched next: hosts in parallel, one request at a time to each."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue

from tinyrel.crawlers.crawl.host import FORBIDDEN, Host, HostClosed, Visit
from tinyrel.crawlers.extract.urls import host_of
from tinyrel.runtime.background import in_background


class Frontier:
    def __init__(self, hosts: dict[str, Host], budget: int) -> None:
        self.budget = budget
        """The number of pages that may still be requested."""
        self.closed: dict[str, str] = {}
        """The hosts that were given up, and why."""
        self._hosts = hosts
        self._pages: dict[str, deque[str]] = {name: deque() for name in hosts}
        self._sitemaps: dict[str, deque[str]] = {name: deque() for name in hosts}
        self._busy: set[str] = set()
        self._replies: SimpleQueue[tuple[str, bool, Future[Visit]]] = SimpleQueue()

    @property
    def capped(self) -> bool:
        return self.budget <= 0 and self.waiting > 0

    @property
    def waiting(self) -> int:
        return sum(map(len, self._pages.values()))

    def add(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._pages[host_of(url)].append(url)

    def add_first(self, url: str) -> None:
        self._pages[host_of(url)].appendleft(url)

    def add_sitemaps(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._sitemaps[host_of(url)].append(url)

    def visits(self) -> Iterator[Visit]:
        """Each finished visit, until nothing is left or the budget is spent."""
        self._request_next()
        while self._busy:
            name, is_page, reply = self._replies.get()
            self._busy.remove(name)
            try:
                visit = reply.result()
            except HostClosed as reason:
                self.closed[name] = str(reason)
                if is_page:
                    self.budget += 1
            else:
                if is_page and visit.outcome == FORBIDDEN:
                    self.budget += 1
                yield visit
            self._request_next()

    def request_pages(self) -> None:
        """Give each idle host its next page."""
        for name, queue in self._pages.items():
            if queue and self._is_ready(name):
                self.budget -= 1
                self._start(name, self._hosts[name].visit, queue.popleft(), is_page=True)

    def _request_next(self) -> None:
        self.request_pages()
        # A sitemap waits until the links run out, so that it cannot crowd out a list of names.
        for name, queue in self._sitemaps.items():
            if queue and self._is_ready(name):
                self._start(name, self._hosts[name].visit_sitemap, queue.popleft(), is_page=False)

    def _is_ready(self, name: str) -> bool:
        return self.budget > 0 and name not in self._busy and name not in self.closed

    def _start(self, name: str, visit: Callable[[str], Visit], url: str, *, is_page: bool) -> None:
        self._busy.add(name)
        reply = in_background(lambda: visit(url))
        reply.add_done_callback(lambda _: self._replies.put((name, is_page, reply)))
