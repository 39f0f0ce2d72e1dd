"""The built-in profiles, on loopback copies of each site's layout."""

import re
from pathlib import Path

import pytest

from tinyrel.crawlers.align import align
from tinyrel.crawlers.crawl import crawl
from tinyrel.crawlers.extract import profile
from tinyrel.crawlers.extract.profile import load_profile
from tinyrel.crawlers.extract.urls import canonical
from tinyrel.errors import TinyrelError
from tinyrel.io.reading import read_json_lines
from tinyrel.io.tables import read_table


@pytest.fixture
def crawl_copy(new_site, tmp_path):
    def run(name, encoding, hosts):
        sites = {host: new_site() for host in hosts}

        def local(text):
            for host, site in sites.items():
                text = text.replace(re.escape(host), site.host).replace(host, site.host)
            return text.replace("https://", "http://")

        for host, pages in hosts.items():
            sites[host].routes = {
                path: f'<meta charset="{encoding}">{local(html)}'.encode(encoding)
                for path, html in pages.items()
            }
        original = Path(profile.__file__).parent / "sites" / f"{name}.toml"
        (copy := tmp_path / "site.toml").write_text(local(original.read_text("utf-8")), "utf-8")
        assert load_profile(copy).all_hosts <= {site.host for site in sites.values()}

        report = crawl(copy, tmp_path, delay=0)
        assert report.harvest.warnings == []
        assert report.outcomes == {"fetched": sum(map(len, hosts.values()))}
        rows = read_table(tmp_path / "dictionary.tsv", ["name", "type"])
        texts = {record["text"] for _, record in read_json_lines(tmp_path / "corpus.jsonl")}
        return texts, {row["name"]: row["type"] for _, row in rows}

    return run


def test_9939(crawl_copy):
    entry = '<div class="doc_anwer"><h3><a href="{}" title="{}">…</a></h3></div>'.format
    pages = {
        "/jbzz_t1/?page=1": entry("/px/", "贫血")
        + '<div class="paget"><a href="?page=2">2</a></div>',
        "/jbzz_t1/?page=2": entry("/px/", "缺铁性贫血"),
        "/jbzz_t2/?page=1": entry("/zhengzhuang/ty/", "头晕"),
        "/px/": '<a href="yshl/">饮食</a><a href="zhuanjia/">专家</a>',
        "/px/yshl/": '<div class="bshare"><p>宜吃<a>菠菜</a>。</p><p>（温馨提示）</p></div>',
        "/zhengzhuang/ty/": '<a href="shiliao/">食疗</a>',
        "/zhengzhuang/ty/shiliao/": '<div class="spread"><div class="spread">吃梨。</div></div>',
    }
    assert crawl_copy("9939.com", "utf-8", {"jb.9939.com": pages}) == (
        {"宜吃菠菜。", "吃梨。"},
        {"贫血": "disease", "缺铁性贫血": "disease", "头晕": "symptom"},
    )


def test_39(crawl_copy, tmp_path):
    entry = '<p class="result_item_top_l"><a href="{}" title="{}">…</a><i>{}</i></p>'.format
    hosts = {
        "jbk.39.net": {
            "/bw/neike_t1_p1": entry("/tnb/", "糖尿病", "（别名：消渴，消渴症）")
            + '<a href="neike_t1_p2">2</a>',
            "/bw/neike_t1_p2": entry("/tnb/", "胃炎", "（别名：胃病，胃痛，胃疾）")
            + entry("/tnb/", "胃病", "")
            + entry("/tnb/", "胃溃疡", "（别名：胃疾）")
            + entry("/tnb/", "慢性...", "（别名：老胃病）"),
            "/bw/neike_t2_p1": entry("/zhengzhuang/ty/", "头晕", ""),
            "/tnb/": '<div class="article_paragraph">少吃糖。</div>',
            "/zhengzhuang/ty/": '<div class="article_paragraph">多休息。</div>',
        },
        "food.39.net": {
            "/": '<a href="/a/210101/1.html">粥</a><a href="/about.html">关于</a>',
            "/a/210101/1.html": '<div class="art_content">喝粥。39健康网(www.39.net)</div>',
        },
        "news.39.net": {
            "/": '<a href="https://news.39.net/shx/240101/a1.html">运动</a>',
            "/shx/240101/a1.html": '<div class="js_list_l_art_m">多运动。</div>',
        },
    }
    assert crawl_copy("39.net", "utf-8", hosts) == (
        {"少吃糖。", "多休息。", "喝粥。", "多运动。"},
        dict.fromkeys(["糖尿病", "消渴", "消渴症", "胃炎", "胃病"], "disease")
        | dict.fromkeys(["胃痛", "胃疾", "胃溃疡", "老胃病"], "disease")
        | {"头晕": "symptom"},
    )
    found = align(["消渴、胃痛、胃病、胃疾和老胃病都会引起头晕。"], tmp_path / "dictionary.tsv")
    main_names = {c.head.text: c.extra["head_name"] for c in found if "head_name" in c.extra}
    assert main_names == {"消渴": "糖尿病", "胃痛": "胃炎"}


