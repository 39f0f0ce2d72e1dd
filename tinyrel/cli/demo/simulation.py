"""Four simulated annotators, who know the bundled labels and sometimes slip."""

import random
from collections.abc import Mapping

from tinyrel.campaign.consensus import spans_of
from tinyrel.campaign.people import add_person
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.instance import Instance
from tinyrel.schema import REJECT

ANNOTATORS = 4
_SHARE_WITH_A_SLIP = 0.25
_DISPUTES = 3


def simulate(campaign: Campaign, truths: Mapping[str, Instance], reserved: set[str]) -> None:
    """Vote on each candidate in `truths`, by id, leaving the `reserved` ones one vote short.

    A few of those are split four ways instead, so that the lead has something to settle.
    """
    rng, disputes = random.Random(0), 0
    with campaign.writing():
        team = [
            add_person(campaign, f"simulated-{n + 1}", simulated=True) for n in range(ANNOTATORS)
        ]
        for key, truth in truths.items():
            item = campaign.item(campaign.number_of(key))
            wrong = [label.name for label in item.group.labels if label.name != truth.label]
            wrong.append(REJECT)
            rng.shuffle(wrong)
            if key not in reserved:
                slip = rng.random() < _SHARE_WITH_A_SLIP
                labels = [truth.label] * (ANNOTATORS - slip) + wrong[:slip]
            elif disputes < _DISPUTES and len(wrong) >= ANNOTATORS:
                labels = [truth.label, *wrong[: ANNOTATORS - 1]]
                disputes += 1
            else:
                labels = [truth.label, truth.label, wrong[0], wrong[0]]
            rng.shuffle(labels)
            for person, label in zip(team, labels, strict=True):
                cast_vote(campaign, person, item.number, label, spans=spans_of(truth))
