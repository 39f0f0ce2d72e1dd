"""Features on disk, one row for each sentence, so that an interrupted run loses none."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
import torch
from torch import Tensor

from tinyrel.io.cache import cache_dir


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
def open_feature_cache(fingerprint: str | None) -> Iterator[FeatureCache]:
    """The cache of the encoder with this fingerprint. With none, a cache that is thrown away."""
    path = cache_dir() / "features" / f"{fingerprint}.sqlite"
    if fingerprint:
        path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path if fingerprint else ":memory:", timeout=60)) as connection:
        connection.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
        yield FeatureCache(connection)
