import gzip
import signal
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from email.utils import formatdate
from itertools import pairwise

import pytest

from tinyrel.crawlers.crawl import host
from tinyrel.crawlers.crawl.robots import parse_robots
from tinyrel.crawlers.extract.page import MAX_PAGE_BYTES
from tinyrel.errors import TinyrelError
from tinyrel.io.reading import read_json_lines, text_encoding


def documents(tmp_path):
    return [record for _, record in read_json_lines(tmp_path / "out" / "corpus.jsonl")]


def gaps(times):
    return [later - earlier for earlier, later in pairwise(times)]


def redirect(target):
    return 302, {"Location": target}, ""


def in_turn(*replies):
    waiting = list(replies)
    return lambda _: waiting.pop(0)


def test_the_command_crawls_a_bare_url(tinyrel, site, tmp_path):
    site.page("/", links=["a", "/a#x", "/copy", "/gone", "/data", "/b.jpg", "javascript:go()"])
    site.page("/a", "The same text stands on two pages, and is kept once.", ["/"])
    site.routes["/copy"] = (
        200,
        {"Content-Encoding": "gzip"},
        gzip.compress(site.routes["/a"].encode()),
    )
    site.routes["/data"] = (200, {"Content-Type": "application/pdf"}, "%PDF")
    done = tinyrel("crawl", site.url, "--out", "out", "--delay", 0, "--contact", "me@site.test")
    assert site.paths == ["/", "/a", "/copy", "/gone", "/data"]
    assert [(d["url"], d["title"]) for d in documents(tmp_path)] == [
        (f"{site.url}/", "/"),
        (f"{site.url}/a", "/a"),
    ]
    for count in ("3  fetched", "1  HTTP 404", "1  not HTML", "1  pages with the same text"):
        assert count in done.stdout
    assert all(a.startswith("tinyrel/") and a.endswith("me@site.test") for _, _, a in site.log)


def test_robots_rules(site, run):
    rules = "# 注释\nUser-agent: *\nDisallow: /\n\nUser-agent: TinyRel\n"
    rules += "Disallow: /private\nAllow: /private/open\nDisallow: /*.php$\n"
    site.routes["/robots.txt"] = redirect("/rules")
    site.routes["/rules"] = rules.encode("gbk")
    site.page("/", links=["/private/a", "/private/open", "/x.php", "/jump"])
    site.routes["/jump"] = redirect("/private/b")
    assert run().outcomes["forbidden by robots.txt"] == 3
    assert site.paths == ["/rules", "/", "/private/open", "/jump"]


@pytest.mark.parametrize("reply", [(503, {}, ""), lambda _: None])
def test_an_unreadable_robots_txt_forbids_all_until_it_is_back(site, run, reply):
    site.page("/")
    site.routes["/robots.txt"] = reply
    with pytest.raises(TinyrelError, match=r"robots\.txt could not be read"):
        run()
    assert site.paths == []
    site.routes["/robots.txt"] = (403, {}, "")
    assert run().documents == 1


@pytest.mark.parametrize(("robots", "delay"), [("Crawl-delay: 0.2", 0), ("Crawl-delay: 0.01", 0.2)])
def test_the_longer_delay_holds(site, run, robots, delay):
    site.routes["/robots.txt"] = f"User-agent: *\n{robots}\n"
    site.page("/", links=["/a", "/b"])
    run(delay=delay)
    assert min(gaps(site.times())) >= 0.2


def test_the_default_delay_is_a_second(site, run):
    site.page("/")
    run(delay=None)
    assert min(gaps(site.times())) >= 1


def test_retries_back_off_and_honour_retry_after(site, run):
    site.page("/", links=["/busy", "/flaky"])
    site.routes["/busy"] = in_turn((429, {"Retry-After": "1"}, ""), site.routes["/"])
    site.routes["/flaky"] = in_turn(*[(500, {}, "")] * 3, site.routes["/"])
    assert run().outcomes == {"fetched": 2, "HTTP 500 (a rerun tries again)": 1}
    assert gaps(site.times("/busy"))[0] >= 1
    assert gaps(site.times("/flaky"))[1] >= 2 * host.FIRST_BACK_OFF
    assert run().outcomes == {"fetched": 3}


def test_a_long_retry_after_ends_the_run_and_binds_the_next(site, run):
    site.page("/", links=["/busy", "/a"])
    site.routes["/busy"] = (503, {"Retry-After": formatdate(time.time() + 3600, usegmt=True)}, "")
    for _ in range(2):
        assert "asks for a pause of 60 minutes" in run().summary()
    assert site.paths == ["/", "/busy"]


