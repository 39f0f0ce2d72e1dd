"""What jieba's words say of matches in Chinese text: whole names, or parts of something else?

Calling jieba on each match would take longer than all the rest of alignment. This runs jieba's
method, the likeliest path through its dictionary, on the characters around all matches at once.
"""

from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinyrel.crawlers.align.candidates import Flags
from tinyrel.crawlers.align.folding import Points, are_chinese

CONTEXT = 3
"""The characters on each side of an edge that are segmented."""

_LONGEST_WORD = 4
_SHIFTS = np.array([48, 32, 16, 0], dtype=np.uint64)
_HASH_BITS = 21
_SEVERAL_WORDS = -1
_CUTS_A_WORD = 0.35
_MAY_EXTEND_THE_NAME = 0.65
_BESIDE_A_FREE_WORD = 0.95
# First letters of jieba's tags for words that do not join a name: verbs, prepositions,
# conjunctions, particles, adverbs, pronouns, and words of place and time.
_FREE_TAGS = list("vpcudrfty")
# To jieba, such a verb and its object are often one word, as in 缺钙.
_VERBS = list("吃喝含缺补患治防抗")
# These follow a complete name, as in 糖尿病患者.
_AFTER_A_NAME = ["患者", "病人", "患儿", "者", "的", "等", "症状", "含量", "摄入"]
# A name is still whole where it makes a word with one of these, as in 戒酒, 低脂肪 and 海鲜类.
_JOINED_BEFORE = [*_VERBS, *"禁忌戒饮酗高低", "元素"]
_JOINED_AFTER = [*_AFTER_A_NAME, "类", "量", "离子"]

Keys = NDArray[np.uint64]
Places = NDArray[np.intp]


class Wholeness(NamedTuple):
    """For each match, the evidence that it is a whole name and no part of something longer."""

    trust: NDArray[np.float64]
    """1 between punctuation marks, less beside a noun, least where a word is cut in two."""
    is_broken: Flags
    """Whether it is probably part of a word with another meaning, as 水 is in 水平."""


