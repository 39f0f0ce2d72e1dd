"""A Dask cluster as a pool of workers. Callers go through `tinyrel.runtime.parallel`."""

import logging
import pickle
import pkgutil
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker, wait
from distributed.comm import CommClosedError

from tinyrel import __version__
from tinyrel.errors import TinyrelError
from tinyrel.runtime.background import in_background
from tinyrel.runtime.progress import warn

CONNECT_SECONDS = 10.0
_LOOK_FOR_WORKERS_SECONDS = 2
# A call that needs nothing of tinyrel to be unpickled.
_ASK_VERSION = (pkgutil.resolve_name, "tinyrel:__version__")

Runner = Callable[[bytes, bytes], bytes]


class Cluster:
    def __init__(self, client: Client, run: Runner, function: bytes) -> None:
        self._client, self._run = client, run
        self._workers: list[str] | None = None
        self._sent: dict[Any, str | None] = {}
        try:
            _require_our_version("the scheduler", client.run_on_scheduler(*_ASK_VERSION))
        except ImportError as error:
            _require_our_version("the scheduler", error)
        # A task's result, unlike scattered data, is made again when its worker is lost.
        self._function = self._submit(bytes, function)

    def size(self) -> int:
        """The number of workers now. Those that have just joined are asked for their version."""
        workers = list(self._client.nthreads())
        if joined := [worker for worker in workers if worker not in (self._workers or ())]:
            answers = self._client.run(*_ASK_VERSION, workers=joined, on_error="return")
            for worker, answer in answers.items():
                _require_our_version(f"the worker {worker}", answer)
        if not workers and self._workers != []:
            warn("The cluster has no worker. Waiting for one.")
        self._workers = workers
        return len(workers)

    def submit(self, chunk: object) -> Any:
        # Left to itself, Dask would crowd the workers that hold the function already.
        load = Counter(worker for future, worker in self._sent.items() if not future.done())
        worker = min(self._workers or (), key=load.__getitem__, default=None)
        preference = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self._submit(self._run, self._function, pickle.dumps(chunk), **preference)
        self._sent[future] = worker
        return future

    def finished(self, futures: list[Any]) -> tuple[Any, Any] | None:
        try:
            wait(futures, _LOOK_FOR_WORKERS_SECONDS, FIRST_COMPLETED)
        except TimeoutError:
            return None
        for future in futures:
            if future.done():
                del self._sent[future]
                if isinstance(error := future.exception(), TinyrelError | OSError):
                    raise TinyrelError(f"on a worker of the cluster: {error}")
                return future, pickle.loads(future.result())
        return None

    def _submit(self, *call: Any, **preference: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, pure=False, **preference)


def _require_our_version(who: str, answer: object) -> None:
    """`answer` is a version, or the error that asking for it raised.

    Any error but ImportError is from a worker that has just gone, which the scheduler will notice.
    """
    if isinstance(answer, ImportError | str) and answer != __version__:
        found = f"tinyrel {answer}" if isinstance(answer, str) else "no tinyrel"
        raise TinyrelError(f"{who} has {found}; install tinyrel {__version__} there")


@contextmanager
def open_cluster(address: str, run: Runner, function: bytes) -> Iterator[Cluster]:
    """When this ends, or this process does, the scheduler drops whatever was sent to it."""
    with _without_dask_logs(), _connect(address) as client:
        try:
            yield Cluster(client, run, function)
        except KilledWorker:
            raise TinyrelError(
                "one piece of work killed several workers in turn, perhaps for memory; "
                "see their logs, and `dask worker --memory-limit`"
            ) from None
        except Exception as error:
            if client.status == "running" and not isinstance(
                error, CancelledError | CommClosedError
            ):
                raise
            raise TinyrelError(f"lost the connection to the scheduler at {address}") from None


def _connect(address: str) -> Client:
    try:
        # Dask's own limit does not cover a port that accepts the connection and then is silent.
        return in_background(lambda: Client(address, timeout=CONNECT_SECONDS)).result(
            CONNECT_SECONDS
        )
    except OSError:
        cause = f"no Dask scheduler answered in {CONNECT_SECONDS:g} seconds"
    except (ValueError, TypeError) as error:
        cause = str(error)
    raise TinyrelError(
        f"cannot use the scheduler {address!r}: {cause}; give the address that "
        "`dask scheduler` prints, such as tcp://HOST:8786"
    )


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Dask logs tracebacks for faults that it recovers from, and for those that we report."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)
