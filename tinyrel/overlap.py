"""Which texts give one another away, and so must not be on both sides of a strict test."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
# Texts are looked up by their first few characters, so that no text is compared with all others.
_PREFIX_LENGTH = 8


def bare_text(text: str) -> str:
    """The letters and digits alone, without case, width, punctuation or white space."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return _NOT_A_LETTER_OR_DIGIT.sub("", folded) or folded


def overlapping(texts: Iterable[str], others: Iterable[str]) -> set[str]:
    """Those of `texts` that equal, contain or lie inside one of `others`, compared as bare text."""
    bare = {text: bare_text(text) for text in set(texts)}
    ours, theirs = list(set(bare.values())), list(set(map(bare_text, set(others))))
    found = {whole for _, whole in containments(theirs, ours)}
    found |= {part for part, _ in containments(ours, theirs)}
    return {text for text, letters in bare.items() if letters in found}


def containments(parts: Sequence[str], wholes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each pair of a part and a whole in which it occurs."""
    by_prefix: dict[str, list[str]] = {}
    for part in parts:
        by_prefix.setdefault(part[:_PREFIX_LENGTH], []).append(part)
    short = [part for part in parts if len(part) < _PREFIX_LENGTH]
    for whole in wholes:
        starts = range(len(whole) - _PREFIX_LENGTH + 1)
        prefixes = by_prefix.keys() & [whole[at : at + _PREFIX_LENGTH] for at in starts]
        likely = [part for prefix in prefixes for part in by_prefix[prefix]]
        yield from ((part, whole) for part in (*short, *likely) if part in whole)
