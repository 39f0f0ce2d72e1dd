"""Crawl a loopback site of real pages with no delay, and see where the time goes as it grows."""

import multiprocessing
import re
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

from testkit.prose import data_parser
from tinyrel.crawlers.crawl import crawl
from tinyrel.crawlers.crawl.store import Store
from tinyrel.crawlers.extract.decoding import decode_page
from tinyrel.crawlers.extract.page import Page

LINKS = 50


class Site(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        body, server = b"", self.server
        if self.path[1:].isdecimal():
            number = int(self.path[1:])
            targets = [(number * LINKS + step) % server.size for step in range(1, LINKS + 1)]
            links = "".join(f'<a href="/{target}">{target}</a>' for target in targets)
            page = server.pages[number % len(server.pages)]
            body = page.replace(b"</body>", f"<nav>{links}</nav></body>".encode(), 1)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def timed(owner: type, method: str, totals: dict[str, float], account: str):
    original = getattr(owner, method)

    def wrapper(*arguments):
        start = time.thread_time()
        try:
            return original(*arguments)
        finally:
            totals[account] += time.thread_time() - start

    return patch.object(owner, method, wrapper)


def measure(pages: list[bytes], size: int) -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        server.pages, server.size = pages, size
        serving = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        serving.start()
        totals = {"extraction": 0.0, "store": 0.0}
        try:
            with (
                tempfile.TemporaryDirectory() as scratch,
                timed(Page, "__init__", totals, "extraction"),
                timed(Page, "links", totals, "extraction"),
                timed(Page, "extract", totals, "extraction"),
                timed(Store, "save_visit", totals, "store"),
                timed(Store, "save_extraction", totals, "store"),
            ):
                wall, cpu = time.perf_counter(), time.process_time()
                report = crawl(f"http://127.0.0.1:{server.server_port}/0", scratch, delay=0)
                wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        finally:
            serving.terminate()
    fetched = report.outcomes["fetched"]
    totals["HTTP and the rest"] = cpu - sum(totals.values())
    shares = ", ".join(f"{name} {1000 * spent / fetched:.1f}" for name, spent in totals.items())
    print(
        f"{fetched:,} pages at {fetched / wall:.0f} a second; CPU ms a page: {shares}", flush=True
    )


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--pages", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    files = sorted(options.data.glob("pages/*.html"))
    saved = [decode_page(path.read_bytes()).html for path in files]
    # The pages' own links are emptied, so that the site has just the size asked for.
    pages = [re.sub(r"(?i)\b(href|src)\s*=", r"data-\1=", html).encode() for html in saved]
    for size in options.pages:
        measure([page for page in pages if b"</body>" in page], size)


if __name__ == "__main__":
    main()
