"""The page recognises the library's messages by their wording, so these use the real ones."""

import json
import re

import pytest

from tests.campaign.helpers import NAMES, POS, candidate, candidates, vote
from tinyrel.annotate_app.lead.causes import file_error_in_words, note_in_words
from tinyrel.annotate_app.words import Translator
from tinyrel.campaign.candidates import add_candidates, create_campaign, import_candidates
from tinyrel.campaign.people import invite
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.vote_tables import import_votes
from tinyrel.errors import TinyrelError

ZH, EN = Translator("zh"), Translator("en")
ROWS = "text,head,tail,group,label,id,head_start,head_type\n"
VOTES = "annotator,id,label,head_start,head_end,tail_start,tail_end\n"
STORED = f"{candidate(0).text},贫血,菠菜"
UPLOADS = {
    "candidates": import_candidates,
    "gold": lambda campaign, path: import_candidates(campaign, path, gold=True),
    "votes": import_votes,
}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    create_campaign(folder, candidates(2), NAMES)
    with Campaign(folder) as campaign:
        invite(campaign, ["f"])
        add_candidates(campaign, [candidate(9, label=POS)], gold=True)
        for name in NAMES:
            vote(campaign, name, "c0", POS)
        yield campaign


@pytest.mark.parametrize(
    ("kind", "content", "expected"),
    [
        ("candidates", bytes(range(128, 256)) * 9, "：无法识别文件的编码"),
        ("candidates", b"PK\x03\x04 cut short", "：无法读取这个工作簿"),
        ("candidates", ROWS, "：文件里没有可用的句子"),
        ("candidates", json.dumps(candidate(5).to_dict()) + "\n{", "第 2 行：不是有效的 JSON"),
        ("candidates", "head,tail\na,b", "：表头里找不到这一列：'句子'"),
        ("candidates", "text,head,head\nab,a,b", "第 1 行：表头里 '实体1' 出现了两次"),
        ("candidates", "text,head,tail\na,b,a,b", "第 2 行：这一行有 4 格"),
        ("candidates", ROWS + '"a"b,a,b', "第 2 行：单元格的引号不成对"),
        ("candidates", ROWS + ",a,b", "第 2 行：句子是空的"),
        ("candidates", ROWS + "ab,a", "第 2 行：实体2是空的"),
        ("candidates", ROWS + "ab", "第 2 行：没有给出实体"),
        ("candidates", ROWS + "a" * 20_001 + "b,a,b", "第 2 行：句子有 20,002 个字符"),
        ("candidates", ROWS + "ab,a,c", "第 2 行：句子里没有实体2 'c'"),
        ("candidates", ROWS + "a a b,a,b", "第 2 行：实体1 'a' 在句子里出现了不止一次"),
        ("candidates", ROWS + "[a] [a] b,a,b", "第 2 行：句子里 [a] 出现的次数不对"),
        ("candidates", ROWS + "ab,a,b,,,,1", "第 2 行：实体1是 'a'，但位置 1-2 上是 'b'"),
        ("candidates", ROWS + "ab,a,b,,,,one", "第 2 行：位置要填整数"),
        ("candidates", ROWS + "ab,a,b,,,x\ncd,c,d,,,x", "第 3 行：编号 'x' 用了两次"),
        ("candidates", "text,trigger,id\nab,a,x", "第 2 行：x (ab…): 这是事件"),
        ("candidates", ROWS + "ab,a,b,D-F\ncd,c,d,,,x", "第 3 行：x (cd…): 缺少组别"),
        ("candidates", ROWS + "ab,a,b,D-F,,x,,symptom", "第 2 行：x (ab…): 实体类型是 symptom"),
        ("candidates", ROWS + "ab,a,b,D-F,,c1", "第 2 行：c1 (ab…): 这个编号已属于"),
        ("candidates", ROWS + f"{STORED},D-U", "它在 D-F 组已有投票"),
        ("gold", ROWS + "ab,a,b,D-F,,x", "第 2 行：x (ab…): 缺少标签"),
        ("gold", ROWS + "ab,a,b,D-F,maybe,x", "第 2 行：x (ab…): 'maybe' 不是 D-F 组的标签"),
        ("gold", ROWS + f"{STORED},D-F,有益", "它已经是候选句（c0）"),
        ("gold", ROWS + "ab,a,b,D-F,有益,x\nab,a,b,D-F,不利,y", "第 3 行：y (ab…): 它与检验题 x"),
        ("votes", VOTES + "z,c1,有益", "第 2 行：名单里没有 'z'"),
        ("votes", VOTES + "a,c0,不利", "第 2 行：a 已给 c0 投过不同的票"),
        ("votes", VOTES + "a,c1,不利\na,c1,有益", "第 3 行：文件里 a 给 c1 投了两张"),
        ("votes", VOTES + "f,c0,有益", "第 2 行：c0 的票数已达上限 5"),
        ("votes", VOTES + "a,c7,有益", "第 2 行：本任务没有编号为 'c7' 的句子"),
        ("votes", VOTES + "a,c1,maybe", "第 2 行：'maybe' 不是 D-F 组的标签"),
        ("votes", VOTES + ",c1,有益", "第 2 行：标注员是空的"),
        ("votes", VOTES + "lead,c1,有益", "第 2 行：负责人能看到所有人的票"),
        ("votes", VOTES + "a,c1,有益,0,2", "第 2 行：位置要填整数"),
        ("votes", VOTES + "a,c1,有益,0,2,8,99", "第 2 行：给出的位置没有标出"),
    ],
    ids=lambda value: "" if len(value) > 10 else None,
)
def test_a_refusal_is_in_the_pages_language_and_terms(campaign, tmp_path, kind, content, expected):
    path = tmp_path / "my file.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(TinyrelError) as refusal:
        UPLOADS[kind](campaign, path)
    chinese, english = (file_error_in_words(t, path, str(refusal.value)) for t in (ZH, EN))
    assert chinese.startswith("my file.csv") and expected in chinese
    assert english.startswith("my file.csv") and not re.search(r"--\w", english)


def test_notes_are_in_the_pages_language(campaign, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text(f"{ROWS}[a] [b],,,D-F\na b,a,b,D-F\n{candidate(9).text},贫血,菠菜,D-F", "utf-8")
    notes = import_candidates(campaign, path).notes
    assert {note_in_words(ZH, *note) for note in notes.items()} == {
        "有 1 条是推测的：没有填写实体，已把第一个方括号里的当作实体1（最早在第 2 行）",
        "跳过 1 条：句子和实体与前面的某一行相同",
        "跳过 1 条：已是检验题，不能再作候选句",
    }


def test_an_unknown_cause_keeps_its_row_and_its_english(tmp_path):
    message = file_error_in_words(
        ZH, tmp_path / "a.json", f"{tmp_path / 'a.json'}, item 4: {{odd}}"
    )
    assert message == "a.json 第 4 项：{odd}"
