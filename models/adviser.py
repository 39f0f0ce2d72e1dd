"""Learning from a campaign's votes what to ask about next, and which labels to doubt."""

import math
from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from tinyrel.campaign.queue import RUN
from tinyrel.campaign.settings import CampaignSettings
from tinyrel.campaign.steering import (
    Advice,
    Doubt,
    Pick,
    Standing,
    items_after,
    last_pick,
    standings,
)
from tinyrel.campaign.store import Campaign
from tinyrel.episodes import seeded_rng
from tinyrel.models.pool import Pool

MOST_DOUBTS = 50
# Enough for a team until the next round. Picks made further ahead would know less.
_PICKS_AHEAD = 2 * RUN
# How many times likelier than the accepted label another answer must be.
_DOUBT_ODDS = 5
# Added to each class's share of the pool, so that one which is all but absent takes few picks.
_RARE = 0.02
# What an instance of a full class is still worth, against a reject's nothing.
_SURPLUS = 0.01
_READ_AT_ONCE = 2000


class Adviser:
    """Advises one campaign again and again, and keeps its items' features between rounds."""

    def __init__(self) -> None:
        self._pools: dict[str, Pool] = {}
        self._read = 0

    def advise(self, campaign: Campaign) -> Advice:
        """Changes nothing: give the result to `steering.follow`."""
        groups = standings(campaign)
        self._read_new_items(campaign)
        for name, pool in self._pools.items():
            pool.learn(groups[name])
        learnt = {name: pool for name, pool in self._pools.items() if pool.examples}
        doubts = [doubt for name in learnt for doubt in _doubts(learnt[name], groups[name])]
        return Advice(
            picks=list(self._picks(campaign, groups)) if learnt and campaign.settings.steer else [],
            doubts=sorted(doubts, key=lambda doubt: -doubt.probability)[:MOST_DOUBTS],
            examples=sum(pool.examples for pool in learnt.values()),
        )

    def _read_new_items(self, campaign: Campaign) -> None:
        while items := items_after(campaign, self._read, _READ_AT_ONCE):
            for group in campaign.schema.groups:
                if own := [item for item in items if item.group.name == group.name]:
                    self._pools.setdefault(group.name, Pool(group)).add(own)
            self._read = items[-1].number

    def _picks(self, campaign: Campaign, groups: dict[str, Standing]) -> Iterator[Pick]:
        """Groups that are short of their target take turns, a run each."""
        settings, (made, latest) = campaign.settings, last_pick(campaign)
        names = sorted(self._pools, key=lambda name: (name <= (latest or ""), name))
        names = [name for name in names if groups[name].unasked]
        short = [n for n in names if self._pools[n].accepted(groups[n]).min() < settings.target]
        turns = short or names
        wanted = _PICKS_AHEAD - sum(len(groups[name].waiting) for name in turns)
        rng = seeded_rng(made, "steering")
        for name in islice(cycle(turns), max(0, math.ceil(wanted / RUN))):
            standing = groups[name]
            run = _next_run(self._pools[name], standing, settings, rng)
            taken = {pick.item for pick in run}
            standing.waiting += taken
            standing.unasked = [number for number in standing.unasked if number not in taken]
            yield from run


def _next_run(
    pool: Pool, standing: Standing, settings: CampaignSettings, rng: np.random.Generator
) -> list[Pick]:
    size = min(RUN, len(standing.unasked))
    if not pool.examples:
        return [Pick(number, "random") for number in standing.unasked[:size]]
    drawn = rng.choice(
        standing.unasked, int(size * settings.random_share + rng.random()), replace=False
    ).tolist()
    best = islice(_most_wanted(pool, standing, drawn, settings.target), size - len(drawn))
    run = [Pick(number, "random") for number in drawn] + [Pick(number, "model") for number in best]
    # An item's place in the run must not tell annotators how it was chosen, or what for.
    return [run[index] for index in rng.permutation(size)]


def _most_wanted(pool: Pool, standing: Standing, drawn: list[int], target: int) -> Iterator[int]:
    """Unasked items, each the one that is expected to do most for the classes still short."""
    chances = pool.probabilities[:, :-1]
    accepted = pool.accepted(standing)
    coming = pool.rows(standing.held + standing.waiting + drawn)
    expected = accepted + pool.vote_shares(standing)[:-1] + chances[coming].sum(0)
    # Common classes fill as a by-product of the search for rare ones.
    rarity = 1 / (chances.mean(0) + _RARE)
    free = np.zeros(len(chances), dtype=bool)
    free[pool.rows(standing.unasked)] = True
    free[coming] = False
    # Left alone, the model would ask for the same few names and sentences over and over.
    repeats = pool.repeats(~free)
    # Faint chances count for less, or a class that the pool lacks would be chased for ever.
    sure = chances**1.5
    while True:
        # Votes that are expected may never come, so a class is wanted until it is really full.
        missing = np.maximum(target - expected, accepted < target)
        # Squared, because the class that is furthest behind decides when the campaign ends.
        worth = sure @ (missing**2 * rarity + _SURPLUS).astype(np.float32)
        row = int(np.where(free, worth / (1 + repeats), -1).argmax())
        yield int(pool.numbers[row])
        free[row] = False
        expected += chances[row]
        repeats += pool.shared_with(row)


def _doubts(pool: Pool, standing: Standing) -> Iterator[Doubt]:
    numbers = [number for number in standing.accepted if number not in standing.reviewed]
    chances = pool.probabilities[pool.rows(numbers)]
    given = [pool.answers.index(standing.accepted[number]) for number in numbers]
    own, best = chances[np.arange(len(numbers)), given], chances.max(1)
    for at in np.flatnonzero((best > 0.5) & (best > _DOUBT_ODDS * own)):
        guess = pool.answers[chances[at].argmax()]
        yield Doubt(numbers[at], pool.answers[given[at]], guess, round(float(best[at]), 3))
