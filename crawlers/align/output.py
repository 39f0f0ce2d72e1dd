"""Ranked candidates as instance JSON Lines, joined from pieces that are each encoded once."""

import mmap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import Candidates, Indexes, Table, Wording, json_fields
from tinyrel.crawlers.align.pairs import MAX_PAIRS_PER_SENTENCE
from tinyrel.crawlers.align.ranking import place_in_run
from tinyrel.crawlers.align.sentences import MAX_SENTENCE_LENGTH
from tinyrel.io.writing import scratch_beside
from tinyrel.runtime.parallel import map_chunks
from tinyrel.schema import Group

_LINES_AT_ONCE = 2000
_LINES_IN_A_PART = 30_000
_ID_DIGITS = 16
_SCORE_STEPS = 10_000
_OFFSETS = range(MAX_SENTENCE_LENGTH + 1)


@dataclass(frozen=True)
class Part:
    """Some consecutive lines of the output."""

    rows: Table
    scores: NDArray[np.float32]
    repeats: NDArray[np.int32]
    """How many earlier lines have the same id."""
    texts: Indexes
    """[N, 2]: where each line's sentence starts and ends in the spool."""


class Queue(NamedTuple):
    """The candidates and their order. Each part is gathered by whoever writes it."""

    rows: Table
    texts: Indexes
    """[sentences, 2]: where each starts and ends in the spool."""
    order: Indexes
    scores: NDArray[np.float32]
    repeats: NDArray[np.int32]
    """Like `scores`, in the order of the queue."""

    @classmethod
    def of(cls, candidates: Candidates, order: Indexes, scores: NDArray[np.float32]) -> "Queue":
        rows, sizes = candidates.rows, candidates.sentences["size"]
        ends = np.cumsum(sizes, dtype=np.intp)
        shared = np.flatnonzero(rows["shares_id"].copy().take(order))
        ids = rows["id"][order[shared]]
        by_id = np.argsort(ids, kind="stable")
        repeats = np.zeros(len(order), dtype=np.int32)
        repeats[shared[by_id]] = place_in_run(ids[by_id])
        return cls(rows, np.stack([ends - sizes, ends], axis=1), order, scores, repeats)

    def stretches(self) -> list[slice]:
        """The lines of each part."""
        firsts = range(0, len(self.order), _LINES_IN_A_PART)
        return [slice(first, first + _LINES_IN_A_PART) for first in firsts]

    def part(self, lines: slice) -> Part:
        rows = self.rows.take(self.order[lines])
        texts = self.texts.take(rows["sentence"], axis=0)
        return Part(rows, self.scores[lines], self.repeats[lines], texts)

    def parts(self) -> Iterator[Part]:
        return map(self.part, self.stretches())


class _Pieces:
    """All the ways in which one piece of a line can read, by number."""

    def __init__(self, pieces: list[bytes]) -> None:
        self.texts = np.array(pieces, dtype=object)
        self.sizes = np.array(list(map(len, pieces)), dtype=np.int32)


@cache
def _fixed_pieces() -> tuple[_Pieces, _Pieces, _Pieces]:
    return (
        # An id that is repeated gets -2, -3 and so on, as it does in the readers.
        _Pieces([b'",', *(b'-%d",' % (repeat + 1) for repeat in range(1, MAX_PAIRS_PER_SENTENCE))]),
        _Pieces([b'"end":%d,' % end for end in _OFFSETS]),
        _Pieces([b',"score":%.4f}\n' % (n / _SCORE_STEPS) for n in range(_SCORE_STEPS + 1)]),
    )


class _Role:
    """The pieces of a head, a tail or a trigger. Its main name follows it, if that is another."""

    def __init__(self, role: str, wordings: Sequence[Wording]) -> None:
        self.column = "tail" if role == "tail" else "head"
        self.starts = _Pieces([b',"%b":{"start":%d,' % (role.encode(), n) for n in _OFFSETS])
        pieces = []
        for text, kind, main_name in wordings:
            # The type of event under which a word is listed would give the label away.
            span = (
                json_fields(text=text) if role == "trigger" else json_fields(text=text, type=kind)
            )
            name = b"," + json_fields(**{f"{role}_name": main_name}) if main_name else b""
            pieces.append(span + b"}" + name)
        self.wordings = _Pieces(pieces)


