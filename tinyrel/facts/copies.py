"""Telling independent sentences from copies, which the web is full of."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from tinyrel.facts.fact import Evidence
from tinyrel.facts.names import entity_keys
from tinyrel.instance import Instance
from tinyrel.text.scripts import CJK

# Two sentences are copies if they share this much of their pairs of neighbouring words (Dice).
_SHARED_BY_COPIES = 0.7
# Or if they share a passage: at least so many pairs, which are this much of the shorter sentence.
_PAIRS_IN_A_PASSAGE = 12
_PASSAGE_OF_THE_SHORTER = 0.6
# A sentence is compared with only the likeliest few, which keeps the time linear.
_COMPARISONS = 3

_WordPair = tuple[str, str]


def independent(evidence: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """The evidence of one fact, without those sentences that copy an earlier one."""
    if len(evidence) == 1:
        return tuple(evidence)
    kept: list[Evidence] = []
    kept_pairs: list[set[_WordPair]] = []
    first_with: dict[_WordPair, int] = {}
    seen = set()
    for candidate in evidence:
        # One sentence may mention the pair twice.
        if (sentence := candidate.instance.sentence) in seen:
            continue
        seen.add(sentence)
        pairs = _word_pairs(candidate.instance)
        known = pairs & first_with.keys()
        # Sorted, because a set's order changes from run to run, and would decide the ties.
        likeliest = Counter(sorted(first_with[pair] for pair in known)).most_common(_COMPARISONS)
        if not any(_are_copies(pairs, kept_pairs[index]) for index, _ in likeliest):
            first_with.update(dict.fromkeys(pairs - known, len(kept)))
            kept.append(candidate)
            kept_pairs.append(pairs)
    return tuple(kept)


def _are_copies(one: set[_WordPair], other: set[_WordPair]) -> bool:
    shared = len(one & other)
    if shared >= max(_PAIRS_IN_A_PASSAGE, _PASSAGE_OF_THE_SHORTER * min(len(one), len(other))):
        return True
    return 2 * shared >= _SHARED_BY_COPIES * (len(one) + len(other))


def _word_pairs(row: Instance) -> set[_WordPair]:
    """Each entity counts as one word, or long names would make any two sentences alike."""
    text, keys = row.text, entity_keys(row)
    mentions = zip(row.spans.values(), keys, strict=True)
    for span, key in sorted(mentions, key=lambda mention: -mention[0].start):
        word = "_one" if key == min(keys) else "_other"
        text = f"{text[: span.start]} {word} {text[span.end :]}"
    words = _word().findall(unicodedata.normalize("NFKC", text).casefold())
    # A sentence that is nothing but its trigger must have a pair too.
    return set(pairwise(words)) or {("", "")}


@cache
def _word() -> re.Pattern[str]:
    """A run of letters and digits, or one character of a script that has no spaces."""
    return re.compile(rf"[^\W{CJK}]+|\w")
