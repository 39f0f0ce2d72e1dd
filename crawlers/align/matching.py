"""Finding a dictionary's names in text.

The text is folded, has a sentence on each line, and begins and ends with a line break.
"""

import re
import sys
from collections.abc import Mapping

import numpy as np
from ahocorasick_rs import AhoCorasick

from tinyrel.crawlers.align.candidates import Flags, Indexes
from tinyrel.crawlers.align.folding import Points, code_points, from_points

_BIGRAM_BITS = 20
# Letters and digits of the scripts that put spaces between words. The last entry is for all others.
_IN_A_WORD = np.array([chr(point).isalnum() for point in range(0x0E00)] + [False])
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:s|(?<=[sxzho])es)(?![a-z\d])")


class Matcher:
    """Matches are [3, N] arrays: the number of the name, its start and its end."""

    def __init__(self, spellings: Mapping[str, int]) -> None:
        """`spellings` maps each string that is searched for to the number of its name."""
        self._automaton = AhoCorasick(list(spellings), store_patterns=False)
        self._name_of_spelling = np.fromiter(spellings.values(), dtype=np.intp)
        self._in_a_name = np.zeros(1 << _BIGRAM_BITS, dtype=bool)
        self._in_a_name[_bigrams(code_points("\n".join(spellings)))] = True
        self._is_a_name = np.zeros(sys.maxunicode + 1, dtype=bool)
        self._is_a_name[[ord(name) for name in spellings if len(name) == 1]] = True

    def occurrences(self, text: str) -> Indexes:
        """Every match, nested ones and parts of words too."""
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

    def matches(self, text: str, points: Points) -> Indexes:
        """Those that cut no word of an alphabetic script. An English plural is taken in."""

        def cuts(at: Indexes) -> Flags:
            return np.asarray(_IN_A_WORD.take(points[[at - 1, at]], mode="clip").all(axis=0))

        matches = self.occurrences(text)
        matches = matches[:, ~cuts(matches[1])]
        is_cut = cuts(matches[2])
        plurals = [
            (name, start, plural.end())
            for name, start, end in matches[:, is_cut].T.tolist()
            if (plural := _PLURAL.match(text, end))
        ]
        # Where a plural is itself a name, that name is kept.
        return merged(matches[:, ~is_cut], np.fromiter(plurals, dtype=(np.intp, 3)).T)


def place_keys(start: Indexes, end: Indexes) -> Indexes:
    """A number for each span, which sorts spans by start and then longest first."""
    return (start << 32) - end


def merged(preferred: Indexes, others: Indexes) -> Indexes:
    """One match for each place, in the order of `place_keys`."""
    matches = np.concatenate([preferred, others], axis=1)
    return matches[:, np.unique(place_keys(matches[1], matches[2]), return_index=True)[1]]


def are_outer(end: Indexes) -> Flags:
    """Whether each match lies inside no other. An inner one is in the last outer one before it."""
    return np.diff(np.maximum.accumulate(end), prepend=0) > 0


def _bigrams(points: Points) -> Points:
    """A hash of each two neighbouring characters."""
    return np.asarray((points[:-1] << 16 ^ points[1:]) * 0x9E3779B1 >> (32 - _BIGRAM_BITS))
