"""Five simulated annotators who work through a real campaign until its classes are full."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.campaign import TEAM, noisy_label
from tinyrel.campaign.candidates import create_campaign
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
from tinyrel.models.adviser.sparse_ridge import SparseRidge, sparse_features
from tinyrel.schema import REJECT, Group, Label, Schema, Wording

# About half a minute of a team's work. The app asks for advice more often than that.
VOTES_A_ROUND = 50

Annotator = Callable[[Instance, random.Random], str]
"""Gives one vote on an instance, whose label is the truth."""


@dataclass(frozen=True)
class Result:
    votes: int
    accepted: list[Instance]
    """With the team's labels."""
    right: int
    rejected: int
    classes: list[str]
    """The labels that had to reach the target."""


def one_group(instances: Sequence[Instance]) -> tuple[list[Instance], Schema]:
    """The instances without their entity types, which would give labels away, and a schema."""
    labels = tuple(Label(name=name) for name in sorted({i.label for i in instances} - {REJECT}))
    group = Group(name="all", head="entity", tail="entity", labels=labels)
    untyped = [
        replace(i, group="all", head=replace(i.head, type=None), tail=replace(i.tail, type=None))
        for i in instances
    ]
    return untyped, Schema(types={"entity": Wording()}, groups=(group,))


def even_annotator(schema: Schema) -> Annotator:
    """Right nine times in ten, whatever the item."""
    return lambda instance, rng: noisy_label(instance.label, schema.groups[0], rng)


def struggling_annotator(pool: Sequence[Instance], schema: Schema) -> Annotator:
    """Right nine times in ten too, but wrong on the same items as a model, and in the same way.

    On the fifth of each class that the model finds hardest, 60% of the votes are right, and on the
    rest 97.5%. A wrong vote is drawn from the model's probabilities for the other answers.
    """
    answers = [*(label.name for label in schema.groups[0].labels), REJECT]
    truths = np.array([answers.index(instance.label) for instance in pool])
    targets = np.eye(len(answers), dtype=np.float32)[truths]
    features = sparse_features(pool)
    examples = np.sort(np.random.default_rng(0).permutation(len(pool))[:2000])
    model = SparseRidge.fit(features[examples], targets[examples])
    chances = model.probabilities(features)
    chances[examples] = model.held_out
    ease = (chances * targets).sum(axis=1)
    limits = {truth: np.quantile(ease[truths == truth], 0.2) for truth in set(truths)}
    rows = {instance.id: row for row, instance in enumerate(pool)}

    def vote(instance: Instance, rng: random.Random) -> str:
        row = rows[instance.id]
        is_hard = ease[row] < limits[truths[row]]
        if rng.random() < (0.6 if is_hard else 0.975):
            return instance.label
        return rng.choices(answers, chances[row] * (1 - targets[row]))[0]

    return vote


def simulate(
    instances: Sequence[Instance],
    schema: Schema,
    settings: CampaignSettings,
    annotator: Annotator,
    seed: int,
) -> Result:
    """Vote until each class with twice the target in the pool has reached the target."""
    rng, pool = random.Random(seed), list(instances)
    rng.shuffle(pool)
    truths = {instance.id: instance for instance in pool}
    sizes = Counter(instance.label for instance in pool if instance.label != REJECT)
    wanted = sorted(label for label, size in sizes.items() if size >= 2 * settings.target)
    with TemporaryDirectory() as scratch:
        folder, adviser, votes = Path(scratch) / "campaign", Adviser(), 0
        create_campaign(folder, pool, TEAM, schema=schema, settings=settings)
        with Campaign(folder) as campaign, campaign.writing():
            team = [person for person in everyone(campaign) if not person.lead]
            while not _are_full(campaign, wanted, settings.target):
                person = rng.choice(team)
                for item in deal(campaign, person)[:1]:
                    label = annotator(truths[item.candidate.id], rng)
                    cast_vote(campaign, person, item.number, label)
                    votes += 1
                    if settings.steer and votes % VOTES_A_ROUND == 0:
                        follow(campaign, adviser.advise(campaign))
            progress = campaign_progress(campaign)
        accepted = export_dataset(folder).instances
    right = sum(instance.label == truths[instance.id].label for instance in accepted)
    return Result(progress.votes, accepted, right, progress.rejected, wanted)


def _are_full(campaign: Campaign, labels: list[str], target: int) -> bool:
    [group] = campaign.schema.groups
    return all(is_full(campaign, group, label, target) for label in labels)
