"""Finding a dictionary's names in text, and judging how far each match can be trusted.

The text is folded, has a sentence on each line, and begins and ends with a line break.
"""

import re
import sys
from dataclasses import dataclass, fields

import numpy as np
from ahocorasick_rs import AhoCorasick
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import Indexes
from tinyrel.crawlers.align.dictionary import Dictionary
from tinyrel.crawlers.align.endings import Endings
from tinyrel.crawlers.align.folding import Points, are_chinese, code_points, from_points
from tinyrel.crawlers.align.spellings import spellings_of
from tinyrel.crawlers.align.words import Flags, Wholeness, chinese_words
from tinyrel.text import has_chinese

# Each of these multiplies the trust in a mention that it describes.
_BY_LENGTH = {1: 0.75, 2: 0.95}
_INSIDE_A_LONGER_NAME = 0.25
_TOUCHING_ANOTHER_NAME = 0.6
_USUALLY_NOT_A_NOUN = 0.85
_LESS_LIKELY_TYPE = 0.5
_OF_SEVERAL_TYPES = 0.85

_BIGRAM_BITS = 20
# Letters and digits of the scripts that put spaces between words. The last entry is for all others.
_IN_A_WORD = np.array([chr(point).isalnum() for point in range(0x0E00)] + [False])
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:s|(?<=[sxzho])es)(?![a-z\d])")
_MARKS = r"""[ “”"'\[\]【】]*"""
_SEPARATOR = r"(?:[、/]|以及|或者|和|及|与|或|,? (?:and|or) )"
# One separator, or a few short items that the dictionary lacks. A gloss may follow the first name.
_WITHIN_A_LIST = re.compile(
    rf"(?:\([^()\n]*\))?{_MARKS}"
    rf"(?:{_SEPARATOR}(?:[^,;:\n]*{_SEPARATOR})?|,(?:[^,;:\n]{{2,9}}[,、]){{0,3}})"
    rf"{_MARKS}(?:\w{{1,3}}性)?"
)


@dataclass(frozen=True)
class Mentions:
    """One for each type of each match, in the order of the text."""

    sentence: Indexes
    start: Indexes
    end: Indexes
    name: Indexes
    type: Indexes
    enumeration: Indexes
    """A number that the items of one list share."""
    clause: Indexes
    """A number that two mentions share if no semicolon comes between them."""
    trust: NDArray[np.float64]
    is_listed: NDArray[np.bool_]
    """Whether it stands in a list beside a name that has this type and no other."""
    is_broken: NDArray[np.bool_]
    """Whether it is probably no mention, but part of a longer name or of another word."""

    def only(self, chosen: Indexes) -> "Mentions":
        return Mentions(*(getattr(self, field.name)[chosen] for field in fields(self)))


