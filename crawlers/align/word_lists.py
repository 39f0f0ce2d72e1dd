"""The lines of a word list, which may be one of jieba's user dictionaries.

There a line is a word, then perhaps a frequency, then perhaps a tag: `菠菜 120 n`. But names end in
numbers and letters too, as in `Apollo 11` and `维生素 c`, so the whole list decides what is meant.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tinyrel.runtime.progress import warn
from tinyrel.text import has_chinese

# Those of jieba's tags that names take. The others are single letters, as vitamins are.
_NAME_TAGS = frozenset(["n", "nr", "nrt", "nrfg", "ns", "nt", "nz", "nw", "ng", "vn", "v", "eng"])
_LONGEST_JIEBA_TAG = 4
_LOWER_CASE_WORD = re.compile("[a-z]+")
_MANY_REPEATS = 0.2
_NEARLY_ALL = 0.8


class _Line(NamedTuple):
    word: str
    number: str
    ending: str
    """A last word that might be a tag."""


def split_word_list(
    path: Path, lines: Sequence[str], types: Collection[str]
) -> list[tuple[str, str]]:
    """Each line's name and its tag, which may be "". A tag may also be one of the `types`."""
    parsed = {n: line for n, text in enumerate(lines) if (line := _parse(text, types))}
    tags = _tags(list(parsed.values()), len(lines), types)
    numbered = [line for line in parsed.values() if line.number and not line.ending]
    has_frequencies = bool(tags) or _are_frequencies(path, numbered, len(lines))
    entries = [(text, "") for text in lines]
    for n, line in parsed.items():
        if line.ending in tags or (has_frequencies and not line.ending):
            entries[n] = line.word, line.ending
    return entries


def _parse(text: str, types: Collection[str]) -> _Line | None:
    """The parts of a line that ends like a frequency or a tag."""
    words = text.split()
    number = ending = ""
    if len(words) > 1 and (_LOWER_CASE_WORD.fullmatch(words[-1]) or words[-1].lower() in types):
        ending = words.pop().lower()
    if len(words) > 1 and words[-1].isdecimal():
        number = words.pop()
    return _Line(" ".join(words), number, ending) if number or ending else None


def _tags(lines: list[_Line], total: int, types: Collection[str]) -> set[str]:
    """The endings that are tags in this list. There are none unless some line proves it."""
    ended = [line for line in lines if line.ending]
    chinese = [line for line in ended if has_chinese(line.word)]
    numbered = [line for line in ended if line.number]
    tags = {line.ending for line in chinese if line.number or line.ending in _NAME_TAGS}
    tags |= {line.ending for line in numbered if line.ending in _NAME_TAGS}
    # People invent tags too, such as a type's name, and put them on most lines.
    invented = [line.ending for line in chinese if len(line.ending) > 1]
    invented += [line.ending for line in numbered if line.ending in types and line.word.isascii()]
    if len(invented) > total / 2 or tags:
        tags.update(invented)
    if not tags:
        return set()
    short = {line.ending for line in numbered if len(line.ending) <= _LONGEST_JIEBA_TAG}
    return tags | short | _NAME_TAGS


def _are_frequencies(path: Path, numbered: list[_Line], total: int) -> bool:
    """Whether the numbers in a list with no tags are frequencies, and not parts of the names."""
    chinese = [line for line in numbered if has_chinese(line.word[-1])]
    nearly_all = len(numbered) > _NEARLY_ALL * total
    if not chinese and not nearly_all:
        return False

    # A list gives a word one frequency. With several numbers, it is a family such as Apollo.
    numbers_by_word = Counter(line.word.lower() for line in set(numbered))
    repeats = sum(count for count in numbers_by_word.values() if count > 1)
    if repeats > _MANY_REPEATS * len(numbered):
        if chinese:
            _say_guess(path, chinese[0], is_frequency=False)
        return False
    if chinese:
        if len(chinese) < total / 2:
            _say_guess(path, chinese[0], is_frequency=True)
        return True

    numbers = [float(line.number) for line in numbered]
    is_ranked = len(numbers) > 3 and all(a >= b for a, b in pairwise(numbers))
    are_proper_names = sum(line.word[0].isupper() for line in numbered) > len(numbered) / 2
    is_frequency = is_ranked or not are_proper_names
    if not is_ranked:
        _say_guess(path, numbered[0], is_frequency=is_frequency)
    return is_frequency


def _say_guess(path: Path, example: _Line, *, is_frequency: bool) -> None:
    line = f"{example.word} {example.number}"
    if is_frequency:
        warn(
            f"{path}: read the numbers in lines such as {line!r} as frequencies. "
            "If they are part of the names, add a first line that says: name"
        )
    else:
        warn(
            f"{path}: read the numbers in lines such as {line!r} as part of the names. "
            "If they are frequencies, put a tab before each."
        )
