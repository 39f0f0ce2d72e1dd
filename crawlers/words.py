"""What jieba's words say of a match in Chinese text: is it a whole name, or part of something?"""

from functools import cache

from tinyrel.crawlers.folding import is_chinese

_CONTEXT = 3
_CUTS_A_WORD = 0.35
_MAY_EXTEND_THE_NAME = 0.65
_BESIDE_A_FREE_WORD = 0.95
# First letters of jieba's tags for words that do not join a name: verbs, prepositions,
# conjunctions, particles, adverbs, pronouns, and words of place and time.
_FREE_TAGS = frozenset("vpcudrfty")
_VERBS = frozenset("吃喝含缺补患治防抗")
# Nouns that follow a complete name, as in 糖尿病患者.
_AFTER_A_NAME = ("患者", "病人", "患儿", "者", "的", "等", "症状", "含量", "摄入")


class Words:
    """jieba, for words of up to four characters, which are nearly all of its words.

    Its own loader is slower, and shares one cache file between all the users of a machine.
    """

    def __init__(self) -> None:
        import jieba

        self._tokenizer = jieba.Tokenizer()
        with self._tokenizer.get_dict_file() as file:
            fields = file.read().decode().split()
        words = fields[::3]
        # jieba's table also holds each prefix of a word, with a frequency of 0.
        self._frequencies = dict.fromkeys(
            [word[:length] for length in (1, 2, 3) for word in words if len(word) > length], 0
        )
        self._frequencies.update(zip(words, map(int, fields[1::3]), strict=True))
        self._free = {w for w, tag in zip(words, fields[2::3], strict=True) if tag[0] in _FREE_TAGS}
        self._tokenizer.FREQ = self._frequencies
        self._tokenizer.total = sum(self._frequencies.values())
        self._tokenizer.initialized = True

    def cut(self, text: str) -> list[str]:
        return list(self._tokenizer.cut(text, HMM=False))

    def is_free(self, word: str) -> bool:
        """Whether this is a verb, a particle or the like, and so hardly a name or part of one."""
        return word in self._free

    def wholeness(self, text: str, start: int, end: int) -> float:
        """1 between punctuation marks, less beside a noun, least where a word is cut in two."""
        evidence = 1.0
        if start and is_chinese(text[start - 1]):
            evidence = self._edge(text, start, text[start - 2 : start], text[start - 1])
        if is_chinese(text[end : end + 1]):
            if text.startswith(_AFTER_A_NAME, end):
                return evidence * _BESIDE_A_FREE_WORD
            evidence *= self._edge(text, end, text[end : end + 2], text[end])
        return evidence

    def _edge(self, text: str, at: int, two_beside: str, one_beside: str) -> float:
        frequency = self._frequencies.get
        if self._may_be_crossed(text, at):
            start = max(at - _CONTEXT, 0)
            if not self._is_boundary(text[start : at + _CONTEXT], at - start):
                # A verb and its object, such as 缺钙, are one word to jieba.
                return _MAY_EXTEND_THE_NAME if text[at - 1] in _VERBS else _CUTS_A_WORD
        neighbour = two_beside if frequency(two_beside) else one_beside
        return _BESIDE_A_FREE_WORD if neighbour in self._free else _MAY_EXTEND_THE_NAME

    def _may_be_crossed(self, text: str, at: int) -> bool:
        """Segmenting is slow, and needless unless one of jieba's words lies across the edge."""
        frequencies = self._frequencies
        for start in range(at - 1, max(at - _CONTEXT, 0) - 1, -1):
            end = at + 1
            while end <= len(text) and (part := text[start:end]) in frequencies:
                if frequencies[part]:
                    return True
                end += 1
        return False

    def _is_boundary(self, window: str, at: int) -> bool:
        route: dict[int, tuple[float, int]] = {}
        self._tokenizer.calc(window, self._tokenizer.get_DAG(window), route)
        position = 0
        while position < at:
            position = route[position][1] + 1
        return position == at


@cache
def chinese_words() -> Words:
    return Words()
