"""Name the campaign's selection, and shuffle what nobody has been asked about.

Format 1 had a model pick by default (`steer`), and otherwise took the best-scored candidates first.
A campaign that has votes on a model's picks stays greedy: its dataset is already easier than its
source, and changing course would cost votes without curing that. Any other campaign that had
steering on gets the default of format 2.
"""

import random
import sqlite3

import orjson

from tinyrel.runtime.progress import notice

_UNTOUCHED = (
    "state = 'open' AND NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id) "
    "AND NOT EXISTS (SELECT 1 FROM leases WHERE item = items.id)"
)
_IS_SURPLUS = "coalesce(json_extract(CAST(record AS TEXT), '$.score') BETWEEN 0 AND 0.099999, 0)"
_NOTICES = {
    "greedy": "A model goes on picking this campaign's items, which makes the dataset easier than "
    "its source. For a test set, use `tinyrel campaign set DIR --selection screened`.",
    "screened": "This campaign's items are now drawn at random and screened. To have a model pick "
    "them, use `tinyrel campaign set DIR --selection greedy`.",
}


def convert(sql: sqlite3.Connection) -> None:
    stored = sql.execute("SELECT value FROM meta WHERE key = 'settings'").fetchone()
    if stored is None:
        return
    settings = orjson.loads(stored[0])
    selection = settings["selection"] = _selection(sql, settings.pop("steer"))
    sql.execute("UPDATE meta SET value = ? WHERE key = 'settings'", [orjson.dumps(settings)])
    if selection != "greedy":
        sql.execute(
            f"UPDATE items SET place = rank, chosen = 'order' WHERE place < 0 AND {_UNTOUCHED}"
        )
    for (group,) in sql.execute("SELECT DISTINCT grp FROM items").fetchall():
        _shuffle(sql, group)
    if selection in _NOTICES:
        notice(_NOTICES[selection])


def _selection(sql: sqlite3.Connection, steer: bool) -> str:
    if not steer:
        return "random"
    query = "SELECT 1 FROM votes JOIN items ON items.id = item WHERE chosen = 'model' LIMIT 1"
    return "greedy" if sql.execute(query).fetchone() else "screened"


def _shuffle(sql: sqlite3.Connection, group: str) -> None:
    """Share out the group's own ranks anew, so that groups still take turns."""
    rows = sql.execute(
        f"SELECT id, rank, {_IS_SURPLUS} FROM items WHERE grp = ? AND place >= 0 AND {_UNTOUCHED}",
        [group],
    ).fetchall()
    ranks = sorted(rank for _, rank, _ in rows)
    random.Random(group).shuffle(rows)
    rows.sort(key=lambda row: row[2])
    # Writing in order of id visits each page of the table once.
    changes = sorted((number, rank) for (number, _, _), rank in zip(rows, ranks, strict=True))
    sql.executemany(
        "UPDATE items SET rank = :rank, place = :rank WHERE id = :id",
        ({"id": number, "rank": rank} for number, rank in changes),
    )
