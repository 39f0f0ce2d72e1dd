"""The ways in which one folded name may be written in a text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product

from tinyrel.text import CHINESE, has_chinese

_MOST_GAPS_COMBINED = 4

_LETTER_OR_DIGIT = "A-Za-z0-9α-ω"
# Patterns with Chinese ranges are slow to compile, so these wait until a name needs them.
# Where Chinese meets letters or digits, some writers put a space and others do not.
_GAP = rf"(?<=[{CHINESE}]) ?(?=[{_LETTER_OR_DIGIT}])|(?<=[{_LETTER_OR_DIGIT}]) ?(?=[{CHINESE}])"
# Spreadsheets also pad short Chinese names with a space, to line them up.
_ANY_GAP = rf"{_GAP}|(?<=[{CHINESE}]) (?=[{CHINESE}])"
_LATIN_GREEK_OR_CYRILLIC = re.compile("[ -\u052f\u1e00-\u1fff]")
_TAKES_IES = re.compile(r"[a-z][^aeiou\W\d]y")


def close_gaps(text: str) -> str:
    """维生素 B12 as 维生素B12, so that the two are one name."""
    return re.sub(_GAP, "", text) if " " in text and not text.isascii() else text


def spellings_of(names: Sequence[str]) -> dict[str, int]:
    """Every spelling that is searched for, with the number of its name."""
    others = {
        spelling: number
        for number, name in enumerate(names)
        if _LATIN_GREEK_OR_CYRILLIC.search(name)
        for spelling in _other_spellings(name)
    }
    # A spelling that is itself a name stands for that name.
    return others | {name: number for number, name in enumerate(names)}


def _other_spellings(name: str) -> Iterator[str]:
    # Other plurals start with their name, and are found through it.
    if _TAKES_IES.fullmatch(name[-3:]):
        yield f"{name[:-1]}ies"
    if name.isascii():
        return
    # Text from a Mac or a PDF may hold é as two characters.
    yield unicodedata.normalize("NFD", name)
    if not has_chinese(name):
        return
    first, *rest = re.split(_ANY_GAP, name)
    if len(rest) > _MOST_GAPS_COMBINED:
        yield from (gap.join([first, *rest]) for gap in ("", " "))
        return
    for gaps in product(("", " "), repeat=len(rest)):
        yield first + "".join(gap + piece for gap, piece in zip(gaps, rest, strict=True))
