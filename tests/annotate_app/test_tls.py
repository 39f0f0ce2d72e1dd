"""The manual's Caddyfile, run by a real Caddy on loopback with a certificate from its own CA."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from tests.annotate_app.helpers import click, stored, vote_by_key, wait_until_saved
from tests.campaign.helpers import POS
from tinyrel.campaign.people import link

MANUAL = Path(__file__).parents[2] / "docs" / "serving.md"
# Caddy then listens on one loopback port, calls no other host and leaves the system's trust alone.
SELF_CONTAINED = """
    admin off
    auto_https disable_redirects
    default_bind 127.0.0.1
    local_certs
    ocsp_stapling off
    skip_install_trust
    servers {
        protocols h1 h2
    }
"""


class Caddy:
    def __init__(self, home, app_port):
        if shutil.which("caddy") is None:
            pytest.skip("needs Caddy: install it so that `caddy` is on PATH")
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.url = f"https://127.0.0.1:{unused.getsockname()[1]}"
        self.home, self.log = home, home / "log"
        text = re.search(r"```caddyfile\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        text = text.replace(":8501", f":{app_port}").replace("label.example.org", self.url)
        (home / "Caddyfile").write_text(text.replace("{", "{" + SELF_CONTAINED, 1))

    def __enter__(self):
        own = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(self.home))
        with self.log.open("w") as log:
            command = [shutil.which("caddy"), "run"]
            self.process = subprocess.Popen(command, cwd=self.home, env=own, stderr=log)
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                self.get(self.url)
                return self
            time.sleep(0.1)
        self.__exit__()
        pytest.fail(self.log.read_text())

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def get(self, url, **options):
        """Fails unless Caddy's own authority signed the certificate."""
        authority = self.home / "caddy/pki/authorities/local/root.crt"
        with requests.Session() as session:
            session.trust_env = False
            return session.get(url, verify=str(authority), timeout=30, **options)


@pytest.fixture
def proxy(server, tmp_path):
    """The app's address behind Caddy."""
    with Caddy(tmp_path, server.port) as caddy:
        yield caddy.url


@pytest.fixture
def visit_proxy(browser, proxy):
    """Open a token's link. The page must use a WebSocket, and nothing that bypasses the proxy."""
    addresses = []
    # The browser has not been given Caddy's authority. `Caddy.get` has checked the certificate.
    with browser.new_context(locale="en-US", ignore_https_errors=True) as context:
        context.on("request", lambda request: addresses.append(request.url))

        def open_page(token):
            page = context.new_page()
            page.on("websocket", lambda opened: addresses.append(opened.url))
            page.goto(link(proxy, token))
            return page

        yield open_page
    secure_socket = proxy.replace("https", "wss")
    allowed = (proxy, f"blob:{proxy}", secure_socket, "data:")
    assert [address for address in addresses if not address.startswith(allowed)] == []
    assert any(address.startswith(secure_socket) for address in addresses)


def test_an_annotator_votes_and_the_lead_invites_and_downloads(start, proxy, visit_proxy):
    campaign = start()
    page = visit_proxy(campaign.tokens["a"])
    item = vote_by_key(page, "1")
    wait_until_saved(page)
    assert stored(campaign) == {item: POS}

    page = visit_proxy(campaign.tokens["lead"])
    click(page, "People")
    page.get_by_role("textbox").first.fill("newcomer")
    click(page, "Add")
    expect(page.locator("code")).to_contain_text(f"{proxy}/?key=")
    click(page, "Data")
    with page.expect_download() as started:
        page.get_by_role("button", name="Full backup").click()
    assert started.value.path().read_bytes().startswith(b"SQLite format 3")


def test_no_link_reaches_caddys_log_while_the_app_is_down(tmp_path):
    # A port that is bound and not listening refuses every connection, as a stopped app's does.
    with socket.socket() as stopped:
        stopped.bind(("127.0.0.1", 0))
        with Caddy(tmp_path, stopped.getsockname()[1]) as caddy:
            reply = caddy.get(link(caddy.url, "SECRET"), headers={"X-Tinyrel-Key": "SECRET"})
    assert reply.status_code == 502
    assert caddy.log.read_text().count("connection refused") == 2
    assert "SECRET" not in caddy.log.read_text()
