"""The tables of campaigns and studies, as the steps that build them.

A new store runs every step. An older store runs the steps after its format when it is opened, all
in one transaction. So the two cannot differ, and no table is defined anywhere else.

To change what is stored, add a file here. There is no list to edit.

- Name it `KIND_FORMAT_purpose.py`, such as `campaign_2_item_identity.py`. KIND is `campaign`,
  `study`, or `common` for both. FORMAT is one more than that of the last release. A released step
  never changes.
- Give it `SQL`, a string of statements, or a function `convert(sql: sqlite3.Connection)`, or
  both. `SQL` runs first.
- Steps run in order of format; within one, `common` steps first and then by name.
- A step also runs on a new store, whose tables are all empty, `meta` included.
- A step must not commit, so it cannot call `executescript`. It should not import the rules of
  annotation either, since they are written for the newest tables.

`tests/campaign/test_migrations.py` runs every step on stores that earlier releases wrote.
"""

import pkgutil
import sqlite3
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import NamedTuple


class Step(NamedTuple):
    format: int
    module: str


@cache
def steps(kind: str) -> list[Step]:
    """The steps of a campaign or of a study, in the order in which they run."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    found = [
        Step(int(name.split("_")[1]), f"{__name__}.{name}")
        for prefix in ("common_", f"{kind}_")
        for name in names
        if name.startswith(prefix)
    ]
    return sorted(found, key=lambda step: step.format)


def newest_format(kind: str) -> int:
    return steps(kind)[-1].format


def format_of(sql: sqlite3.Connection) -> int:
    """The format of an open file. It is 0 for an empty file."""
    version: int = sql.execute("PRAGMA user_version").fetchone()[0]
    return version


def migrate(sql: sqlite3.Connection, kind: str) -> None:
    """Run the steps that a store lacks, inside the caller's transaction."""
    current = format_of(sql)
    for step in steps(kind):
        if step.format > current:
            module = import_module(step.module)
            for statement in _statements(getattr(module, "SQL", "")):
                sql.execute(statement)
            if hasattr(module, "convert"):
                module.convert(sql)
    sql.execute(f"PRAGMA user_version = {newest_format(kind)}")


def _statements(script: str) -> Iterator[str]:
    """Split a script at the semicolons that end statements, and not at those in comments."""
    statement = ""
    for piece in script.split(";"):
        statement += piece + ";"
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
    yield statement
