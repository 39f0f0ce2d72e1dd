"""The card in a stock Firefox. Playwright cannot drive one, so this speaks WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.annotate_app.helpers import READING_MS, responses
from tests.campaign.helpers import NEG, POS

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
ENTER, ARROW_RIGHT = "\ue007", "\ue014"
_WAIT_SECONDS = 90
# No name is looked up, so Firefox's own services reach nobody. The app's address needs no name.
_PREFERENCES = 'user_pref("network.dns.disabled", true);\n'


def wait_for(condition):
    deadline = time.monotonic() + _WAIT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "Firefox did not get there in time"
        time.sleep(0.05)
    return result


class Tab:
    def __init__(self, socket):
        self._socket, self._ids = socket, count(1)
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def _call(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(_WAIT_SECONDS))
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def read(self, selector, field):
        """A field of the first element that matches, or None while there is no such element."""
        expression = f"document.querySelector({selector!r})?.{field}"
        target = {"context": self._context}
        reply = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=False
        )
        return reply["result"].get("value")

    def press(self, *keys):
        actions = []
        for key in keys:
            actions.append({"type": "pause", "duration": READING_MS})
            actions += [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._call("input.performActions", context=self._context, actions=[keyboard])


@contextmanager
def firefox(profile):
    (profile / "user.js").write_text(_PREFERENCES)
    log = profile / "firefox.log"
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--remote-debugging-port=0"], stdout=output, stderr=output
        )
    try:
        address = wait_for(lambda: re.search(r"ws://127\.0\.0\.1:\d+(?=\s)", log.read_text()))[0]
        with connect(f"{address}/session", proxy=None, open_timeout=_WAIT_SECONDS) as socket:
            yield Tab(socket)
    finally:
        process.terminate()
        process.wait()


@pytest.mark.skipif(FIREFOX is None, reason="needs Firefox: install Debian's firefox-esr")
def test_voting_mending_notes_and_undo_in_firefox(start, tmp_path):
    campaign = start()
    with firefox(tmp_path) as tab:

        def shown():
            return int(wait_for(lambda: tab.read("[data-item]", "dataset.item")))

        tab.goto(campaign.links["a"])
        first = shown()
        tab.press("3", "z")
        assert shown() == first
        tab.press("1")
        second = shown()
        tab.press("m", ARROW_RIGHT, ENTER, "n", "1", "s", ENTER, "h", "h")
        assert tab.read("mark", "textContent") == "贫血的"
        tab.press("2")
        wait_for(lambda: tab.read(".saved", "dataset.unsaved") == "0")
    assert responses(campaign) == {first: (POS, ""), second: (NEG, "1s")}
    assert campaign.value("SELECT spans FROM votes WHERE item = ?", second) == "0 3 8 10"
