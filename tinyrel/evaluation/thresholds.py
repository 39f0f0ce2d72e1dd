"""From labelled predictions to the confidence above which a wanted precision holds."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tinyrel.evaluation.scores import wilson_interval


class Outcome(NamedTuple):
    """A predicted fact whose truth is known."""

    confidence: float
    is_correct: bool
    weight: float = 1.0
    """How much it counts, where the labelled rows are not a random sample."""


@dataclass(frozen=True)
class PrecisionTable:
    """A cautious estimate of the precision of all facts above each threshold."""

    thresholds: list[float]
    """From the lowest up."""
    precisions: list[float]
    """They never fall as the threshold rises."""

    @classmethod
    def of(cls, outcomes: Iterable[Outcome], caution: float = 1) -> "PrecisionTable":
        """`caution` is how many standard errors are taken off."""
        ranked = sorted((outcome for outcome in outcomes if outcome.weight > 0), reverse=True)
        correct = total = squares = 0.0
        points = []
        for threshold, tied in groupby(ranked, key=lambda outcome: outcome.confidence):
            for outcome in tied:
                total += outcome.weight
                squares += outcome.weight**2
                if outcome.is_correct:
                    correct += outcome.weight
            count = total**2 / squares
            low, _ = wilson_interval(correct / total, count, caution)
            # However well they went, the next fact may be the first mistake.
            points.append((threshold, min(low, count / (count + 1))))
        thresholds, precisions = [], [0.0]
        for threshold, low in reversed(points):
            thresholds.append(threshold)
            # A higher threshold rests on fewer labels, but keeps facts that are no worse.
            precisions.append(max(low, precisions[-1]))
        return cls(thresholds, precisions[1:])

    def precision_at(self, confidence: float) -> float | None:
        """For all facts that are at least this confident. None if no labelled fact is known."""
        if not self.thresholds:
            return None
        if confidence < self.thresholds[0]:
            return min(confidence, self.precisions[0])
        above = bisect_left(self.thresholds, confidence)
        is_known = above < len(self.thresholds) and self.thresholds[above] == confidence
        return self.precisions[above if is_known else above - 1]

    def threshold_for(self, precision: float) -> float | None:
        """The lowest threshold that gives this precision. None if the labels show none."""
        first = bisect_left(self.precisions, precision)
        return self.thresholds[first] if first < len(self.thresholds) else None
