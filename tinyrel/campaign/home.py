"""The folder in which a campaign or study lives. A copy still names it, and so is known as one."""

import os
import sqlite3
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

import orjson


class Home(NamedTuple):
    folder: Path
    """Where the live store is, as a resolved path."""
    is_backup: bool = False
    """Whether the file that says so was written as a backup of it."""


def read_home(sql: sqlite3.Connection) -> Home | None:
    """None for a store of format 1, until it has been served."""
    row = sql.execute("SELECT value FROM meta WHERE key = 'home'").fetchone()
    if row is None:
        return None
    stored = orjson.loads(row[0])
    return Home(Path(os.fsdecode(unquote_to_bytes(stored["folder"]))), stored["is_backup"])


def write_home(sql: sqlite3.Connection, home: Home) -> None:
    # A path may hold bytes that are not UTF-8, which JSON cannot.
    stored = {"folder": quote(os.fsencode(home.folder)), "is_backup": home.is_backup}
    sql.execute("INSERT OR REPLACE INTO meta VALUES ('home', ?)", [orjson.dumps(stored)])
