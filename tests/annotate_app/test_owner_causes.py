"""The pages recognise the library's messages by their wording, so these use the real ones."""

import pytest

from tinyrel.annotate_app.owner.causes import own_cause
from tinyrel.annotate_app.words import Translator
from tinyrel.cli.project_tools import ProjectTools
from tinyrel.errors import TinyrelError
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
        ("a.txt", bytes(range(128, 256)) * 9, "a.txt：无法识别文件的编码"),
    ],
    ids=range(4),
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
