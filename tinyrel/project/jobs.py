"""The queue of long work. It is in the project's file, so it outlives a page and a server."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Literal, NamedTuple

import orjson

from tinyrel.errors import sqlite_code
from tinyrel.project.refusals import Refusal, refusal
from tinyrel.project.store import Project
from tinyrel.schema import Wording

JobKind = Literal["read", "preview", "campaign", "curve", "dataset", "facts", "benchmark", "study"]
JobState = Literal["queued", "running", "done", "failed", "cancelled"]

_MOST_ATTEMPTS = 3
_SECONDS_BETWEEN_REPORTS = 0.5
_ACTIVE = "state IN ('queued', 'running')"


class Job(NamedTuple):
    number: int
    kind: JobKind
    options: dict[str, Any]
    state: JobState
    started: float | None
    stage: str
    share: float | None
    """How much of the stage is done, from 0 to 1. None if that is not known."""
    failure: Wording | None
    """With no Chinese if the cause is not one of the project's own refusals."""


class CancelledError(Exception):
    """Ends a job's work at its next report."""


def submit(project: Project, kind: JobKind, **options: object) -> int:
    """Queue a job, and return its number. The same job is not queued twice."""
    stored = orjson.dumps(options, option=orjson.OPT_SORT_KEYS)
    with project.writing():
        same = "SELECT id FROM jobs WHERE state = 'queued' AND kind = ? AND options = ?"
        new = "INSERT INTO jobs (kind, options) VALUES (?, ?) RETURNING id"
        number: int = project.value(same, kind, stored) or project.value(new, kind, stored)
    return number


def cancel(project: Project, number: int) -> None:
    """Stop a job, or take it out of the queue. What earlier jobs made is kept."""
    with project.writing():
        project.rows(f"UPDATE jobs SET state = 'cancelled' WHERE id = ? AND {_ACTIVE}", number)


def job(project: Project, number: int) -> Job:
    [found] = _select(project, "id = ?", number)
    return found


def active_jobs(project: Project) -> list[Job]:
    """The running job, then those that wait."""
    return _select(project, _ACTIVE)


def latest_jobs(project: Project) -> dict[JobKind, Job]:
    """The last job that was submitted of each kind."""
    found = _select(project, "id IN (SELECT max(id) FROM jobs GROUP BY kind)")
    return {one.kind: one for one in found}


def claim_jobs(project: Project) -> Iterator[Job]:
    """Each waiting job in turn, marked as running. Yields none while another process does this.

    A job that is still marked as running was interrupted, and comes first.
    """
    with _runners_lock(project) as is_ours:
        while is_ours and (waiting := active_jobs(project)):
            number = waiting[0].number
            with project.writing():
                attempts = project.value(
                    "UPDATE jobs SET state = 'running', attempts = attempts + 1, started = ?, "
                    f"stage = '', share = NULL WHERE id = ? AND {_ACTIVE} RETURNING attempts",
                    *(time.time(), number),
                )
            if attempts and attempts > _MOST_ATTEMPTS:
                finish(project, number, refusal("job_keeps_stopping", times=_MOST_ATTEMPTS))
            elif attempts:
                yield job(project, number)


def finish(project: Project, number: int, error: Exception | None = None) -> None:
    """Record how a running job ended. One that was cancelled stays so."""
    failure = None
    if error:
        wording = error.wording if isinstance(error, Refusal) else Wording(en=str(error))
        failure = wording.model_dump_json()
    with project.writing():
        project.rows(
            "UPDATE jobs SET state = ?, failure = ? WHERE id = ? AND state = 'running'",
            *("failed" if error else "done", failure, number),
        )


class Reporter:
    """Call it with a running job's stage, and the share of that which is done."""

    def __init__(self, project: Project, number: int) -> None:
        self._project, self._number = project, number
        self._stage, self._reported = "", 0.0

    def __call__(self, stage: str, share: float | None = None) -> None:
        now = time.monotonic()
        if stage == self._stage and now - self._reported < _SECONDS_BETWEEN_REPORTS:
            return
        self._stage, self._reported = stage, now
        with self._project.writing():
            is_running = self._project.value(
                "UPDATE jobs SET stage = ?, share = ? WHERE id = ? AND state = 'running' "
                "RETURNING 1",
                *(stage, share, self._number),
            )
        if not is_running:
            raise CancelledError

    def counter(self, stage: str, total: int) -> Callable[[int], None]:
        """Begin a stage. The function that is returned takes each further amount of its work."""
        self(stage)
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            self(stage, min(done / total, 1))

        return advance


@contextmanager
def _runners_lock(project: Project) -> Iterator[bool]:
    """SQLite's lock on an empty file, which the system frees even if its holder is killed."""
    path = project.folder / ".jobs-lock"
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if sqlite_code(error) != sqlite3.SQLITE_BUSY:
                raise
        yield lock.in_transaction


def _select(project: Project, condition: str, *parameters: object) -> list[Job]:
    rows = project.rows(
        "SELECT id, kind, options, state, started, stage, share, failure FROM jobs "
        f"WHERE {condition} ORDER BY id",
        *parameters,
    )
    return [
        Job(
            number,
            kind,
            orjson.loads(options),
            state,
            started,
            stage,
            share,
            Wording.model_validate_json(failure) if failure else None,
        )
        for number, kind, options, state, started, stage, share, failure in rows
    ]
