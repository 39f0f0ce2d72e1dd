from types import SimpleNamespace

import pytest
import requests

from testkit.app_rig import Server
from tests.campaign.helpers import POS, candidates
from tinyrel.annotate_app.api import MAX_BODY_BYTES
from tinyrel.annotate_app.guard import SameOriginOnly
from tinyrel.annotate_app.server import address_of
from tinyrel.campaign.candidates import create_campaign


def post(server, token, **body):
    with requests.Session() as session:
        session.trust_env = False
        return session.post(f"{server.url}/api/sync", headers={"X-Tinyrel-Key": token}, **body)


def test_a_vote_is_filed_under_the_links_owner_and_needs_a_link(start, server):
    campaign = start()
    events = [{"id": "1", "kind": "vote", "item": 1, "label": POS, "person": 3}]
    refused = post(server, "", json=events)
    assert (refused.status_code, refused.text) == (401, "")
    reply = post(server, campaign.tokens["a"], json=events)
    assert campaign.rows("SELECT name FROM votes JOIN people ON people.id = person") == [("a",)]
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]


def test_a_malformed_or_huge_request_is_refused(start, server):
    token = start().tokens["a"]
    assert post(server, token, data=b"{").status_code == 400
    assert post(server, token, data=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("origins", "passes"),
    [
        ([], True),
        (["http://app.test:8501"], True),
        (["https://app.test:8501"], True),
        (["http://other.test"], False),
        (["http://app.test:9"], False),
        (["null"], False),
    ],
)
def test_a_foreign_origin_stops_at_the_guard(kind, origins, passes):
    """The guard stands before a stub here: Streamlit itself must never see a foreign Origin."""
    reached = []

    async def inner(*_):
        reached.append(True)

    async def ignore(*_):
        pass

    headers = [(b"host", b"app.test:8501"), *((b"origin", origin.encode()) for origin in origins)]
    # Nothing here waits, so one step runs it through. Playwright holds this thread's event loop.
    with pytest.raises(StopIteration):
        SameOriginOnly(inner)({"type": kind, "headers": headers}, ignore, ignore).send(None)
    assert bool(reached) == passes


def test_serve_explains_a_taken_port_and_a_folder_of_other_files(server, tinyrel, tmp_path):
    assert "try another --port" in tinyrel("serve", ".", "--port", server.port, fails=True).stderr
    assert not any(tmp_path.iterdir()), "a project was made, though its link was never shown"
    (tmp_path / "notes.txt").touch()
    assert "holds no campaign" in tinyrel("serve", ".", "--port", 0, fails=True).stderr


def test_serve_lists_its_folders_and_takes_in_one_that_is_created_later(tmp_path):
    first, later = tmp_path / "all" / "first", tmp_path / "all" / "later"
    create_campaign(first, [], "a")
    with Server(first.parent) as server:
        token = create_campaign(later, candidates(1), "a")["a"]
        assert len(post(server, token, json=[]).json()["hand"]) == 1
        assert f"Serving campaign {first}." in server.output()
        assert f"Now also serving campaign {later}." in server.output()


@pytest.mark.parametrize(("host", "linked"), [("0.0.0.0", "127.0.0.1"), ("::", "[::1]")])
def test_links_never_name_the_wildcard_address(host, linked):
    listener = SimpleNamespace(getsockname=lambda: (host, 8501))
    assert address_of(listener) == f"http://{linked}:8501"
