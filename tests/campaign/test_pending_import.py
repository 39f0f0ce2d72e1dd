"""A large import lets others save between its turns, and is still all or nothing."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.campaign.helpers import NEG, POS, candidates, vote
from tinyrel.campaign import pending_import
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.gold import remove_gold
from tinyrel.campaign.people import everyone
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.errors import TinyrelError

ITEMS = 250
# Exits with no cleaning up, just before it would recount the item with the given number.
DIE_MIDWAY = """
import os, sys
from tinyrel.campaign import pending_import, store, vote_tables
recount = pending_import.recount
def recount_or_die(campaign, number):
    if number == int(sys.argv[3]):
        os._exit(9)
    recount(campaign, number)
pending_import.recount, pending_import._TURN_SECONDS = recount_or_die, 0
vote_tables.import_votes(store.Campaign(sys.argv[1]), sys.argv[2], add_annotators=True)
"""


@pytest.fixture
def table(tmp_path):
    lines = [f"{name},c{number},{POS}" for name in "abc" for number in range(ITEMS)]
    (path := tmp_path / "votes.csv").write_text("\n".join(["annotator,id,label", *lines]))
    return path


@pytest.fixture
def in_first_pause(monkeypatch):
    """Do something after an import's first turn, which is made to cover one part."""

    def schedule(action):
        waiting = [action]
        monkeypatch.setattr(pending_import, "_TURN_SECONDS", 0)
        monkeypatch.setattr(
            pending_import, "_let_others_write", lambda *_: waiting and waiting.pop()()
        )

    return schedule


@pytest.mark.parametrize(("dies_at", "accepted"), [(50, 0), (150, ITEMS)])
@pytest.mark.parametrize("next_user", ["opens it", "had it open"])
def test_a_killed_import_is_all_or_nothing(start, table, dies_at, accepted, next_user):
    campaign = start(candidates(ITEMS), names="ab")
    killed = subprocess.run(
        [sys.executable, "-c", DIE_MIDWAY, campaign.folder, table, str(dies_at)]
    )
    assert killed.returncode == 9
    if next_user == "opens it":
        Campaign(campaign.folder).close()
        assert campaign.value("SELECT count(*) FROM votes") == 3 * accepted
    status = campaign_status(campaign)
    assert (status.accepted, status.votes) == (accepted, 3 * accepted)
    assert ("c" in [person.name for person in everyone(campaign)]) == bool(accepted)


def test_what_people_do_during_an_import_stands(start, table, in_first_pause):
    campaign = start(candidates(ITEMS - 1))
    add_candidates(campaign, candidates(1, label=POS, start=ITEMS - 1), gold=True)

    def act():
        with Campaign(campaign.folder) as other:
            assert other.has_pending_import()
            for key in ("c0", "c200"):
                vote(other, "a", key, NEG)
            remove_gold(other, [ITEMS])

    in_first_pause(act)
    import_votes(campaign, table)
    status = campaign_status(campaign)
    assert (status.accepted, status.open, status.votes) == (ITEMS - 3, 2, 3 * (ITEMS - 1))


def test_a_reader_a_backup_and_a_second_import_each_see_all_of_it(
    start, table, in_first_pause, tmp_path
):
    campaign = start(candidates(ITEMS))
    (clash := tmp_path / "clash.csv").write_text(f"annotator,id,label\na,c240,{NEG}")
    started = []

    def with_own_connection(call, *arguments):
        with Campaign(campaign.folder) as other:
            return call(other, *arguments)

    def act():
        started.append(pool.submit(with_own_connection, campaign_status))
        started.append(pool.submit(with_own_connection, import_votes, clash))
        with_own_connection(Campaign.back_up, tmp_path / "backup")

    in_first_pause(act)
    with ThreadPoolExecutor(2) as pool:
        import_votes(campaign, table)
    assert started[0].result().accepted == ITEMS
    with pytest.raises(TinyrelError, match="already has a different vote"):
        started[1].result()
    with Campaign(tmp_path / "backup") as backup:
        assert campaign_status(backup).accepted == ITEMS
