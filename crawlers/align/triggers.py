"""Finding a list's trigger words in text, and judging how far each match can be trusted."""

import numpy as np

from tinyrel.crawlers.align.candidates import Flags, Indexes
from tinyrel.crawlers.align.dictionary import TRIGGER, Dictionary
from tinyrel.crawlers.align.folding import Points, are_chinese, code_points
from tinyrel.crawlers.align.inflections import verb_forms
from tinyrel.crawlers.align.matching import Matcher, are_outer
from tinyrel.crawlers.align.mentions import Mentions
from tinyrel.crawlers.align.spellings import spellings_of
from tinyrel.crawlers.align.words import chinese_words

# Each of these multiplies the trust in a trigger that it describes.
_BROKEN = 0.25
_INSIDE_A_CHINESE_WORD = 0.7
_CAPITALISED = 0.7
_HYPHENATED = 0.8


class TriggerFinder:
    def __init__(self, dictionary: Dictionary) -> None:
        words = dictionary.names
        forms = {form: number for number, word in enumerate(words) for form in verb_forms(word)}
        # A form that is itself in the list stands for itself.
        self._matcher = Matcher(forms | spellings_of(words))
        self._entities = np.array([dictionary.entity(n, TRIGGER) for n in range(len(words))])

    def mentions(self, written: str, folded: str) -> Mentions:
        """Each place gives one mention, however many types of event list its word."""
        points = code_points(folded)
        breaks = np.flatnonzero(points == ord("\n"))
        name, start, end = self._matcher.matches(folded, points)
        is_in_a_word, is_cut = _among_chinese_words(points, start, end)
        is_broken = is_cut | ~are_outer(end)

        trust = np.ones(len(name))
        trust[is_broken] *= _BROKEN
        trust[is_in_a_word] *= _INSIDE_A_CHINESE_WORD
        # Within a sentence, "March" and "Strike" are more often names than events.
        is_capitalised = code_points(written)[start] != points[start]
        trust[is_capitalised & (points[start - 1] != ord("\n"))] *= _CAPITALISED
        trust[(points[[start - 1, end]] == ord("-")).any(axis=0)] *= _HYPHENATED
        zeros = np.zeros(len(name), dtype=np.intp)
        return Mentions(
            sentence=breaks.searchsorted(start) - 1,
            start=start,
            end=end,
            name=name,
            entity=self._entities[name],
            type=zeros,
            enumeration=zeros,
            clause=zeros,
            trust=trust,
            is_confirmed=np.ones(len(name), dtype=bool),
            is_broken=is_broken,
        )


def _among_chinese_words(points: Points, start: Indexes, end: Indexes) -> tuple[Flags, Flags]:
    """Whether a word runs over an edge of each match, and whether that makes it no trigger.

    爆炸 in 爆炸案 is still a trigger. 和解 in 和解决 is none, and neither is 打 in 打算.
    """

    def joined(at: Indexes) -> Flags:
        inside = are_chinese(points[at - 1]) & are_chinese(points[at])
        if inside.any():
            inside[inside] = ~chinese_words().part_at(points, at[inside])
        return inside

    runs_left, runs_right = joined(start), joined(end)
    is_one_word = (end - start > 1) & joined(start + 1) & joined(end - 1)
    is_in_a_word = runs_left | runs_right
    return is_in_a_word, is_in_a_word & ~is_one_word
