"""The mentions of entities in text, and how far each can be trusted.

The text is folded, has a sentence on each line, and begins and ends with a line break.
"""

import re
import zlib
from dataclasses import dataclass, fields

import numpy as np

from tinyrel.crawlers.align.candidates import Flags, Indexes, Scores
from tinyrel.crawlers.align.dictionary import Dictionary
from tinyrel.crawlers.align.endings import Endings
from tinyrel.crawlers.align.folding import Points, are_chinese, code_points
from tinyrel.crawlers.align.matching import Matcher, are_outer, merged, place_keys
from tinyrel.crawlers.align.spellings import spellings_of
from tinyrel.crawlers.align.tagging import Tagged
from tinyrel.crawlers.align.words import Wholeness, chinese_words
from tinyrel.text import has_chinese

UNLISTED = -1
"""The name of a mention that only a tagger found."""

# Each of these multiplies the trust in a mention that it describes.
_BY_LENGTH = {1: 0.75, 2: 0.95}
_INSIDE_A_LONGER_NAME = 0.25
_TOUCHING_ANOTHER_NAME = 0.6
_USUALLY_NOT_A_NOUN = 0.85
_LESS_LIKELY_TYPE = 0.5
_OF_SEVERAL_TYPES = 0.85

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
    """Its number in the dictionary."""
    entity: Indexes
    """A number that a name and its aliases share, in every chunk."""
    type: Indexes
    enumeration: Indexes
    """A number that the items of one list share."""
    clause: Indexes
    """A number that two mentions share if no semicolon comes between them."""
    trust: Scores
    is_confirmed: Flags
    """Whether a tagger gave it this type, or it is listed beside a name of this type alone."""
    is_broken: Flags
    """Whether it is probably no mention, but part of a longer name or of another word."""

    def only(self, chosen: Indexes) -> "Mentions":
        return Mentions(*(getattr(self, field.name)[chosen] for field in fields(self)))


class MentionFinder:
    def __init__(self, dictionary: Dictionary, types: tuple[str, ...]) -> None:
        self._dictionary, self._types = dictionary, types
        self._matcher = Matcher(spellings_of(dictionary.names))
        self._endings = Endings(dictionary)
        # Each name's readings, likeliest first. They are filled in when the name is first met.
        # The last row, which is UNLISTED's, stays empty, and the last column is left for a tagger.
        shape = len(dictionary.names) + 1, max(map(len, dictionary.types), default=1) + 1
        self._kinds, self._entities = np.full(shape, -1), np.full(shape, -1)
        self._trust = np.zeros(shape)

    def mentions(self, text: str, tagged: Tagged | None = None) -> Mentions:
        """The mentions in those sentences that have two matches which do not overlap."""
        points = code_points(text)
        breaks = np.flatnonzero(points == ord("\n"))
        matches = self._matcher.matches(text, points)
        if tagged is not None:
            unlisted = np.full(len(tagged.start), UNLISTED)
            matches = merged(matches, np.stack([unlisted, tagged.start, tagged.end]))
        name, start, end = _two_apart(breaks, matches)
        is_outer = are_outer(end)
        outer_start, outer_end = start[is_outer], end[is_outer]
        outer = np.cumsum(is_outer) - 1
        whole = np.full(len(name), _INSIDE_A_LONGER_NAME)
        is_broken = ~_is_what_is_lacked(points, start, end, outer_start[outer], outer_end[outer])
        whole[is_outer], is_broken[is_outer] = _wholeness(points, outer_start, outer_end)
        enumeration = _enumerations(text, outer_start, outer_end)[outer]

        kinds, trust = self._readings(name)
        neighbours = np.full((len(name), 2), -1)
        neighbours[is_outer] = _neighbours_types(kinds[is_outer], enumeration[is_outer])
        is_confirmed = (kinds == neighbours[:, :1]) | (kinds == neighbours[:, 1:])
        # Listed beside a symptom, 腹泻 is more likely a symptom too.
        swap = is_confirmed[:, 1] & ~is_confirmed[:, 0] & (kinds[:, 1] >= 0)
        trust[swap, :2] = trust[swap, 1::-1]
        if tagged is not None:
            match, reading = _add_tags(tagged, place_keys(start, end), kinds, trust)
            is_confirmed[match, reading] = True
            # A tagger has read the sentence, and so knows better where a name ends.
            match = match[is_outer[match]]
            whole[match], is_broken[match] = 1, False

        match, reading = np.nonzero(kinds >= 0)
        entity = self._entities[name[match], reading]
        for number in np.flatnonzero(entity < 0).tolist():
            at = match[number]
            entity[number] = self._unlisted_entity(text[start[at] : end[at]])
        return Mentions(
            sentence=breaks.searchsorted(start[match]) - 1,
            start=start[match],
            end=end[match],
            name=name[match],
            entity=entity,
            type=kinds[match, reading],
            enumeration=enumeration[match],
            clause=np.flatnonzero(points == ord(";")).searchsorted(start[match]),
            trust=whole[match] * trust[match, reading],
            is_confirmed=is_confirmed[match, reading],
            is_broken=is_broken[match],
        )

    def _unlisted_entity(self, name: str) -> int:
        """Workers agree on a hash without talking. It lies above the dictionary's numbers."""
        return len(self._dictionary.names) + (zlib.crc32(name.encode()) >> 2)

    def _readings(self, names: Indexes) -> tuple[Indexes, Scores]:
        """The types of each name, and the trust that they earn whatever the sentence."""
        is_new = (self._kinds[names, 0] < 0) & (names != UNLISTED)
        for index in np.unique(names[is_new]).tolist():
            name, types = self._dictionary.names[index], self._dictionary.types[index]
            trust = _BY_LENGTH.get(len(name), 1.0)
            if has_chinese(name[0]) and chinese_words().is_free(name):
                trust *= _USUALLY_NOT_A_NOUN
            if len(types) > 1:
                trust *= _OF_SEVERAL_TYPES
            fits = {kind: self._endings.fit(name, kind, listed_as=types) for kind in types}
            for place, kind in enumerate(sorted(types, key=fits.__getitem__, reverse=True)):
                self._kinds[index, place] = self._types.index(kind)
                self._entities[index, place] = self._dictionary.entity(index, kind)
                likelihood = (0.6 + 0.4 * fits[kind]) * _LESS_LIKELY_TYPE**place
                self._trust[index, place] = trust * likelihood
        return self._kinds[names], self._trust[names]


def _add_tags(
    tagged: Tagged, places: Indexes, kinds: Indexes, trust: Scores
) -> tuple[Indexes, Indexes]:
    """Write the tagger's readings into `kinds` and `trust`, and return their rows and columns."""
    tagged_places = place_keys(tagged.start, tagged.end)
    is_kept = np.isin(tagged_places, places)
    match, kind = places.searchsorted(tagged_places[is_kept]), tagged.type[is_kept]
    # The dictionary's reading of the same type if there is one, or else the first free column.
    reading = ((kinds[match] == kind[:, None]) | (kinds[match] < 0)).argmax(axis=1)
    kinds[match, reading] = kind
    trust[match, reading] = np.maximum(trust[match, reading], tagged.confidence[is_kept])
    return match, reading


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
