import ast
import gzip
import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinyrel.errors import TinyrelError
from tinyrel.formats import WRITERS, read_instances, write_instances
from tinyrel.formats.mentions import span_at
from tinyrel.instance import Instance
from tinyrel.sources import load_source

PIECES = [
    *"贫血菠菜𠮷😀[]【】\t\n\r \"'=,;。\\\u2028\ufeff\xa0",
    "👨‍👩‍👧",
    "é",
    "Paris",
    "NA",
    "001",
]
HOLD_EVERY_RELATION = ["jsonl", "csv", "tsv", "xlsx", "opennre", "doccano", "label-studio"]


@st.composite
def relations(draw):
    text = "".join(draw(st.lists(st.sampled_from(PIECES), min_size=2, max_size=12)))

    def span():
        start = draw(st.integers(0, len(text) - 1))
        end = draw(st.integers(start + 1, min(start + 4, len(text))))
        return span_at(text, start, end, draw(st.sampled_from([None, "food"])))

    label, group = draw(st.sampled_from(["NA", "001", "a-b"])), draw(st.sampled_from([None, "组"]))
    return Instance(id="007", text=text, head=span(), tail=span(), label=label, group=group)


def round_trip(instances, format):
    with tempfile.TemporaryDirectory() as folder:
        write_instances(instances, path := Path(folder, "no-suffix"), format)
        return list(read_instances(path))


def relation(text="贫血的人可以多吃菠菜。", head=(0, 2), tail=(8, 10), **fields):
    return Instance(text=text, head=span_at(text, *head), tail=span_at(text, *tail), **fields)


@pytest.mark.parametrize("format", HOLD_EVERY_RELATION)
@given(instance=relations())
def test_any_relation_comes_back_equal(format, instance):
    instances = [instance, replace(instance, id="008")]
    assert round_trip(instances, format) == instances


@pytest.mark.parametrize("format", ["fewrel", "brat", "tinyrel-cm"])
@given(instance=relations())
def test_a_relation_comes_back_equal_or_is_refused_by_name(format, instance):
    if format == "tinyrel-cm":
        head, tail = (replace(span, type=None) for span in instance.spans.values())
        instance = replace(instance, id="", group=None, head=head, tail=tail)
    instances = [relation(label="first"), instance]
    try:
        outcome = round_trip(instances, format)
    except TinyrelError as error:
        assert f"the {format} format cannot hold" in str(error)
        assert instance.id in str(error)
    else:
        assert outcome == instances


@pytest.mark.parametrize("format", WRITERS)
def test_the_sample_and_hard_characters_survive_every_format(format):
    hard = relation('"😀[1]𠮷野家" sells=beef, 2~3', (5, 8), (16, 20), label="NA")
    instances = [*load_source("sample").instances, hard]
    assert round_trip(instances, format) == instances


@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "doccano", "label-studio", "brat"])
def test_candidates_stay_unlabelled(format):
    candidates = [relation(head=(8, 10), tail=(0, 2), id="c1", group="D-F")]
    assert round_trip(candidates, format) == candidates


@pytest.mark.parametrize("format", WRITERS)
def test_events_are_kept_or_refused_with_nothing_left_behind(tmp_path, format):
    events = [Instance(text="They met.", trigger=span_at("They met.", 5, 8), label="Meet")]
    if format in ("jsonl", "csv", "tsv", "xlsx"):
        assert round_trip(events, format) == events
        return
    with pytest.raises(TinyrelError, match=f"{format} format cannot hold an event"):
        write_instances([relation(label="a"), *events], tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("format", "text"), [("csv", "贫血\t的\r人可以多\t菠菜"), ("brat", "\ufeff血的人可以多吃菠菜")]
)
def test_text_that_could_pass_for_a_part_of_the_format(format, text):
    instances = [relation(text, label="NA")]
    assert round_trip(instances, format) == instances


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.csv.gz"])
def test_a_name_that_ends_in_gz_is_gzipped(tmp_path, name):
    write_instances(instances := [relation(label="NA")], path := tmp_path / name)
    assert gzip.decompress(path.read_bytes()).startswith(b"{") == ("jsonl" in name)
    assert list(read_instances(path)) == instances


def test_an_old_workbook_is_not_written_as_something_else(tmp_path):
    with pytest.raises(TinyrelError, match=r"written as \.xlsx"):
        write_instances([relation()], tmp_path / "out.xls")


def test_brat_text_that_was_edited_is_not_cut_at_the_old_places(tmp_path):
    instances = [relation(id=id, label="NA", group="D-F") for id in "ab"]
    write_instances(instances, tmp_path, "brat")
    (text := tmp_path / "000001.txt").write_bytes(text.read_bytes().replace(b"\n", b" \n", 1))
    notes = Counter()
    assert list(read_instances(tmp_path, notes)) == instances
    assert any("have moved" in note for note in notes)


def test_brat_refuses_a_chinese_label(tmp_path):
    with pytest.raises(TinyrelError, match="cannot hold the name '有益'"):
        write_instances([relation(label="有益")], tmp_path / "out", "brat")


def test_opennre_lines_are_python_literals(tmp_path):
    instance = relation("😀贫血的人多吃菠菜", (1, 3), (7, 9), label="a", extra={"seen": True})
    write_instances([instance], path := tmp_path / "out.txt", "opennre")
    assert ast.literal_eval(path.read_text("utf-8"))["text"] == instance.text


FURTHER = [
    {"document": "12", "score": 0.25, "chosen_by": "random", "adjudicated": True, "page": "7"},
    {"document": "007", "score": -3, "mixed": "true", "scores": {"a": [1, None]}, "page": "8"},
    {"mixed": 2, "big": 2**60 + 1, "note": "=1+1", "adjudicated": False, "sentence": "x"},
    {},
]


@pytest.mark.parametrize("format", [name for name in WRITERS if name != "tinyrel-cm"])
def test_further_fields_keep_their_values_and_types(format):
    instances = [relation(id=str(n), label="NA", extra=extra) for n, extra in enumerate(FURTHER)]
    found = [instance.extra for instance in round_trip(instances, format)]
    assert json.dumps(found, sort_keys=True) == json.dumps(FURTHER, sort_keys=True)


def test_further_columns_are_plain_to_read(tmp_path):
    write_instances([relation(extra=FURTHER[0])], path := tmp_path / "out.csv")
    assert ",12,0.25,random,True," in path.read_text("utf-8")


@pytest.mark.parametrize(("format", "field"), [("csv", "Label"), ("tinyrel-cm", "adjudicated")])
def test_a_field_that_cannot_be_kept_is_named(caplog, format, field):
    (found,) = round_trip([relation(label="NA", extra={field: True})], format)
    assert (found.label, found.extra) == ("NA", {})
    assert field in caplog.text
