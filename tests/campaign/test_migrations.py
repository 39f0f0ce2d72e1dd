import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.campaign.helpers import FORMAT_1, NA, NEG, POS, candidates, hand, vote, write_format_1
from tinyrel.campaign import database
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.desk import Envelope, briefing, sync
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.migrations import migrate, newest_format
from tinyrel.campaign.people import authenticate
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study, create_study
from tinyrel.errors import TinyrelError

EXPECTED = json.loads((FORMAT_1 / "expected.json").read_bytes())
each_kind = pytest.mark.parametrize("kind", [Campaign, Study])


def contents(path):
    with closing(sqlite3.connect(path)) as sql:
        return [*sql.execute("PRAGMA user_version"), *sql.iterdump()]


def definitions(store):
    rows = store.rows("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: sql.split() for name, sql in rows}


@each_kind
def test_an_upgrade_keeps_every_stored_value_and_a_copy(kind, tmp_path):
    folder = write_format_1(kind, tmp_path / "old")
    before = contents(kind.file_in(folder))
    kept = folder / f"{kind.KIND}.format-1.sqlite"
    with kind(folder) as store, closing(sqlite3.connect(kept)) as old:
        assert store.value("PRAGMA user_version") == newest_format(kind.KIND) > 1
        for (table,) in old.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            # Format 2 rewords the settings, and shuffles the order of work on purpose.
            names = [column[1] for column in old.execute(f"PRAGMA table_info({table})")]
            columns = ", ".join(name for name in names if name not in ("rank", "place"))
            condition = "key != 'settings'" if table == "meta" else "TRUE"
            query = f"SELECT {columns} FROM {table} WHERE {condition}"
            assert set(old.execute(query)) <= set(store.rows(query)), table
    assert contents(kept) == before
    assert set(folder.iterdir()) == {kept, kind.file_in(folder)}


def test_new_and_upgraded_stores_have_the_same_tables(tmp_path):
    create_campaign(tmp_path / "new", [], "a")
    data = candidates(8, label=POS) + candidates(8, label=NEG, start=8)
    create_study(tmp_path / "new", data, "a", shots=1, episodes=1)
    for kind in (Campaign, Study):
        with kind(write_format_1(kind, tmp_path / kind.KIND)) as old, kind(tmp_path / "new") as new:
            assert definitions(old) == definitions(new)


def test_an_upgraded_campaign_says_the_same_and_work_goes_on(tmp_path):
    expected = EXPECTED["campaign"]
    folder = write_format_1(Campaign, tmp_path / "diet")
    assert [i.to_dict() for i in export_dataset(folder, True).instances] == expected["dataset"]
    with Campaign(folder) as campaign:
        assert expected["counts"].items() <= vars(campaign_status(campaign)).items()
        assert (campaign.settings.target, campaign.settings.full_share) == (50, 0.2)
        assert authenticate(campaign, expected["tokens"]["lead"]).lead
        assert authenticate(campaign, expected["tokens"]["e"]) is None
        assert "c8" in hand(campaign, "b")
        for name in "bc":
            vote(campaign, name, "c8", NA)
        assert campaign_status(campaign).accepted == expected["counts"]["accepted"] + 1


@pytest.mark.parametrize(
    ("kind", "name", "sent", "unsent", "query", "stored"),
    [
        (Campaign, "a", (9, POS), (10, NEG), "SELECT item, label FROM votes", {(9, NA), (10, NEG)}),
        (Study, "b", (1, "2"), (2, "2"), "SELECT question, choice FROM answers", {(1, 0), (2, 1)}),
    ],
)
def test_a_browsers_outbox_is_delivered_once(tmp_path, kind, name, sent, unsent, query, stored):
    with kind(write_format_1(kind, tmp_path / "old")) as store:
        person = authenticate(store, EXPECTED[kind.KIND]["tokens"][name])
        assert briefing(store, person)["outbox"] == f"{store.meta('uid')}-{person.id}"
        events = [
            Envelope(id=event, kind="vote", item=item, label=label)
            for event, (item, label) in {"sent": sent, "unsent": unsent}.items()
        ]
        assert sync(store, person, events)["refused"] == []
        assert stored <= set(store.rows(f"{query} WHERE person = ?", person.id))


@each_kind
def test_an_upgrade_that_fails_changes_nothing(kind, tmp_path, monkeypatch):
    def migrate_then_fail(sql, name):
        migrate(sql, name)
        raise sqlite3.OperationalError("database or disk is full")

    folder = write_format_1(kind, tmp_path / "old")
    before = contents(kind.file_in(folder))
    monkeypatch.setattr(database, "migrate", migrate_then_fail)
    with pytest.raises(TinyrelError, match="disk is full"):
        kind(folder)
    assert contents(kind.file_in(folder)) == before
    monkeypatch.undo()
    kind(folder).close()


def test_of_several_that_open_at_once_only_one_upgrades(tmp_path, monkeypatch):
    folder = write_format_1(Campaign, tmp_path / "old")
    before = contents(Campaign.file_in(folder))
    all_saw_the_old_format, upgrade = threading.Barrier(4), Campaign._upgrade

    def upgrade_together(campaign):
        all_saw_the_old_format.wait()
        upgrade(campaign)

    monkeypatch.setattr(Campaign, "_upgrade", upgrade_together)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Campaign(folder).close(), range(4)))
    assert contents(folder / "campaign.format-1.sqlite") == before
