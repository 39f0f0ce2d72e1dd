import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from tests.campaign.helpers import (
    CAUSE,
    NEG,
    POS,
    candidate,
    candidates,
    hand,
    vote,
    vote_in_turn,
)
from tinyrel.campaign.adjudication import review, reviews
from tinyrel.campaign.candidates import add_candidates, import_candidates
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.gold import change_gold, gold_checks, remove_gold
from tinyrel.campaign.migrations import campaign_1_tables, common_1_tables
from tinyrel.campaign.people import find_person, split_names
from tinyrel.campaign.status import campaign_status
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import export_history
from tinyrel.campaign.votes import cast_vote
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.schema import default_schema


def turned(instance, **changes):
    return replace(instance, head=instance.tail, tail=instance.head, **changes)


def gold_score(campaign):
    first = campaign_status(campaign).annotators[0]
    return first.gold_right, first.gold_seen


def test_a_pair_enters_once_whatever_its_id(start):
    campaign = start([candidate(0), replace(candidate(0), id="copy"), candidate(1)])
    typed = replace(candidate(1), head=Span(0, 2, "贫血", "disease"), group=None, label=POS)
    again = [replace(candidate(0), id=""), replace(candidate(0), id=""), turned(typed, id="x")]
    assert add_candidates(campaign, [*again, candidate(2)]) == 1
    assert sorted(hand(campaign, "a")) == ["c0", "c1", "c2"]
    assert [campaign.number_of(id) for id in ("copy", "x")] == [1, 2]
    with pytest.raises(TinyrelError, match="another candidate"):
        add_candidates(campaign, [replace(candidate(3), id="copy")])


@pytest.mark.parametrize("reorder", [replace, turned])
def test_a_pair_is_never_both_a_gold_check_and_a_candidate(start, reorder):
    campaign = start([candidate(0, "D-D")])
    with pytest.raises(TinyrelError, match="being labelled as c0"):
        add_candidates(campaign, [reorder(candidate(0, "D-D", CAUSE), id="g")], gold=True)
    add_candidates(campaign, [candidate(1, "D-D", CAUSE)], gold=True)
    assert add_candidates(campaign, [reorder(candidate(1, "D-D"), id="x")]) == 0
    assert (campaign_status(campaign).open, len(gold_checks(campaign))) == (1, 1)


def test_a_group_is_corrected_until_someone_votes(start):
    campaign = start(candidates(2))
    vote(campaign, "a", "c0", POS)
    vote(campaign, "a", "c1", None, note="the wrong group")
    assert add_candidates(campaign, [replace(candidate(1, "D-U"), id="")]) == 0
    assert campaign_status(campaign).open_by_group == {"D-F": 1, "D-U": 1}
    assert hand(campaign, "a") == ["c1"]
    with pytest.raises(TinyrelError, match=r"c0 .* votes in the group D-F"):
        add_candidates(campaign, [candidate(5), candidate(0, "D-U")])
    assert campaign_status(campaign).open == 2


def test_a_corrected_gold_check_rescores_those_who_saw_it(start):
    campaign = start()
    add_candidates(campaign, [candidate(9, label=POS)], gold=True)
    vote(campaign, "a", "c9", NEG)
    assert gold_score(campaign) == (0, 1)
    assert add_candidates(campaign, [replace(candidate(9, label=NEG), id="")], gold=True) == 0
    assert gold_score(campaign) == (1, 1)
    assert change_gold(campaign, campaign.number_of("c9"), "有益")
    [check] = gold_checks(campaign)
    assert (check.instance.label, check.right, check.seen) == (POS, 0, 1)
    assert campaign.item(check.number).candidate.label is None
    rows = [candidate(8, label=POS), replace(candidate(8, label=NEG), id="x")]
    with pytest.raises(TinyrelError, match="repeats the gold check c8 with another answer"):
        add_candidates(campaign, rows, gold=True)


def test_a_gold_check_given_the_other_way_round_corrects_the_direction(start):
    campaign, check = start(), candidate(9, "D-D", CAUSE)
    add_candidates(campaign, [check], gold=True)
    add_candidates(campaign, [turned(check, id="")], gold=True)
    vote(campaign, "a", "c9", CAUSE, offsets=(8, 10, 0, 2))
    assert [c.instance.head.text for c in gold_checks(campaign)] == ["菠菜"]
    assert gold_score(campaign) == (1, 1)


def test_a_removed_gold_check_leaves_only_its_history(start, tmp_path):
    campaign = start()
    add_candidates(campaign, [candidate(9, label=POS)], gold=True)
    vote(campaign, "a", "c9", NEG)
    number = campaign.number_of("c9")
    with pytest.raises(TinyrelError, match="c0 is not a gold check"):
        remove_gold(campaign, [number, 1])
    remove_gold(campaign, [number])
    assert (gold_score(campaign), campaign_status(campaign).votes) == ((0, 0), 0)
    export_history(campaign, tmp_path / "history.csv")
    assert f"c9: {NEG}" in (tmp_path / "history.csv").read_text("utf-8")
    assert add_candidates(campaign, [candidate(9)]) == 1
    with pytest.raises(TinyrelError, match="no item"):
        cast_vote(campaign, find_person(campaign, "b"), number, POS)
    assert len(hand(campaign, "a")) == 6


