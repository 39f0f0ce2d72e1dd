from statistics import mean

import pytest

from testkit.page_scores import extracted, scores, wrongly_decoded
from tinyrel.crawlers.extract import extract
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES, Page
from tinyrel.crawlers.extract.profile import PageRule, Profile
from tinyrel.errors import TinyrelError
from tinyrel.io.reading import read_json_lines, text_encoding

PROSE = "贫血的人可以多吃一些菠菜，也可以吃猪肝。"
TRADITIONAL = "貧血的人可以多吃一些菠菜，也可以吃豬肝。"
ARTICLE = [f"第{n}段：{PROSE * 2}" for n in range(4)]
PARAGRAPHS = "".join(f"<p>{paragraph}</p>" for paragraph in ARTICLE)
ELSEWHERE = "<div><p>别处的一段话，与正文没有关系。</p></div>"
HEADLINE = "<title>贫血怎么吃_健康网</title><h1>贫血怎么吃</h1>"


@pytest.mark.parametrize(
    ("text", "encoding", "meta", "header"),
    [
        (PROSE + "镕喆", "gbk", "gb2312", None),
        (PROSE, "gbk", "", None),
        (PROSE, "gbk", "iso-8859-1", "gbk"),
        (PROSE, "gbk", "big5", "gb2312"),
        (PROSE, "gbk", "no-such-encoding", "hex"),
        (PROSE, "gbk", "utf-8", None),
        (PROSE, "gbk", "gb2312", "iso-8859-1"),
        (PROSE * 20, "gbk", "big5", None),
        ("菠菜补铁", "gbk", "", None),
        (TRADITIONAL, "big5", "utf-8", None),
        (PROSE, "utf-8", "gb2312", None),
        (PROSE, "utf-16", "", None),
        (TRADITIONAL, "big5", "gbk", "big5"),
        (TRADITIONAL, "big5", "", None),
        ("Keep it at 20°C, as the café does.", "cp1252", "", None),
        ("A rule follows. " + "·" * 40, "cp1252", "latin1", None),
        ("Müller says “eat well”, and he’s right.", "cp1252", "iso-8859-1", None),
    ],
    ids=lambda value: value and value[:12],
)
def test_pages_are_decoded_by_header_then_meta_then_bytes(text, encoding, meta, header):
    html = f'<meta charset="{meta}"><div><p>{text}</p></div>'
    assert Page(html.encode(encoding), charset=header).extract().text == text


def with_a_cut_character(text, encoding, meta):
    start = f'<script>{" " * 5000}</script><meta charset="{meta}"><div>{text}</div><a href="/">'
    return start.encode(encoding) + "菜".encode(encoding)[:1] + b"</a>"


@pytest.mark.parametrize(
    ("encoding", "meta"),
    [
        (encoding, meta)
        for encoding in ("utf-8", "gbk", "big5")
        for meta in dict.fromkeys([encoding, "", "utf-8", "iso-8859-1"])
    ]
    + [("utf-8", "gb2312")],
)
def test_one_cut_character_does_not_garble_a_page(encoding, meta):
    assert Page(with_a_cut_character(TRADITIONAL, encoding, meta)).extract().text == TRADITIONAL


@pytest.mark.parametrize("meta", ["", "utf-8"])
def test_a_doubtful_page_is_named_and_a_chosen_encoding_settles_it(tmp_path, caplog, meta):
    russian = "Лиса съела курицу, а потом ушла в лес и долго там спала."
    html = f'<meta charset="{meta}"><div><p>{russian}</p></div>'
    (doubtful := tmp_path / "a.html").write_bytes(html.encode("cp1251"))
    (tmp_path / "b.html").write_bytes(with_a_cut_character(TRADITIONAL, "big5", "big5"))
    assert [document.text for document in extract(tmp_path)] == [TRADITIONAL]
    assert "--encoding, such as gb18030): a.html" in caplog.text
    with pytest.raises(TinyrelError, match="--encoding"):
        extract(doubtful, tmp_path / "out.jsonl")
    with text_encoding("cp1251"):
        assert [document.text for document in extract(tmp_path)] == [russian, TRADITIONAL]


