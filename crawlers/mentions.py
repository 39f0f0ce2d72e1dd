"""Finding a dictionary's names in a sentence, and judging how far each match can be trusted."""

import re
from functools import cached_property
from operator import itemgetter

import numpy as np
from ahocorasick_rs import AhoCorasick

from tinyrel.crawlers.dictionary import Dictionary, Endings
from tinyrel.crawlers.folding import is_chinese
from tinyrel.crawlers.words import Words, chinese_words

Match = tuple[int, int, int]
"""A name's place in the dictionary, and its start and end in the sentence."""

Mention = tuple[int, int, int, int, int, int, float]
MENTION = np.dtype(
    [(column, "i8") for column in ("start", "end", "name", "type", "list", "clause")]
    + [("trust", "f8")]
)
"""Mentions share `list` when they are items of one list, and `clause` when no ; parts them."""

_BY_LENGTH = {1: 0.75, 2: 0.95}
_INSIDE_A_LONGER_NAME = 0.25
_TOUCHING_ANOTHER_NAME = 0.6
_USUALLY_NOT_A_NOUN = 0.85
_LESS_LIKELY_TYPE = 0.5

_PLURAL = re.compile(r"(?<=[a-z]{3})(?:s|(?<=[sxzho])es)(?![a-z\d])")
_MARKS = r"""[\s“”"'\[\]【】]*"""
_SEPARATOR = r"(?:[、/]|以及|或者|和|及|与|或|,? (?:and|or) )"
# One separator, or a few short items that the dictionary lacks. A gloss may follow the first name.
_WITHIN_A_LIST = re.compile(
    rf"(?:\([^()]*\))?{_MARKS}"
    rf"(?:{_SEPARATOR}(?:[^,;:]*{_SEPARATOR})?|,(?:[^,;:]{{2,9}}[,、]){{0,3}})"
    rf"{_MARKS}(?:\w{{1,3}}性)?"
)


class MentionFinder:
    """All matching is done on folded text."""

    def __init__(self, dictionary: Dictionary, types: tuple[str, ...]) -> None:
        self._dictionary = dictionary
        self._types = types
        self._endings = Endings(dictionary)
        self._readings: dict[int, list[tuple[int, float]]] = {}
        self._chinese = [is_chinese(name[0]) and is_chinese(name[-1]) for name in dictionary.names]

    @cached_property
    def _automaton(self) -> AhoCorasick:
        return AhoCorasick(self._dictionary.names, store_patterns=False)

    @cached_property
    def _words(self) -> Words:
        return chinese_words()

    def matches(self, sentence: str) -> list[Match]:
        """Every occurrence of every name, nested ones too."""
        return self._automaton.find_matches_as_indexes(sentence, overlapping=True)

    def whole_words(self, sentence: str, matches: list[Match]) -> list[Match]:
        """The matches that cut no word of an alphabetic script. An English plural is taken in."""
        kept = []
        for match in matches:
            name, start, end = match
            if not self._chinese[name]:
                if start and _joins(sentence[start - 1], sentence[start]):
                    continue
                if _joins(sentence[end - 1], sentence[end : end + 1]):
                    plural = _PLURAL.match(sentence, end)
                    if not plural or any(other[1:] == (start, plural.end()) for other in matches):
                        continue
                    match = (name, start, plural.end())
            kept.append(match)
        return kept

    def mentions(self, sentence: str, matches: list[Match]) -> list[Mention]:
        """A mention for each type of each match, in the order of the sentence."""
        # Matches come in the order of their ends, so this puts the longest of each start first.
        matches = matches[::-1]
        matches.sort(key=itemgetter(1))
        spaced = sentence.isascii()
        mentions: list[Mention] = []
        previous_end, enumeration, clause = -1, 0, 0
        previous_type = None
        for place, (name, start, end) in enumerate(matches, start=1):
            readings = self._readings.get(name) or self._read(name)
            if end <= previous_end:
                whole = _INSIDE_A_LONGER_NAME
            else:
                whole = 1.0 if spaced else self._words.wholeness(sentence, start, end)
                if start <= previous_end or _is_run_into(matches, place, end):
                    whole *= _TOUCHING_ANOTHER_NAME
                if previous_end < 0 or not _WITHIN_A_LIST.fullmatch(sentence, previous_end, start):
                    enumeration += 1
                    clause = sentence.count(";", 0, start)
                    previous_type = None
                if len(readings) == 1:
                    previous_type = readings[0][0]
                elif previous_type == readings[1][0]:
                    # Listed after a symptom, 腹泻 is more likely a symptom too.
                    (first, likely), (second, less), *others = readings
                    readings = [(second, likely), (first, less), *others]
                previous_end = end
            for kind, trust in readings:
                mentions.append((start, end, name, kind, enumeration, clause, whole * trust))
        return mentions

    def _read(self, index: int) -> list[tuple[int, float]]:
        """A name's types, likeliest first, each with the trust it earns whatever the sentence."""
        name, types = self._dictionary.names[index], self._dictionary.types[index]
        trust = _BY_LENGTH.get(len(name), 1.0)
        if is_chinese(name[0]) and self._words.is_free(name):
            trust *= _USUALLY_NOT_A_NOUN
        fits = {kind: self._endings.fit(name, kind, listed_as=types) for kind in types}
        self._readings[index] = [
            (self._types.index(kind), trust * (0.6 + 0.4 * fits[kind]) * _LESS_LIKELY_TYPE**place)
            for place, kind in enumerate(sorted(types, key=lambda kind: -fits[kind]))
        ]
        return self._readings[index]


def _is_run_into(matches: list[Match], following: int, end: int) -> bool:
    """Whether a later match overlaps or touches the one that ends here, and reaches beyond it."""
    while following < len(matches) and matches[following][1] <= end:
        if matches[following][2] > end:
            return True
        following += 1
    return False


def _joins(left: str, right: str) -> bool:
    """Whether two neighbouring characters belong to one word of a script that spaces its words."""
    return left < "\u0e00" and right < "\u0e00" and left.isalnum() and right.isalnum()
