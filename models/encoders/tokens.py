"""Sentences as tokens, cut so that no mention is ever lost."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

import numpy as np

from tinyrel.instance import Instance
from tinyrel.text import CJK

T = TypeVar("T")

NEAR = 6
"""How many tokens on each side of a mention count as near it."""

_WORD = re.compile(rf"[^\W{CJK}]+|\S")
_SPACED_WORD = re.compile(rf"\s*(?:{_WORD.pattern})")


@dataclass(frozen=True)
class Tokens(Generic[T]):
    """A sentence's tokens, and each mention's range among them (head and tail, or trigger)."""

    items: list[T]
    mentions: list[tuple[int, int]]


def split_words(text: str) -> list[str]:
    """Lower-cased words, single Chinese characters and single punctuation marks."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def tokenize(
    instance: Instance, split: Callable[[str], list[T]], unknown: T, limit: int
) -> Tokens[T]:
    """Split the text piece by piece, so that no token straddles the edge of a mention."""
    text, spans = instance.text, instance.spans.values()
    # Byte-level tokenizers attach a space to the word that follows it, so a mention takes its own.
    ranges = [(len(text[: span.start].rstrip()), span.end) for span in spans]
    starts = [start for start, _ in ranges]
    items: list[T] = []
    position = {0: 0}  # From an offset in the text to a count of tokens.
    for left, right in pairwise(sorted({0, len(text), *starts, *[end for _, end in ranges]})):
        needs_space = left == 0 and text[0].isascii()
        piece = split(" " + text[:right] if needs_space else text[left:right])
        # A mention of invisible characters alone still needs a token.
        items += [unknown] if not piece and left in starts else piece
        position[right] = len(items)
    return window(Tokens(items, [(position[a], position[b]) for a, b in ranges]), limit)


def excerpt(instance: Instance, limit: int) -> str:
    """The text, cut to the `limit` words that are nearest the mentions."""
    return "".join(tokenize(instance, _SPACED_WORD.findall, " ", limit).items).strip()


def window(tokens: Tokens[T], limit: int) -> Tokens[T]:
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
