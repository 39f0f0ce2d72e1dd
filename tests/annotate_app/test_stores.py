"""Which folder a link leads to, when there are backups and copies about."""

import json
import shutil

import pytest

from tests.campaign.helpers import FORMAT_1, NEG, POS, candidates, write_format_1
from tinyrel.annotate_app.stores import Stores
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.people import invite, revoke
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study, create_study
from tinyrel.errors import TinyrelError

OLD = json.loads((FORMAT_1 / "expected.json").read_bytes())


def create(kind, folder):
    if kind is Campaign:
        return create_campaign(folder, candidates(2), "ab")
    data = candidates(8, label=POS) + candidates(8, label=NEG, start=8)
    return create_study(folder, data, "ab", shots=1, episodes=1)


def back_up(kind, folder, copy):
    with kind(folder) as store:
        store.back_up(copy)


def copy_by_hand(_, folder, copy):
    shutil.copytree(folder, copy)


def folder_of(stores, token):
    with stores.visit(token) as visitor:
        return visitor and visitor[0].folder


def served(token, *folders):
    with Stores(folders) as stores:
        return folder_of(stores, token)


@pytest.mark.parametrize("copy", [back_up, copy_by_hand])
@pytest.mark.parametrize("kind", [Campaign, Study])
def test_the_live_folder_is_served_and_its_copies_are_named(tmp_path, caplog, kind, copy):
    live, first, last = (tmp_path / "all" / name for name in ("live", "a", "z"))
    tokens = create(kind, live)
    for folder in (first, last, tmp_path / "backups" / "live"):
        copy(kind, live, folder)
    with kind(live) as store:
        revoke(store, "b")
    for folders in ([live.parent], [first, live, last], [tmp_path / "backups", live]):
        with Stores(folders) as stores:
            assert (folder_of(stores, tokens["a"]), folder_of(stores, tokens["b"])) == (live, None)
            assert stores.listing() == f"{kind.KIND} {live}"
    assert f"Not serving {first}: it is a copy of {live}." in caplog.text
    with pytest.raises(TinyrelError, match="nothing to serve but copies"):
        Stores([tmp_path / "backups"])


@pytest.mark.parametrize(("kind", "name"), [(Campaign, "diet"), (Study, "people")])
def test_a_backup_of_format_1_is_neither_served_nor_upgraded(tmp_path, kind, name):
    live, backup = (write_format_1(kind, tmp_path / folder) for folder in (name, "backup"))
    before = kind.file_in(backup).read_bytes()
    for _ in ("before the upgrade", "after it"):
        assert served(OLD[kind.KIND]["tokens"]["a"], tmp_path) == live
    assert kind.file_in(backup).read_bytes() == before


@pytest.mark.parametrize(("names", "changed"), [(("diet", "copy"), "copy"), (("x", "y"), "x")])
def test_nothing_is_guessed_between_unmarked_copies(tmp_path, names, changed):
    for name in names:
        write_format_1(Campaign, tmp_path / name)
    with Campaign(tmp_path / changed) as campaign:
        invite(campaign, ["newcomer"])
    with pytest.raises(TinyrelError, match="not clear which is the live one"):
        Stores([tmp_path])
    assert served(OLD["campaign"]["tokens"]["a"], tmp_path / changed) == tmp_path / changed


def test_a_damaged_live_folder_is_not_replaced_by_its_copy(tmp_path):
    for name in ("diet", "backup"):
        write_format_1(Campaign, tmp_path / name)
    Campaign.file_in(tmp_path / "diet").write_text("damaged" * 99)
    with pytest.raises(TinyrelError, match=r"diet.campaign\.sqlite: cannot be read"):
        Stores([tmp_path])


def test_a_moved_folder_is_live_and_a_backup_only_once_it_is_asked_for(tmp_path, caplog):
    live, moved, backup = (tmp_path / name for name in ("live", "moved", "backup"))
    token = create(Campaign, live)["a"]
    back_up(Campaign, live, backup)
    assert served(token, backup) == backup
    assert f"{backup} is a copy of {live}. Votes cast now" in caplog.text
    assert served(token, tmp_path) == live
    live.rename(moved)
    assert served(token, tmp_path) == moved
    shutil.rmtree(moved)
    with pytest.raises(TinyrelError, match="nothing to serve but copies"):
        Stores([tmp_path])
    assert served(token, backup) == served(token, tmp_path) == backup


def test_a_restored_folder_takes_the_place_of_the_one_moved_aside(tmp_path):
    live = tmp_path / "live"
    token = create(Campaign, live)["a"]
    back_up(Campaign, live, tmp_path / "backup")
    with Campaign(live) as campaign:
        revoke(campaign, "a")
    live.rename(tmp_path / "aside")
    Campaign.restore(tmp_path / "backup", live)
    assert served(token, tmp_path) == live


def test_what_is_created_while_serving_works_at_once_and_a_new_backup_does_not(tmp_path):
    tokens = create(Campaign, tmp_path / "live")
    with Stores([tmp_path]) as stores:
        campaigns = stores.campaigns
        back_up(Campaign, tmp_path / "live", tmp_path / "backup")
        with Campaign(tmp_path / "live") as campaign:
            revoke(campaign, "b")
        (tmp_path / "junk").mkdir()
        Campaign.file_in(tmp_path / "junk").touch()
        assert folder_of(stores, tokens["b"]) is None
        for kind in (Campaign, Study):
            token = create(kind, tmp_path / kind.KIND)["a"]
            assert folder_of(stores, token) == tmp_path / kind.KIND
        assert campaigns == [tmp_path / "live", tmp_path / "campaign"]


def test_no_vote_goes_into_a_deleted_folder(tmp_path):
    folder = tmp_path / "live"
    old = create(Campaign, folder)["a"]
    with Stores([folder]) as stores:
        shutil.rmtree(folder)
        new = create(Campaign, folder)["a"]
        assert (folder_of(stores, old), folder_of(stores, new)) == (None, folder)
