from dataclasses import replace

from tests.campaign.helpers import INCIDENTS, decide, event
from tinyrel.campaign.label_changes import set_label
from tinyrel.models.adviser import Adviser


def test_the_adviser_doubts_an_event_under_a_label_that_was_added_meanwhile(start):
    truths = [event(n, label) for n, label in enumerate(["Attack", "Arrest"] * 20)]
    campaign, adviser = start(truths, schema=INCIDENTS, selection="greedy"), Adviser()
    assert adviser.advise(campaign).examples == 0
    set_label(campaign, None, {"name": "Shooting"})
    voted = [replace(one, label=one.label.replace("Attack", "Shooting")) for one in truths[:32]]
    decide(campaign, [replace(voted[0], label="Arrest"), *voted[1:]])
    advice = adviser.advise(campaign)
    assert [(doubt.item, doubt.guess) for doubt in advice.doubts] == [(1, "Shooting")]
    assert advice.picks
