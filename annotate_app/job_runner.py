"""Has each project's jobs done, one at a time, in a process of low priority."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Event, Thread

from tinyrel.annotate_app.worker import Worker
from tinyrel.project import jobs
from tinyrel.project.store import Project
from tinyrel.project.tools import Tools
from tinyrel.runtime.background import in_background
from tinyrel.runtime.progress import warn

_SECONDS_BETWEEN_LOOKS = 0.2
# Ctrl-C ends the worker first. This is long enough for the server to follow, before another try.
_SECONDS_AFTER_A_CRASH = 5
# Until then, the next job need not load its libraries again.
_IDLE_SECONDS_BEFORE_FREEING_MEMORY = 600


@contextmanager
def running_jobs(projects: Iterable[Path], tools: Tools) -> Iterator[None]:
    """A job that is under way at the end starts again with the next server."""
    closed = Event()
    for folder in projects:
        Thread(target=_Runner(folder, tools, closed).run, daemon=True).start()
    try:
        yield
    finally:
        closed.set()


class _Runner:
    def __init__(self, folder: Path, tools: Tools, closed: Event) -> None:
        self._folder, self._tools, self._closed = folder, tools, closed
        self._worker = Worker(niceness=10)

    def run(self) -> None:
        said = ""
        while not self._closed.is_set():
            try:
                with Project(self._folder) as project:
                    self._watch(project)
            except Exception as error:
                # A full disk, say. This thread must outlive it, or no job would ever run again.
                if str(error) != said:
                    warn(f"The jobs of {self._folder} have to wait: {error}")
                said = str(error)
                self._closed.wait(_SECONDS_AFTER_A_CRASH)
        self._worker.stop()

    def _watch(self, project: Project) -> None:
        last_work = time.monotonic()
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            if jobs.active_jobs(project):
                for job in jobs.claim_jobs(project):
                    self._see_through(project, job.number)
                    if self._closed.is_set():
                        return
                last_work = time.monotonic()
            elif time.monotonic() - last_work > _IDLE_SECONDS_BEFORE_FREEING_MEMORY:
                self._worker.stop()

    def _see_through(self, project: Project, number: int) -> None:
        call = in_background(
            partial(self._worker.call, _perform, self._folder, number, self._tools)
        )
        while not wait([call], _SECONDS_BETWEEN_LOOKS).done:
            if self._closed.is_set() or jobs.job(project, number).state == "cancelled":
                self._worker.stop()
        if jobs.job(project, number).state == "running":
            self._closed.wait(_SECONDS_AFTER_A_CRASH)


def _perform(folder: Path, number: int, tools: Tools) -> None:
    from tinyrel.project.work import perform

    perform(folder, number, tools)