class LineFormat:
    """A line is `{"id":"`, the id, its ending, the sentence's fields, and the other pieces."""

    _OPENING = b'{"id":"'
    _BROKEN = _Pieces([b"", b',"broken":true'])

    def __init__(self, groups: Sequence[Group], wordings: Sequence[Wording]) -> None:
        self._groups = _Pieces([b',"group":' + orjson.dumps(group.name) for group in groups])
        self._roles = [_Role(role, wordings) for role in groups[0].roles]

    def _choices(self, part: Part) -> list[tuple[_Pieces, NDArray[np.integer]]]:
        """The pieces that follow the id, and the number that each line takes from each."""
        id_endings, ends, scores = _fixed_pieces()
        choices: list[tuple[_Pieces, NDArray[np.integer]]]
        choices = [(id_endings, part.repeats), (self._groups, part.rows["group"])]
        for role in self._roles:
            span = part.rows[role.column]
            choices.append((role.starts, span["start"]))
            choices.append((ends, span["end"]))
            choices.append((role.wordings, span["wording"]))
        choices.append((self._BROKEN, part.rows["broken"].view(np.uint8)))
        choices.append((scores, np.rint(part.scores.astype(float) * _SCORE_STEPS).astype(np.intp)))
        return choices

    def blocks(self, part: Part, spool: bytes | mmap.mmap) -> Iterator[bytes]:
        """The part's lines, many in each block."""
        id_endings, *others = (pieces.texts.take(chosen) for pieces, chosen in self._choices(part))
        digits = part.rows["id"].astype(">u8").tobytes().hex().encode()
        ids = np.frombuffer(digits, dtype=f"S{_ID_DIGITS}")
        for first in range(0, len(ids), _LINES_AT_ONCE):
            chosen = slice(first, first + _LINES_AT_ONCE)
            starts, ends = part.texts[chosen].T.tolist()
            columns = [
                [self._OPENING] * len(starts),
                ids[chosen].tolist(),
                id_endings[chosen].tolist(),
                [spool[start:end] for start, end in zip(starts, ends, strict=True)],
                *(column[chosen].tolist() for column in others),
            ]
            pieces = [b""] * (len(starts) * len(columns))
            for place, column in enumerate(columns):
                pieces[place :: len(columns)] = column
            yield b"".join(pieces)

    def size(self, part: Part) -> int:
        """The length of all the part's lines, found far faster than by joining them."""
        size = (len(self._OPENING) + _ID_DIGITS) * len(part.rows)
        size += int(part.texts[:, 1].sum() - part.texts[:, 0].sum())
        return size + sum(int(pieces.sizes.take(n).sum()) for pieces, n in self._choices(part))


def write_in_order(file: BinaryIO, form: LineFormat, parts: Iterable[Part], spool: Path) -> None:
    with (
        spool.open("rb") as spooled,
        mmap.mmap(spooled.fileno(), 0, access=mmap.ACCESS_READ) as texts,
    ):
        for part in parts:
            file.writelines(form.blocks(part, texts))


def write_in_parallel(
    path: Path, form: LineFormat, queue: Queue, spool: Path, workers: int
) -> None:
    """Local workers first measure the parts, and then write each straight to its place."""
    with scratch_beside(path) as folder:
        folder.mkdir()
        for name, array in queue._asdict().items():
            np.save(folder / name, array)
        writer, stretches = _PartWriter(path, form, folder, spool), queue.stretches()
        sizes = list(map_chunks(writer.measure, stretches, workers))
        offsets = accumulate(sizes[:-1], initial=0)
        for _ in map_chunks(writer.write, zip(stretches, offsets, strict=True), workers):
            pass


@dataclass(frozen=True)
class _PartWriter:
    """Workers share the saved queue's pages, so the parent need not send each its rows."""

    path: Path
    form: LineFormat
    folder: Path
    spool: Path

    @cached_property
    def _queue(self) -> Queue:
        files = (self.folder / f"{name}.npy" for name in Queue._fields)
        return Queue(*(np.load(file, mmap_mode="r") for file in files))

    def measure(self, lines: slice) -> int:
        return self.form.size(self._queue.part(lines))

    def write(self, placed: tuple[slice, int]) -> None:
        lines, offset = placed
        with self.path.open("r+b") as file:
            file.seek(offset)
            write_in_order(file, self.form, [self._queue.part(lines)], self.spool)
