import gzip
import json
from collections import Counter
from unicodedata import normalize

import pytest

from tests.formats.helpers import reasons, shown
from tinyrel.errors import TinyrelError
from tinyrel.formats import read_instances
from tinyrel.formats.records import MAX_SENTENCE

TEXT = "贫血的人可以多吃菠菜。"
RECORD = {"text": TEXT, "head": {"start": 0, "end": 2}, "tail": {"start": 8, "end": 10}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        [RECORD | {"label": "NA"}, ""],
        [json.dumps([RECORD | {"label": "NA"}], indent=2, ensure_ascii=False)],
        ["NA\t贫血\t菠菜\t[贫血]的人可以多吃[菠菜]。\r", "\r"],
        ["NA\t[贫血]\t[菠菜]\t[贫血]的人可以多吃[菠菜]。\t"],
        [f"贫血\t菠菜\tNA\t{TEXT}"],
        ["head\ttail\tlabel\ttext", f"贫血\t菠菜\tNA\t{TEXT}"],
        ["第一批", "句子;实体1;实体2;关系类型", "【贫血】的人可以多吃菠菜。;贫血;菠菜;NA"],
        ["text,label", "[贫血]的人可以多吃[菠菜]。,NA"],
        ["Text,Head start,Head end,Tail start,Tail end,Label", f"{TEXT},0,2.0,8,1.0E+01,NA"],
        [{"NA": [{"tokens": [*TEXT], "h": ["贫 血", "", [[0, 1]]], "t": ["菠菜", "", [[8, 9]]]}]}],
        [{"text": TEXT, "h": {"pos": [0, 2]}, "t": {"pos": [8, 10]}, "relation": "NA"}],
        [
            {
                "token": ["贫血", "的", "人", "可以", "多", "吃", "菠菜", "。"],
                "h": {"pos": [0, 1]},
                "t": {"pos": [6, 7]},
                "relation": "NA",
            }
        ],
    ],
)
def test_the_format_is_told_from_the_content(read, content, encoding):
    assert read(*content, encoding=encoding)[0] == [(TEXT, (0, "贫血"), (8, "菠菜"), "NA")]


GOOD_LINE = "A\t甲\t乙\t[甲]和[乙]"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([RECORD, "{broken"], "line 2: not valid"),
        ([RECORD, {"text": TEXT}], "line 2: an instance needs"),
        ([RECORD | {"tail": {"start": 7, "end": 9, "text": "菠菜"}}], "line 1: .* is '吃菠'"),
        ([RECORD | {"tail": {"start": 8, "end": 99}}], "mark no part"),
        ([RECORD | {"id": "a"}] * 2, "line 2: the id 'a' is used twice"),
        ([RECORD | {"text": "长" * (MAX_SENTENCE + 1)}], "over the limit of 20,000"),
        ([GOOD_LINE, "A\t甲\t[甲]和[乙]"], "line 2: expected 4 columns"),
        ([GOOD_LINE, "A\t甲\t丙\t[甲]和[乙]"], r"line 2: the sentence must hold \[丙\]"),
        (["A\t甲\t乙\t[甲]和[乙][乙]"], r"\[乙\] just once"),
        (["text,head,tail", "甲和乙和甲,甲,乙"], "line 2: the head '甲' is ambiguous"),
        (["text,head,tail", "甲和乙,甲,丙"], "the tail '丙' is not in the sentence"),
        (["text,head,tail,head_start,head_end", "甲和乙,甲,乙,1,2"], "the text at 1-2 is '和'"),
        (["text,head,tail,head_start", "甲和乙,甲,乙,x"], "head_start must be a whole number"),
        (["text,who,whom,label", "甲和乙,甲,乙,A"], "columns named head and tail"),
        ([{"P1": [{"tokens": ["a"], "h": ["a", "", [[0]]]}]}], "item 1 of P1: .*'t' is missing"),
        ([{"P1": [{"tokens": ["a"], "h": ["a", "", [[4]]]}]}], "no part of a sentence of 1"),
        ([{"P1": [{"tokens": ["a"], "h": ["a"]}]}], "wrong shape"),
        ([{"token": ["a"], "trigger": ["0", "0"]}], "line 1: a position must be .* not '0'"),
        ([{"tokens": ["a"], "trigger": ["a"], "position": [0.0, 1]}], "whole number .* not 0.0"),
        ([{"text": TEXT, "h": {"pos": [0.0, 2]}, "t": {"pos": [8, 10]}}], "whole number"),
        ([{"data": {"id": "t1"}, "annotations": [{"result": []}]}], "'text' is missing"),
        (["text,head,tail", "甲和乙,甲,"], "line 2: the tail is empty"),
        (["text,head,tail", f"{'甲和乙' * MAX_SENTENCE},甲,乙"], "over the limit of 20,000"),
        (["Only some prose."], "needs a header row"),
    ],
)
def test_a_bad_row_names_its_place_and_cause(read, content, message):
    with pytest.raises(TinyrelError, match=message):
        read(*content)


