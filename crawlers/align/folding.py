"""The form in which names are compared: no letter case, no full-width forms, the same length."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tinyrel.text import CHINESE_RANGES

# Planes above the first hold rare Chinese characters and emoji, which fold to themselves.
_FOLDED_BELOW = 0x10000
_TYPOGRAPHIC = {"‘": "'", "’": "'", "‐": "-", "‑": "-", "–": "-", "−": "-", "\t": " "}
_INVISIBLE = re.compile("[\0\u200b\ufeff]")

Points = NDArray[np.uint32]


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le"), dtype="<u4")


def from_points(points: Points) -> str:
    return points.tobytes().decode("utf-32-le")


def fold(text: str) -> str:
    """One character for each of `text`, so that an offset in one is an offset in the other."""
    return from_points(_table().take(code_points(text)))


def tidy_cells(cells: Sequence[str]) -> list[str]:
    """Names or headers with tidy white space. Many at once are faster than one by one."""
    if not cells:
        return []
    lines = _INVISIBLE.sub("", "\n".join([" ".join(cell.split()) for cell in cells]))
    return [line.strip() for line in unicodedata.normalize("NFC", lines).split("\n")]


def fold_cells(cells: Sequence[str]) -> list[str]:
    """Names or headers, tidy and folded."""
    return fold("\n".join(tidy_cells(cells))).split("\n") if cells else []


def are_chinese(points: Points) -> NDArray[np.bool_]:
    blocks = [(points >= first) & (points <= last) for first, last in CHINESE_RANGES]
    return np.asarray(np.any(blocks, axis=0))


@cache
def _table() -> Points:
    table = np.arange(0x110000, dtype="<u4")
    for character in map(chr, [*range(0x3400), *range(0xF900, _FOLDED_BELOW)]):
        plain = _TYPOGRAPHIC.get(character) or unicodedata.normalize("NFKC", character)
        folded = (plain if len(plain) == 1 else character).lower()
        if len(folded) == 1:
            table[ord(character)] = ord(folded)
    return table
