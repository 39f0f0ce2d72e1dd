"""Storing items, finding the stored one that a candidate repeats, and removing one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import orjson

from tinyrel.campaign.consensus import spans_of, swapped
from tinyrel.campaign.queue import starting_ranks
from tinyrel.campaign.store import Campaign
from tinyrel.episodes import seeded_rng
from tinyrel.instance import Instance, identity_of

_HIGHEST_REMOVED = "highest removed item"
_IN_LIST = "IN (SELECT value FROM json_each(?))"
_TABLES_ABOUT_ITEMS = """
    SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND tables.name != 'history' AND columns.name = 'item'
"""


class StoredItem(NamedTuple):
    number: int
    id: str
    identity: str
    group: str
    gold: bool


class StoredItems:
    """The campaign's items that have one of these ids or identities."""

    def __init__(self, campaign: Campaign, ids: Sequence[str], identities: Sequence[str]) -> None:
        self.by_id: dict[str, StoredItem] = {}
        self._by_identity: dict[str, list[StoredItem]] = {}
        if campaign.value("SELECT 1 FROM items LIMIT 1") is None:
            return
        query = f"SELECT alias, key FROM aliases WHERE alias {_IN_LIST}"
        aliases = dict(campaign.rows(query, _as_list(ids)))
        for row in campaign.rows(
            "SELECT id, key, identity, grp, state = 'gold' FROM items "
            f"WHERE key {_IN_LIST} OR identity {_IN_LIST}",
            *(_as_list([*ids, *aliases.values()]), _as_list(identities)),
        ):
            item = StoredItem(*row)
            self.by_id[item.id] = item
            self._by_identity.setdefault(item.identity, []).append(item)
        self.by_id |= {alias: self.by_id[own_id] for alias, own_id in aliases.items()}

    def with_identity(self, identity: str | None) -> list[StoredItem]:
        """One item at most, except in a campaign that was begun in format 1."""
        return self._by_identity.get(identity or "", [])


def turned_identity(candidate: Instance) -> str:
    """The identity that the candidate would have if turned round. An event keeps its own."""
    return identity_of(candidate.text, list(swapped(spans_of(candidate)).values()))


def insert_items(campaign: Campaign, by_identity: Mapping[str, Instance], gold: bool) -> None:
    """Store new candidates, or gold checks with their labels, in the caller's transaction."""
    instances = list(by_identity.values())
    state, needed = ("gold", 0) if gold else ("open", campaign.schema.quorum.agree)
    rng = seeded_rng(campaign.value("SELECT count(*) FROM items"), "campaign")
    ranks = starting_ranks(instances, rng)
    share = 0 if gold else campaign.settings.full_share
    sampled = (rng.permutation(len(instances)) < round(len(instances) * share)).tolist()
    first = _highest_number(campaign) + 1
    campaign.sql.executemany(
        "INSERT INTO items (id, key, identity, grp, label, record, rank, place, sampled, state, "
        "needed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                *(first + index, new.id, identity, new.group, new.label, _record(new)),
                *(ranks[index], ranks[index], sampled[index], state, needed),
            )
            for index, (identity, new) in enumerate(by_identity.items())
        ),
    )


def add_aliases(campaign: Campaign, own_ids: Mapping[str, str]) -> None:
    """Let further ids name stored items. `own_ids` gives the item's own id for each."""
    campaign.sql.executemany("INSERT OR IGNORE INTO aliases VALUES (?, ?)", own_ids.items())


def remove_items(campaign: Campaign, numbers: Sequence[int]) -> None:
    """Delete items and the responses to them, in the caller's transaction.

    The history keeps those responses, with the item's id at the start of their detail.
    """
    if not numbers:
        return
    # A number is never used again, or a vote that is still on its way would land on another item.
    campaign.set_meta(_HIGHEST_REMOVED, _highest_number(campaign))
    listed = _as_list(numbers)
    campaign.rows(
        "UPDATE history "
        "SET detail = (SELECT key FROM items WHERE items.id = item) || ': ' || detail "
        f"WHERE item {_IN_LIST}",
        listed,
    )
    for (table,) in campaign.rows(_TABLES_ABOUT_ITEMS):
        campaign.rows(f"DELETE FROM {table} WHERE item {_IN_LIST}", listed)
    campaign.rows(f"DELETE FROM items WHERE id {_IN_LIST}", listed)


def _highest_number(campaign: Campaign) -> int:
    removed: int = campaign.meta(_HIGHEST_REMOVED) or 0
    highest: int = campaign.value("SELECT max(id) FROM items") or 0
    return max(highest, removed)


def _record(instance: Instance) -> bytes:
    """The instance without its label, since a gold check's answer has its own column."""
    fields = instance.to_dict()
    fields.pop("label", None)
    return orjson.dumps(fields)


def _as_list(values: Sequence[object]) -> str:
    """The parameter for `_IN_LIST`, which takes any number of values."""
    return orjson.dumps(values).decode()
