"""Hashed words and word pairs around the mentions: features that need no download."""

import zlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.tokens import Tokens, split_words, tokenize

NEAR = 6
_BUCKETS = 4096
_LONGEST_GAP = 6


def ngram_widths(events: bool) -> dict[str, int]:
    parts = ("all", "trigger", "near") if events else ("all", "between", "near")
    return {f"ngrams {part}": _BUCKETS for part in parts} | ({} if events else {"layout": 9})


def ngram_views(instances: Sequence[Instance], events: bool, max_tokens: int) -> Inputs:
    widths = ngram_widths(events)
    views = {name: torch.zeros(len(instances), widths[name], dtype=torch.half) for name in widths}
    arrays = {name: view.numpy() for name, view in views.items()}
    for row, instance in enumerate(instances):
        tokens = tokenize(instance, split_words, "?", max_tokens)
        words, places = _without_names(tokens)
        first, last = min(places), max(places)
        parts = {
            "all": [words],
            "near": [words[max(0, at - NEAR) : at + NEAR + 1] for at in places],
        }
        if events:
            trigger = " ".join(tokens.items[slice(*tokens.mentions[0])])
            parts["trigger"] = [list(f"<{trigger}>")]
        else:
            parts["between"] = [words[first : last + 1]]
            gap = min((last - first).bit_length(), _LONGEST_GAP)
            arrays["layout"][row, [int(places[0] < places[1]), 2 + gap]] = 1
        for part, runs in parts.items():
            grams = {gram for run in runs for gram in (*run, *map(" ".join, pairwise(run)))}
            codes = np.fromiter(map(zlib.crc32, map(str.encode, grams)), np.int64, len(grams))
            # A sign from the hash makes collisions cancel on average.
            np.add.at(arrays[f"ngrams {part}"][row], codes % _BUCKETS, 2.0 * (codes >> 31) - 1)
    return views


def _without_names(tokens: Tokens[str]) -> tuple[list[str], list[int]]:
    """The words with each mention replaced by its role, and where those stand."""
    words: list[str] = []
    places = [0] * len(tokens.mentions)
    done = 0
    for role, (start, end) in sorted(enumerate(tokens.mentions), key=lambda pair: pair[1][0]):
        words += [*tokens.items[done:start], f"<{role}>"]
        places[role], done = len(words) - 1, max(done, end)
    return words + tokens.items[done:], places
