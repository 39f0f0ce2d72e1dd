"""How a command ends when it cannot finish: with one message and no traceback."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

from tinyrel.errors import TinyrelError, sqlite_code
from tinyrel.runtime.signals import handle_stop_signals

# `timeout` and impatient fingers send a signal twice, which must not cut the cleaning up short.
_REPEAT_SECONDS = 1.0


class _StopRequest:
    """Turns a signal into KeyboardInterrupt, so that every `finally` runs as it does on Ctrl-C."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None
        self._raised_at = -_REPEAT_SECONDS
        self._process = os.getpid()

    def __call__(self, number: int, _frame: object) -> None:
        if os.getpid() != self._process:
            # A forked child has inherited this handler. It ends as it would have without it.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        elif time.monotonic() - self._raised_at >= _REPEAT_SECONDS:
            self.received, self._raised_at = signal.Signals(number), time.monotonic()
            raise KeyboardInterrupt


@contextmanager
def failures_reported() -> Iterator[None]:
    stop = _StopRequest()
    handle_stop_signals(stop)
    try:
        yield
    except BaseException as error:
        # A library may have turned the interruption into an error of its own.
        if stop.received:
            # Being stopped is how a server succeeds.
            succeeded = isinstance(error, SystemExit) and not error.code
            cause = "Ctrl-C" if stop.received == signal.SIGINT else stop.received.name
            _exit(f"Stopped by {cause}.", 0 if succeeded else 128 + stop.received)
        if message := _explain(error):
            _exit(f"Error: {message}", 1)
        raise


def _exit(message: str, status: int) -> NoReturn:
    handle_stop_signals(signal.SIG_DFL)
    with suppress(OSError):
        print(message, file=sys.stderr)
    try:
        sys.stdout.flush()
    except OSError:
        # Standard output is on the full disk. Python would try it again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


def _explain(error: BaseException) -> str | None:
    """What to tell the user. None for a bug, which deserves its traceback."""
    if isinstance(error, TinyrelError):
        return str(error)
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{error.filename}: {cause}" if error.filename else cause
    if isinstance(error, MemoryError):
        return "out of memory; try a smaller input, or fewer workers"
    return _explain_database(error) if isinstance(error, Exception) else None


def _explain_database(error: Exception) -> str | None:
    import json
    import sqlite3
    import zlib

    named = " or ".join(_named_databases())
    # SQLite keeps no checksums, so damage inside a stored value shows only when that is decoded.
    if named and isinstance(error, json.JSONDecodeError | zlib.error):
        return f"{named} is damaged (a record cannot be read); restore it from a backup"
    if not isinstance(error, sqlite3.DatabaseError) or isinstance(error, sqlite3.ProgrammingError):
        return None
    code = sqlite_code(error)
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return f"the database could not be written or read ({error}); is the disk full?"
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return f"{named or 'the database'} is damaged ({error}); restore it from a backup"
    return f"{named or 'the database'} cannot be used ({error})"


def _named_databases() -> list[str]:
    """SQLite's errors name no file, so look in the folders that the command was given."""
    folders = map(Path, filter(os.path.isdir, sys.argv[1:]))
    return [str(file) for folder in folders for file in folder.glob("*.sqlite")]