def test_repeated_rows_get_ids_of_their_own(tmp_path):
    (path := tmp_path / "data.jsonl.gz").write_bytes(
        gzip.compress(f"{json.dumps(RECORD)}\n".encode() * 3)
    )
    first, *later = (instance.id for instance in read_instances(path))
    assert later == [f"{first}-2", f"{first}-3"]


def test_brackets_choose_the_mention_and_others_stay(read):
    found, _ = read("A\t糖\t病\t糖[1]多，[病]者忌[糖]", "A\t病\t病\t[病]非[病]")
    assert found == [
        ("糖[1]多，病者忌糖", (9, "糖"), (6, "病"), "A"),
        ("病非病", (0, "病"), (2, "病"), "A"),
    ]


def test_a_name_alone_is_not_found_inside_a_longer_word(read):
    found, _ = read("text,head,tail", "A category of cat food,cat,food")
    assert found[0][1] == (14, "cat")


def test_fewrel_drops_blank_tokens_and_takes_the_first_mention(read):
    tokens = ["Ann", "\n ", "Lee", " ", "met", "Bo", "and", "Bo"]
    row = {"tokens": tokens, "h": ["ann lee", "Q", [[0, 1, 2]]], "t": ["bo", "Q", [[5], [7]]]}
    assert read({"P1": [row]})[0] == [("Ann Lee met Bo and Bo", (0, "Ann Lee"), (12, "Bo"), "P1")]


def test_name_pairs_take_the_closest_and_count_the_rest(read):
    found, notes = read(
        "甲\t乙\t友\t甲说，乙和甲", "甲\t丙\t友\t甲和乙", "甲\t乙\t友", "甲\t甲乙\t友\t甲乙"
    )
    assert found == [("甲说，乙和甲", (5, "甲"), (3, "乙"), "友")]
    assert notes["skipped: a name is not in the sentence (first at line 2)"] == 1
    assert notes.total() == 4


def test_opennre_counts_rows_with_wrong_offsets(read):
    def row(name, pos):
        return {"text": "Ann met Bo", "h": {"pos": [0, 3]}, "t": {"name": name, "pos": pos}}

    found, notes = read(row("Bo", [7, 9]), row("Cy", [8, 10]), row("Bo", [8, 40]))
    assert found == [("Ann met Bo", (0, "Ann"), (8, "Bo"), None)]
    assert [note.split(":")[0] for note in notes] == ["guessed", "skipped", "skipped"]


WORDS = ["They", "met", "here"]
MET = {"trigger_word": "met"}


def mentions(key, end):
    return {key: [{"event_type": "Meet", "trigger": {"text": "met", "start": 1, "end": end}}]}


@pytest.mark.parametrize(
    "record",
    [
        [{"token": WORDS, "trigger": [1, 1], "label": "Meet"}],
        {"Meet": [{"tokens": WORDS, "trigger": ["met"], "position": [1, 2]}]},
        {"sentences": [["Hi"], WORDS], "evt_triggers": [[2, 2, [["Meet", 1.0]]]]},
        {
            "title": "A meeting",
            "content": [{"tokens": WORDS}],
            "events": [{"type": "Meet", "mention": [MET | {"sent_id": 0, "offset": [1, 2]}]}],
        },
        [{"words": WORDS, **mentions("golden-event-mentions", 2)}],
        [{"words": WORDS, **mentions("golden-event-mentions", 1)}],
        {"tokens": WORDS, **mentions("event_mentions", 2)},
        {"sentences": [["Hi"], WORDS], "events": [[], [[[2, "Meet"], [1, 1, "Entity"]]]]},
        {
            "text": "They met here",
            "events": [{"type": "Meet", "triggers": [MET | {"position": [5, 8]}]}],
        },
    ],
)
def test_every_layout_of_events(read, record):
    assert read(record)[0] == [("They met here", (5, "met"), "Meet")]


