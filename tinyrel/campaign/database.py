"""The SQLite file behind a campaign or a study: its format, transactions, settings and history."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

import orjson

from tinyrel.campaign.home import Home, read_home, write_home
from tinyrel.campaign.migrations import format_of, migrate, newest_format
from tinyrel.campaign.sqlite_files import checked_copy, connect, explain, is_file_trouble, new_file
from tinyrel.errors import TinyrelError, input_error
from tinyrel.runtime.progress import notice

# A table that only this kind of store has.
_OWN_TABLE = {"campaign": "items", "study": "questions", "project": "uploads"}


class Database:
    """One connection, for one thread at a time. Any number of processes may each open their own."""

    KIND: ClassVar[str]

    def __init__(self, folder: Path | str) -> None:
        """Open a folder. One in an older format is upgraded, and a copy of it is kept."""
        self.folder = Path(folder)
        path = self.file_in(folder)
        if not path.is_file() or path.stat().st_size == 0:
            raise input_error(folder, None, f"this is not a {self.KIND}: it has no {path.name}")
        self.sql = _open(path)
        try:
            if self._is_outdated():
                self._upgrade()
        except BaseException:
            self.close()
            raise

    @classmethod
    def _format(cls, sql: sqlite3.Connection, path: Path) -> int:
        """The file's format. Refuses a file that this version cannot open as this kind."""
        found = format_of(sql)
        if found > newest_format(cls.KIND):
            cause = f"made by a newer tinyrel (format {found}); upgrade tinyrel to open it"
            raise input_error(path, None, cause)
        tables = [name for (name,) in sql.execute("SELECT name FROM sqlite_master")]
        if found < 1 or _OWN_TABLE[cls.KIND] not in tables:
            raise input_error(path, None, f"not a {cls.KIND} file")
        return found

    def _is_outdated(self) -> bool:
        return self._format(self.sql, self.file_in(self.folder)) < newest_format(self.KIND)

    def _upgrade(self) -> None:
        path = self.file_in(self.folder)
        with self.writing():
            # Another process may have upgraded the file while this one waited for the lock.
            if not self._is_outdated():
                return
            kept = path.with_suffix(f".format-{format_of(self.sql)}.sqlite")
            # SQLite cannot copy from a connection that is writing, so a second one reads.
            with new_file(kept, replace=True) as scratch, closing(connect(path)) as reader:
                checked_copy(reader, scratch, self.folder)
            migrate(self.sql, self.KIND)
        notice(f"{self.folder}: upgraded to this version of tinyrel. The old file is {kept.name}")

    @classmethod
    def file_in(cls, folder: Path | str) -> Path:
        return Path(folder) / f"{cls.KIND}.sqlite"

    @classmethod
    @contextmanager
    def _new_file(cls, folder: Path) -> Iterator[Path]:
        if folder.exists() and not folder.is_dir():
            raise input_error(folder, None, "this is a file; name a folder")
        try:
            with new_file(cls.file_in(folder)) as scratch:
                yield scratch
        except FileExistsError:
            cause = f"already holds a {cls.KIND}; choose another folder"
            raise input_error(folder, None, cause) from None

    @classmethod
    @contextmanager
    def creating(cls, folder: Path | str) -> Iterator[Self]:
        """An empty database to fill. If filling it fails, nothing is left behind."""
        with cls._new_file(Path(folder)) as path:
            with closing(connect(path)) as sql:
                sql.execute("PRAGMA journal_mode = WAL")
                sql.execute("BEGIN")
                migrate(sql, cls.KIND)
                sql.commit()
            with cls(path.parent) as database, database.writing():
                # Errors should name the folder that the user knows, not the scratch one.
                database.folder = Path(folder)
                database.live_in(database.folder)
                database.set_meta("uid", secrets.token_hex(8))
                database.set_meta("name", Path(folder).resolve().name)
                yield database

    def back_up(self, folder: Path | str) -> None:
        """Copy everything into a new folder, and check the copy. Safe while people are working."""
        with self._new_file(Path(folder)) as path:
            checked_copy(self.sql, path, self.folder)
            with closing(connect(path)) as copy:
                home = read_home(copy)
                original = home.folder if home and home.is_backup else self.folder.resolve()
                write_home(copy, Home(original, is_backup=True))

    @classmethod
    def restore(cls, backup: Path | str, folder: Path | str) -> None:
        """Make a new live folder from a backup's folder or file, which is left as it is."""
        source = cls.file_in(backup) if Path(backup).is_dir() else Path(backup)
        if not source.is_file():
            raise input_error(source, None, f"there is no backup of a {cls.KIND} here")
        with cls._new_file(Path(folder)) as path:
            with closing(_open(source)) as sql:
                cls._format(sql, source)
                checked_copy(sql, path, source)
            with closing(connect(path)) as sql, sql:
                sql.execute("BEGIN")
                migrate(sql, cls.KIND)
            with cls(path.parent) as restored, restored.writing():
                restored.live_in(Path(folder))
                restored.log("restore backup")

    def live_in(self, folder: Path) -> None:
        """Record that this is the live store, and where. Copies of it are then known as copies."""
        with self.writing():
            write_home(self.sql, Home(folder.resolve()))

    def after_adding_people(self) -> None:
        """Called in the transaction that added them."""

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
        except sqlite3.DatabaseError as error:
            if not is_file_trouble(error):
                raise
            raise TinyrelError(f"{self.folder}: {explain(error)}. Nothing was changed") from error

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
        """A stored value, or None if it was never set."""
        stored = self.value("SELECT value FROM meta WHERE key = ?", key)
        return None if stored is None else orjson.loads(stored)

    def set_meta(self, key: str, value: object) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, orjson.dumps(value))

    def log(
        self, action: str, person: int | None = None, item: int | None = None, detail: str = ""
    ) -> None:
        self.rows(
            "INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?)",
            *(time.time(), person, action, item, detail),
        )


def _open(path: Path) -> sqlite3.Connection:
    try:
        return connect(path)
    except sqlite3.DatabaseError as error:
        raise input_error(path, None, f"cannot be read: {explain(error)}") from None
