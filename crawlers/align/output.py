"""Ranked candidates as instance JSON Lines, joined from parts that are each encoded once."""

import mmap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import Candidates, Indexes, Table, json_fields
from tinyrel.crawlers.align.sentences import MAX_SENTENCE_LENGTH
from tinyrel.runtime.parallel import map_chunks

_LINES_AT_ONCE = 2000
_LINES_IN_A_PART = 30_000

_LINE = (
    b'{"id":"%016x%b",%b,"group":%b,"head":{"start":%d,"end":%d,%b},'
    b'"tail":{"start":%d,"end":%d,%b},"score":%.4f}\n'
)
# What a line takes besides its texts and its four offsets. Ids and scores have a fixed width.
_FIXED_SIZE = len(_LINE % (0, b"", b"", b"", 0, 0, b"", 0, 0, b"", 0)) - 4
_DIGITS = np.array([len(str(offset)) for offset in range(MAX_SENTENCE_LENGTH + 1)], np.uint8)


@dataclass(frozen=True)
class Part:
    """Some consecutive lines of the output."""

    rows: Table
    scores: NDArray[np.float32]
    texts: Indexes
    """[N, 2]: where each line's sentence starts and ends in the spool."""
    suffixes: dict[int, bytes]
    """What follows the id, for the few lines that have an earlier line's id."""


def parts_of(candidates: Candidates, order: Indexes, scores: NDArray[np.float32]) -> Iterator[Part]:
    """The rows in `order`, ready to be written. A repeated id gets -2, -3, as in the readers."""
    ends = np.cumsum(candidates.sentences["size"], dtype=np.intp)
    texts = np.stack([ends - candidates.sentences["size"], ends], axis=1)
    uses: Counter[int] = Counter()
    for first in range(0, len(order), _LINES_IN_A_PART):
        chosen = slice(first, first + _LINES_IN_A_PART)
        rows, suffixes = candidates.rows.take(order[chosen]), {}
        shared = np.flatnonzero(rows["shares_id"])
        for line, id in zip(shared.tolist(), rows["id"][shared].tolist(), strict=True):
            uses[id] += 1
            if uses[id] > 1:
                suffixes[line] = b"-%d" % uses[id]
        yield Part(rows, scores[chosen], texts.take(rows["sentence"], axis=0), suffixes)


class LineFormat:
    def __init__(self, groups: Sequence[str], wordings: Sequence[tuple[str, str]]) -> None:
        encoded = [json_fields(text=text, type=kind) for text, kind in wordings]
        self._wordings = np.array(encoded, dtype=object)
        self._groups = np.array([orjson.dumps(name) for name in groups], dtype=object)
        self._wording_sizes = np.array(list(map(len, self._wordings)), dtype=np.intp)
        self._group_sizes = np.array(list(map(len, self._groups)), dtype=np.intp)

    def blocks(self, part: Part, spool: bytes | mmap.mmap) -> Iterator[bytes]:
        """The part's lines, many in each block."""
        suffixes = np.full(len(part.rows), b"", dtype=object)
        suffixes[list(part.suffixes)] = list(part.suffixes.values())
        for first in range(0, len(part.rows), _LINES_AT_ONCE):
            chosen = slice(first, first + _LINES_AT_ONCE)
            rows = part.rows[chosen]
            columns = [self._groups[rows["group"]]]
            for span in (rows["head"], rows["tail"]):
                columns += [span["start"], span["end"], self._wordings[span["wording"]]]
            lines = zip(
                rows["id"].tolist(),
                suffixes[chosen].tolist(),
                [spool[start:end] for start, end in part.texts[chosen].tolist()],
                *(column.tolist() for column in columns),
                part.scores[chosen].tolist(),
                strict=True,
            )
            yield b"".join(map(_LINE.__mod__, lines))

    def size(self, part: Part) -> int:
        """The length of all the part's lines, found far faster than by writing them."""
        size = _FIXED_SIZE * len(part.rows) + sum(map(len, part.suffixes.values()))
        size += part.texts[:, 1].sum() - part.texts[:, 0].sum()
        size += self._group_sizes.take(part.rows["group"]).sum()
        for span in (part.rows["head"], part.rows["tail"]):
            size += self._wording_sizes.take(span["wording"]).sum()
            size += int(_DIGITS.take(span["start"]).sum() + _DIGITS.take(span["end"]).sum())
        return int(size)


def write_in_order(file: BinaryIO, form: LineFormat, parts: Iterable[Part], spool: Path) -> None:
    with spool.open("rb") as spooled, _mapped(spooled) as texts:
        for part in parts:
            file.writelines(form.blocks(part, texts))


def write_in_parallel(
    path: Path, form: LineFormat, parts: Iterable[Part], spool: Path, workers: int
) -> None:
    """Each part's size is known beforehand, so local workers can write straight to its place."""

    def with_offsets() -> Iterator[tuple[int, Part]]:
        offset = 0
        for part in parts:
            yield offset, part
            offset += form.size(part)

    write = partial(_write_at, path, form, spool)
    for _ in map_chunks(write, with_offsets(), workers):
        pass


def _write_at(path: Path, form: LineFormat, spool: Path, placed: tuple[int, Part]) -> None:
    offset, part = placed
    with path.open("r+b") as file:
        file.seek(offset)
        write_in_order(file, form, [part], spool)


def _mapped(file: BinaryIO) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