def test_xywy(crawl_copy):
    entry = '<ul class="ks-zm-list"><li><a href="{}" title="{}">缺铁...</a></li></ul>'.format
    hosts = {
        "jib.xywy.com": {
            "/html/a.html": entry("/il_sii_1.htm", "缺铁性贫血") + '<a href="b.html">B</a>',
            "/html/b.html": '<ul class="ks-ill-list"><a>鼻炎</a><a>变应性...</a></ul>',
            "/il_sii_1.htm": '<a href="/il_sii/food/1.htm">饮食</a>',
            "/il_sii/food/1.htm": '<div class="jib-articl">宜吃'
            '<a href="http://www.xywy.com/caipu/main_2.html">猪肝</a>。</div>',
        },
        "zzk.xywy.com": {
            "/p/a.html": entry("/3_jieshao.html", "嗳气"),
            "/3_jieshao.html": '<div class="zz-articl">俗称打饱嗝。</div>',
        },
        "www.xywy.com": {"/caipu/main_2.html": '<div class="food-info">猪肝含铁。</div>'},
    }
    assert crawl_copy("xywy.com", "gbk", hosts) == (
        {"宜吃猪肝。", "俗称打饱嗝。", "猪肝含铁。"},
        {"缺铁性贫血": "disease", "鼻炎": "disease", "嗳气": "symptom", "猪肝": "food"},
    )


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('[[pages]]\nbody = "div["', "pages.0.body: 'div.' is not a CSS selector"),
        ('follow = ["("]', "follow.0: .*regular expression"),
        ('hosts = ["127.0.0.1:2"]', "is on none of the hosts"),
        ('[[pages]]\nstop_at = ""', "stop_at: this matches everywhere"),
        ("dealy = 1", "dealy"),
    ],
)
def test_a_faulty_profile_is_explained(tmp_path, rest, message):
    (path := tmp_path / "site.toml").write_text(f'start = ["http://127.0.0.1:1/"]\n{rest}')
    with pytest.raises(TinyrelError, match=message):
        load_profile(path)


def test_an_unknown_site_lists_the_known_ones():
    with pytest.raises(TinyrelError, match=r"39\.net, 9939\.com, xywy\.com"):
        load_profile("nowhere")


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("../c#top", "http://site.test/c"),
        ("HTTP://user:pw@SITE.test:80", "http://site.test/"),
        ("?utm_source=x&p=2", "http://site.test/a/b?p=2"),
        ("/%7Eme/菜?q=菜", "http://site.test/~me/%E8%8F%9C?q=%B2%CB"),
        ("mailto:a@site.test", None),
        ("http://[broken", None),
    ],
)
def test_each_address_has_one_spelling(link, url):
    assert canonical(link, "http://site.test/a/b", "gbk") == url


def test_the_manuals_profile_is_valid(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "crawling.md").read_text("utf-8")
    (path := tmp_path / "site.toml").write_text(manual.split("```toml")[1].split("```")[0], "utf-8")
    assert load_profile(path).names[0].type == "disease"