def test_a_sentence_without_events_is_counted(read):
    found, notes = read({"tokens": WORDS, "event_mentions": []})
    assert (found, reasons(notes)) == ([], {"skipped: no event is marked": 1})


def test_doccano_counts_utf16_units(read):
    entities = [
        {"id": 7, "label": "D", "start_offset": 2, "end_offset": 4},
        {"id": 9, "label": "F", "start_offset": 5, "end_offset": 7},
    ]
    record = {"id": 1, "text": "😀贫血吃菠菜", "entities": entities, "relations": []}
    found, notes = read(record, record | {"relations": [{"from_id": 9, "to_id": 7, "type": "A"}]})
    assert found == [("😀贫血吃菠菜", (4, "菠菜"), (1, "贫血"), "A")]
    assert reasons(notes) == {"skipped: no relation is marked": 1}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_brat_cuts_sentences_and_copes_with_faulty_files(tmp_path, line_end):
    wrapped = "雨停了。" + "很" * 30 + "久以后，小\n猫回到山村。它累了！\n后记"
    (tmp_path / "part").mkdir()
    (tmp_path / "part/a.txt").write_bytes(wrapped.replace("\n", line_end).encode())
    lines = [
        "T1\tThing 38 39;40 41\t小 猫",
        "T2\tPlace 44 46\t山村",
        "T3\tThing 46 47\t它",
        "T4\tThing 38 41\t小\n猫",
        "T5\tThing 0 1\t雪",
        "*\tCoreference T1 T3",
        "R1\tIn Arg1:T1 Arg2:T2\t",
        "R2\tSame Arg2:T4 Arg1:T3",
        "R3\tIn Arg1:T5 Arg2:T2",
        "R4\tIn Arg1:T9 Arg2:T2",
    ]
    (tmp_path / "part/a.ann").write_text("\n".join(lines), "utf-8")
    notes = Counter()
    sentence = "很" * 30 + "久以后，小猫回到山村。"
    assert [shown(instance) for instance in read_instances(tmp_path, notes=notes)] == [
        (sentence, (34, "小猫"), (38, "山村"), "In"),
        (sentence + "它累了！", (41, "它"), (34, "小猫"), "Same"),
    ]
    assert sum(count for note, count in notes.items() if note.startswith("skipped")) == 3


def test_brat_ends_a_sentence_before_any_capital_but_not_inside_a_name(read, tmp_path):
    (tmp_path / "a.txt").write_text("It rained. Émile left Yahoo! in May. Ólafur came.", "utf-8")
    found, _ = read(
        "T1\tP 11 16\tÉmile", "T2\tO 22 28\tYahoo!", "R1\tLeft Arg1:T1 Arg2:T2", name="a.ann"
    )
    assert found[0][0] == "Émile left Yahoo! in May."


@pytest.mark.parametrize(("in_text", "in_name"), [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
def test_brat_allows_for_accents_that_were_split_after_annotation(read, tmp_path, in_text, in_name):
    (tmp_path / "a.txt").write_text(normalize(in_text, "Émile left Nîmes."), "utf-8")
    entities = normalize(in_name, "T1\tP 0 5\tÉmile\nT2\tL 11 16\tNîmes")
    found, _ = read(entities, "R1\tLeft Arg1:T1 Arg2:T2", name="a.ann")
    assert found == [("Émile left Nîmes.", (0, "Émile"), (11, "Nîmes"), "Left")]


def test_brat_ends_english_sentences_at_full_stops_but_not_titles(read, tmp_path):
    (tmp_path / "a.txt").write_text("It rained. Dr. Lee left Rome. Then it snowed.")
    found, _ = read(
        "T1\tP 15 18\tLee", "T2\tL 24 28\tRome", "R1\tLeft Arg1:T1 Arg2:T2", name="a.ann"
    )
    assert found == [("Dr. Lee left Rome.", (4, "Lee"), (13, "Rome"), "Left")]
