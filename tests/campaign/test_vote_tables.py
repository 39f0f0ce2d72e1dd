import csv
import json
from dataclasses import replace

import pytest

from tests.campaign.helpers import CAUSE, NA, NEG, POS, candidate, candidates, vote
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import find_person
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.vote_tables import ImportReport, export_history, export_votes, import_votes
from tinyrel.campaign.votes import retract
from tinyrel.cli.campaign_tables import print_status
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances


@pytest.fixture
def table(tmp_path):
    def write(*lines, encoding="utf-8"):
        path = tmp_path / "votes.csv"
        path.write_text("\n".join(["annotator,id,label", *lines]), encoding)
        return path

    return write


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_votes_past_a_decision_import_and_a_second_import_changes_nothing(start, table):
    campaign = start()
    path = table(*(f"{name},c0,{POS}" for name in "abcd"), "e,c0,reject")
    assert import_votes(campaign, path) == ImportReport(5, 0, 0)
    before = list(campaign.sql.iterdump())
    assert import_votes(campaign, path) == ImportReport(0, 0, 5)
    assert list(campaign.sql.iterdump()) == before
    assert (campaign_status(campaign).accepted, campaign_status(campaign).votes) == (1, 5)


def test_the_card_does_not_call_imported_votes_blind(start, table):
    campaign = start()
    assert "Votes were blind" in export_dataset(campaign.folder).facts["Annotators"]
    import_votes(campaign, table(f"a,c0,{POS}"))
    stated = " ".join(export_dataset(campaign.folder).facts.values())
    assert "imported" in stated
    assert "Votes were blind" not in stated


def test_confused_labels_are_printed_with_their_group(start, table, capsys):
    campaign = start()
    import_votes(campaign, table(f"a,c0,{POS}", "b,c0,reject"))
    print_status(campaign_status(campaign))
    assert "D-F" in capsys.readouterr().out.partition("Most confused")[2]


def test_labels_and_names_as_people_type_them(start, table):
    campaign = start([replace(candidate(0), id="001")])
    import_votes(
        campaign, table("A ,001,NA", "b,001,无关系", f"c,001,{NA.lower()}", encoding="gbk")
    )
    assert [i.label for i in export_dataset(campaign.folder).instances] == [NA]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"zed,c0,{POS}", "not among the annotators"),
        (f"lead,c0,{POS}", "cannot vote"),
        (f"b,c99,{POS}", "no candidate"),
        (f"b,c0,{CAUSE}", "not a label of D-F"),
        ("b,c0,", "label is empty"),
        (f"a,c0,{NEG}", "two votes"),
    ],
)
def test_one_bad_row_imports_nothing(start, table, line, cause):
    campaign = start()
    with pytest.raises(TinyrelError, match=f"votes.csv, line 3: .*{cause}"):
        import_votes(campaign, table(f"a,c0,{POS}", line))
    assert campaign_status(campaign).votes == 0


def test_overwriting_and_newcomers_must_be_asked_for_and_a_sixth_vote_is_refused(start, table):
    campaign = start()
    vote(campaign, "a", "c0", NEG)
    path = table(*(f"{name},c0,{POS}" for name in "abcdz"))
    with pytest.raises(TinyrelError, match="already has a different vote"):
        import_votes(campaign, path, add_annotators=True)
    assert import_votes(campaign, path, add_annotators=True, replace=True) == ImportReport(4, 1, 0)
    with pytest.raises(TinyrelError, match="most votes allowed"):
        import_votes(campaign, table(f"e,c0,{POS}"))


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_exported_votes_rebuild_the_campaign(start, tmp_path, suffix):
    first, second = (start(candidates(2, "D-D"), ["=1+1", "b", "c"], name) for name in "xy")
    for name in ("=1+1", "b", "c"):
        vote(first, name, "c1", CAUSE, offsets=(8, 10, 0, 4), note="=SUM(A1)")
    export_votes(first, path := tmp_path / f"out{suffix}")
    import_votes(second, path)
    [original], [rebuilt] = (export_dataset(one.folder).instances for one in (first, second))
    assert rebuilt.to_dict() == original.to_dict() | {"chosen_by": "import"}
    export_votes(second, path := tmp_path / "again.csv")
    assert (read(path)[0]["annotator"], read(path)[0]["note"]) == ("'=1+1", "'=SUM(A1)")


def test_the_history_keeps_what_was_changed(start, tmp_path):
    campaign = start()
    vote(campaign, "a", "c0", POS)
    vote(campaign, "a", "c0", NEG, note="少吃")
    retract(campaign, find_person(campaign, "a"), 1)
    export_history(campaign, path := tmp_path / "history.csv")
    assert [
        (row["person"], row["action"], row["id"], row["detail"]) for row in read(path)[-3:]
    ] == [
        ("a", "vote", "c0", POS),
        ("a", "vote", "c0", f"{NEG} | 少吃"),
        ("a", "undo", "c0", ""),
    ]


def test_label_studio_results_become_votes_and_empty_ones_are_counted(start, tmp_path, caplog):
    campaign, path = start(), tmp_path / "export.json"
    write_instances([replace(candidates(1)[0], label=POS)], path, "label-studio")
    [task] = json.loads(path.read_bytes())
    done = [task["annotations"][0] | {"completed_by": {"email": name}} for name in "abc"]
    task["annotations"] = [*done, {"completed_by": {"email": "d"}, "result": []}]
    path.write_text(json.dumps([task]))
    report = import_votes(campaign, path)
    [(reason, count)] = report.skipped.items()
    assert (report.added, count) == (3, 1) and "no relation is marked" in reason
    assert [instance.label for instance in export_dataset(campaign.folder).instances] == [POS]
    assert "1 skipped: no relation is marked" in caplog.text
