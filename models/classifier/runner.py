"""A recipe's work in chunks: in this process, on local workers, or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.classifier.recipe import Recipe
from tinyrel.models.encoders.frozen.judge import Claim
from tinyrel.models.workers import sharing_cores
from tinyrel.runtime.parallel import Pool, map_on, open_pool
from tinyrel.runtime.progress import progress_bar

_INSTANCES_A_CHUNK = 4096
_CLAIMS_A_CHUNK = 2048
_CHUNKS_A_WORKER = 8
_SMALLEST_CHUNK = 256


class Runner:
    def __init__(self, recipe: Recipe, workers: int, scheduler: str | None) -> None:
        self._recipe, self._workers, self._scheduler = recipe, workers, scheduler
        self._is_parallel = workers > 1 or scheduler is not None
        self._exits: ExitStack | None = None
        self._pool: Pool | None = None

    @contextmanager
    def keeping_workers(self) -> Iterator[ExitStack]:
        """Workers take seconds to start, so those that this block starts last until it ends."""
        if self._exits is not None:
            yield self._exits
            return
        try:
            with ExitStack() as self._exits:
                yield self._exits
        finally:
            self._exits = self._pool = None

    def encode(self, instances: Sequence[Instance], *, keep: bool) -> Tensor:
        """There must be at least one instance."""
        texts = [instance.text for instance in instances]
        # The pairs of one sentence must meet in a chunk, and sentences of one length in a batch.
        order = sorted(range(len(texts)), key=lambda row: (len(texts[row]), texts[row]))
        chunks = self._chunks(order, _INSTANCES_A_CHUNK)
        jobs = [(Recipe.encode, [instances[row] for row in chunk], keep) for chunk in chunks]
        encoded = None
        with progress_bar("Reading", len(order)) as advance:
            for chunk, result in zip(chunks, self._results(jobs), strict=True):
                if encoded is None:
                    encoded = result.new_empty(len(order), *result.shape[1:])
                encoded[chunk] = result
                advance(len(chunk))
        assert encoded is not None
        return encoded

    def log_odds(self, claims: list[Claim]) -> Tensor:
        jobs = [(Recipe.log_odds, chunk) for chunk in self._chunks(claims, _CLAIMS_A_CHUNK)]
        return torch.cat([torch.zeros(0), *self._results(jobs)])

    def _chunks(self, items: list[Any], size: int) -> list[list[Any]]:
        if self._is_parallel:
            even = len(items) // (self._workers * _CHUNKS_A_WORKER)
            size = min(size, max(even, _SMALLEST_CHUNK))
        return [items[first : first + size] for first in range(0, len(items), size)]

    def _results(self, jobs: Sequence[tuple[Any, ...]]) -> Iterator[Tensor]:
        # A cluster is asked even for one job, so that a wrong address is always reported.
        if not self._is_parallel or (len(jobs) < 2 and self._scheduler is None):
            yield from map(self._recipe.work, jobs)
            return
        with self.keeping_workers() as exits:
            if self._pool is None:
                recipe = self._recipe.packed() if self._scheduler else self._recipe
                set_up = sharing_cores(self._workers)
                opened = open_pool(recipe.work, self._workers, self._scheduler, set_up)
                self._pool = exits.enter_context(opened)
            yield from map_on(self._pool, jobs)
