"""A campaign: its tables, its settings and its items."""

from functools import cached_property
from typing import Any, NamedTuple

import orjson

from tinyrel.campaign.database import Database
from tinyrel.campaign.guide import Guide
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.schema import Group, Schema

UNTOUCHED = (
    "state = 'open' AND NOT EXISTS (SELECT 1 FROM responses WHERE item = items.id) "
    "AND NOT EXISTS (SELECT 1 FROM leases WHERE item = items.id)"
)
"""The condition for an item that nobody holds or has responded to."""


class Item(NamedTuple):
    """A candidate. Browsers know it by `number`, since an id could hint at the answer."""

    number: int
    candidate: Instance
    group: Group


class Campaign(Database):
    """An open campaign folder. Use it in a `with` block; `create_campaign` makes a new one."""

    KIND = "campaign"
    TABLES = """
    CREATE TABLE items (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE,  -- the candidate's own id
        grp TEXT NOT NULL,
        rank INTEGER NOT NULL,     -- in the starting order
        place INTEGER NOT NULL,    -- among items equally near a decision: below 0 once picked
        chosen TEXT NOT NULL DEFAULT 'order',  -- or 'model', 'random' or 'import'
        first_vote TEXT NOT NULL DEFAULT '',   -- on a model's pick, while it is the only one
        sampled INTEGER NOT NULL,  -- in the share that gets every vote
        state TEXT NOT NULL,       -- an outcome, or 'gold'
        needed INTEGER NOT NULL,   -- votes to ask for now
        label TEXT,                -- with spans: the decision, or a gold item's right answer
        spans TEXT NOT NULL DEFAULT '',
        record BLOB NOT NULL
    );
    CREATE INDEX items_to_ask ON items (grp, first_vote, needed, place) WHERE needed > 0;
    CREATE INDEX picks ON items (place) WHERE place < 0;
    CREATE INDEX items_by_state ON items (state, grp, label, sampled, chosen);
    CREATE TABLE responses (
        id INTEGER PRIMARY KEY,    -- the order of arrival
        item INTEGER NOT NULL REFERENCES items,
        person INTEGER NOT NULL REFERENCES people,
        label TEXT,                -- NULL for a skip
        spans TEXT NOT NULL,
        note TEXT NOT NULL,
        seconds REAL,              -- time on screen
        at REAL NOT NULL,
        UNIQUE (item, person)
    );
    CREATE INDEX responses_by_person ON responses (person, at);
    CREATE INDEX responses_by_answer ON responses (person, label, spans, item, seconds);
    CREATE INDEX skips ON responses (person, item) WHERE label IS NULL;
    CREATE INDEX notes ON responses (at) WHERE note != '';
    CREATE VIEW votes AS SELECT * FROM responses WHERE label IS NOT NULL;
    CREATE TABLE rulings (
        id INTEGER PRIMARY KEY,
        item INTEGER NOT NULL UNIQUE REFERENCES items,
        label TEXT NOT NULL,
        spans TEXT NOT NULL,
        review INTEGER NOT NULL    -- made on an accepted item, and so outranks the quorum
    );
    CREATE TABLE leases (
        id INTEGER PRIMARY KEY,
        item INTEGER NOT NULL,
        person INTEGER NOT NULL,
        expires REAL NOT NULL,
        UNIQUE (item, person)
    );
    """

    @cached_property
    def schema(self) -> Schema:
        return Schema.model_validate(self.meta("schema"))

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
        number: int | None = self.value("SELECT id FROM items WHERE key = ?", candidate_id)
        if number is None:
            raise TinyrelError(f"no candidate in this campaign has the id {candidate_id!r}")
        return number
