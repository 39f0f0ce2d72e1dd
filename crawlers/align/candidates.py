"""Candidates in bulk. A corpus gives millions, so each is a row of numbers until it is written."""

from dataclasses import dataclass
from typing import IO

import numpy as np
import orjson
from numpy.typing import NDArray

SKETCH_WORDS = 8

Wording = tuple[str, str, str]
"""A mention's text, its type, and its main name if that is another."""

# Wordings repeat so often that a span holds only the number of its own.
SPAN = np.dtype([("start", "u2"), ("end", "u2"), ("wording", "u4")])
CANDIDATE = np.dtype(
    [
        ("id", "u8"),
        ("entities", "i8"),  # The same for the same two entities, or the same trigger word.
        ("head", SPAN),
        ("tail", SPAN),
        ("quality", "f4"),
        ("sentence", "i4"),
        ("group", "u2"),
        ("shares_id", "?"),  # A name has two types, so the same spans are in another group too.
        ("broken", "?"),
    ],
    align=True,
)
SENTENCE = np.dtype(
    [("hash", "u8"), ("sketch", "u8", SKETCH_WORDS), ("bits_set", "u4"), ("size", "u4")]
)

Table = NDArray[np.void]
Indexes = NDArray[np.intp]
Flags = NDArray[np.bool_]
Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Batch:
    """A worker's candidates, by sentence and then best first."""

    rows: bytes
    """CANDIDATE rows. They number their sentences and wordings within this batch."""
    sentences: bytes
    """SENTENCE rows. `size` is the length of the sentence's part of `texts`."""
    texts: bytes
    """Each sentence's text and source, as JSON fields."""
    wordings: list[Wording]
    usage: Indexes
    """[W, 2]: how often each wording is used, and how often its type is confirmed."""


def json_fields(**fields: object) -> bytes:
    """A JSON object without its braces."""
    return orjson.dumps(fields)[1:-1]


class Candidates:
    """All the batches. Their sentences' texts wait in the file `spool`."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._rows, self._sentences = bytearray(), bytearray()
        self.wordings: dict[Wording, int] = {}
        self.usage = np.zeros((0, 2), dtype=np.intp)

    @property
    def rows(self) -> Table:
        return np.frombuffer(self._rows, dtype=CANDIDATE)

    @property
    def sentences(self) -> Table:
        return np.frombuffer(self._sentences, dtype=SENTENCE)

    def add(self, batch: Batch) -> None:
        known = self.wordings
        numbers = np.array([known.setdefault(new, len(known)) for new in batch.wordings], np.intp)
        self.usage = np.pad(self.usage, [(0, len(known) - len(self.usage)), (0, 0)])
        np.add.at(self.usage, numbers, batch.usage)

        first_row = len(self.rows)
        self._rows += batch.rows
        added = self.rows[first_row:]
        added["sentence"] += len(self.sentences)
        for role in ("head", "tail"):
            added[role]["wording"] = numbers.take(added[role]["wording"])
        self._sentences += batch.sentences
        self._spool.write(batch.texts)
