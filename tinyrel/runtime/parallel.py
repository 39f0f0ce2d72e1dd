"""One function over many chunks: in this process, in local ones, or on a Dask cluster."""

import multiprocessing
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice
from typing import Any, Protocol, TypeVar

from tinyrel.errors import TinyrelError
from tinyrel.runtime.background import exit_with_parent
from tinyrel.runtime.progress import messages_shown, show_messages
from tinyrel.runtime.signals import ctrl_c_held, handle_stop_signals

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

# Training seeds a process's one random generator, so chunks must not share a process at once.
_working = threading.Lock()
_interrupted = threading.Event()
_SECONDS_TO_CLEAN_UP = 5


class Pool(Protocol):
    """Workers that all have one function. Chunks and results are pickled."""

    def size(self) -> int: ...

    def submit(self, chunk: bytes) -> Any:
        """Hand a chunk to a worker, and return the future of its result."""

    def finished(self, futures: list[Any]) -> tuple[Any, bytes] | None:
        """Wait for one future and its result, or for a while. Raises what the function raised."""


def map_chunks(
    function: Callable[[Chunk], Result],
    chunks: Iterable[Chunk],
    workers: int = 1,
    scheduler: str | None = None,
    *,
    in_order: bool = True,
    set_up: Callable[[], object] | None = None,
) -> Iterator[Result]:
    """Like `map`, on `workers` local processes or on the workers of a Dask `scheduler`.

    Each worker keeps its copy of `function`, which may therefore load a model just once. At most
    two chunks a worker are held. Without `in_order`, results come as they are finished.
    With `set_up`, local workers are spawned, as CUDA needs, and run it first.
    """
    if workers == 1 and scheduler is None:
        yield from map(function, chunks)
        return
    remaining = map(pickle.dumps, chunks)
    running: list[Any] = []
    with _open_pool(pickle.dumps(function), workers, scheduler, set_up) as pool:
        while True:
            # A second chunk keeps a worker busy while an earlier, slower one is awaited.
            room = max(pool.size(), 1) * (2 if in_order else 1) - len(running)
            running += map(pool.submit, islice(remaining, max(room, 0)))
            if not running:
                return
            if finished := pool.finished(running[:1] if in_order else running):
                future, result = finished
                running.remove(future)
                yield pickle.loads(result)


def _open_pool(
    function: bytes, workers: int, scheduler: str | None, set_up: Callable[[], object] | None
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return _open_processes(function, workers, set_up)
    if workers != 1:
        raise TinyrelError("a cluster has its own workers: give --workers or --scheduler, not both")
    if not find_spec("distributed"):
        raise TinyrelError(
            '--scheduler needs the extra `cluster`: in tinyrel\'s folder, pip install ".[cluster]"'
        )
    from tinyrel.runtime.cluster import open_cluster

    return open_cluster(scheduler, run_chunk, function)


_unpickled = lru_cache(maxsize=2)(pickle.loads)


def run_chunk(function: bytes, chunk: bytes) -> bytes:
    """What every worker runs."""
    with _working:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        return pickle.dumps(_unpickled(function)(pickle.loads(chunk)))


@dataclass(frozen=True)
class _Processes:
    executor: ProcessPoolExecutor
    count: int
    function: bytes

    def size(self) -> int:
        return self.count

    def submit(self, chunk: bytes) -> Future[bytes]:
        # The executor starts its processes here, when they are first needed.
        with ctrl_c_held():
            return self.executor.submit(run_chunk, self.function, chunk)

    def finished(self, futures: list[Future[bytes]]) -> tuple[Future[bytes], bytes]:
        future = next(as_completed(futures))
        if isinstance(future.exception(), KeyboardInterrupt):
            raise TinyrelError("a worker was stopped by a signal")
        return future, future.result()


@contextmanager
def _open_processes(
    function: bytes, count: int, set_up: Callable[[], object] | None
) -> Iterator[Pool]:
    context = multiprocessing.get_context("spawn" if set_up else None)
    start_with = (pickle.dumps(set_up), messages_shown())
    executor = ProcessPoolExecutor(count, context, _start_process, start_with)
    try:
        yield _Processes(executor, count, function)
    except BrokenProcessPool:
        raise TinyrelError("a worker was killed, perhaps for memory; use fewer") from None
    except BaseException:
        # Nobody will read the results, so do not wait for chunks that may take minutes.
        # Before Python 3.14 the executor has no public way to reach its processes.
        for process in list(executor._processes.values()):
            process.terminate()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


def _start_process(pickled_set_up: bytes, with_messages: bool) -> None:
    """The handler comes first, since unpickling may spend seconds on imports."""
    handle_stop_signals(_stop_working)
    exit_with_parent()
    if with_messages:
        show_messages()
    if not _interrupted.is_set() and (set_up := pickle.loads(pickled_set_up)):
        set_up()


def _stop_working(*_: object) -> None:
    """End this chunk and those in the queue, and then wait quietly to be shut down.

    A worker that exited at once could leave half a result in the pipe, and its parent waiting.
    """
    if _interrupted.is_set():
        return
    _interrupted.set()
    if hasattr(signal, "alarm"):
        # A broken pool shuts nobody down, so the alarm ends this worker in that case.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(_SECONDS_TO_CLEAN_UP)
    if _working.locked():
        raise KeyboardInterrupt
