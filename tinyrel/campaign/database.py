"""The SQLite file behind a campaign or a study: its version, transactions, settings and history."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import orjson

from tinyrel.errors import TinyrelError, input_error

FORMAT_VERSION = 1
_LOCK_WAIT_SECONDS = 120

_TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE people (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    lead INTEGER NOT NULL,
    simulated INTEGER NOT NULL,
    briefed INTEGER NOT NULL DEFAULT 0,  -- has been through the introduction
    token_hash TEXT UNIQUE               -- NULL when the person has no link
);
CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    person INTEGER REFERENCES people,
    action TEXT NOT NULL,
    item INTEGER,
    detail TEXT NOT NULL
);
-- What browsers have already delivered, so that a repeated delivery changes nothing.
CREATE TABLE receipts (person INTEGER, event TEXT, PRIMARY KEY (person, event)) WITHOUT ROWID;
"""


class Database:
    """One connection, for one thread at a time. Any number of processes may each open their own."""

    KIND: ClassVar[str]
    TABLES: ClassVar[str]

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        path = self.file_in(folder)
        if not path.is_file():
            raise input_error(folder, None, f"this is not a {self.KIND}: it has no {path.name}")
        self.sql = _connect(path)
        try:
            version = self.value("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            self.close()
            raise input_error(path, None, f"cannot be read ({error})") from None
        if version != FORMAT_VERSION:
            self.close()
            newer = f"made by a newer tinyrel (format {version}); upgrade tinyrel to open it"
            raise input_error(path, None, newer if version > 0 else f"not a {self.KIND} file")
        # A vote that was reported as saved must outlive a power cut, not just a crash.
        self.sql.execute("PRAGMA synchronous = FULL")
        self.sql.execute("PRAGMA cache_size = -65536")

    @classmethod
    def file_in(cls, folder: Path | str) -> Path:
        return Path(folder) / f"{cls.KIND}.sqlite"

    @classmethod
    @contextmanager
    def _new_file(cls, folder: Path) -> Iterator[Path]:
        """A scratch file that moves into `folder` only once it is complete."""
        path = cls.file_in(folder)
        if path.exists():
            raise input_error(folder, None, f"already holds a {cls.KIND}; choose another folder")
        if folder.exists() and not folder.is_dir():
            raise input_error(folder, None, "this is a file; name a folder")
        nearest = next(p for p in (folder, *folder.absolute().parents) if p.is_dir())
        with TemporaryDirectory(dir=nearest, prefix=".tinyrel-") as scratch:
            yield cls.file_in(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            cls.file_in(scratch).rename(path)

    @classmethod
    @contextmanager
    def creating(cls, folder: Path | str) -> Iterator[Self]:
        """An empty database to fill. If filling it fails, nothing is left behind."""
        with cls._new_file(Path(folder)) as path:
            with closing(_connect(path)) as sql:
                sql.execute("PRAGMA journal_mode = WAL")
                sql.executescript(
                    f"BEGIN; {_TABLES}{cls.TABLES} PRAGMA user_version = {FORMAT_VERSION}; COMMIT"
                )
            with cls(path.parent) as database, database.writing():
                database.set_meta("uid", secrets.token_hex(8))
                database.set_meta("name", Path(folder).resolve().name)
                yield database

    def back_up(self, folder: Path | str) -> None:
        """Copy everything into a new folder. Safe while people are working."""
        with self._new_file(Path(folder)) as path, closing(_connect(path)) as copy:
            self.sql.backup(copy)

    def close(self) -> None:
        self.sql.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.sql.in_transaction:
            yield
            return
        try:
            self.sql.execute(begin)
            with self.sql:
                yield
        except sqlite3.OperationalError as error:
            raise TinyrelError(f"{self.folder}: {error}; nothing was changed") from error

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, one writer at a time. An inner block joins the outer one."""
        with self._transaction("BEGIN IMMEDIATE"):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every query in the block sees the same moment."""
        with self._transaction("BEGIN"):
            yield

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.sql.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    def meta(self, key: str) -> Any:
        return orjson.loads(self.value("SELECT value FROM meta WHERE key = ?", key))

    def set_meta(self, key: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, orjson.dumps(value))

    def log(
        self, action: str, person: int | None = None, item: int | None = None, detail: str = ""
    ) -> None:
        self.rows(
            "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)",
            *(time.time(), person, action, item, detail),
        )


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(
        path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
