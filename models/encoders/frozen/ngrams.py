"""Hashed words and word pairs around the mentions: features that need no download."""

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np
import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.tokens import NEAR, Tokens, split_words, tokenize

_BUCKETS = 4096
# The layout is which mention comes first (2 values), and the size of their gap in bits (7).
_LONGEST_GAP = 6
_LAYOUT_WIDTH = 9


def ngram_widths(events: bool) -> dict[str, int]:
    if events:
        return dict.fromkeys(["ngrams all", "ngrams trigger", "ngrams near"], _BUCKETS)
    hashed = dict.fromkeys(["ngrams all", "ngrams between", "ngrams near"], _BUCKETS)
    return hashed | {"layout": _LAYOUT_WIDTH}


def ngram_views(
    instances: Sequence[Instance], events: bool, max_tokens: int, device: torch.device
) -> Inputs:
    hashes: dict[str, list[set[int]]] = {
        "all": [],
        "trigger" if events else "between": [],
        "near": [],
    }
    layouts = []
    for instance in instances:
        tokens = tokenize(instance, split_words, "?", max_tokens)
        words, places = _without_names(tokens)
        grams = _Grams(words)
        hashes["all"].append(grams.within(0, len(words)))
        near = (grams.within(max(0, at - NEAR), at + NEAR + 1) for at in places)
        hashes["near"].append(set().union(*near))
        if events:
            letters = list(f"<{' '.join(tokens.items[slice(*tokens.mentions[0])])}>")
            hashes["trigger"].append(_Grams(letters).within(0, len(letters)))
        else:
            head, tail = places
            hashes["between"].append(grams.within(min(places), max(places) + 1))
            gap = min(abs(head - tail).bit_length(), _LONGEST_GAP)
            layouts.append([1 if head < tail else 0, 2 + gap])
    views = {f"ngrams {part}": _bucketed(found, device) for part, found in hashes.items()}
    if not events:
        layout = torch.zeros(len(instances), _LAYOUT_WIDTH, dtype=torch.half)
        views["layout"] = layout.scatter_(1, torch.tensor(layouts), 1).to(device, non_blocking=True)
    return views


class _Grams:
    """The hashes of a sentence's words, and of each word joined by a space to the next."""

    def __init__(self, words: list[str]) -> None:
        encoded = list(map(str.encode, words))
        self.words = list(map(crc32, encoded))
        # A CRC can go on from where it stopped, so the pairs themselves are never built.
        self.pairs = list(map(crc32, map(b" ".__add__, encoded[1:]), self.words))

    def within(self, start: int, end: int) -> set[int]:
        return {*self.words[start:end], *self.pairs[start : end - 1]}


def _bucketed(hashes: list[set[int]], device: torch.device) -> Tensor:
    """[len(hashes), buckets]. A sign from each hash makes collisions cancel on average."""
    flat = np.fromiter(chain.from_iterable(hashes), np.int64)
    rows = np.arange(len(hashes)).repeat(list(map(len, hashes)))
    cells = torch.from_numpy(rows * _BUCKETS + flat % _BUCKETS).to(device, non_blocking=True)
    signs = torch.from_numpy(2 * (flat >> 31) - 1).half().to(device, non_blocking=True)
    counts = torch.zeros(len(hashes) * _BUCKETS, dtype=torch.half, device=device)
    return counts.index_add_(0, cells, signs).view(-1, _BUCKETS)


def _without_names(tokens: Tokens[str]) -> tuple[list[str], list[int]]:
    """The words with each mention replaced by its role, and where those stand."""
    words: list[str] = []
    places = [0] * len(tokens.mentions)
    done = 0
    for role, (start, end) in sorted(enumerate(tokens.mentions), key=lambda pair: pair[1][0]):
        words += [*tokens.items[done:start], f"<{role}>"]
        places[role], done = len(words) - 1, max(done, end)
    return words + tokens.items[done:], places
