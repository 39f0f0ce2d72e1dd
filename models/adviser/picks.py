"""Greedy active learning: pick the items most likely to fill the classes that are still short."""

import math
from collections.abc import Iterator, Mapping
from itertools import cycle, islice

import numpy as np

from tinyrel.campaign.queue import RUN
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.steering import LastPick, Pick, Standing
from tinyrel.episodes import seeded_rng
from tinyrel.models.adviser.group_model import GroupModel

# Enough for a team until the next round. Picks made further ahead would know less.
_PICKS_AHEAD = 2 * RUN
# Added to each class's share of the group, so that one which is all but absent takes few picks.
_RARE = 0.02
# What an instance of a full class is still worth. A reject is worth nothing.
_WORTH_WHEN_FULL = 0.01


def next_picks(
    models: Mapping[str, GroupModel],
    groups: Mapping[str, Standing],
    settings: CampaignSettings,
    last: LastPick,
) -> list[Pick]:
    """Groups that are short of their target take turns, a run each. Updates their standings."""
    # The turn goes to the group after the one that was picked from last.
    names = sorted(models, key=lambda name: (name <= last.group, name))
    names = [name for name in names if groups[name].unasked]
    short = [n for n in names if models[n].accepted_counts(groups[n]).min() < settings.target]
    turns = short or names
    wanted = _PICKS_AHEAD - sum(len(groups[name].waiting) for name in turns)
    rng = seeded_rng(last.made, "steering")
    picks: list[Pick] = []
    for name in islice(cycle(turns), max(0, math.ceil(wanted / RUN))):
        standing = groups[name]
        run = _next_run(models[name], standing, settings, rng)
        taken = {pick.item for pick in run}
        standing.waiting += taken
        standing.unasked = [number for number in standing.unasked if number not in taken]
        picks += run
    return picks


def _next_run(
    model: GroupModel, standing: Standing, settings: CampaignSettings, rng: np.random.Generator
) -> list[Pick]:
    size = min(RUN, len(standing.unasked))
    if not model.examples:
        return [Pick(number, "random") for number in standing.unasked[:size]]
    # Rounded up or down at random, so that the share is right on average.
    at_random = int(size * settings.random_share + rng.random())
    drawn = rng.choice(standing.unasked, at_random, replace=False).tolist()
    best = islice(_most_wanted(model, standing, drawn, settings.target), size - at_random)
    run = [Pick(number, "random") for number in drawn] + [Pick(number, "model") for number in best]
    # An item's place in the run must not tell annotators how it was chosen, or what for.
    return [run[index] for index in rng.permutation(size)]


def _most_wanted(
    model: GroupModel, standing: Standing, drawn: list[int], target: int
) -> Iterator[int]:
    """Unasked items, each the one that is expected to do most for the classes still short."""
    chances = model.probabilities[:, :-1]  # [items, labels]: the last answer is reject
    accepted = model.accepted_counts(standing)  # [labels]
    coming = model.positions(standing.held + standing.waiting + drawn)
    expected = accepted + model.vote_shares(standing)[:-1] + chances[coming].sum(axis=0)
    # Votes that are expected may never come, so a class lacks at least one until it is really full.
    least_missing = np.where(accepted < target, 1, 0)
    # Common classes fill as a by-product of the search for rare ones.
    rarity = 1 / (chances.mean(axis=0) + _RARE)
    free = np.zeros(len(chances), dtype=bool)
    free[model.positions(standing.unasked)] = True
    free[coming] = False
    # Left alone, the model would ask for the same few names and sentences over and over.
    repeats = model.repeats(~free)  # [items]
    # Faint chances count for less, or a class that no candidate has would be chased for ever.
    strong_chances = chances**1.5
    while True:
        missing = np.maximum(target - expected, least_missing)
        # Squared, because the class that is furthest behind decides when the campaign ends.
        label_worth = (missing**2 * rarity + _WORTH_WHEN_FULL).astype(np.float32)
        item_worth = strong_chances @ label_worth / (1 + repeats)
        best = int(np.where(free, item_worth, -1).argmax())
        yield int(model.numbers[best])
        free[best] = False
        expected += chances[best]
        repeats += model.shared_with(best)