def test_a_file_may_give_titles_for_gold_and_any_label_for_candidates(start, tmp_path):
    campaign, path = start([]), tmp_path / "rows.csv"
    path.write_text("text,head,tail,group,label\nab,a,b,D-F,Positive\ncd,c,d,D-F,maybe\n")
    with pytest.raises(TinyrelError, match=r"rows.csv, line 3: .*'maybe' is not a label of D-F"):
        import_candidates(campaign, path, gold=True)
    assert import_candidates(campaign, path).added == 2
    path.write_text("text,head,tail,group,label\nef,e,f,D-F,Positive\ngh,g,h,D-F,reject\n")
    assert import_candidates(campaign, path, gold=True).added == 2
    assert [check.instance.label for check in gold_checks(campaign)] == [POS, "reject"]


def test_dicts_frames_and_datasets_are_taken_with_their_own_fields(start):
    import datasets
    import pandas as pd

    rows = [instance.to_dict() | {"chosen_by": "model"} for instance in candidates(3)]
    campaign = start(rows[:1])
    assert add_candidates(campaign, pd.DataFrame(rows[:2])) == 1
    assert add_candidates(campaign, datasets.Dataset.from_list(rows)) == 1
    assert [campaign.item(n).candidate.extra["chosen_by"] for n in (1, 2, 3)] == ["model"] * 3


def test_a_schema_leaves_a_query_alone_if_its_types_are_the_wrong_way_round():
    food, disease = Span(0, 1, "a", "food"), Span(1, 2, "b", "disease")
    query = Instance(text="ab", head=food, tail=disease)
    assert default_schema().group_of(query).name == "D-F"
    assert default_schema().complete(query) == query
    assert default_schema().complete(turned(query)).group == "D-F"


def test_the_commands_list_change_and_remove_gold_checks_and_reviews(start, tinyrel):
    campaign = start()
    add_candidates(campaign, candidates(2, label=POS, start=8), gold=True)
    tinyrel("campaign", "change-gold", "campaign", "c8", "negative")
    tinyrel("campaign", "remove-gold", "campaign", "c9")
    _, row = tinyrel("campaign", "gold", "campaign").stdout.splitlines()
    assert row.split("\t")[:5] == ["c8", NEG, "0", "0", "贫血"]
    vote_in_turn(campaign, "c0", POS, POS, POS)
    tinyrel("campaign", "review", "campaign", "c0", "negative")
    [review] = json.loads(tinyrel("campaign", "reviews", "campaign", "--json").stdout)
    assert (review["before"], review["label"]) == (POS, NEG)
    tinyrel("campaign", "undo-review", "campaign", "c0")
    assert [instance.label for instance in export_dataset(campaign.folder).instances] == [POS]


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("eve; fay；gus|hal\tida\r\njo", ["eve", "fay", "gus", "hal", "ida", "jo"]),
        ("Eve Adams", ["Eve Adams"]),
        ("张三 李四\u3000王小五", ["张三", "李四", "王小五"]),
        ("张 三", ["张 三"]),
        (" ", []),
    ],
)
def test_names_are_split_at_any_usual_separator(typed, names):
    assert split_names(typed) == names


def test_a_format_1_campaign_keeps_its_doubles_and_its_reviews(start):
    newest = start(candidates(3))
    for key in ("c0", "c1", "c2"):
        vote_in_turn(newest, key, POS, POS, POS)
    for number, label in ((2, POS), (3, NEG)):
        review(newest, find_person(newest, "lead"), number, label)
    # The same rows in the tables of format 1, where c1 is a double of c0.
    (folder := newest.folder.with_name("old")).mkdir()
    with closing(sqlite3.connect(Campaign.file_in(folder))) as sql, sql:
        sql.executescript(f"{common_1_tables.SQL} {campaign_1_tables.SQL} PRAGMA user_version = 1")
        sql.execute("ATTACH ? AS newest", (str(Campaign.file_in(newest.folder)),))
        for table in ("meta", "people", "items", "responses", "rulings"):
            columns = ", ".join(row[1] for row in sql.execute(f"PRAGMA main.table_info({table})"))
            sql.execute(f"INSERT INTO main.{table} SELECT {columns} FROM newest.{table}")
        sql.execute("UPDATE main.meta SET value = ? WHERE key = 'settings'", ['{"steer": false}'])
        double = replace(newest.item(1).candidate, id="c1").to_dict()
        sql.execute("UPDATE main.items SET record = ? WHERE id = 2", (json.dumps(double),))
    with Campaign(folder) as campaign:
        assert [instance.id for instance in export_dataset(folder).instances] == ["c0", "c1"]
        assert [(r.before, r.instance.label) for r in reviews(campaign)] == [(POS, NEG), (POS, POS)]
        again = [replace(candidate(0), id=id) for id in ("c1", "c0", "new")]
        assert add_candidates(campaign, again) == 0
        assert [campaign.number_of(id) for id in ("c0", "c1")] == [1, 2]
        vote(campaign, "a", "c1", NEG)
        assert (campaign_status(campaign).open, campaign_status(campaign).adjudicated) == (1, 1)
