"""Telling the user how long training will take."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from tinyrel.runtime.progress import notice, progress_bar

_FORECAST_AFTER_SECONDS = 3.0
_FORECAST_FROM_MINUTES = 1.0


@dataclass
class Forecast:
    """Says once how long the remaining `trainings` will take, from the first seconds of one."""

    trainings: int
    said: bool = False

    def follow(self, steps: Iterator[int], total: int, description: str) -> None:
        """Run a training, given as the count of steps done at its start and after each update."""
        first = shown = next(steps)
        started = time.perf_counter()
        with progress_bar(description, total - first) as advance:
            for done in steps:
                advance(done - shown)
                shown, seconds = done, time.perf_counter() - started
                if not self.said and seconds >= _FORECAST_AFTER_SECONDS:
                    self.said = True
                    minutes = seconds / (done - first) * (total * self.trainings - done) / 60
                    if minutes >= _FORECAST_FROM_MINUTES:
                        notice(f"Training will take about {minutes:.1f} more minutes.")
