"""Opening, making and copying SQLite files, so that none is ever seen half written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tinyrel.errors import input_error

_LOCK_WAIT_SECONDS = 120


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
            path.parent.mkdir(parents=True, exist_ok=True)
            # Of two processes that make the same file, only one can claim its name.
            path.touch(exist_ok=replace)
            scratch.replace(path)
    except sqlite3.DatabaseError as error:
        raise input_error(path, None, f"was not written: {error}") from None


def checked_copy(source: sqlite3.Connection, path: Path) -> None:
    """Copy a database as it is at one moment, and read the whole copy back to check it."""
    with closing(connect(path)) as copy:
        source.backup(copy)
    with closing(connect(path)) as copy:
        [(verdict,)] = copy.execute("PRAGMA integrity_check(1)")
    if verdict != "ok":
        raise sqlite3.DatabaseError(f"the database is damaged ({verdict.splitlines()[-1]})")
