from testkit.crowd import faults, vote_at_once
from tests.campaign.helpers import candidates
from tinyrel.campaign.status import campaign_status


def test_processes_voting_at_once_get_the_outcomes_of_a_plain_recount(start):
    campaign = start(candidates(150), names=list("abcdefgh"), full_share=0.1)
    cast = vote_at_once(campaign.folder, votes_each=150)
    assert faults(campaign.folder, cast) == (0, 0)
    status = campaign_status(campaign)
    assert status.open == 0 and min(status.accepted, status.rejected, status.unresolved) > 0
