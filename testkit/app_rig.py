"""A real server and a real browser, for the tests and the benchmarks."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tinyrel.campaign.people import link

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# The server has no reason to open a connection or look up a name. Any try is stopped and logged.
_SERVE = """
import sys
def watch(event, details):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("OUTGOING", event, details, flush=True)
        raise OSError("stopped by the test")
sys.addaudithook(watch)
from tinyrel.cli import main
main()
"""
LAPTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield browser
        browser.close()


class Server:
    """`tinyrel serve` on a free port. It can be killed, and started again on the same port."""

    def __init__(self, *folders):
        self.folders, self.port = folders, 0
        self.log = folders[0].parent / "server.log"

    def start(self):
        command = [sys.executable, "-c", _SERVE, "serve", *self.folders, f"--port={self.port}"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)", self.output())):
            assert self.process.poll() is None, self.output()
            time.sleep(0.05)
        self.url, self.port = found[0], int(found[1])
        return self

    def output(self):
        return self.log.read_text("utf-8")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def link(self, token):
        return link(self.url, token)

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
