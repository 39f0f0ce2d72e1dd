"""Which address is fetched next: hosts in parallel, one request at a time to each."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue

from tinyrel.crawlers.crawl.host import FORBIDDEN, Host, HostClosed, Visit
from tinyrel.crawlers.extract.urls import host_of
from tinyrel.runtime.background import in_background


class Frontier:
    def __init__(self, hosts: dict[str, Host], budget: int) -> None:
        """`budget` is the number of addresses that may still be requested."""
        self.closed: dict[str, str] = {}
        """The hosts that were given up, and why."""
        self._hosts, self._budget = hosts, budget
        self._queues: dict[str, deque[str]] = {name: deque() for name in hosts}
        self._busy: set[str] = set()
        self._replies: SimpleQueue[tuple[str, Future[Visit]]] = SimpleQueue()

    @property
    def capped(self) -> bool:
        return self._budget <= 0 and self.waiting > 0

    @property
    def waiting(self) -> int:
        return sum(map(len, self._queues.values()))

    def add(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._queues[host_of(url)].append(url)

    def visits(self) -> Iterator[Visit]:
        """Each finished visit, until nothing is left or the budget is spent."""
        self.send()
        while self._busy:
            name, reply = self._replies.get()
            self._busy.remove(name)
            try:
                visit = reply.result()
            except HostClosed as reason:
                self.closed[name] = str(reason)
                self._budget += 1
            else:
                self._budget += visit.outcome == FORBIDDEN
                yield visit
            self.send()

    def send(self) -> None:
        """Give each idle host its next address."""
        for name, queue in self._queues.items():
            if queue and self._budget > 0 and name not in self._busy and name not in self.closed:
                self._budget -= 1
                self._busy.add(name)
                self._visit(name, queue.popleft())

    def _visit(self, name: str, url: str) -> None:
        reply = in_background(lambda: self._hosts[name].visit(url))
        reply.add_done_callback(lambda _: self._replies.put((name, reply)))
