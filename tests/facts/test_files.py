import json

import pytest
from lxml import etree

from tests.facts.helpers import event, predicted
from tinyrel.errors import TinyrelError
from tinyrel.facts import find_facts, write_facts
from tinyrel.formats import write_instances
from tinyrel.io.tables import read_table
from tinyrel.io.writing import write_json_lines
from tinyrel.sources import as_instances

ODD = '=AT&T <b>\x07 bought "Big" Blue.'
ROWS = [
    predicted(ODD, "=AT&T", "Blue", url="https://example.org/?a=1&b=2", tail_name="IBM"),
    predicted("IBM bought =AT&T.", "IBM", "=AT&T", confidence=0.5, id="second"),
]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_table_has_a_row_for_each_fact(tmp_path, suffix):
    facts = find_facts(ROWS)
    write_facts(facts, path := tmp_path / f"facts.{suffix}")
    expected = {
        "head": "=AT&T",
        "relation": "acquired",
        "tail": "IBM",
        "confidence": "0.9",
        "count": "1",
        "evidence": ODD,
        "address": "https://example.org/?a=1&b=2",
        "tail_aliases": "Blue",
        "conflicts": f"opposite direction: acquired(IBM, =AT&T) #{facts[1].id}",
    }
    (_, first), _ = read_table(path, list(expected))
    assert first == expected


def test_graphml_has_a_node_for_each_entity_and_an_edge_for_each_fact(tmp_path):
    rows = [*ROWS, event("An attack began.", "attack", "attack", 0.1)]
    write_facts(find_facts(rows), path := tmp_path / "facts.graphml")
    root = etree.parse(path).getroot()

    def data(element):
        return {child.get("key"): child.text for child in element}

    names = {node.get("id"): data(node)["label"] for node in root.iter("{*}node")}
    edges = list(root.iter("{*}edge"))
    assert list(names.values()) == ["=AT&T", "IBM", "attack", "attack"]
    ends = [(names[edge.get("source")], names[edge.get("target")]) for edge in edges]
    assert ends == [("=AT&T", "IBM"), ("IBM", "=AT&T"), ("attack", "attack")]
    assert data(edges[0])["evidence"] == ODD.replace("\x07", " ")
    declared = {key.get("id") for key in root.iter("{*}key")}
    assert {element.get("key") for element in root.iter("{*}data")} <= declared


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_predictions_in_a_table_give_the_same_facts(tmp_path, suffix):
    rows = [
        predicted("Ann met Bo.", "Ann", "Bo", "knows", precision=0.95),
        predicted("Bo wrote to Annie.", "Bo", "Annie", "knows", tail_name="Ann", precision=0.9),
        predicted("Cy met Di.", "Cy", "Di", "knows", broken=True, precision=0.9),
        predicted("Ed met Flo.", "Ed", "Flo", "knows", 0.4, precision=0.6),
    ]
    rows = [row | {"symmetric": True} for row in rows]
    write_instances(as_instances(rows), path := tmp_path / f"predicted.{suffix}")
    (fact,) = find_facts(path, precision=0.9)
    assert fact.count == 2 and [fact] == find_facts(rows, precision=0.9)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(TinyrelError, match=r"facts are written as \.csv"):
        write_facts([], tmp_path / "facts.pdf")


def test_the_command_writes_several_files_and_never_its_input(tinyrel, tmp_path):
    write_json_lines(tmp_path / "in.jsonl", [*ROWS, predicted("Ann met Bo.", "Ann", "Bo", "NA")])
    said = tinyrel("facts", "in.jsonl", "--out", "facts.jsonl", "--out", "facts.html").stdout
    assert "Merged 2 of 3 predictions into 2 facts" in said and "1  no relation" in said
    assert (tmp_path / "facts.html").exists()
    first, second = map(json.loads, (tmp_path / "facts.jsonl").read_bytes().splitlines())
    assert first["conflicts"] == [{"kind": "opposite direction", "id": second["id"]}]
    assert second["evidence"] == [
        {
            "id": "second",
            "text": "IBM bought =AT&T.",
            "head": {"start": 0, "end": 3, "text": "IBM"},
            "tail": {"start": 11, "end": 16, "text": "=AT&T"},
            "confidence": 0.5,
            "address": None,
        }
    ]
    refused = tinyrel("facts", "in.jsonl", "--out", "in.jsonl", fails=True)
    assert "would overwrite the input" in refused.stderr
