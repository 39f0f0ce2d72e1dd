"""A campaign: its settings and its items. Its tables are defined in `migrations`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tinyrel.campaign.database import Database
from tinyrel.campaign.guide import Guide
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.runtime.progress import warn
from tinyrel.schema import Group, Schema

UNTOUCHED = (
    "state = 'open' AND priority = 0 "
    "AND NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id) "
    "AND NOT EXISTS (SELECT 1 FROM leases WHERE item = items.id)"
)
"""The condition for an item that nobody holds, has responded to or has sent to the front."""


FOLLOWS_TEAM = "quorum follows team"


@lru_cache(maxsize=16)
def _parsed_schema(stored: bytes) -> Schema:
    return Schema.model_validate(orjson.loads(stored))


class Item(NamedTuple):
    """A candidate. Browsers know it by `number`, since an id could hint at the answer."""

    number: int
    candidate: Instance
    group: Group


class Campaign(Database):
    """An open campaign folder. Use it in a `with` block; `create_campaign` makes a new one."""

    KIND = "campaign"
    _schema: Schema | None = None
    """As the current transaction has read it."""

    def __init__(self, folder: Path | str) -> None:
        super().__init__(folder)
        try:
            with super().reading():
                is_pending = self.has_pending_import()
            if is_pending:
                # That module builds on this one, so it cannot be imported at the top.
                from tinyrel.campaign.pending_import import finish_abandoned_import

                finish_abandoned_import(self)
        except TinyrelError as error:
            # On a full disk, the campaign must still open for a backup to another.
            warn(str(error))

    def has_pending_import(self) -> bool:
        """Whether part of a large import of votes is stored but not yet counted."""
        return self.value("SELECT 1 FROM pending_import LIMIT 1") is not None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Every query in the block sees the same moment, and never half of an import."""
        is_inner = self.sql.in_transaction
        while True:
            with super().reading():
                if is_inner or not self.has_pending_import():
                    yield
                    return
            from tinyrel.campaign.pending_import import only_import

            with only_import(self):
                pass

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if not self.sql.in_transaction:
            self._schema = None
        with super()._transaction(begin):
            yield

    @property
    def schema(self) -> Schema:
        """The labels and the quorum as they are now. Another process may change either."""
        if self._schema is None or not self.sql.in_transaction:
            self._schema = _parsed_schema(self.value("SELECT value FROM meta WHERE key = 'schema'"))
        return self._schema

    def store_schema(self, schema: Schema) -> None:
        """The caller recounts whatever this affects, in the same transaction."""
        self.set_meta("schema", schema.model_dump())
        self._schema = None

    @property
    def quorum_follows_team(self) -> bool:
        """Whether the quorum grows when people join, because none was set at the start."""
        return bool(self.meta(FOLLOWS_TEAM))

    def after_adding_people(self) -> None:
        # That module builds on this one, so it cannot be imported at the top.
        from tinyrel.campaign.team import fit_quorum

        fit_quorum(self)

    @property
    def settings(self) -> CampaignSettings:
        return CampaignSettings.model_validate(self.meta("settings"))

    @property
    def guide(self) -> Guide:
        return Guide.model_validate(self.meta("guide"))

    def change_settings(self, **changes: Any) -> None:
        """Change fields of `CampaignSettings`. `full_share` applies to items added afterwards."""
        with self.writing():
            self.set_meta("settings", self.settings.changed(**changes).model_dump())
            self.log("change settings", detail=orjson.dumps(changes).decode())
            if not self.settings.steer:
                self.rows(
                    "UPDATE items INDEXED BY picks SET place = rank, chosen = 'order' "
                    f"WHERE place < 0 AND {UNTOUCHED}"
                )

    def change_guide(self, guide: Guide) -> None:
        guide.check(self.schema)
        with self.writing():
            self.set_meta("guide", guide.model_dump())
            self.log("change guide", detail=guide.guidelines.model_dump_json())

    def item(self, number: int) -> Item:
        record = self.value("SELECT record FROM items WHERE id = ?", number)
        if record is None:
            raise TinyrelError(f"this campaign has no item {number}")
        return self.item_from(number, record)

    def item_from(self, number: int, record: bytes) -> Item:
        candidate = Instance.from_dict(orjson.loads(record))
        return Item(number, candidate, self.schema.groups_by_name[candidate.group or ""])

    def is_gold(self, number: int) -> bool:
        return bool(self.value("SELECT state = 'gold' FROM items WHERE id = ?", number))

    def number_of(self, candidate_id: str) -> int:
        """The item with this id, or with a further id under which it was added again."""
        number: int | None = self.value(
            "SELECT id FROM items "
            "WHERE key = coalesce((SELECT key FROM aliases WHERE alias = ?), ?)",
            *(candidate_id, candidate_id),
        )
        if number is None:
            raise TinyrelError(f"no candidate in this campaign has the id {candidate_id!r}")
        return number