@pytest.mark.parametrize(
    "html",
    [
        f'{HEADLINE}<div style="border:0" class="bottom">{PARAGRAPHS}</div>{ELSEWHERE * 9}',
        f"<body><div>首页</div></body></html><div>{PARAGRAPHS}</div>",
        f"<title>贫血</title><article>{PARAGRAPHS}</article>",
        f"<body><nav>首页<div>{PARAGRAPHS}</div>",
        f'<body><a name="top"><div>{PARAGRAPHS}</div>',
        f"<body><select><option>省份<div>{PARAGRAPHS}</div>",
        f"<body><form>{PARAGRAPHS}</form>",
        f"<body><textarea>{PARAGRAPHS}</textarea>",
        f'{HEADLINE}<div class="share" style="display:none">{PARAGRAPHS}</div>',
        f"<div>{PARAGRAPHS.replace('，', '</span>，<span>')}</div>{ELSEWHERE}",
    ],
    ids=range(10),
)
def test_odd_markup_does_not_hide_the_article(html):
    assert "\n".join(ARTICLE) in Page(html.encode()).extract().text


def test_a_long_list_of_teasers_does_not_outweigh_the_article():
    teaser = "<p>别处的一段话，与正文没有关系，而且说到一半就...</p>"
    html = f'<div class="a">{teaser * 40}</div><div class="b">{PARAGRAPHS}</div>'
    assert "\n".join(ARTICLE) in Page(html.encode()).extract().text


def test_short_sentences_in_boxes_of_their_own_stay_in_the_article():
    long, short = (
        "贫血的人可以多吃一些菠菜，" * 6 + "也可以吃猪肝。",
        "但是也不能只靠这些，还要看医生。",
    )
    lines = [f"第{n}条：{short if n % 2 else long}" for n in range(9)]
    html = "".join(f"<section><section><span>{line}</span></section></section>" for line in lines)
    assert Page(html.encode()).extract().text.split("\n") == lines


@pytest.mark.parametrize("name", ["comments", "unnamed"])
def test_a_short_article_is_not_lost_to_what_follows_it(name):
    remarks = "".join(
        f"<div><p>第{n}位读者说，这个办法他也试过，确实有用。</p></div>" for n in range(40)
    )
    html = f"""{HEADLINE}<div class="a"><p>{ARTICLE[0]}</p></div><div class="{name}">{remarks}</div>
        <div><p>【免责声明】{"本站不对内容负责，请读者自行判断。" * 4}</p></div>"""
    text = Page(html.encode()).extract().text
    assert ARTICLE[0] in text
    assert "免责声明" not in text


@pytest.mark.parametrize("tag", ["font", "div", "o:p"])
@pytest.mark.parametrize("rule", [PageRule(), PageRule(body="#text")])
def test_deeply_unclosed_tags_cut_no_text(tag, rule):
    lines = [f"Line {n} has prose, and it ends." for n in range(2100)]
    html = '</html><div id="text">' + "".join(f"<{tag}>{line}<br>" for line in lines)
    profile = Profile(start=("http://site.test/",), pages=(rule,))
    assert Page(html.encode()).extract(profile).text.split("\n") == lines


def test_pages_that_give_little_or_nothing_are_named(tmp_path):
    pages = {
        "deep.html": "<b>" * 20_000 + "</b>" * 100_000,
        "empty.html": "<div></div>",
        "script.html": f"<script>{'a();' * 5000}</script><div>正在加载，请稍候，马上就好。</div>",
        "notice.html": '<div class="footer">本站不对内容负责，请读者自行判断。</div>',
    }
    for name, html in pages.items():
        (tmp_path / name).write_text(html, "utf-8")
    summary = extract(tmp_path, tmp_path / "out.jsonl").summary()
    for line in ("to read: deep", "no text: empty", "JavaScript): script", "print alone: notice"):
        assert f"{line}.html" in summary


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


@pytest.mark.parametrize("content", [b"", b"<div>" * 5000, b"<?xml?><a/>"], ids=len)
def test_a_page_with_no_text_is_counted(tmp_path, content):
    (tmp_path / "a.html").write_bytes(content)
    assert extract([tmp_path], tmp_path / "out.jsonl").left_out == {
        "pages with no text": ["a.html"]
    }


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
    assert mean(scores(folder, extracted(sorted(folder.glob("*.html")))).values()) >= 0.97
    by_profile = scores(folder, extracted(sorted(folder.glob("*39.net*.html")), profile="39.net"))
    assert len(by_profile) == 2
    assert min(by_profile.values()) >= 0.92
