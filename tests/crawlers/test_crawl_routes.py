"""The ways to a page other than a plain link, and the links that are not to be followed."""

import gzip

import pytest

from tinyrel.crawlers.crawl import store
from tinyrel.crawlers.crawl.robots import forbids_following
from tinyrel.crawlers.crawl.sitemaps import read_sitemap


def sitemap(*urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc>\n {url} </loc></{entry}>" for url in urls)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'\n<?xml version="1.0"?><{root} xmlns="{namespace}">{entries}</{root}>'.encode()


def index(*urls):
    return sitemap(*urls, root="sitemapindex", entry="sitemap")


def xml(content):
    return 200, {"Content-Type": "application/xml"}, content


def test_sitemaps_are_read_once_the_links_run_out(site, new_site, run):
    other, url = new_site(), site.url
    robots = f"Sitemap: {url}/index\nSitemap: {other.url}/map\nUser-agent: *\nDisallow: /private"
    site.routes["/robots.txt"] = robots
    site.routes["/index"] = xml(index(f"{url}/1.gz", f"{url}/2", f"{url}/index", other.url))
    site.routes["/1.gz"] = gzip.compress(sitemap(f"{url}/b", f"{url}/private", other.url))
    site.routes["/2"] = (200, {"Content-Type": "text/plain"}, f"{url}/c\r\n{url}/a\r\n")
    site.page("/", links=["/a"])
    for path in ("/a", "/b", "/c"):
        site.page(path)
    assert run(max_pages=3).documents == 3
    report = run()
    assert site.paths == ["/", "/a", "/index", "/1.gz", "/b", "/2", "/c"]
    assert (report.documents, report.sitemap_outcomes, other.log) == (4, {"fetched": 3}, [])


def test_the_usual_sitemap_obeys_the_profile_as_it_changes(site, run, write_profile):
    site.page("/")
    site.routes["/sitemap.xml"] = (301, {"Location": "/moved.xml"}, "")
    site.routes["/moved.xml"] = xml(sitemap(f"{site.url}/a", f"{site.url}/b"))
    run(write_profile(site.url, rest="follow = ['/a']"))
    assert site.paths == ["/", "/moved.xml", "/a"]
    run(write_profile(site.url))
    assert site.paths == ["/", "/moved.xml", "/a", "/b"]


def test_a_crawl_can_start_at_a_sitemap_and_look_for_no_other(site, run, write_profile):
    site.routes["/foods.xml"] = xml(sitemap(f"{site.url}/a"))
    site.page("/a")
    assert run(write_profile(f"{site.url}/foods.xml", rest="sitemaps = false")).documents == 1
    assert [path for path, _, _ in site.log] == ["/robots.txt", "/foods.xml", "/a"]


@pytest.mark.parametrize(
    ("reply", "outcomes"),
    [
        ((404, {}, ""), {}),
        ("<p>Sorry, that page was not found.</p>", {"empty, or not a sitemap": 1}),
        (gzip.compress(sitemap("/a"))[:-20], {"cut short or damaged (a rerun tries again)": 1}),
    ],
    ids=["absent", "error page", "cut"],
)
def test_a_faulty_sitemap_is_no_document(site, run, reply, outcomes):
    site.page("/")
    site.routes["/sitemap.xml"] = reply
    report = run()
    assert (report.documents, report.sitemap_outcomes) == (1, outcomes)


def test_an_endless_chain_of_sitemaps_ends(site, run, monkeypatch):
    monkeypatch.setattr(store, "MOST_SITEMAPS", 5)
    site.page("/")
    site.routes["/robots.txt"] = ""
    site.fallback = lambda request: xml(index(f"{site.url}{request.path}1"))
    assert run().sitemap_outcomes == {"fetched": 5}


def test_a_sitemaps_addresses_are_read_whole():
    content = sitemap("/?a=1&amp;b=2", "/?a=1&c=3", "<![CDATA[/?a=1&d=4]]>")
    pages = read_sitemap(content, "http://site.test/").pages
    assert pages == [f"http://site.test/?a=1&{rest}" for rest in ("b=2", "c=3", "d=4")]


def test_meta_refresh_is_followed_within_the_site(site, new_site, run, write_profile):
    other = new_site()
    refresh = '<meta http-equiv="Refresh" content="{}">'.format
    site.routes["/"] = refresh("0; URL='home'") + "<p>One moment, please. We have moved.</p>"
    site.page("/home", links=["/reloads", "/leaves"])
    site.page("/reloads")
    site.routes["/reloads"] += refresh("5")
    site.routes["/leaves"] = refresh(f"0;url={other.url}")
    report = run(write_profile(site.url, rest="follow = ['/reloads', '/leaves']"))
    assert (site.paths, other.log) == (["/", "/home", "/reloads", "/leaves"], [])
    assert report.documents == 2
    assert len(report.harvest.left_out["pages that only redirect"]) == 2


@pytest.mark.parametrize("by_way_of_a_gate", [False, True])
def test_a_redirect_that_sets_a_cookie_is_followed_in_every_run(site, run, by_way_of_a_gate):
    asked = []

    def gate(_):
        return 302, {"Location": asked[-1], "Set-Cookie": "seen=1; Path=/"}, ""

    def guarded(request):
        if request.headers["Cookie"] == "seen=1":
            links = '<nav><a href="/a">a</a><a href="/b">b</a></nav>'
            return f"{links}<div>This is the text of the page at {request.path}.</div>"
        asked.append(request.path)
        return (302, {"Location": "/gate"}, "") if by_way_of_a_gate else gate(request)

    site.routes = {"/gate": gate, "/": guarded, "/a": guarded, "/b": guarded}
    assert run(max_pages=2 if by_way_of_a_gate else 1).documents == 1
    assert run().documents == 3
    assert asked == ["/", "/a"]


def test_a_loop_that_sets_a_cookie_each_time_ends(site, run):
    site.page("/", links=["/loop"])
    site.routes["/loop"] = (302, {"Location": "/loop", "Set-Cookie": "a=1"}, "")
    assert run().outcomes == {"fetched": 1, "too many redirects": 1}


def test_nofollow_is_honoured_also_when_stored_pages_are_read_again(site, run, write_profile):
    site.routes["/"] = (
        '<a href="/meta">a</a><a href="/header">b</a><a rel="noopener NoFollow" href="/no">c</a>'
        '<a rel="nofollow" href="/pager">d</a><a rel="nofollow" href="/meta">e</a>'
    )
    site.routes["/meta"] = '<meta name="ROBOTS" content="index, nofollow"><a href="/no">a</a>'
    site.routes["/header"] = (200, {"X-Robots-Tag": "nofollow"}, '<a href="/no">a</a>')
    run()
    report = run(write_profile(site.url, rest="pagination = 'a[href=\"/pager\"]'"))
    assert site.paths == ["/", "/meta", "/header"]
    assert "3  pages whose links or pager are marked nofollow" in report.summary()


@pytest.mark.parametrize(
    ("value", "forbids"),
    [
        ("none", True),
        ("noindex nofollow", True),
        ("tinyrel: noindex, nofollow", True),
        ("unavailable_after: 25 Jun 2030 15:00:00 PST, nofollow", True),
        ("otherbot: noindex, nofollow", False),
        ("max-image-preview:none, follow", False),
    ],
)
def test_robots_directives(value, forbids):
    assert forbids_following([value]) == forbids