class Words:
    def __init__(self) -> None:
        import jieba

        self._tokenizer = jieba.Tokenizer()
        with self._tokenizer.get_dict_file() as file:
            columns = [("word", f"U{_LONGEST_WORD + 1}"), ("count", "f8"), ("tag", "U1")]
            entries = np.loadtxt(file, dtype=columns, comments=None, encoding="utf-8")
        total = entries["count"].sum()
        entries = entries[np.strings.str_len(entries["word"]) <= _LONGEST_WORD]
        self._keys, order = np.unique(_keys(entries["word"]), return_index=True)
        # A table by hash finds most words in one step. The rest are found by binary search.
        hashes = _hashes(self._keys)
        self._place_by_hash = np.zeros(1 << _HASH_BITS, dtype=np.int32)
        self._place_by_hash[hashes] = np.arange(len(hashes))
        overwritten = self._place_by_hash[hashes] != np.arange(len(hashes))
        self._place_by_hash[hashes[overwritten]] = _SEVERAL_WORDS
        self._log_probabilities = np.log(entries["count"][order] / total)
        self._unknown_character = -np.log(total)
        self._free = np.isin(entries["tag"][order], _FREE_TAGS)
        self._free_words = set(entries["word"][order[self._free]].tolist())

    def cut(self, text: str) -> list[str]:
        return list(self.tokenizer.cut(text, HMM=False))

    @cached_property
    def tokenizer(self) -> Any:
        # jieba's own start-up logs, and shares one cache file between all the users of a machine.
        tokenizer = self._tokenizer
        tokenizer.FREQ, tokenizer.total = tokenizer.gen_pfdict(tokenizer.get_dict_file())
        tokenizer.initialized = True
        return tokenizer

    def is_free(self, word: str) -> bool:
        """Whether this is a verb, a particle or the like, and so hardly a name or part of one."""
        return word in self._free_words

    def wholeness(self, points: Points, starts: Places, ends: Places) -> Wholeness:
        left, joins_left = self._edges(points, starts, True)
        right, joins_right = self._edges(points, ends, False)
        # One character after a noun usually ends a word that jieba lacks, as in 菊糖.
        ends_a_word = (ends - starts == 1) & (left == _MAY_EXTEND_THE_NAME)
        is_broken = ((left == _CUTS_A_WORD) | ends_a_word) & ~joins_left
        is_broken |= (right == _CUTS_A_WORD) & ~joins_right
        return Wholeness(left * right, is_broken)

    def part_at(self, points: Points, at: Places) -> Flags:
        """Whether one word ends and another starts at each of these places."""
        return self.are_boundaries(_windows(points, at))

    def are_boundaries(self, windows: Points) -> Flags:
        """For [N, 2 * CONTEXT] characters, whether the likeliest words part in the middle."""
        count, width = windows.shape
        # best[i] scores the likeliest words from character i on. steps[i] is the first's length.
        best = np.zeros((width + 1, count))
        steps = np.ones((width, count), dtype=np.intp)
        characters = np.minimum(windows.T, 0xFFFF).astype(np.uint64, order="C")
        for start in reversed(range(width)):
            keys = np.zeros(count, dtype=np.uint64)
            best[start] = self._unknown_character + best[start + 1]
            for end in range(start + 1, min(start + _LONGEST_WORD, width) + 1):
                keys |= characters[end - 1] << _SHIFTS[end - 1 - start]
                places, known = self._look_up(keys)
                score = self._log_probabilities[places] + best[end]
                better = known & (score >= best[start])
                np.copyto(best[start], score, where=better)
                np.copyto(steps[start], end - start, where=better)
        position = np.zeros(count, dtype=np.intp)
        for start in range(CONTEXT):
            position += np.where(position == start, steps[start], 0)
        return np.asarray(position == CONTEXT)

    def _edges(
        self, points: Points, at: Places, is_start: bool
    ) -> tuple[NDArray[np.float64], Flags]:
        """The trust in the matches' starts or ends, and whether the neighbour joins whole names."""
        evidence, joins = np.ones(len(at)), np.zeros(len(at), dtype=bool)
        beside_chinese = are_chinese(points.take(at - 1 if is_start else at, mode="clip"))
        windows = _windows(points, at[beside_chinese])
        before, after = windows[:, :CONTEXT], windows[:, CONTEXT:]
        one, two = map(
            _pack, (before[:, -1:], before[:, -2:]) if is_start else (after[:, :1], after[:, :2])
        )
        # The neighbour is the two characters beside the edge if they are a word, or else just one.
        places, known = self._look_up(np.where(self._look_up(two)[1], two, one))
        beside = np.where(known & self._free[places], _BESIDE_A_FREE_WORD, _MAY_EXTEND_THE_NAME)
        cut = np.where(np.isin(one, _keys(_VERBS)) & is_start, _MAY_EXTEND_THE_NAME, _CUTS_A_WORD)
        found = np.where(self.are_boundaries(windows), beside, cut)
        if not is_start:
            found[np.isin([one, two], _keys(_AFTER_A_NAME)).any(axis=0)] = _BESIDE_A_FREE_WORD
        evidence[beside_chinese] = found
        joining = _keys(_JOINED_BEFORE if is_start else _JOINED_AFTER)
        joins[beside_chinese] = np.isin([one, two], joining).any(axis=0)
        return evidence, joins

    def _look_up(self, keys: Keys) -> tuple[NDArray[np.int32], Flags]:
        """Each key's place in jieba's dictionary, and whether the word there is really it."""
        places = self._place_by_hash.take(_hashes(keys))
        unsure = np.flatnonzero(places == _SEVERAL_WORDS)
        places[unsure] = self._keys.searchsorted(keys[unsure]) % len(self._keys)
        return places, self._keys.take(places) == keys


@cache
def chinese_words() -> Words:
    return Words()


def _windows(points: Points, at: Places) -> Points:
    return points.take(at[:, None] + np.arange(-CONTEXT, CONTEXT), mode="clip")


def _hashes(keys: Keys) -> Places:
    return (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _HASH_BITS)).astype(np.intp)


def _keys(words: list[str] | NDArray[Any]) -> Keys:
    padded = np.array(words, dtype=f"U{_LONGEST_WORD}")
    return _pack(padded.view(np.uint32).reshape(-1, _LONGEST_WORD))


def _pack(characters: Points) -> Keys:
    """Each row of up to four characters as one number. jieba has no word beyond 16 bits."""
    shifts = _SHIFTS[: characters.shape[1]]
    return np.asarray(np.minimum(characters, 0xFFFF).astype(np.uint64) @ (np.uint64(1) << shifts))
