"""The models that work beside the app. The caller supplies them, and each runs in a worker."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple, Self

from tinyrel.annotate_app.worker import Worker
from tinyrel.campaign.steering import Advice, follow, latest_advice, latest_change
from tinyrel.campaign.store import Campaign
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.project.tools import Tools
from tinyrel.runtime.progress import warn

_SECONDS_BETWEEN_ROUNDS = 4
_SECONDS_AFTER_FAILURE = 60

Verdict = tuple[dict[str, float], list[tuple[Instance, float]]]
"""Each label's probability, highest first, and the nearest examples with their cosines."""


class Models(NamedTuple):
    """Top-level functions, or partials of them, so that another process can be told of them."""

    advise: Callable[[Path], Advice]
    classify: Callable[[tuple[Instance, ...], Instance, bool], Verdict]
    """Takes the support set, the query, and whether to use the pretrained encoder."""
    project_tools: Tools


class Assistant:
    """While open, it has each campaign advised whenever that has changed."""

    def __init__(self, models: Models, campaigns: Iterable[Path]) -> None:
        self._models = models
        self.offer = models.project_tools.offer
        # This is read anew each round, since a campaign may be created while the app runs.
        self._campaigns = campaigns
        # For each campaign, the latest change that the model has seen.
        self._advised: dict[Path, int] = {}
        self._failures: dict[Path, str] = {}
        self._next_try: dict[Path, float] = {}
        self._closed = Event()
        self._advising = Worker(niceness=10, environment={"OMP_NUM_THREADS": "1"})
        # The lead is waiting for this one, and it may take minutes, so it has its own process.
        self._classifying = Worker(niceness=5)

    def classify(self, support: Iterable[Instance], query: Instance, pretrained: bool) -> Verdict:
        return self._classifying.call(self._models.classify, tuple(support), query, pretrained)

    def __enter__(self) -> Self:
        Thread(target=self._keep_advising, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()

    def _keep_advising(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_ROUNDS):
            self.advise()

    def advise(self) -> None:
        """One round. A failure is logged once, and is tried again a minute later."""
        for folder in list(self._campaigns):
            if time.monotonic() < self._next_try.get(folder, 0):
                continue
            try:
                with Campaign(folder) as campaign:
                    self._advise(campaign)
            except TinyrelError as error:
                if self._failures.get(folder) != str(error) and not self._closed.is_set():
                    warn(f"{folder} has no advice from the model, and voting goes on: {error}")
                self._failures[folder] = str(error)
                self._next_try[folder] = time.monotonic() + _SECONDS_AFTER_FAILURE

    def _advise(self, campaign: Campaign) -> None:
        change = latest_change(campaign)
        if change == self._advised.get(campaign.folder, 0):
            return
        try:
            advice = self._advising.call(self._models.advise, campaign.folder)
        except TinyrelError as error:
            if not self._closed.is_set():
                follow(campaign, replace(latest_advice(campaign), failure=str(error)))
            raise
        # Written from here: a process of low priority that held the lock would keep votes waiting.
        follow(campaign, advice)
        self._advised[campaign.folder] = change
