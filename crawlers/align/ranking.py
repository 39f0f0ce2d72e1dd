"""The order of the queue."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import (
    SENTENCE,
    SKETCH_WORDS,
    Candidates,
    Indexes,
    Scores,
    Table,
)
from tinyrel.crawlers.align.folding import code_points
from tinyrel.selection import LAST_BELOW

PAIRS_PER_SENTENCE = 3
SENTENCES_PER_PAIR = 5
SENTENCES_PER_TRIGGER = 20
_NEAR_DUPLICATE = 0.65
_NEVER_LISTED = 0.7
_EACH_EARLIER_USE = 0.93
_SKETCHES_AT_ONCE = 10_000


@dataclass(frozen=True)
class Ranking:
    order: Indexes
    scores: NDArray[np.float32]
    """In the order of the queue."""
    duplicate_sentences: int
    ranked_last: Counter[str]


def describe_sentences(folded: list[str]) -> Table:
    """Each sentence's hash, and a sketch with one bit set for each of its character trigrams."""
    texts = ["".join(text.split()) for text in folded]
    table = np.zeros(len(texts), dtype=SENTENCE)
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    table["hash"] = np.frombuffer(b"".join(digests), dtype="<u8")

    points = code_points("".join(texts))
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    mixed = (points[:-2] * 0x9E3779B1 + points[1:-1] * 0x85EBCA77 + points[2:]) * 0xC2B2AE3D
    inside = owners[:-2] == owners[2:]
    bits = np.zeros((len(texts), SKETCH_WORDS * 64), dtype=bool)
    bits[owners[2:][inside], (mixed[inside] >> 20) % bits.shape[1]] = True
    table["sketch"] = np.packbits(bits, axis=1).view("<u8")
    table["bits_set"] = np.bitwise_count(table["sketch"]).sum(axis=1)
    return table


def rank(candidates: Candidates, *, of_triggers: bool = False) -> Ranking:
    """Drop repeated sentences, and put the rest best first, with the surplus of floods last."""
    rows, sentences, quality = candidates.rows, candidates.sentences, _quality(candidates)
    is_original = np.zeros(len(sentences), dtype=bool)
    is_original[np.unique(sentences["hash"], return_index=True)[1]] = True
    sentence = rows["sentence"].copy()
    kept = is_original.take(sentence)
    ranked_last: Counter[str] = Counter()

    place = place_in_run(sentence)
    waiting = np.flatnonzero(kept & (place < PAIRS_PER_SENTENCE))
    ranked_last[f"beyond a sentence's best {PAIRS_PER_SENTENCE}"] = int(kept.sum()) - len(waiting)
    waiting, _ = _best_first(waiting, quality[waiting])
    entities = rows["entities"].copy()
    waiting = waiting[np.argsort(entities[waiting], kind="stable")]

    scores = quality * np.float32(0.99 * LAST_BELOW)
    rounds = SENTENCES_PER_TRIGGER if of_triggers else SENTENCES_PER_PAIR
    # Each round takes every entity pair's best remaining candidate and sets aside those like it.
    for earlier in range(rounds):
        behind = place_in_run(entities[waiting])
        best = waiting[behind == 0]
        worth = quality[best] * _EACH_EARLIER_USE ** (earlier + place[best])
        scores[best] = LAST_BELOW + (1 - LAST_BELOW) * worth
        leaders = waiting[np.arange(len(waiting)) - behind]
        alike = _alike(sentences, sentence[waiting], sentence[leaders])
        ranked_last["near-duplicates and repeated mentions"] += int(alike.sum()) - len(best)
        waiting = waiting[~alike]
    whose = "a trigger word's" if of_triggers else "an entity pair's"
    ranked_last[f"beyond {whose} best {rounds}"] = len(waiting)

    order, scores = _best_first(np.flatnonzero(kept), scores[kept])
    return Ranking(order, scores, int((~is_original).sum()), ranked_last)


def best_of_each_sentence(sentence: Indexes, scores: Scores, most: int) -> Indexes:
    """By sentence, then by falling score, up to `most` for each sentence."""
    order = np.argsort((sentence << 32) - (scores * 1e9).astype(np.intp), kind="stable")
    return order[place_in_run(sentence[order]) < most]


def _best_first(rows: Indexes, scores: NDArray[np.float32]) -> tuple[Indexes, NDArray[np.float32]]:
    """The rows and their scores by falling score, and by row where scores are equal.

    Sorting numbers that hold both is many times faster than a stable argsort. The bits of
    positive floats sort as the floats do.
    """
    keys = (~scores.view(np.uint32)).astype(np.uint64) << 32 | rows.astype(np.uint64)
    keys.sort()
    return (keys & 0xFFFFFFFF).astype(np.intp), (~(keys >> 32).astype(np.uint32)).view(np.float32)


def _quality(candidates: Candidates) -> NDArray[np.float32]:
    """A real food turns up in lists of foods. A stray entry, such as 乳化剂, does not."""
    used, listed = candidates.usage.T
    support = np.minimum(8 * listed / (used + 8), 1)
    trust = (_NEVER_LISTED + (1 - _NEVER_LISTED) * support).astype(np.float32)
    rows = candidates.rows
    return np.asarray(
        rows["quality"] * trust.take(rows["head"]["wording"]) * trust.take(rows["tail"]["wording"])
    )


def place_in_run(keys: NDArray[Any]) -> NDArray[np.int32]:
    """For each key, how many equal keys stand directly before it."""
    positions = np.arange(len(keys), dtype=np.int32)
    starts = positions.copy()
    starts[1:][keys[1:] == keys[:-1]] = 0
    return positions - np.maximum.accumulate(starts)


def _alike(sentences: Table, these: Indexes, those: Indexes) -> NDArray[np.bool_]:
    """Whether the Jaccard similarity of the sketches marks a near-duplicate."""
    alike = np.empty(len(these), dtype=bool)
    for first in range(0, len(these), _SKETCHES_AT_ONCE):
        chosen = slice(first, first + _SKETCHES_AT_ONCE)
        this, that = sentences.take(these[chosen]), sentences.take(those[chosen])
        # A product with ones adds up such short rows faster than `sum` does.
        in_both = np.bitwise_count(this["sketch"] & that["sketch"]).astype(np.float32)
        shared = in_both @ np.ones(SKETCH_WORDS, dtype=np.float32)
        either = (this["bits_set"] + that["bits_set"]).astype(float) - shared
        alike[chosen] = shared >= _NEAR_DUPLICATE * either
    return alike
