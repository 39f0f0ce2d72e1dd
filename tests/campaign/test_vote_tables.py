import csv
import json
from dataclasses import replace

import pytest

from tests.campaign.helpers import (
    CAUSE,
    FORMAT_1,
    NA,
    NEG,
    POS,
    candidate,
    candidates,
    vote,
    vote_in_turn,
    write_format_1,
)
from tinyrel.campaign.adjudication import settle
from tinyrel.campaign.candidates import add_candidates
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import add_person, find_person
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import ImportReport, export_history, export_votes, import_votes
from tinyrel.campaign.votes import retract
from tinyrel.cli.campaign_tables import print_status
from tinyrel.errors import TinyrelError
from tinyrel.formats import write_instances
from tinyrel.instance import Span


@pytest.fixture
def table(tmp_path):
    def write(*lines, encoding="utf-8", header="annotator,id,label"):
        path = tmp_path / "votes.csv"
        path.write_text("\n".join([header, *lines]), encoding)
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
        (f"b,,{POS}", "id is empty"),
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
    assert rebuilt.to_dict() == original.to_dict()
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


def test_names_match_offsets_and_skips_are_exported_with_their_notes(start, tmp_path):
    campaign = start(candidates(1, "D-D"))
    vote(campaign, "a", "c0", CAUSE)
    vote(campaign, "b", "c0", CAUSE, offsets=(8, 10, 0, 4))
    vote(campaign, "c", "c0", None, note="看不懂")
    export_votes(campaign, path := tmp_path / "out.csv")
    assert [(r["label"], r["head"], r["tail"], r["head_start"], r["note"]) for r in read(path)] == [
        (CAUSE, "贫血", "菠菜", "", ""),
        (CAUSE, "菠菜", "贫血的人", "8", ""),
        ("skip", "贫血", "菠菜", "", "看不懂"),
    ]
    assert import_votes(campaign, path) == ImportReport(0, 0, 2)
    vote(campaign, "c", "c0", CAUSE)
    report = import_votes(campaign, path, replace=True)
    assert (report.skips, sum(report.skipped.values())) == (0, 1)
    assert campaign_status(campaign).votes == 3


def outcomes(campaign):
    """Everything about the items that have responses or rulings, whatever their ids."""
    items = campaign.rows(
        "SELECT identity, state, items.label, items.spans, needed, chosen, sampled, "
        "rulings.label, review, accepted_label FROM items LEFT JOIN rulings ON item = items.id "
        "WHERE state != 'gold' AND (rulings.id OR items.id IN (SELECT item FROM responses))"
    )
    responses = campaign.rows(
        "SELECT identity, name, simulated, responses.label, responses.spans, note FROM responses "
        "JOIN items ON items.id = item JOIN people ON people.id = person WHERE state != 'gold'"
    )
    return set(items), set(responses)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_how_items_were_chosen_and_settled_survives_even_new_ids(start, tmp_path, suffix):
    with Campaign(write_format_1(Campaign, tmp_path / "old")) as first:
        settle(first, find_person(first, "lead"), first.number_of("c10"), NEG)
        add_person(first, "sixth", simulated=True)
        vote_in_turn(first, "c11", POS, POS, NEG, NEG, NA)
        vote(first, "sixth", "c11", POS)
        export_votes(first, path := tmp_path / f"out{suffix}")
        pairs = [first.item(number).candidate for number in range(1, 13)]
        # Every id is in use here too, but for another sentence.
        second = start([replace(p, id=f"c{12 - n}") for n, p in enumerate(pairs)], full_share=0.5)
        report = import_votes(second, path, add_annotators=True)
        assert outcomes(second) == outcomes(first)
        assert (report.added, report.skips, report.rulings) == (28, 1, 4)
        assert [("gold" in why, count) for why, count in report.skipped.items()] == [(True, 2)]
        for campaign in (first, second):
            again = import_votes(campaign, path)
            assert (again.added, again.replaced, again.skips, again.rulings) == (0, 0, 0, 0)


def test_an_export_of_the_first_release_imports(start):
    campaign = start([*candidates(11, start=1), candidate(12, "D-D")])
    assert import_votes(campaign, FORMAT_1 / "votes.csv").added == 22
    chosen = {i.id: i.extra["chosen_by"] for i in export_dataset(campaign.folder).instances}
    assert chosen == {"c1": "model", "c2": "random", "c5": "order", "c12": "order"}


def test_an_item_counts_as_imported_unless_the_file_or_the_campaign_knows_better(start, table):
    campaign = start()
    vote(campaign, "b", "c3", POS)
    said = ["", "Ｍodel.", "the boss", "model"]
    lines = [f"a,c{n},{POS},{chosen}" for n, chosen in enumerate(said)]
    report = import_votes(campaign, table(*lines, header="annotator,id,label,chosen_by"))
    assert list(report.skipped.values()) == [1]
    chosen = [row[0] for row in campaign.rows("SELECT chosen FROM items ORDER BY id")]
    assert chosen == ["import", "model", "import", "order", "order"]


def test_a_different_ruling_is_replaced_only_when_asked(start, table):
    campaign = start()
    settle(campaign, find_person(campaign, "lead"), 1, POS)
    path = table(f",c0,,settled,{NEG}", header="annotator,id,label,ruling_kind,ruling")
    with pytest.raises(TinyrelError, match="different ruling"):
        import_votes(campaign, path)
    assert import_votes(campaign, path, replace=True).rulings == 1
    assert [i.label for i in export_dataset(campaign.folder, True).instances] == [NEG]


TEXT = candidate(1).text
OTHER_PAIR = replace(candidate(1), id="other pair", head=Span(0, 4, "贫血的人"))
MENTIONS = "annotator,label,id,text,head,tail,head_start,head_end,tail_start,tail_end"


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (candidate(1).identity, "c1"),
        ("again", "c1"),
        (f",{TEXT},贫血,菠菜", "c1"),
        (f"unknown,{TEXT},,,0,4,8,10", "other pair"),
        (f"c0,{TEXT},,,0,2,8,10", "c1"),
        (f"c1,{TEXT},,,0,4,8,10", "c1"),
        ("c1,【贫血】的人可以多吃【菠菜】 第1句", "c1"),
    ],
)
def test_a_row_finds_its_item_by_id_or_by_text_and_mentions(start, table, cells, meant):
    campaign = start([*candidates(2), OTHER_PAIR])
    add_candidates(campaign, [replace(candidate(1), id="again")])
    import_votes(campaign, table(f"a,{POS},{cells}", header=MENTIONS))
    assert campaign.rows("SELECT item FROM votes") == [(campaign.number_of(meant),)]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(f",{TEXT}", "matches 2 candidates"), ("c1,另一句话。", "belongs to another text")],
)
def test_a_row_that_could_mean_another_item_is_refused(start, table, cells, cause):
    campaign = start([candidate(1), OTHER_PAIR])
    with pytest.raises(TinyrelError, match=f"line 2: .*{cause}"):
        import_votes(campaign, table(f"a,{POS},{cells}", header=MENTIONS))


def test_of_votes_on_a_pair_that_the_source_repeats_the_first_count(start, table):
    campaign = start([candidate(0), replace(candidate(0), id="again")], names="abcdef")
    path = table(*(f"{n},c0,{POS}" for n in "abc"), *(f"{n},again,{NEG}" for n in "cdef"))
    for added in (5, 0):
        report = import_votes(campaign, path)
        assert (report.added, list(report.skipped.values())) == (added, [2])
    assert [i.label for i in export_dataset(campaign.folder).instances] == [POS]
