"""One function over many chunks: in this process, in local ones, or on a Dask cluster."""

import multiprocessing
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory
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

    def submit(self, chunk: object) -> Any:
        """Hand a chunk to a worker, and return the future of its result."""

    def finished(self, futures: list[Any]) -> tuple[Any, Any] | None:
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
    with open_pool(function, workers, scheduler, set_up) as pool:
        yield from map_on(pool, chunks, in_order=in_order)


def map_on(pool: Pool, chunks: Iterable[object], *, in_order: bool = True) -> Iterator[Any]:
    """As `map_chunks`, on a pool that can be used again."""
    remaining = iter(chunks)
    running: list[Any] = []
    while True:
        # A second chunk keeps a worker busy while an earlier, slower one is awaited.
        room = max(pool.size(), 1) * (2 if in_order else 1) - len(running)
        running += map(pool.submit, islice(remaining, max(room, 0)))
        if not running:
            return
        if finished := pool.finished(running[:1] if in_order else running):
            future, result = finished
            running.remove(future)
            yield result


def open_pool(
    function: Callable[..., Any],
    workers: int,
    scheduler: str | None,
    set_up: Callable[[], object] | None,
) -> AbstractContextManager[Pool]:
    if scheduler is None:
        return _open_processes(pickle.dumps(function), workers, set_up)
    if workers != 1:
        raise TinyrelError("a cluster has its own workers: give --workers or --scheduler, not both")
    if not find_spec("distributed"):
        raise TinyrelError(
            '--scheduler needs the extra `cluster`: in tinyrel\'s folder, pip install ".[cluster]"'
        )
    from tinyrel.runtime.cluster import open_cluster

    return open_cluster(scheduler, run_chunk, pickle.dumps(function))


_unpickled = lru_cache(maxsize=2)(pickle.loads)


def run_chunk(function: bytes, chunk: bytes) -> bytes:
    """What a cluster's worker runs."""
    with _working:
        return pickle.dumps(_unpickled(function)(pickle.loads(chunk)))


@cache
def _function_in(file: Path) -> Any:
    return pickle.loads(file.read_bytes())


def _run_chunk_in(function: Path, file: Path) -> Path:
    """What a local worker runs. The result takes the place of the chunk."""
    with _working:
        if _interrupted.is_set():
            raise KeyboardInterrupt
        _put(file, _function_in(function)(_take(file)))
        return file


def _put(file: Path, value: object) -> None:
    with file.open("wb") as stream:
        pickle.dump(value, stream, pickle.HIGHEST_PROTOCOL)


def _take(file: Path) -> Any:
    with file.open("rb") as stream:
        value = pickle.load(stream)
    file.unlink()
    return value


class _Processes:
    """The function, chunks and results pass through files in a private folder.

    Through the executor's pipes, each would be copied several times by the one parent process.
    """

    def __init__(
        self, executor: ProcessPoolExecutor, size: int, function: bytes, folder: Path
    ) -> None:
        self._executor, self._size = executor, size
        self._files = (folder / str(number) for number in count())
        self._function = folder / "function"
        self._function.write_bytes(function)

    def size(self) -> int:
        return self._size

    def submit(self, chunk: object) -> Future[Path]:
        _put(file := next(self._files), chunk)
        # The executor starts its processes here, when they are first needed.
        with ctrl_c_held():
            return self._executor.submit(_run_chunk_in, self._function, file)

    def finished(self, futures: list[Future[Path]]) -> tuple[Future[Path], Any]:
        future = next(as_completed(futures))
        if isinstance(future.exception(), KeyboardInterrupt):
            raise TinyrelError("a worker was stopped by a signal")
        return future, _take(future.result())


@contextmanager
def _open_processes(
    function: bytes, size: int, set_up: Callable[[], object] | None
) -> Iterator[Pool]:
    context = multiprocessing.get_context("spawn" if set_up else None)
    start_with = (pickle.dumps(set_up), messages_shown())
    executor = ProcessPoolExecutor(size, context, _start_process, start_with)
    folder = TemporaryDirectory(prefix="tinyrel-", ignore_cleanup_errors=True)
    try:
        yield _Processes(executor, size, function, Path(folder.name))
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
        folder.cleanup()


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
