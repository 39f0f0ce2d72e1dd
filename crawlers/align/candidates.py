"""Candidates in bulk. A corpus gives millions, so each is a row of numbers until it is written."""

import mmap
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import orjson
from numpy.typing import NDArray

SKETCH_WORDS = 8

SPAN = np.dtype([("start", "u2"), ("wording", "u4")])
CANDIDATE = np.dtype(
    [
        ("entities", "i8"),  # The same for the same two names.
        ("quality", "f4"),
        ("sentence", "i4"),
        ("group", "u2"),
        ("head", SPAN),
        ("tail", SPAN),
    ]
)
SENTENCE = np.dtype([("hash", "u8"), ("sketch", "u8", SKETCH_WORDS), ("size", "u4")])

Table = NDArray[np.void]
Indexes = NDArray[np.intp]

_BATCH = 2000
_LINE = (
    b'{"id":"%016x",%b,"group":%b,"head":{"start":%d,"end":%d,%b},'
    b'"tail":{"start":%d,"end":%d,%b},"score":%.4f}\n'
)


@dataclass(frozen=True)
class Batch:
    """A worker's candidates, by sentence and then best first."""

    rows: Table
    sentences: Table
    texts: bytes
    """Each sentence's text and source, as JSON fields."""
    wordings: list[tuple[str, str]]
    """The texts and types of the spans."""
    usage: Indexes
    """[W, 2]: how often each wording is used, and how often in a list with others of its type."""


def json_fields(**fields: object) -> bytes:
    return orjson.dumps(fields)[1:-1]


class Candidates:
    """All the batches. Their sentences wait in the file `spool`."""

    def __init__(self, spool: IO[bytes], groups: Sequence[str]) -> None:
        self._spool, self._groups = spool, groups
        self._rows, self._sentences = bytearray(), bytearray()
        self._wordings: dict[tuple[str, str], int] = {}
        self.usage = np.zeros((0, 2), dtype=np.intp)

    @property
    def rows(self) -> Table:
        return np.frombuffer(self._rows, dtype=CANDIDATE)

    @property
    def sentences(self) -> Table:
        return np.frombuffer(self._sentences, dtype=SENTENCE)

    def add(self, batch: Batch) -> None:
        rows = batch.rows.copy()
        rows["sentence"] += len(self.sentences)
        numbers = [self._wordings.setdefault(new, len(self._wordings)) for new in batch.wordings]
        self.usage = np.pad(self.usage, [(0, len(self._wordings) - len(self.usage)), (0, 0)])
        np.add.at(self.usage, np.array(numbers, dtype=np.intp), batch.usage)
        for role in ("head", "tail"):
            rows[role]["wording"] = np.take(numbers, rows[role]["wording"])
        self._rows += rows.tobytes()
        self._sentences += batch.sentences.tobytes()
        self._spool.write(batch.texts)

    def json_lines(self, order: Indexes, scores: NDArray[np.float32]) -> Iterator[bytes]:
        """The chosen rows as instances, joined from parts that are each encoded once."""
        if not len(order):
            return
        groups = _objects([orjson.dumps(name) for name in self._groups])
        group_hashes = np.array([zlib.crc32(name) for name in groups], dtype=np.uint64)
        wordings = _objects([json_fields(text=text, type=kind) for text, kind in self._wordings])
        lengths = np.array([len(text) for text, _ in self._wordings], dtype=np.uint64)
        bounds = np.concatenate([[0], np.cumsum(self.sentences["size"], dtype=np.int64)])
        self._spool.flush()
        with mmap.mmap(self._spool.fileno(), 0, access=mmap.ACCESS_READ) as texts:
            for first in range(0, len(order), _BATCH):
                rows = self.rows.take(order[first : first + _BATCH])
                sentence = rows["sentence"]
                # An id depends on the sentence, the group and the offsets alone.
                ids = _mix(self.sentences["hash"][sentence], group_hashes[rows["group"]])
                spans = []
                for span in (rows["head"], rows["tail"]):
                    end = span["start"] + lengths[span["wording"]]
                    ids = _mix(ids, end << 16 | span["start"])
                    spans += [span["start"], end, wordings[span["wording"]]]
                parts = map(slice, bounds[sentence].tolist(), bounds[sentence + 1].tolist())
                columns = [groups[rows["group"]], *spans, scores[first : first + _BATCH]]
                fields = zip(
                    ids.tolist(),
                    map(texts.__getitem__, parts),
                    *(column.tolist() for column in columns),
                    strict=True,
                )
                yield b"".join(map(_LINE.__mod__, fields))


def _objects(parts: list[bytes]) -> NDArray[np.object_]:
    return np.array(parts, dtype=object)


def _mix(hashes: NDArray[np.uint64], part: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return (hashes ^ hashes >> 32 ^ part) * np.uint64(0x9E3779B97F4A7C15)
