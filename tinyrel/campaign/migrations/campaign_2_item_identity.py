"""An item is known by its text and spans, and by every id under which it has been added."""

import sqlite3

import orjson

from tinyrel.instance import identity_of

SQL = """
ALTER TABLE items ADD COLUMN identity TEXT NOT NULL DEFAULT '';
-- Further ids of the item whose own id is `key`.
CREATE TABLE aliases (alias TEXT PRIMARY KEY, key TEXT NOT NULL) WITHOUT ROWID;
"""


def convert(sql: sqlite3.Connection) -> None:
    sql.create_function("identity_of_record", 1, _identity_of_record)
    sql.execute("UPDATE items SET identity = identity_of_record(record)")
    # Not unique: format 1 let one pair in under two ids, and both may have votes.
    sql.execute("CREATE INDEX items_by_identity ON items (identity)")


def _identity_of_record(record: bytes) -> str:
    fields = orjson.loads(record)
    offsets = [(fields[role]["start"], fields[role]["end"]) for role in ("head", "tail")]
    return identity_of(fields["text"], offsets)
