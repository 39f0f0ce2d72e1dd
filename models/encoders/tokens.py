"""Sentences as tokens, cut so that no mention is ever lost."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Generic, TypeVar

import numpy as np

from tinyrel.formats.mentions import is_unspaced
from tinyrel.instance import Instance

T = TypeVar("T")

_CJK = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_WORD = re.compile(rf"[^\W{_CJK}]+|\S")


@dataclass(frozen=True)
class Tokens(Generic[T]):
    """A sentence's tokens, and each mention's range among them (head and tail, or trigger)."""

    items: list[T]
    mentions: list[tuple[int, int]]


def is_chinese(instances: Sequence[Instance]) -> bool:
    """Whether most of the sentences are largely in Chinese characters."""
    texts = [instance.text for instance in instances[:: len(instances) // 500 + 1]]
    return sum(map(is_unspaced, texts)) > len(texts) / 2


def split_words(text: str) -> list[str]:
    """Lower-cased words, single Chinese characters and single punctuation marks."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def tokenize(
    instance: Instance, split: Callable[[str], list[T]], unknown: T, limit: int
) -> Tokens[T]:
    """Split the text piece by piece, so that no token straddles the edge of a mention."""
    text, spans = instance.text, instance.spans.values()
    # Byte-level tokenizers attach a space to the word that follows it, so the first gets one too.
    ranges = [(len(text[: span.start].rstrip()), span.end) for span in spans]
    cuts = sorted({0, len(text), *(edge for edges in ranges for edge in edges)})
    lead = " " * text[0].isascii()
    pieces = [
        split(lead * (left == 0) + text[left:right])
        or [unknown] * any(left == start for start, _ in ranges)
        for left, right in pairwise(cuts)
    ]
    position = dict(zip(cuts, accumulate(map(len, pieces), initial=0), strict=True))
    items = [item for piece in pieces for item in piece]
    return _window(Tokens(items, [(position[a], position[b]) for a, b in ranges]), limit)


def _window(tokens: Tokens[T], limit: int) -> Tokens[T]:
    """Keep the `limit` tokens nearest the mentions, favouring those between them."""
    if len(tokens.items) <= limit:
        return tokens
    at = np.arange(len(tokens.items))
    starts, ends = np.array(tokens.mentions).T[:, :, None]
    distance = np.maximum(starts - at, at - ends + 1).astype(float)
    distance[:, starts.min() : ends.max()] /= 4
    # Earlier tokens of a mention come first, so that one huge mention cannot crowd out the other.
    cost = np.where(distance > 0, distance, -1 / (1 + np.abs(at - starts))).min(axis=0)
    kept = np.sort(np.argsort(cost, kind="stable")[:limit])
    mentions = np.searchsorted(kept, tokens.mentions).tolist()
    return Tokens([tokens.items[index] for index in kept], [(a, b) for a, b in mentions])
