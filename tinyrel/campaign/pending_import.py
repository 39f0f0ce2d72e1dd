"""Applying a large import in short turns, so that nobody's save waits long for SQLite's one writer.

It is still all or nothing. One quick transaction stores the whole checked import, packed into
parts. Later transactions apply a few parts each and delete them. If the process is killed, the next
one to open the campaign applies the rest, and `Campaign.reading` never shows it half applied.
"""

import math
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

import orjson

from tinyrel.campaign.consensus import Answer
from tinyrel.campaign.people import Person, everyone
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import IMPORTED, record, recount
from tinyrel.errors import TinyrelError

_ITEMS_IN_PART = 100
_TURN_SECONDS = 0.07
_MOST_PAUSES = 10


class NewResponse(NamedTuple):
    annotator: str
    label: str | None
    """None for a skip."""
    spans: str
    note: str
    earlier_at: float | None
    """The time of the response that it replaces, as the check of the file found it."""


class Ruling(NamedTuple):
    label: str
    spans: str
    review: bool
    accepted_label: str | None


class ItemChanges(NamedTuple):
    """What an import does to one item. Parts hold these as JSON lists, so the order is a format."""

    number: int
    group: str
    chosen: str
    sampled: bool | None
    """None leaves the item in or out of the share that gets every vote."""
    responses: Sequence[NewResponse]
    ruling: Ruling | None
    replaces_ruling: bool


@contextmanager
def only_import(campaign: Campaign) -> Iterator[None]:
    """Wait until no other import is under way, and keep others waiting until the block ends."""
    while True:
        with _import_lock(campaign) as is_held:
            if is_held:
                _apply_the_rest(campaign)
                yield
                return
        if campaign.sql.in_transaction:
            # The other import would be waiting for this transaction in turn.
            raise TinyrelError("another import of votes is under way; try again when it has ended")
        time.sleep(0.1)


def finish_abandoned_import(campaign: Campaign) -> None:
    """Apply the pending parts, unless their own process is still at it."""
    with _import_lock(campaign) as is_held:
        if is_held:
            _apply_the_rest(campaign)


def pack(changes: Sequence[ItemChanges]) -> list[bytes]:
    """The parts of an import, compressed so that storing all of them is quick."""
    return [
        zlib.compress(orjson.dumps(changes[start : start + _ITEMS_IN_PART], default=tuple), 1)
        for start in range(0, len(changes), _ITEMS_IN_PART)
    ]


def commit_import(campaign: Campaign, parts: Sequence[bytes], prepare: Callable[[], None]) -> None:
    """Store and apply the parts, within `only_import`. `prepare` joins the first transaction."""
    with campaign.writing():
        prepare()
        campaign.sql.executemany("INSERT INTO pending_import (part) VALUES (?)", zip(parts))
        _take_turn(campaign)
    _apply_the_rest(campaign)


@contextmanager
def _import_lock(campaign: Campaign) -> Iterator[bool]:
    """Try to lock an empty file, and say if that worked. A process's locks end with it."""
    path = campaign.folder / ".import-lock"
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise TinyrelError(f"{path}: {error}") from None
        yield lock.in_transaction


def _apply_the_rest(campaign: Campaign) -> None:
    turn_seconds = math.inf
    while campaign.has_pending_import():
        if not campaign.sql.in_transaction:
            _let_others_write(campaign, turn_seconds)
        try:
            with campaign.writing():
                started = time.monotonic()
                _take_turn(campaign)
        except TinyrelError as error:
            raise TinyrelError(
                "an import of votes is stored whole, but counting it stopped: "
                f"{error.__cause__ or error}. It goes on when {campaign.folder} is next opened"
            ) from error
        turn_seconds = time.monotonic() - started


def _let_others_write(campaign: Campaign, turn_seconds: float) -> None:
    """Pause for long enough that a waiting writer gets in, and again while others are writing."""
    pause = _seconds_between_tries(turn_seconds)
    for _ in range(_MOST_PAUSES):
        before = campaign.value("PRAGMA data_version")
        time.sleep(pause)
        if campaign.value("PRAGMA data_version") == before:
            return
        pause = _seconds_between_tries(0)


def _seconds_between_tries(waited: float) -> float:
    """Just over the longest that SQLite lets a writer sleep, after it has waited for so long."""
    if waited < 0.125:
        return 0.027
    return 0.052 if waited < 0.225 else 0.102


def _take_turn(campaign: Campaign) -> None:
    """Apply one part or more, in the caller's transaction."""
    people = {person.name: person for person in everyone(campaign)}
    deadline = time.monotonic() + _TURN_SECONDS
    while rows := campaign.rows("SELECT id, part FROM pending_import ORDER BY id LIMIT 1"):
        [(part_id, part)] = rows
        for fields in orjson.loads(zlib.decompress(part)):
            _apply(campaign, ItemChanges(*fields), people)
        campaign.rows("DELETE FROM pending_import WHERE id = ?", part_id)
        if time.monotonic() >= deadline:
            return


def _apply(campaign: Campaign, changes: ItemChanges, people: dict[str, Person]) -> None:
    """Whatever was done to the item after the file was checked counts as later, and stands."""
    number = changes.number
    rows = campaign.rows(
        "SELECT person, at FROM items LEFT JOIN responses ON item = items.id "
        "WHERE items.id = ? AND grp = ?",
        *(number, changes.group),
    )
    if not rows:
        # The lead has removed the item, or moved it to a group with other labels.
        return
    responded_at = {person: at for person, at in rows if person is not None}
    # An item that this campaign has asked about keeps its own record of how it was chosen.
    campaign.rows(
        "UPDATE items SET chosen = ?, sampled = coalesce(?, sampled) "
        "WHERE id = ? AND state != 'gold' AND (? OR chosen = 'import')",
        *(changes.chosen, changes.sampled, number, not responded_at),
    )
    for name, label, spans, note, earlier_at in changes.responses:
        person = people[name]
        if responded_at.get(person.id, earlier_at) == earlier_at:
            answer = Answer.from_row(label, spans) if label else None
            action = IMPORTED if label else "import skip"
            record(campaign, person, number, answer, note, None, action)
    if changes.ruling:
        if changes.replaces_ruling:
            campaign.rows("DELETE FROM rulings WHERE item = ?", number)
        campaign.rows(
            "INSERT OR IGNORE INTO rulings (item, label, spans, review, accepted_label) "
            "VALUES (?, ?, ?, ?, ?)",
            *(number, *changes.ruling),
        )
        campaign.log("import ruling", item=number, detail=changes.ruling[0])
    recount(campaign, number)
