"""The folder for what can be fetched or computed again."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tinyrel.errors import input_error


def cache_dir() -> Path:
    """Where downloads and encoder features are kept."""
    return Path(os.environ.get("TINYREL_CACHE") or Path.home() / ".cache" / "tinyrel")


@contextmanager
def cache_database(name: str, table: str) -> Iterator[sqlite3.Connection]:
    """The SQLite file `name` in the cache. `table` is the definition of its one table."""
    path = cache_dir() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as sql:
            sql.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            yield sql
    except sqlite3.DatabaseError as error:
        cause = f"{error}; this is only a cache, and can be deleted"
        raise input_error(path, None, cause) from None
