import json

import pytest

from tests.formats.helpers import reasons
from tinyrel.formats import read_instances
from tinyrel.formats.label_studio import read_votes


def annotation(who, label, *, shift=0, direction="right", ids="ab"):
    regions = [
        {"id": id, "value": {"start": start + shift, "end": start + shift + 2, "text": name}}
        for id, start, name in zip(ids, (1, 4), ("贫血", "菠菜"), strict=True)
    ]
    link = {"type": "relation", "from_id": ids[0], "to_id": ids[1], "direction": direction}
    return {"completed_by": who, "result": [*regions, link | {"labels": [label]}]}


def task(*annotations):
    return [{"data": {"text": "😀贫血吃菠菜", "id": "t1"}, "annotations": annotations}]


def test_label_studio_keeps_what_annotators_agree_on(read):
    cancelled = annotation(3, "B") | {"was_cancelled": True}
    found, _ = read(task(annotation(1, "A"), annotation(2, "A", shift=1), cancelled))
    assert found == [("😀贫血吃菠菜", (1, "贫血"), (4, "菠菜"), "A")]
    found, notes = read(task(annotation(1, "A"), annotation(2, "B")))
    assert (found, notes.total()) == ([], 1)


def test_label_studio_gives_each_annotator_s_vote(tmp_path):
    ours = ("head", "tail")
    votes = task(
        annotation({"id": 1, "email": "a@example.org"}, "A", ids=ours),
        annotation(2, "B", direction="left", ids=ours),
    )
    (path := tmp_path / "export.json").write_text(json.dumps(votes))
    assert [(who, i.id == "t1", i.head.text, i.label) for who, i in read_votes(path)] == [
        ("a@example.org", True, "贫血", "A"),
        ("2", False, "菠菜", "B"),
    ]


TEXT = "Otters catch eels in the  Lower Wye."
OTTERS = {"start": 0, "end": 6, "text": "Otters", "labels": ["animal"]}
EELS = {"start": 13, "end": 17, "text": "eels"}
FOUND = [(TEXT, (0, "Otters"), (13, "eels"), "eats")]


def export(tail=EELS, *, data=None, more=(), labels=("eats",), key="annotations"):
    link = {"type": "relation", "from_id": "a", "to_id": "b", "labels": labels}
    result = [{"id": "a", "value": OTTERS}, {"id": "b", "value": tail}, link, *more]
    return {"data": data or {"text": TEXT}, key: [{"result": result}]}


@pytest.mark.parametrize(
    "odd",
    [
        export(key="completions"),
        export(
            data={"source": "a longer string than the sentence itself is, by far", "body": TEXT}
        ),
        export(data={"text": "A title", "body": TEXT}),
        export({"start": 13, "end": 18, "text": "eels "}),
        export({"start": 15, "end": 19, "text": "eels"}),
        export({"start": 90, "end": 94, "text": "eels"}),
        export(labels=[], more=[{"id": "c", "value": {"choices": ["eats"]}}]),
    ],
)
def test_an_odd_task_is_mended(read, odd):
    assert read([odd])[0] == FOUND


def test_a_region_s_text_may_have_its_spaces_collapsed(read):
    found, notes = read([export({"start": 21, "end": 35, "text": "the Lower Wye"})])
    assert (found[0][2], notes) == ((21, "the  Lower Wye"), {})


@pytest.mark.parametrize(
    ("odd", "reason"),
    [
        (export({"start": 13, "end": 17, "text": "pike"}), "differs from the text"),
        (export({"start": 13, "end": 99}), "differs from the text"),
        (export({"start": "/p[1]/text()[1]", "end": "/p[1]/text()[1]"}), "not in plain text"),
        (export({}), "region that is not there"),
        (export(data={"text": "/data/upload/1/Otters and eels.txt"}), "path or URL"),
        (export(data={"text": "s3://rivers/Otters/eels"}), "path or URL"),
        (export(data={"text": "rivers/Otters-eels.txt"}), "path or URL"),
    ],
)
def test_one_odd_task_is_skipped_and_counted(read, odd, reason):
    found, notes = read([odd, export()])
    (note,) = reasons(notes)
    assert found == FOUND
    assert note.startswith("skipped") and reason in note


@pytest.mark.parametrize("value", [OTTERS | {"labels": None}, {}])
def test_a_region_s_choice_is_neither_label_nor_type(tmp_path, value):
    value = {key: v for key, v in value.items() if v is not None} | {"choices": ["Certain"]}
    odd = export(labels=[], more=[{"id": "a", "type": "choices", "value": value}])
    (path := tmp_path / "export.json").write_text(json.dumps([odd]))
    (instance,) = read_instances(path)
    assert (instance.label, instance.head.type) == (None, "animal")


@pytest.mark.parametrize("indent", [None, 1])
def test_half_an_emoji_does_not_fail_the_export(read, caplog, indent):
    cut = export(data={"text": f"{TEXT} \ud83d 😀 \\ud83d"})
    found, _ = read(json.dumps([cut, export()], indent=indent))
    assert [text for text, *_ in found] == [f"{TEXT} \ufffd 😀 \\ud83d", TEXT]
    assert caplog.text.count("half of a character") == 1