def test_a_host_that_keeps_refusing_is_left(site, run):
    site.page("/", links=[f"/{n}" for n in range(50)])
    site.fallback = (403, {}, "")
    assert run().outcomes["waiting"] == 50 - host.MOST_FAILURES_IN_A_ROW


def test_hosts_are_crawled_in_parallel(site, new_site, run, write_profile):
    other, both = new_site(), threading.Barrier(2, timeout=10)
    site.routes["/"] = other.routes["/"] = lambda _: f"<p>{both.wait()}</p>"
    assert run(write_profile(site.url, other.url)).outcomes == {"fetched": 2}


def test_no_link_or_redirect_leaves_the_site(site, new_site, run):
    other = new_site()
    disguised = [
        f"//{other.host}/",
        f"http://{site.host}@{other.host}/",
        f" {other.url}\\@{site.host}",
    ]
    site.page("/", links=[other.url, *disguised, "/out", "/based"])
    site.routes["/out"] = redirect(other.url)
    site.routes["/based"] = f'<base href="{other.url}/"><a href="a">a</a>'
    assert run().outcomes == {"fetched": 2, "redirected off the site": 1}
    assert other.log == []


def test_robots_txt_cannot_lead_off_the_site(site, new_site, run):
    other = new_site()
    site.routes["/robots.txt"] = redirect(f"{other.url}/robots.txt")
    with pytest.raises(TinyrelError, match=f"start at {other.host}"):
        run()
    assert other.log == site.paths == []


def test_redirects_are_followed_but_not_for_ever(site, run):
    site.page("/", links=["/old", "/loop", "/1"])
    site.page("/%E8%8F%9C")
    site.routes["/old"] = redirect("/菜".encode().decode("latin-1"))
    site.routes["/loop"] = redirect("/loop")
    site.fallback = lambda request: redirect(f"{request.path}1")
    site.routes["/robots.txt"] = ""
    assert run().outcomes == {"fetched": 2, "redirected": 11, "too many redirects": 2}


def stream(start, piece, pause):
    def reply(request):
        request.wfile.write(start)
        while not request.server.closing.wait(pause):
            request.wfile.write(piece)

    return reply


