import json
from collections import Counter

import pytest

from tinyrel.sources import load_source


def test_tinyrel_cm_loads_as_published(mirror):
    instances = load_source("tinyrel_cm").instances
    sizes = {"D-D": 250, "D-S": 100, "D-F": 300, "D-U": 300, "F-U": 100, "S-F": 307}
    assert Counter(instance.group for instance in instances) == sizes
    assert len({instance.id for instance in instances}) == 1357
    assert not any("[" in span.text for i in instances for span in i.spans.values())


def test_our_spans_agree_with_the_authors_conversion(real_data):
    theirs = json.loads(real_data("relations/tinyrel_cm_dd_authors.json").read_text("utf-8"))
    ours = load_source("tinyrel_cm:D-D").instances

    def solid(pieces):
        return "".join("".join(pieces).split())

    agreed = faulty = 0
    for label, rows in theirs.items():
        for row, instance in zip(rows, [i for i in ours if i.label == label], strict=True):
            tokens, places = row["tokens"], [row[key][2][0] for key in "ht"]
            assert solid(tokens) == instance.sentence
            marked = [solid(tokens[place[0] : place[-1] + 1]) for place in places]
            if marked != [solid(row[key][0]) for key in "ht"]:
                faulty += 1
                continue
            agreed += 1
            for span, place, name in zip(instance.spans.values(), places, marked, strict=True):
                assert solid(span.text) == name
                assert solid(instance.text[: span.start]) == solid(tokens[: place[0]])
    assert (agreed, faulty) == (246, 4)


@pytest.mark.parametrize(
    ("name", "rows", "least"),
    [
        ("relations/chinese_literature", 16_486, 16_400),
        ("relations/nyt_subset.jsonl", 15_902, 15_902),
        ("events/rams_dev.json", 1_934, 1_934),
        ("events/maven_subset.json", 10_453, 10_453),
    ],
)
def test_every_row_is_read_or_counted(real_data, name, rows, least):
    source = load_source(real_data(name))
    lost = sum(n for note, n in source.notes.items() if note.startswith("skipped: a "))
    assert least <= len(source.instances) == rows - lost


def test_named_splits(mirror):
    assert len(load_source("crownpku").instances) == 1100
    assert len(load_source("crownpku:test").instances) == 100
    assert len(load_source("fewrel:val_pubmed").instances) == 1000


def test_semeval_s_directions_become_nine_relations(real_data):
    instances = load_source(real_data("extraction/semeval_test.jsonl")).instances
    assert len({instance.label for instance in instances} - {"Other"}) == 9
    assert sum(instance.head.start > instance.tail.start for instance in instances) == 940
    # FewRel's copy is a published benchmark of 17 classes.
    assert len({i.label for i in load_source("fewrel:val_semeval").instances}) == 17
