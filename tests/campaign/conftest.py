from contextlib import ExitStack

import pytest

from tests.campaign.helpers import NAMES, candidates
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.store import Campaign


@pytest.fixture
def start(tmp_path):
    """Create and open a campaign. Unless a test asks, no item is in the fully voted share."""
    with ExitStack() as stack:

        def make(instances=None, names=NAMES, folder="campaign", schema=None, **settings):
            tokens = create_campaign(
                tmp_path / folder,
                candidates(5) if instances is None else instances,
                names,
                schema=schema,
                settings=CampaignSettings(**{"full_share": 0} | settings),
            )
            campaign = stack.enter_context(Campaign(tmp_path / folder))
            campaign.tokens = tokens
            return campaign

        yield make
