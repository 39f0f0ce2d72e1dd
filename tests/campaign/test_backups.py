import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.campaign.helpers import NEG, POS, candidates, vote_in_turn, write_format_1
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import authenticate
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study
from tinyrel.errors import TinyrelError


def accepted(folder):
    return [instance.id for instance in export_dataset(folder).instances]


def files_in(folder):
    return sorted(folder.rglob("*"))


def test_a_backup_of_a_live_campaign_is_a_campaign_and_can_be_restored(start, tmp_path, tinyrel):
    campaign = start()
    vote_in_turn(campaign, "c0", POS, POS, POS)
    campaign.back_up(tmp_path / "copy")
    vote_in_turn(campaign, "c1", NEG, NEG, NEG)
    assert accepted(tmp_path / "copy") == ["c0"]
    with pytest.raises(TinyrelError, match="already holds a campaign"):
        Campaign.restore(tmp_path / "copy", campaign.folder)
    tinyrel("campaign", "restore", "copy", "again")
    assert accepted(tmp_path / "again") == ["c0"]
    with Campaign(tmp_path / "again") as restored:
        assert authenticate(restored, campaign.tokens["a"]).name == "a"


def test_restoring_leaves_an_old_backup_as_it_is_and_refuses_the_other_kind(tmp_path):
    file = Study.file_in(write_format_1(Study, tmp_path / "old"))
    before = file.read_bytes()
    Study.restore(file, tmp_path / "new")
    with Study(tmp_path / "new") as study:
        assert study.value("SELECT count(*) FROM answers") > 0
    with pytest.raises(TinyrelError, match="not a campaign file"):
        Campaign.restore(file, tmp_path / "wrong")
    assert file.read_bytes() == before
    assert files_in(tmp_path) == [
        tmp_path / "new",
        Study.file_in(tmp_path / "new"),
        file.parent,
        file,
    ]


def test_a_restored_file_never_meets_the_log_of_a_deleted_one(start, tmp_path):
    start().back_up(tmp_path / "copy")
    (tmp_path / "crashed").mkdir()
    (tmp_path / "crashed" / "campaign.sqlite-wal").write_bytes(b"newer pages")
    with pytest.raises(TinyrelError, match="left from an earlier file"):
        Campaign.restore(tmp_path / "copy", tmp_path / "crashed")


@pytest.mark.parametrize("table", ["items", "responses_by_person"])
def test_a_damaged_campaign_gives_no_backup(start, tmp_path, table):
    campaign = start()
    vote_in_turn(campaign, "c0", POS, POS, POS)
    page = campaign.value("SELECT rootpage FROM sqlite_master WHERE name = ?", table)
    size = campaign.value("PRAGMA page_size")
    campaign.close()
    with Campaign.file_in(campaign.folder).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    before = files_in(tmp_path)
    with pytest.raises(TinyrelError, match="damaged"), Campaign(campaign.folder) as damaged:
        damaged.back_up(tmp_path / "backups" / "monday")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize(
    "arguments", [["backup", "campaign", "new/copy"], ["create", "new", "--annotators=a"]]
)
def test_a_full_disk_gives_a_message_and_leaves_nothing(start, tmp_path, arguments):
    resource = pytest.importorskip("resource")
    start().close()
    before = files_in(tmp_path)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "tinyrel", "campaign", *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
    )
    [message] = done.stderr.splitlines()
    assert done.returncode == 1 and message.startswith("Error: new") and "disk is full" in message
    assert files_in(tmp_path) == before


def test_of_two_creates_of_one_folder_only_one_succeeds(tmp_path):
    both_have_begun = threading.Barrier(2)

    def slow_candidates():
        both_have_begun.wait()
        yield from candidates(2)

    with ThreadPoolExecutor(2) as pool:
        tries = [pool.submit(create_campaign, tmp_path / "k", slow_candidates(), n) for n in "ab"]
    won, lost = sorted(tries, key=lambda done: done.exception() is not None)
    assert "already holds a campaign" in str(lost.exception())
    with Campaign(tmp_path / "k") as campaign:
        assert authenticate(campaign, won.result()["lead"])
    assert files_in(tmp_path) == [tmp_path / "k", Campaign.file_in(tmp_path / "k")]


def test_later_links_have_the_address_that_was_given_last(tmp_path, tinyrel):
    tinyrel("campaign", "create", "k", "--annotators=a", "--url=https://one.test")
    assert "https://one.test/?key=" in tinyrel("campaign", "invite", "k", "b").stdout
    tinyrel("campaign", "link", "k", "a", "--url=https://two.test")
    with Campaign(tmp_path / "k") as campaign:
        assert campaign.meta("url") == "https://two.test"