class MentionFinder:
    def __init__(self, dictionary: Dictionary, types: tuple[str, ...]) -> None:
        self._dictionary, self._types = dictionary, types
        spellings = spellings_of(dictionary.names)
        self._automaton = AhoCorasick(list(spellings), store_patterns=False)
        self._name_of_spelling = np.fromiter(spellings.values(), dtype=np.intp)
        self._in_a_name = np.zeros(1 << _BIGRAM_BITS, dtype=bool)
        self._in_a_name[_bigrams(code_points("\n".join(spellings)))] = True
        self._is_a_name = np.zeros(sys.maxunicode + 1, dtype=bool)
        self._is_a_name[[ord(name) for name in dictionary.names if len(name) == 1]] = True
        self._endings = Endings(dictionary)
        # Each name's types, likeliest first, and the trust in each. Filled in when first met.
        shape = len(dictionary.names), max(2, *map(len, dictionary.types))
        self._kinds, self._trust = np.full(shape, -1), np.zeros(shape)

    def matches(self, text: str) -> Indexes:
        """[3, N]: the name, start and end of every occurrence, nested ones too."""
        # Most pairs of Chinese characters are in no name, and the automaton need not see them.
        points = code_points(text)
        covered = self._in_a_name.take(_bigrams(points))
        wanted = self._is_a_name.take(points)
        wanted[1:] |= covered
        wanted[:-1] |= covered
        places = np.flatnonzero(wanted)
        found = self._automaton.find_matches_as_indexes(from_points(points[places]), True)
        spelling, first, after = np.fromiter(found, dtype=(np.intp, 3)).T
        start, end = places[first], places[after - 1] + 1
        # A match across characters that were left out is no match in the text.
        is_unbroken = end - start == after - first
        return np.stack([self._name_of_spelling[spelling], start, end])[:, is_unbroken]

    def mentions(self, text: str) -> Mentions:
        """The mentions in those sentences that have two matches which do not overlap."""
        points = code_points(text)
        breaks = np.flatnonzero(points == ord("\n"))
        name, start, end = _two_apart(breaks, _whole_words(text, points, self.matches(text)))
        # An outer match lies inside no other. Each inner one belongs to the outer one before it.
        is_outer = np.diff(np.maximum.accumulate(end), prepend=0) > 0
        outer = np.cumsum(is_outer) - 1
        whole = np.full(len(name), _INSIDE_A_LONGER_NAME)
        is_broken = ~_is_what_is_lacked(
            points, start, end, start[is_outer][outer], end[is_outer][outer]
        )
        whole[is_outer], is_broken[is_outer] = _wholeness(points, start[is_outer], end[is_outer])
        enumeration = _enumerations(text, start[is_outer], end[is_outer])[outer]

        kinds, trust = self._readings(name)
        neighbours = np.full((len(name), 2), -1)
        neighbours[is_outer] = _neighbours_types(kinds[is_outer], enumeration[is_outer])
        is_listed = (kinds[:, :, None] == neighbours[:, None, :]).any(axis=2)
        # Listed beside a symptom, 腹泻 is more likely a symptom too.
        swap = is_listed[:, 1] & ~is_listed[:, 0] & (kinds[:, 1] >= 0)
        trust[swap, :2] = trust[swap, 1::-1]
        match, reading = np.nonzero(kinds >= 0)
        return Mentions(
            sentence=breaks.searchsorted(start[match]) - 1,
            start=start[match],
            end=end[match],
            name=name[match],
            type=kinds[match, reading],
            enumeration=enumeration[match],
            clause=np.flatnonzero(points == ord(";")).searchsorted(start[match]),
            trust=whole[match] * trust[match, reading],
            is_listed=is_listed[match, reading],
            is_broken=is_broken[match],
        )

    def _readings(self, names: Indexes) -> tuple[Indexes, NDArray[np.float64]]:
        """The types of each name, and the trust that they earn whatever the sentence."""
        for index in np.unique(names[self._kinds[names, 0] < 0]).tolist():
            name, types = self._dictionary.names[index], self._dictionary.types[index]
            trust = _BY_LENGTH.get(len(name), 1.0)
            if has_chinese(name[0]) and chinese_words().is_free(name):
                trust *= _USUALLY_NOT_A_NOUN
            if len(types) > 1:
                trust *= _OF_SEVERAL_TYPES
            fits = {kind: self._endings.fit(name, kind, listed_as=types) for kind in types}
            for place, kind in enumerate(sorted(types, key=fits.__getitem__, reverse=True)):
                self._kinds[index, place] = self._types.index(kind)
                likelihood = (0.6 + 0.4 * fits[kind]) * _LESS_LIKELY_TYPE**place
                self._trust[index, place] = trust * likelihood
        return self._kinds[names], self._trust[names]


def _bigrams(points: Points) -> Points:
    """A hash of each two neighbouring characters."""
    return np.asarray((points[:-1] << 16 ^ points[1:]) * 0x9E3779B1 >> (32 - _BIGRAM_BITS))


