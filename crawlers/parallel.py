"""Running one function over a stream of chunks, here or on any executor."""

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
