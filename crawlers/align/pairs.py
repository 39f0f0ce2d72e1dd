"""The pairs of a sentence's mentions, and the quality of each.

A whole chunk is treated as arrays, since one list-like sentence has hundreds of pairs.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tinyrel.crawlers.align.candidates import Indexes, Scores
from tinyrel.crawlers.align.mentions import Mentions
from tinyrel.crawlers.align.ranking import best_of_each_sentence, place_in_run

MAX_PAIRS_PER_SENTENCE = 300

# Each of these multiplies the quality of a pair that it describes.
_IN_ONE_LIST = 0.45
_OF_ONE_TYPE = 0.85
_ACROSS_A_SEMICOLON = 0.6


class Choice(NamedTuple):
    """The candidates that are made of some mentions, by sentence and then best first."""

    mentions: Indexes
    """[roles, N]: the heads and the tails, or the triggers."""
    group: Indexes
    quality: Scores


def choose_pairs(
    mentions: Mentions,
    types: Sequence[str],
    group_types: Sequence[tuple[str, str]],
    dropped: Counter[str],
) -> Choice:
    """`group_types` has each group's head type and tail type."""
    sentence, kind, trust = mentions.sentence, mentions.type, mentions.trust
    # Every mention is paired with each later one in its sentence.
    later = place_in_run(sentence[::-1])[::-1]
    first = np.repeat(np.arange(len(sentence)), later)
    second = first + 1 + place_in_run(first)
    gap = mentions.start[second] - mentions.end[first]
    apart = (gap >= 0) & (mentions.entity[first] != mentions.entity[second])

    groups = np.full((len(types), len(types)), -1)
    for number, (head_type, tail_type) in enumerate(group_types):
        groups[types.index(head_type), types.index(tail_type)] = number
    forward = groups[kind[first], kind[second]]
    group = np.maximum(forward, groups[kind[second], kind[first]])
    dropped["pairs of types that the schema has no group for"] = int((apart & (group < 0)).sum())
    wanted = apart & (group >= 0)
    first, second, gap, forward, group = (a[wanted] for a in (first, second, gap, forward, group))

    quality = trust[first] * trust[second] / (1 + gap / 100)
    quality[mentions.enumeration[first] == mentions.enumeration[second]] *= _IN_ONE_LIST
    quality[kind[first] == kind[second]] *= _OF_ONE_TYPE
    quality[mentions.clause[first] != mentions.clause[second]] *= _ACROSS_A_SEMICOLON
    order = best_of_each_sentence(sentence[first], quality, MAX_PAIRS_PER_SENTENCE)
    dropped[f"pairs beyond a sentence's best {MAX_PAIRS_PER_SENTENCE}"] = len(first) - len(order)
    # A same-type pair counts as forward: its head is first in the sentence.
    heads_and_tails = np.where(forward >= 0, [first, second], [second, first])
    return Choice(heads_and_tails[:, order], group[order], quality[order])