def _whole_words(text: str, points: Points, matches: Indexes) -> Indexes:
    """The matches that cut no word of an alphabetic script. An English plural is taken in."""

    def cuts(at: Indexes) -> NDArray[np.bool_]:
        return np.asarray(_IN_A_WORD.take(points[[at - 1, at]], mode="clip").all(axis=0))

    matches = matches[:, ~cuts(matches[1])]
    is_cut = cuts(matches[2])
    whole = matches[:, ~is_cut]
    plurals = [
        (name, start, plural.end())
        for name, start, end in matches[:, is_cut].T.tolist()
        if (plural := _PLURAL.match(text, end))
    ]
    matches = np.concatenate([whole, np.fromiter(plurals, dtype=(np.intp, 3)).T], axis=1)
    # By start, longest first. Where a plural is itself a name, that name is kept.
    return matches[:, np.unique((matches[1] << 32) - matches[2], return_index=True)[1]]


def _two_apart(breaks: Indexes, matches: Indexes) -> Indexes:
    """The matches of each sentence in which some match ends before another starts."""
    _, start, end = matches
    sentence = breaks.searchsorted(start)
    last_start = np.zeros(len(breaks), dtype=np.intp)
    np.maximum.at(last_start, sentence, start)
    return matches[:, np.isin(sentence, sentence[end <= last_start[sentence]])]


def _is_what_is_lacked(
    points: Points, start: Indexes, end: Indexes, outer_start: Indexes, outer_end: Indexes
) -> Flags:
    """Whether the longer name around each match says that it is lacked: 缺碘, 维生素D缺乏症."""
    ends_the_name = (start == outer_start + 1) & (end == outer_end)
    follows_lack = ends_the_name & (points[start - 1] == ord("缺"))
    precedes_lack = (points[end] == ord("缺")) & (points.take(end + 1, mode="clip") == ord("乏"))
    return np.asarray(follows_lack | ((start == outer_start) & precedes_lack))


def _wholeness(points: Points, start: Indexes, end: Indexes) -> Wholeness:
    """What the neighbours say of matches that lie inside no other."""
    whole, is_broken = np.ones(len(start)), np.zeros(len(start), dtype=bool)
    if are_chinese(points[[start - 1, end]]).any():
        whole, is_broken = chinese_words().wholeness(points, start, end)
    touching = np.flatnonzero(start[1:] <= end[:-1])
    whole[np.union1d(touching, touching + 1)] *= _TOUCHING_ANOTHER_NAME
    # As in 维生素 PP and 气管-支气管炎.
    following = points[np.where(points[end] == ord(" "), end + 1, end)]
    lettered = are_chinese(points[end - 1]) & (following >= ord("a")) & (following <= ord("z"))
    hyphenated = (points[[start - 1, end]] == ord("-")).any(axis=0)
    whole[lettered | hyphenated] *= _TOUCHING_ANOTHER_NAME
    return Wholeness(whole, is_broken | lettered)


def _enumerations(text: str, start: Indexes, end: Indexes) -> Indexes:
    """Number the matches, so that the items of one list share a number."""
    gaps = zip(end[:-1].tolist(), start[1:].tolist(), strict=True)
    is_first = [_WITHIN_A_LIST.fullmatch(text, left, right) is None for left, right in gaps]
    return np.cumsum([True, *is_first])[: len(start)]


def _neighbours_types(kinds: Indexes, enumeration: Indexes) -> Indexes:
    """[N, 2]: the only type of the name before, and after, in the same list; or else -1."""
    only_type = np.where(kinds[:, 1] < 0, kinds[:, 0], -1)
    together = enumeration[1:] == enumeration[:-1]
    neighbours = np.full((len(kinds), 2), -1)
    neighbours[1:, 0] = np.where(together, only_type[:-1], -1)
    neighbours[:-1, 1] = np.where(together, only_type[1:], -1)
    return neighbours
