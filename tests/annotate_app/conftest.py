from contextlib import ExitStack

import pytest

from testkit.app_rig import Server
from tests.campaign.helpers import NAMES, candidates
from tinyrel.campaign.candidates import add_candidates, create_campaign
from tinyrel.campaign.people import find_person, mark_briefed
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.study import Study, create_study

_SPARE_CAMPAIGNS = 40


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """One server for all tests, holding a study and an empty campaign for each test."""
    folder = tmp_path_factory.mktemp("app") / "served"
    server, settings = Server(folder), CampaignSettings(full_share=0)
    server.spare = [
        (folder / f"c{n}", create_campaign(folder / f"c{n}", [], NAMES, settings=settings))
        for n in range(_SPARE_CAMPAIGNS)
    ]
    data = [i for n in range(3) for i in candidates(12, "G", f"SECRET{n}", start=12 * n)]
    server.study_tokens = create_study(folder / "study", data, ["a"], episodes=1)
    with server:
        yield server
        said = [line for line in server.output().splitlines() if "serving" not in line.lower()]
        assert said == [], "the server tried to call out, or failed"


@pytest.fixture
def served(server, tmp_path):
    """Where a test can make a campaign or a study of its own, which the server will then find."""
    return server.folders[0] / tmp_path.name


@pytest.fixture
def study(server):
    with Study(server.folders[0] / "study") as opened:
        opened.links = {name: server.link(token) for name, token in server.study_tokens.items()}
        yield opened


@pytest.fixture
def start(server):
    """A served campaign of these candidates. All but `e` have had their introduction."""
    folder, tokens = server.spare.pop()
    with Campaign(folder) as campaign:
        campaign.tokens = tokens
        campaign.links = {name: server.link(token) for name, token in tokens.items()}
        for name in NAMES[:-1]:
            mark_briefed(campaign, find_person(campaign, name))

        def fill(instances=None):
            add_candidates(campaign, candidates(60) if instances is None else instances)
            return campaign

        yield fill


@pytest.fixture
def visit(browser):
    """Open a link in a new browser profile, where `script` runs before every page's own.

    Script errors and outside requests fail the test.
    """
    faults = []

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(request.url)

    with ExitStack() as stack:

        def open_page(link, script=None, **options):
            context = stack.enter_context(browser.new_context(**{"locale": "en-US"} | options))
            context.on("request", check_request)
            context.on("weberror", lambda fault: faults.append(fault.error))
            if script:
                context.add_init_script(script)
            page = context.new_page()
            page.goto(link)
            return page

        yield open_page
    assert faults == []
