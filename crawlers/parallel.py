"""Running work beside the main thread: on any executor, or in the background."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from tinyrel.errors import TinyrelError

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def map_in_order(
    function: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    workers: int,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Like `map`. Unlike `Executor.map`, it reads only two chunks ahead for each worker."""
    if executor is not None:
        running: deque[Future[Result]] = deque()
        for chunk in chunks:
            running.append(executor.submit(function, chunk))
            if len(running) >= 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    elif workers == 1:
        yield from map(function, chunks)
    else:
        try:
            with ProcessPoolExecutor(workers) as pool:
                yield from map_in_order(function, chunks, workers, pool)
        except BrokenProcessPool:
            raise TinyrelError("a worker was killed, perhaps for memory; use fewer") from None


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike a pool's thread, this one does not hold up the program's exit if it is stuck."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
