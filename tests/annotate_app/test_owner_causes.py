"""The pages recognise the library's messages by their wording, so these use the real ones."""

import pytest

from tinyrel.annotate_app.owner.causes import own_cause
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.label_changes import set_label
from tinyrel.campaign.store import Campaign
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.errors import TinyrelError
from tinyrel.models.classifier import Classifier
from tinyrel.project import (
    Project,
    add_uploads,
    choose_recogniser,
    create_project,
    list_uploads,
    run_jobs,
    save_draft,
    starter,
    submit,
)


@pytest.fixture
def project(tmp_path):
    create_project(tmp_path)
    with Project(tmp_path) as project:
        yield project


def assert_is_translated(message, expected):
    assert expected in own_cause(Translator("zh"), message)
    assert "--" not in own_cause(Translator("en"), message)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", b" ", "a.txt：里面没有找到正文"),
        ("a.csv", b"name,age\nAda,36", "a.csv：请把存放文本"),
        ("a.jsonl", b'{"name": "Ada"}', "a.jsonl：请把存放文本"),
        ("a.json", b'{"text": 5}', "a.json：text 字段里"),
        ("a.txt", bytes(range(128, 256)) * 9, "a.txt：无法识别文件的编码"),
    ],
    ids=range(5),
)
def test_a_text_that_cannot_be_read(project, name, content, expected):
    add_uploads(project, [(name, content)])
    run_jobs(project, ProjectTools())
    assert_is_translated(list_uploads(project, "text")[0].problem, expected)


@pytest.mark.parametrize(
    ("name", "content", "recogniser", "expected"),
    [
        ("list.txt", b"Ada", "none", "不知道 list.txt 里的名称"),
        ("person.txt", b"a" * 200, "none", "person.txt 不像是名称列表"),
        ("person.txt", b"Ada", "none", "只能找到 person 的名称"),
        ("person.txt", b"Ada", "jieba", "还没有对应到任何类型"),
    ],
    ids=range(4),
)
def test_a_search_that_cannot_run(project, name, content, recogniser, expected):
    tools, draft = ProjectTools(), starter("news")
    for row in draft.types:
        draft = draft.with_recognised(row.key, None)
    save_draft(project, draft)
    choose_recogniser(project, tools.offer, recogniser)
    add_uploads(project, [("a.txt", b"Ada lives in Leeds.")])
    add_uploads(project, [(name, content)], "dictionary")
    submit(project, "preview")
    with pytest.raises(TinyrelError) as error:
        run_jobs(project, tools)
    assert_is_translated(str(error.value), expected)


def test_a_label_whose_name_is_taken(tmp_path):
    create_campaign(tmp_path, [], [], schema=starter("news").to_schema())
    with Campaign(tmp_path) as campaign, pytest.raises(TinyrelError) as error:
        set_label(campaign, "person-organisation", {"name": "Works for"})
    assert_is_translated(str(error.value), "已经有一个答案叫 'Works for'")


def test_too_few_labels_for_a_model():
    head, tail = ({"text": text, "start": n, "end": n + 3} for text, n in (("Ada", 0), ("Tom", 8)))
    support = [{"text": "Ada met Tom.", "head": head, "tail": tail, "label": "met"}]
    with pytest.raises(TinyrelError) as error:
        Classifier(support, encoder="ngrams")
    assert_is_translated(str(error.value), "至少需要两种不同答案")
