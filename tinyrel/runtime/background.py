"""Blocking calls in daemon threads, such as waiting for another machine or for a parent."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Run a blocking call in a daemon thread, so that it cannot delay exit."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def exit_with_parent() -> None:
    """Make this worker end when its parent does, even if that is killed during a long call."""
    parent = multiprocessing.parent_process()
    assert parent

    def wait_and_exit() -> None:
        parent.join()
        os._exit(1)

    in_background(wait_and_exit)
