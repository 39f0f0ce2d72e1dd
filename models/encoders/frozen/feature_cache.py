"""Features on disk, one row for each sentence, so that an interrupted run loses none."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from tinyrel.io.cache import cache_database

T = TypeVar("T")

Summaries = Tensor | list[Tensor]
"""For each sentence of a batch, a flat half-precision tensor."""

Batches = Iterator[tuple[list[int], Summaries]]
"""Rows with their summaries, in no order."""


def through_cache(
    name: str, inputs: Mapping[int, T], encode: Callable[[Mapping[int, T]], Batches]
) -> Batches:
    """The summaries of `inputs`, by row. Only those that the cache `name` lacks are encoded."""
    keys = {
        row: hashlib.blake2b(repr(each).encode(), digest_size=16).digest()
        for row, each in inputs.items()
    }
    missing = {}
    with _opened(name) as stored:
        for row, key in keys.items():
            if (found := stored.get(key)) is None:
                missing[row] = inputs[row]
            else:
                yield [row], found[None]
        for rows, summaries in encode(missing):
            stored.put([keys[row] for row in rows], [each.cpu() for each in summaries])
            yield rows, summaries


class FeatureCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: bytes) -> Tensor | None:
        row = self._connection.execute("SELECT value FROM features WHERE key = ?", [key]).fetchone()
        return torch.from_numpy(np.frombuffer(row[0], np.float16).copy()) if row else None

    def put(self, keys: Sequence[bytes], features: Sequence[Tensor]) -> None:
        rows = zip(keys, (row.numpy().tobytes() for row in features), strict=True)
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", rows)


@contextmanager
def _opened(name: str) -> Iterator[FeatureCache]:
    """The cache of one encoder, which is named after its weights."""
    table = "features (key BLOB PRIMARY KEY, value BLOB)"
    with cache_database(f"features/{name}.sqlite", table) as sql:
        yield FeatureCache(sql)
