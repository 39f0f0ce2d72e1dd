"""Opening, making and copying SQLite files, so that none is ever seen half written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tinyrel.errors import input_error, sqlite_code

_LOCK_WAIT_SECONDS = 120
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_DAMAGE = "the database is damaged"


def connect(path: Path) -> sqlite3.Connection:
    sql = sqlite3.connect(
        path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        # A vote that was reported as saved must outlive a power cut, not just a crash.
        sql.execute("PRAGMA synchronous = FULL")
        sql.execute("PRAGMA cache_size = -65536")
    except sqlite3.Error:
        sql.close()
        raise
    return sql


@contextmanager
def new_file(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """A scratch file that moves to `path` once it is complete. A failure leaves nothing behind.

    Unless `replace`, raises FileExistsError if `path` exists, or if it appears meanwhile.
    """
    if path.exists() and not replace:
        raise FileExistsError(path)
    nearest = next(folder for folder in path.absolute().parents if folder.is_dir())
    try:
        with TemporaryDirectory(dir=nearest, prefix=".tinyrel-") as folder:
            scratch = Path(folder) / path.name
            yield scratch
            # Only the main file moves. Closing empties the log into it too, but hides a failure.
            with closing(connect(scratch)) as sql:
                sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            path.parent.mkdir(parents=True, exist_ok=True)
            # SQLite would replay the log of an earlier file of this name into the new one.
            if not path.exists() and (log := path.with_name(f"{path.name}-wal")).exists():
                raise input_error(log, None, "is left from an earlier file; choose another folder")
            # Of two processes that make the same file, only one can claim its name.
            path.touch(exist_ok=replace)
            scratch.replace(path)
    except sqlite3.DatabaseError as error:
        if not is_file_trouble(error):
            raise
        raise input_error(path, None, f"was not written: {explain(error)}") from None


def checked_copy(source: sqlite3.Connection, path: Path, source_name: Path) -> None:
    """Copy a database as it is at one moment, and read the whole copy back to check it."""
    try:
        with closing(connect(path)) as copy:
            source.backup(copy)
        with closing(connect(path)) as copy:
            [(verdict,)] = copy.execute("PRAGMA integrity_check(1)")
    except sqlite3.DatabaseError as error:
        if sqlite_code(error) not in _DAMAGED:
            raise
        verdict = str(error)
    if verdict != "ok":
        cause = f"{_DAMAGE} ({verdict.splitlines()[-1]}), so no copy was made"
        raise input_error(source_name, None, f"{cause}; restore an earlier backup")


def is_file_trouble(error: sqlite3.DatabaseError) -> bool:
    """Whether the cause is the disk, a lock or a damaged file, and not a broken constraint."""
    return isinstance(error, sqlite3.OperationalError) or sqlite_code(error) in _DAMAGED


def explain(error: sqlite3.DatabaseError) -> str:
    if sqlite_code(error) in _DAMAGED:
        return f"{_DAMAGE} ({error}); restore a backup"
    if sqlite_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return f"the disk is full or failing ({error})"
    return str(error)