@pytest.mark.parametrize(
    "reply",
    [
        stream(b"", b"", 1),
        stream(b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a", 0.05),
        stream(b"HTTP/1.1 200 OK\r\n\r\n", b"a", 0.05),
    ],
    ids=["silent", "dripping header", "dripping body"],
)
def test_a_stalled_reply_times_out(site, run, reply, monkeypatch):
    monkeypatch.setattr(host, "ATTEMPTS", 1)
    site.page("/", links=["/slow", "/after"])
    site.page("/after")
    site.routes["/slow"] = reply
    assert run(timeout=1).outcomes == {"fetched": 2, "timed out (a rerun tries again)": 1}


def test_huge_and_cut_bodies(site, run):
    site.page("/", links=["/endless", "/packed", "/moved", "/cut"])
    site.routes["/endless"] = stream(b"HTTP/1.1 200 OK\r\n\r\n", b"a" * 2**20, 0)
    site.routes["/moved"] = stream(b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", b"a", 0.05)
    packed = gzip.compress(b"a" * 2 * MAX_PAGE_BYTES)
    site.routes["/packed"] = (200, {"Content-Encoding": "gzip"}, packed)
    cut = b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<p>half"
    site.routes["/cut"] = lambda request: request.wfile.writelines([cut])
    assert run().outcomes == {
        "fetched": 1,
        "over the size limit": 2,
        "redirected": 1,
        "connection failed (a rerun tries again)": 1,
    }


def test_the_page_cap_ends_a_calendar_and_a_higher_one_goes_on(site, run):
    site.fallback = lambda request: f'<a href="{request.path}1">next month</a>'
    assert "Stopped at 5 pages" in run(max_pages=5).summary()
    run(max_pages=5)
    assert len(site.paths) == 5
    run(max_pages=8)
    assert len(site.paths) == len(set(site.paths)) == 8


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_crawl_resumes(site, run, tmp_path, ending):
    for n in range(30):
        site.page(f"/{n}", links=[f"/{m}" for m in (2 * n + 1, 2 * n + 2) if m < 30])
    reached, page = threading.Event(), site.routes["/12"]
    site.routes["/12"] = lambda _: (reached.set(), site.closing.wait())[0]
    command = ["-m", "tinyrel", "crawl", f"{site.url}/0", "--out", "out", "--delay", "0"]
    with subprocess.Popen([sys.executable, *command], cwd=tmp_path) as process:
        try:
            assert reached.wait(60)
            with pytest.raises(TinyrelError, match="another crawl is using this"):
                run(f"{site.url}/0")
        finally:
            process.send_signal(ending)
    if ending == signal.SIGTERM:
        assert len(documents(tmp_path)) >= 11
    site.routes["/12"] = page
    assert run(f"{site.url}/0").documents == 30
    assert [path for path, count in Counter(site.paths).items() if count > 1] == ["/12"]


def test_a_mended_selector_needs_no_new_crawl(site, run, write_profile, tmp_path):
    site.routes["/"] = '<h2>贫血</h2><div class="text">宜吃菠菜。<span>广告</span></div>'
    rules = '[[pages]]\nbody = "{}"\nremove = "span"\n[[names]]\ntype = "disease"\nselect = "{}"'
    summary = run(write_profile(site.url, rest=rules.format(".txet", "h3"))).summary()
    assert f"body = '.txet' matched nothing on 1 of 1 pages, such as {site.url}/" in summary
    assert "select = 'h3' (disease) matched nothing" in summary
    site.log.clear()
    report = run(write_profile(site.url, rest=rules.format(".text", "h2")))
    assert (report.names, report.harvest.warnings, site.log) == (1, [], [])
    assert [document["text"] for document in documents(tmp_path)] == ["宜吃菠菜。"]


def test_changed_link_rules_apply_to_stored_pages(site, run, write_profile):
    site.page("/", links=["/a", "/b", "/calendar"])
    run(write_profile(site.url, rest="follow = ['/a', '/cal']"), max_pages=2)
    mended = write_profile(site.url, rest="skip = ['/cal']")
    assert run(mended, offline=True).outcomes["waiting"] == 1
    run(mended)
    assert site.paths == ["/", "/a", "/b"]


@pytest.mark.parametrize(
    ("groups", "is_forbidden"),
    [
        ("User-agent: tinyrel/0.1\nDisallow: /a", True),
        ("User-agent: TINYREL (any version) # note\nDisallow: /a", True),
        ("User-agent: x\rUser-agent: tinyrel/2\rDisallow: /a", True),
        ("User-agent: tinyrel\nDisallow: /b\nUser-agent: tinyrel/0.1\nDisallow: /a", True),
        ("User-agent: Tiny\nAllow: /\nUser-agent: *\nDisallow: /a", True),
        ("User-agent: Tiny\nDisallow: /a", False),
        ("User-agent: tinyrel-images\nUser-agent: t\nUser-agent: *bot\nDisallow: /a", False),
        ("User-agent: *\nDisallow: /\nUser-agent: tinyrel/0.1\nDisallow:", False),
    ],
)
def test_a_robots_group_is_matched_by_its_product_token(groups, is_forbidden):
    assert parse_robots(groups).can_fetch("http://site.test/a", "tinyrel") != is_forbidden


def test_a_compressed_reply_is_whole_or_is_tried_again(site, run, tmp_path):
    html = "".join(f"<p>Sentence {n} of the article, which is long.</p>" for n in range(300))
    packed = gzip.compress(html.encode())
    bodies = {
        "/members": ("gzip", gzip.compress(html[:99].encode()) + gzip.compress(html[99:].encode())),
        "/stray-output": ("gzip", packed + b"\n<!-- 0.1 s -->"),
        "/deflate": ("deflate", zlib.compress(html.encode())),
        "/bare-deflate": ("deflate", zlib.compress(html.encode(), wbits=-15)),
        "/cut": ("gzip", packed[: len(packed) // 2]),
    }
    for path, (coding, body) in bodies.items():
        site.routes[path] = (200, {"Content-Encoding": coding}, body)
    site.page("/", links=bodies)
    cut = "compressed reply cut short or damaged (a rerun tries again)"
    assert run().outcomes == {"fetched": 5, cut: 1}
    assert sorted(len(d["text"].split("\n")) for d in documents(tmp_path)) == [1, 300]


def test_the_header_outranks_meta_and_a_chosen_encoding_is_remembered(site, run, tmp_path):
    text = "贫血的人可以多吃一些菠菜，也可以吃猪肝。"
    html = f'<meta charset="iso-8859-1"><div>{text}</div><nav><a href="/a">a</a></nav>'
    site.routes["/"] = (200, {"Content-Type": "text/html; charset=gbk"}, html.encode("gbk"))
    russian = "Лиса съела курицу, а потом ушла в лес и долго там спала."
    site.routes["/a"] = f"<div>{russian}</div>".encode("cp1251")
    assert f"--encoding, such as gb18030): {site.url}/a" in run().summary()
    assert [document["text"] for document in documents(tmp_path)] == [text]
    with text_encoding("cp1251"):
        run(offline=True)
    run()
    assert [d["text"] for d in documents(tmp_path)] == [text, russian]
