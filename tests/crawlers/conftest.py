import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tinyrel.crawlers.crawl import crawl, host


class Site(ThreadingHTTPServer):
    """A route is a page, a (status, headers, body), or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = {}
        self.fallback = (404, {}, "")
        self.log = []
        self.closing = threading.Event()
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"

    @property
    def paths(self):
        return [path for path, _, _ in self.log if path not in ("/robots.txt", "/sitemap.xml")]

    def times(self, path=None):
        return [when for asked, when, _ in self.log if path in (None, asked)]

    def page(self, path, text="", links=()):
        anchors = "".join(f'<a href="{link}">more</a>' for link in links)
        text = text or f"This is the page at {path}, and it has enough prose to be an article."
        self.routes[path] = f"<title>{path}</title><nav>{anchors}</nav><div><p>{text}</p></div>"

    def handle_error(self, *_):
        """A crawler that hangs up is part of the tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.log.append((self.path, time.monotonic(), self.headers["User-Agent"]))
        reply = self.server.routes.get(self.path, self.server.fallback)
        if callable(reply) and (reply := reply(self)) is None:
            self.close_connection = True
            return
        status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content-Type": "text/html"} | headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def new_site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(host, "FIRST_BACK_OFF", 0.02)
    sites = []

    def start():
        sites.append(site := Site())
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        return site

    yield start
    for site in sites:
        site.closing.set()
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def run(site, tmp_path):
    def crawled(start=site.url, **options):
        return crawl(start, tmp_path / "out", **{"delay": 0} | options)

    return crawled


@pytest.fixture
def write_profile(tmp_path):
    def write(*starts, rest=""):
        (path := tmp_path / "site.toml").write_text(f"start = {list(starts)}\n{rest}", "utf-8")
        return path

    return write


@pytest.fixture
def names(tmp_path):
    """A small table of names and types."""
    by_type = {
        "disease": "贫血 缺铁性贫血 糖尿病 高血压 冠心病 胃炎 腹泻 维生素B12缺乏 scurvy anaemia",
        "symptom": "头晕 乏力 心悸 腹泻 恶心",
        "food": "菠菜 芹菜 猪肝 苹果 香蕉 牛奶 orange tomato pea",
        "nutrient": "铁 钙 糖 维生素C 维生素B1 维生素B12 iron",
    }
    rows = [f"{name}\t{kind}\n" for kind, listed in by_type.items() for name in listed.split()]
    path = tmp_path / "names.tsv"
    path.write_text("".join(["name\ttype\n", *rows, "vitamin C\tnutrient\n"]), "utf-8")
    return path
