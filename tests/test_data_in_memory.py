import datasets
import numpy as np
import pandas as pd
import pytest

import tinyrel
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance, Span
from tinyrel.sources import Splits, as_instances, load_source, source_path

TEXT = "The fox eats the hen."
FOX, HEN = Span(4, 7, "fox", "animal"), Span(17, 20, "hen")
MIXED = [
    Instance(id="1", text=TEXT, head=FOX, tail=HEN, label="eats", extra={"score": 0.5}),
    Instance(id="2", text=TEXT, head=HEN, tail=FOX, group="g"),
    Instance(id="3", text=TEXT, trigger=Span(8, 12, "eats"), label="NA", extra={"seen": True}),
]
DICTS = [instance.to_dict() for instance in MIXED]


@pytest.mark.parametrize(
    "make",
    [
        lambda: MIXED,
        lambda: iter(DICTS),
        lambda: load_source(MIXED),
        lambda: pd.DataFrame(DICTS),
        lambda: pd.DataFrame(DICTS).convert_dtypes(),
        lambda: pd.json_normalize(DICTS),
        lambda: tinyrel.load_dataset(MIXED, split="train"),
        lambda: tinyrel.load_dataset(MIXED, split="train").with_format("numpy"),
        lambda: tinyrel.load_dataset(MIXED, split="train").to_iterable_dataset(),
    ],
)
def test_every_kind_of_data_gives_the_same_instances(make):
    assert load_source(make()).instances == as_instances(make()) == MIXED
    assert source_path(make()) is None
    assert Splits(make()).load("train").instances == MIXED


def test_our_own_dataset_comes_back_whole():
    source, loaded = load_source("sample"), tinyrel.load_dataset("sample")
    again = load_source(loaded["train"])
    assert (again.instances, again.schema) == (source.instances, source.schema)
    assert as_instances(loaded["train"].select([5, 2])) == [source.instances[n] for n in (5, 2)]
    assert len(as_instances(loaded)) == 180
    with pytest.raises(TinyrelError, match=r"DatasetDict has the splits train.*data\['train'\]"):
        as_instances(tinyrel.load_dataset("sample", "D-F"))


def test_rows_shaped_like_a_table():
    frame = pd.DataFrame(
        {
            "id": [7, None],
            "Sentence": [TEXT, "hen, fox, hen"],
            "head": "fox",
            "tail": "hen",
            "tail_start": [np.nan, np.int64(10)],
            "label": ["NA", None],
            "votes": np.array([3, 4], dtype=np.int32),
        }
    )
    first, second = as_instances(frame)
    assert (first.id, first.tail, first.label, first.extra) == ("7", HEN, "NA", {"votes": 3})
    assert (second.tail.start, second.label) == (10, None)
    assert type(second.extra["votes"]) is int


def test_minus_one_is_no_class():
    rows = datasets.Dataset.from_list([DICTS[0] | {"label": n, "id": None} for n in (1, -1)])
    rows = rows.cast_column("label", datasets.ClassLabel(names=["fears", "eats"]))
    assert [instance.label for instance in as_instances(rows)] == ["eats", None]


def test_only_a_source_needs_rows_and_unique_ids():
    assert as_instances([]) == []
    assert as_instances(MIXED * 2) == MIXED * 2
    with pytest.raises(TinyrelError, match="found no instances"):
        load_source([])
    with pytest.raises(TinyrelError, match="row 3: the id '1' is used twice"):
        load_source(MIXED * 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([DICTS[0], TEXT], "row 1: expected an Instance or a dict, not str"),
        ([{"text": TEXT, "head": "cat", "tail": "hen"}], "row 0: the head 'cat' is not in"),
        ([{"body": TEXT}], "row 0: found no field 'text' among body"),
        ([DICTS[0] | {"tail": "hen"}], "row 0: the tail must be an object"),
        (DICTS[0], "put a single row in a list"),
        (None, "not NoneType"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(TinyrelError, match=message):
        as_instances(data)
