"""Training episodes, drawn in MICK's three phases."""

from typing import NamedTuple

import numpy as np

from tinyrel.episodes import Indexes, seeded_rng
from tinyrel.errors import TinyrelError
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import Config

Pools = list[Indexes]
"""The rows of each class of a family."""


class Task(NamedTuple):
    """One training episode. In each class the K support instances come before the Q queries."""

    rows: Indexes  # [N, K + Q], of the training set
    noise: Indexes  # [N, K + Q], random numbers for dropout


class Tasks:
    """Training episodes by step. Enrichment joins in the middle third of the steps."""

    def __init__(self, training: TrainingSet, config: Config) -> None:
        self.config = config
        families = training.families if config.within_families else np.zeros_like(training.families)

        def pools_by_family(allowed: Indexes) -> list[Pools]:
            rows = (allowed[families[allowed] == family] for family in np.unique(families[allowed]))
            return [pools for pools in map(training.pools, rows) if len(pools) > 1]

        self.original = pools_by_family(np.flatnonzero(training.enrichment == 0))
        self.mixed = pools_by_family(np.arange(len(families)))
        available = min(map(len, self.original), default=0)
        if config.method.kind.fixed_ways and available < config.train_ways:
            raise TinyrelError(
                f"{config.method.name} must train on {config.train_ways}-way episodes, but there "
                f"are {available} training classes with {config.episode_size} instances; "
                "give more data with --train"
            )

    @property
    def ways(self) -> int | None:
        """The number of classes in every episode. None if it varies, or if none can be drawn."""
        ways = {min(len(pools), self.config.train_ways) for pools in self.original + self.mixed}
        return ways.pop() if self.original and len(ways) == 1 else None

    def draw(self, step: int) -> Task:
        """A step's episode depends on the seed alone, so a resumed run equals an unbroken one."""
        config = self.config
        rng = seeded_rng(config.seed, "task", step)
        is_middle_third = 3 * step // config.steps == 1
        families = self.mixed if is_middle_third else self.original
        pools = families[rng.integers(len(families))]
        chosen = np.sort(rng.permutation(len(pools))[: config.train_ways])
        rows = np.array([rng.choice(pools[n], config.episode_size, replace=False) for n in chosen])
        return Task(rows, rng.integers(2**31, size=rows.shape))
