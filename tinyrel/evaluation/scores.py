"""Micro precision, recall and F1, with 95% intervals that allow for facts sharing a sentence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Interval = tuple[float, float]

_Z = 1.959964  # The normal distribution's 97.5th percentile.


@dataclass(slots=True)
class Tally:
    """The facts of one sentence."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1. A share of nothing is 0, and its interval runs from 0 to 1."""

    precision: float
    recall: float
    f1: float
    precision_interval: Interval
    recall_interval: Interval
    f1_interval: Interval
    correct: int
    predicted: int
    gold: int


def score_of(tallies: Sequence[Tally]) -> Score:
    correct = sum(tally.correct for tally in tallies)
    predicted = sum(tally.predicted for tally in tallies)
    gold = sum(tally.gold for tally in tallies)
    # F1 is no proportion, but it is 2J / (1 + J), where J is the share of the facts on either side
    # that are on both. So J's interval gives F1's.
    low, high = _interval([(t.correct, t.predicted + t.gold - t.correct) for t in tallies])
    return Score(
        precision=share(correct, predicted),
        recall=share(correct, gold),
        f1=share(2 * correct, predicted + gold),
        precision_interval=_interval([(t.correct, t.predicted) for t in tallies]),
        recall_interval=_interval([(t.correct, t.gold) for t in tallies]),
        f1_interval=(2 * low / (1 + low), 2 * high / (1 + high)),
        correct=correct,
        predicted=predicted,
        gold=gold,
    )


def share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


def _interval(sentences: Sequence[tuple[int, int]]) -> Interval:
    """Wilson's interval for a proportion, given each sentence's hits and trials."""
    total = sum(trials for _, trials in sentences)
    if not total:
        return 0.0, 1.0
    p = sum(hits for hits, _ in sentences) / total
    # A sentence's facts tend to be right or wrong together. `n` is the number of independent trials
    # that would vary as much as these do.
    if spread := sum((hits - p * trials) ** 2 for hits, trials in sentences):
        n = min(total, p * (1 - p) * total**2 / spread)
    else:
        # Nothing varies, so assume the worst: each sentence is wholly right or wholly wrong.
        n = total**2 / sum(trials**2 for _, trials in sentences)
    return wilson_interval(p, n)


def wilson_interval(p: float, n: float, z: float = _Z) -> Interval:
    """For a share `p` of `n` independent trials, `z` standard errors wide on each side."""
    p = min(p, 1.0)
    centre = p + z**2 / (2 * n)
    margin = z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2))
    scale = 1 + z**2 / n
    # The limits are only for rounding errors, where p is 0 or 1.
    return max(0.0, min(p, (centre - margin) / scale)), min(1.0, max(p, (centre + margin) / scale))
