"""A process of low priority for a model's work, so that it can neither slow nor stop the app."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Lock
from typing import Any, TypeVar

from tinyrel.errors import TinyrelError
from tinyrel.runtime.background import exit_with_parent

T = TypeVar("T")

# Forking a process that has threads is unsafe.
_PROCESSES = multiprocessing.get_context("spawn")


class Worker:
    """Starts at its first call, and again after a crash or a stop. It ends with this process."""

    def __init__(self, niceness: int, environment: Mapping[str, str] | None = None) -> None:
        self._settings = (niceness, environment or {})
        self._lock = Lock()
        self._pipe: Connection | None = None
        self._process: BaseProcess | None = None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        """Run a module's top-level function there. Whatever goes wrong is a TinyrelError."""
        with self._lock:
            try:
                if self._pipe is None:
                    self._pipe = self._start()
                self._pipe.send((function, arguments))
                result: T
                result, failure = self._pipe.recv()
            except (EOFError, OSError):
                self._pipe = None
                raise TinyrelError("the model's process stopped; is memory short?") from None
        if failure:
            raise TinyrelError(failure)
        return result

    def stop(self) -> None:
        """End the process at once, and free its memory. A call that is under way fails."""
        if process := self._process:
            process.kill()
            with self._lock:
                process.join()
                self._pipe = self._process = None

    def _start(self) -> Connection:
        ours, theirs = _PROCESSES.Pipe()
        with theirs:
            process = _PROCESSES.Process(target=_work, args=(theirs, *self._settings), daemon=True)
            process.start()
        self._process = process
        return ours


def _work(pipe: Connection, niceness: int, environment: Mapping[str, str]) -> None:
    # Ctrl-C reaches this process too, and should print nothing.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    exit_with_parent()
    os.environ.update(environment)
    if sys.platform != "win32":
        os.nice(niceness)
    try:
        while True:
            pipe.send(_outcome(*pipe.recv()))
    except (EOFError, ConnectionError):
        return


def _outcome(function: Callable[..., Any], arguments: tuple[object, ...]) -> tuple[Any, str | None]:
    """The result and None, or None and why the call failed."""
    try:
        return function(*arguments), None
    except TinyrelError as error:
        return None, str(error)
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"
