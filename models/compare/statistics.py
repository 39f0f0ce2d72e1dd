"""Means and differences of accuracies, with 95% intervals."""

from collections.abc import Sequence
from math import hypot

import numpy as np
from numpy.typing import NDArray

from tinyrel.models.benchmark.results import Cell, half_width
from tinyrel.models.benchmark.summary import Score

ByEpisode = NDArray[np.float64]


def paired_differences(cell: Cell, baseline: Cell) -> ByEpisode:
    """For cells that begin with the same episodes: the difference in each that both have."""
    shared = min(cell.episodes, baseline.episodes)
    return np.subtract(cell.by_episode[:shared], baseline.by_episode[:shared])


def unpaired_difference(cell: Cell, baseline: Cell) -> Score:
    return Score(cell.accuracy - baseline.accuracy, hypot(cell.ci95, baseline.ci95))


def mean_over_seeds(by_seed: Sequence[ByEpisode]) -> Score:
    """With one seed the interval is over its episodes; with several, Student's over the seeds."""
    if len(by_seed) == 1:
        return mean_over_episodes(by_seed[0])
    from scipy.special import stdtrit

    means = [values.mean() for values in by_seed]
    return Score(float(np.mean(means)), half_width(means) / 1.96 * stdtrit(len(means) - 1, 0.975))


def mean_over_episodes(values: ByEpisode) -> Score:
    return Score(float(values.mean()), half_width(values))
