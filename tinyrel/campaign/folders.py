"""Finding campaigns and studies in folders, and telling each live one from its copies.

A copy has the same links as its original. If it were served, it would take the new votes, and links
that were revoked since would work again.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from tinyrel.campaign.home import Home, read_home
from tinyrel.campaign.sqlite_files import connect
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError, input_error
from tinyrel.runtime.progress import warn

Store = Campaign | Study
_KINDS: tuple[type[Store], ...] = (Campaign, Study)


class StoreFile(NamedTuple):
    kind: type[Store]
    folder: Path

    @property
    def path(self) -> Path:
        return self.kind.file_in(self.folder)


@dataclass(frozen=True)
class Description:
    """What a file says about itself. Reading it does not upgrade the file."""

    file: StoreFile
    uid: str
    """The same in a store and all its copies."""
    created_as: str
    """The name of the folder in which it was created."""
    home: Home | None
    last_change: tuple[int, float]
    """The number and time of the last line of its history."""

    @property
    def folder(self) -> Path:
        return self.file.folder


def store_files(folders: Iterable[Path]) -> list[StoreFile]:
    """The campaigns and studies in these folders and directly below them, each once."""
    found: dict[Path, StoreFile] = {}
    for folder in folders:
        for kind in _KINDS:
            pattern = kind.file_in("").name
            for path in (*folder.glob(pattern), *sorted(folder.glob(f"*/{pattern}"))):
                # A store that is still being written is in a hidden folder.
                if path.parent == folder or not path.parent.name.startswith("."):
                    found.setdefault(path.resolve(), StoreFile(kind, path.parent))
    return list(found.values())


def describe(file: StoreFile) -> Description:
    with _reading(file) as sql:
        meta = dict(sql.execute("SELECT key, value FROM meta WHERE key IN ('uid', 'name')"))
        last = sql.execute("SELECT id, at FROM history ORDER BY id DESC LIMIT 1").fetchone()
        uid, name = (orjson.loads(meta[key]) for key in ("uid", "name"))
        return Description(file, uid, name, read_home(sql), last)


def choose_live(twins: Sequence[Description], named: Collection[Path]) -> Description | None:
    """Which of the files with one uid to serve. Warns of the others, and never guesses.

    A known copy is chosen only if it is one of the `named` folders and the live one is not here.
    """
    originals = [twin for twin in twins if not _is_copy(twin)]
    asked_for = [twin for twin in twins if twin.folder.resolve() in named]
    eligible = originals or asked_for
    live = _leader(eligible) if eligible else None
    for twin in twins:
        if twin is not live:
            warn_of_copy(twin, live)
    if live and (original := _living_original(live)):
        warn(
            f"{live.folder} is a copy of {original}. Votes cast now go to the copy alone, and "
            "links that were revoked after it was made work again."
        )
    return live


def warn_of_copy(copy: Description, live: Description | None) -> None:
    if live is None:
        original = copy.home.folder if copy.home else "another folder"
        warn(
            f"Not serving {copy.folder}: it is a copy of {original}. To use it, run "
            f"`tinyrel {copy.file.kind.KIND} restore` on it, or name it to `tinyrel serve`."
        )
    elif _includes(live, copy):
        warn(f"Not serving {copy.folder}: it is a copy of {live.folder}.")
    else:
        warn(f"Not serving {copy.folder}: it is a copy of {live.folder}, with changes of its own.")


def open_live(live: Description) -> Store:
    """Open a store to serve it. Its folder becomes its home, unless the original still exists."""
    store = live.file.kind(live.folder)
    try:
        if live.home != Home(live.folder.resolve()) and not _living_original(live):
            store.live_in(live.folder)
    except BaseException:
        store.close()
        raise
    return store


def _is_copy(store: Description) -> bool:
    if store.home is None or store.home.folder == store.folder.resolve():
        return False
    # Without the mark of a backup, and with nothing left at its home, it was only moved.
    return store.home.is_backup or _living_original(store) is not None


def _living_original(store: Description) -> Path | None:
    """The store's home, if that is another folder and still holds the live store."""
    if store.home is None or store.home.folder == store.folder.resolve():
        return None
    file = StoreFile(store.file.kind, store.home.folder)
    try:
        if not file.path.is_file():
            return None
        there = describe(file)
    except (OSError, TinyrelError):
        # A live store that cannot be read needs its lead, and no silent stand-in.
        return file.folder
    is_live = there.home is None or there.home.folder == file.folder
    return file.folder if there.uid == store.uid and is_live else None


def _leader(twins: Sequence[Description]) -> Description:
    """The one that has kept its first name and holds every change that the others hold."""
    if len(twins) == 1:
        return twins[0]
    leaders = [
        twin
        for twin in twins
        if twin.folder.resolve().name == twin.created_as
        and all(_includes(twin, other) for other in twins)
    ]
    if len(leaders) != 1:
        folders = " and ".join(str(twin.folder) for twin in twins)
        raise TinyrelError(
            f"{folders} are copies of one {twins[0].file.kind.KIND}, and it is not clear which is "
            "the live one. Name that one alone, or move the others out of the folders being served"
        )
    return leaders[0]


def _includes(store: Description, other: Description) -> bool:
    with _reading(store.file) as sql:
        query = "SELECT 1 FROM history WHERE id = ? AND at = ?"
        return sql.execute(query, other.last_change).fetchone() is not None


@contextmanager
def _reading(file: StoreFile) -> Iterator[sqlite3.Connection]:
    try:
        with closing(connect(file.path)) as sql:
            yield sql
    except sqlite3.DatabaseError as error:
        raise input_error(file.path, None, f"cannot be read ({error})") from None
