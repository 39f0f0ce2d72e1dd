from statistics import mean

import pytest

from benchmarks.extract_pages import extracted, scores, wrongly_decoded
from tinyrel.crawlers.extract import extract
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES, Page
from tinyrel.errors import TinyrelError
from tinyrel.io.reading import read_json_lines

PROSE = "贫血的人可以多吃一些菠菜，也可以吃猪肝。"


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        (PROSE + "镕喆", "gbk", "gb2312", None),
        (PROSE, "gbk", "", None),
        (PROSE, "gbk", "utf-8", "utf-8"),
        (PROSE, "gbk", "gbk", "iso-8859-1"),
        (PROSE, "gbk", "no-such-encoding", "hex"),
        (PROSE, "utf-8", "gb2312", None),
        (PROSE, "utf-16", "", None),
        ("貧血的人可以多吃一些菠菜，也可以吃豬肝。", "big5", "", "big5"),
        ("Müller says “eat well”, and he’s right.", "cp1252", "iso-8859-1", None),
    ],
)
def test_pages_are_decoded_whatever_they_claim(text, encoding, meta, header):
    html = f'<meta charset="{meta}"><div><p>{text}</p></div>'
    assert Page(html.encode(encoding), charset=header).extract().text == text


def test_one_broken_character_does_not_garble_a_page():
    html = f'<meta charset="utf-8"><div>{PROSE}</div><a>'.encode() + "菜".encode()[:1] + b"</a>"
    assert Page(html).extract().text == PROSE


def test_the_article_is_kept_and_its_surroundings_are_not():
    html = f"""<nav>这是一段很长很长的导航文字，不是正文。</nav>
        <div class="part"><h2>饮食</h2><p>{PROSE}<b>多吃</b><a href="/a">苹果</a>。<br>少喝茶。</p>
        <script>var a = "脚本";</script><p style="display: none">隐藏</p>
        <ul><li><a href="/b">相关文章</a></li></ul></div>
        <div class="part"><table><tr><td>铁</td><td>3</td></tr></table></div><div>版权</div>"""
    assert Page(html.encode()).extract().text == f"饮食\n{PROSE}多吃苹果。\n少喝茶。\n铁 3"


def test_prose_that_is_spread_over_the_page_is_all_found():
    parts = [f"第{n}段：{PROSE * 5}" for n in range(4)]
    body = "".join(f'<div class="c{n}"><p>{part}</p></div>' for n, part in enumerate(parts))
    html = f"<html><body><article>{body}</article></body></html>"
    assert Page(html.encode()).extract().text.split("\n") == parts


def test_small_print_is_not_taken_for_the_article():
    rows = "".join(f"<p>第{n}种食物 富含维生素和膳食纤维</p>" for n in range(40))
    html = f"<body><article>{rows}</article><div>版权所有，未经书面授权请勿转载。</div></body>"
    assert "第39种食物" in Page(html.encode()).extract().text


@pytest.mark.parametrize("content", [b"", b"\x00\x01\xff" * 99, b"<div>" * 5000, b"<?xml?><a/>"])
def test_a_page_with_no_text_is_counted(tmp_path, content):
    (tmp_path / "a.html").write_bytes(content)
    harvest = extract([tmp_path], tmp_path / "out.jsonl")
    assert harvest.documents + harvest.dropped["pages with no text"] == 1


def test_the_command_names_documents_by_file_and_knows_built_in_sites(tinyrel, tmp_path):
    (pages := tmp_path / "pages").mkdir()
    (pages / "a.html").write_text(f"<title> 标题 </title><div>{PROSE}</div>", "gbk")
    (pages / "b.htm").write_text(
        '<link rel="canonical" href="http://food.39.net/a/210101/1.html">'
        f'<div class="art_content">正文</div><div>{PROSE}</div>',
        "utf-8",
    )
    tinyrel("extract", "pages", "--out", "out.jsonl", "--workers", 2)
    assert [record for _, record in read_json_lines(tmp_path / "out.jsonl")] == [
        {"id": "a.html", "text": PROSE, "url": "", "title": "标题"},
        {"id": "b.htm", "text": "正文", "url": "http://food.39.net/a/210101/1.html", "title": ""},
    ]


def test_refusals(tmp_path):
    (page := tmp_path / "a.html").write_bytes(b" " * (MAX_PAGE_BYTES + 1))
    with pytest.raises(TinyrelError, match="over the limit of 10 MB"):
        extract([page], tmp_path / "out.jsonl")
    with pytest.raises(TinyrelError, match="overwrite"):
        extract([tmp_path], page)
    assert list(tmp_path.iterdir()) == [page]


def test_quality_on_real_pages(real_data):
    folder = real_data("pages")
    assert wrongly_decoded(folder) == []
    assert mean(scores(folder, extracted(sorted(folder.glob("*.html")))).values()) >= 0.96
    by_profile = scores(folder, extracted(sorted(folder.glob("*39.net*.html")), profile="39.net"))
    assert len(by_profile) == 2
    assert min(by_profile.values()) >= 0.92
