"""Four simulated annotators, who know the bundled labels and sometimes slip."""

import random
from collections.abc import Mapping

from tinyrel.campaign.consensus import REJECT, offsets_of
from tinyrel.campaign.people import add_person
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.instance import Instance

ANNOTATORS = 4
_SHARE_WITH_A_SLIP = 0.25
_DISPUTES = 3


def simulate(campaign: Campaign, truths: Mapping[str, Instance], reserved: set[str]) -> None:
    """Vote on each candidate in `truths`, by id, leaving the `reserved` ones one vote short.

    A few others are split four ways, so that the lead has something to settle.
    """
    rng = random.Random(0)
    disputed: set[str | None] = set()
    with campaign.writing():
        team = [
            add_person(campaign, f"simulated-{n + 1}", simulated=True) for n in range(ANNOTATORS)
        ]
        for key, truth in truths.items():
            item = campaign.item(campaign.number_of(key))
            wrong = [label.name for label in item.group.labels if label.name != truth.label]
            wrong.append(REJECT)
            rng.shuffle(wrong)
            if key in reserved:
                labels = [truth.label, truth.label, wrong[0], wrong[0]]
            elif len(disputed) < _DISPUTES and len(wrong) > 3 and truth.label not in disputed:
                labels = [truth.label, *wrong[:3]]
                disputed.add(truth.label)
            else:
                labels = [truth.label] * ANNOTATORS
                if rng.random() < _SHARE_WITH_A_SLIP:
                    labels[0] = wrong[0]
            rng.shuffle(labels)
            for person, label in zip(team, labels, strict=True):
                cast_vote(campaign, person, item.number, label, offsets=offsets_of(truth))
