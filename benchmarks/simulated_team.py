"""Five simulated annotators who work through a real campaign until its classes are full."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.campaign import TEAM, noisy_label
from tinyrel.campaign.candidates import create_campaign
from tinyrel.campaign.consensus import REJECT
from tinyrel.campaign.export import export_dataset
from tinyrel.campaign.people import everyone
from tinyrel.campaign.queue import deal, is_full
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.status import campaign_progress
from tinyrel.campaign.steering import follow
from tinyrel.campaign.store import Campaign
from tinyrel.campaign.votes import cast_vote
from tinyrel.instance import Instance
from tinyrel.models.adviser import Adviser
from tinyrel.schema import Group, Label, Schema, Wording

# About half a minute of a team's work. The app asks for advice more often than that.
VOTES_A_ROUND = 50


@dataclass(frozen=True)
class Result:
    votes: int
    accepted: list[Instance]
    """With the team's labels."""
    right: int
    rejected: int


def one_group(instances: Sequence[Instance]) -> tuple[list[Instance], Schema]:
    """The instances without their entity types, which would give labels away, and a schema."""
    labels = tuple(Label(name=name) for name in sorted({i.label for i in instances} - {REJECT}))
    group = Group(name="all", head="entity", tail="entity", labels=labels)
    untyped = [
        replace(i, group="all", head=replace(i.head, type=None), tail=replace(i.tail, type=None))
        for i in instances
    ]
    return untyped, Schema(types={"entity": Wording()}, groups=(group,))


def simulate(instances: Sequence[Instance], settings: CampaignSettings, seed: int) -> Result:
    """Vote until each class with twice the target in the pool has reached the target."""
    rng, (pool, schema) = random.Random(seed), one_group(instances)
    rng.shuffle(pool)
    truths = {instance.id: instance.label for instance in pool}
    sizes = Counter(label for label in truths.values() if label != REJECT)
    wanted = [label for label, size in sizes.items() if size >= 2 * settings.target]
    with TemporaryDirectory() as scratch:
        folder, adviser, votes = Path(scratch) / "campaign", Adviser(), 0
        create_campaign(folder, pool, TEAM, schema=schema, settings=settings)
        with Campaign(folder) as campaign, campaign.writing():
            team = [person for person in everyone(campaign) if not person.lead]
            while not _are_full(campaign, wanted, settings.target):
                person = rng.choice(team)
                for item in deal(campaign, person)[:1]:
                    label = noisy_label(truths[item.candidate.id], item.group, rng)
                    cast_vote(campaign, person, item.number, label)
                    votes += 1
                    if settings.steer and votes % VOTES_A_ROUND == 0:
                        follow(campaign, adviser.advise(campaign))
            progress = campaign_progress(campaign)
        accepted = export_dataset(folder).instances
    right = sum(instance.label == truths[instance.id] for instance in accepted)
    return Result(progress.votes, accepted, right, progress.rejected)


def _are_full(campaign: Campaign, labels: list[str], target: int) -> bool:
    [group] = campaign.schema.groups
    return all(is_full(campaign, group, label, target) for label in labels)
