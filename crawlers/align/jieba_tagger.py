"""Chinese names of people, places and organisations, from jieba's parts of speech."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from tinyrel.crawlers.align.words import chinese_words
from tinyrel.text import has_chinese

_TAGS = {"nr": "PER", "nrt": "PER", "nrfg": "PER", "ns": "LOC", "nt": "ORG"}
# jieba gives no probabilities. It takes many common words for people, so those are trusted least.
_CONFIDENCE = {"PER": 0.7, "LOC": 0.85, "ORG": 0.85}
_PROPER_NOUNS = frozenset([*_TAGS, "nz", "eng"])
_INSIDE_AN_ORGANISATION = _PROPER_NOUNS | {"n", "vn", "j", "b", "l", "m"}
_MOST_WORDS_IN_AN_ORGANISATION = 6
_ORGANISATION_ENDINGS = (
    *("公司", "集团", "银行", "大学", "学院", "中学", "小学", "医院", "研究所", "研究院", "科学院"),
    *("协会", "学会", "委员会", "基金会", "出版社", "报社", "电视台", "俱乐部", "政府", "法院"),
    *("检察院", "局", "厂"),
)
_DOTS = ("·", "•", "・")


class _Word(NamedTuple):
    start: int
    text: str
    part_of_speech: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class JiebaTagger:
    tags = tuple(_CONFIDENCE)

    def tag(self, sentences: Sequence[str]) -> list[list[tuple[int, int, str, float]]]:
        return [list(_mentions(text)) if has_chinese(text) else [] for text in sentences]


def _mentions(sentence: str) -> Iterator[tuple[int, int, str, float]]:
    words: list[_Word] = []
    for text, part_of_speech in _segmenter().cut(sentence):
        words.append(_Word(words[-1].end if words else 0, text, part_of_speech))
    first = 0
    while first < len(words):
        tag, last = _TAGS.get(words[first].part_of_speech), first
        if (ending := _last_of_an_organisation(words, first)) is not None:
            tag, last = "ORG", ending
        elif tag == "PER" or _is_dotted(words, first):
            tag, last = "PER", _last_of_a_person(words, first)
        start, end = words[first].start, words[last].end
        # One character is a surname or a short form, and more often neither.
        if tag and end - start > 1:
            yield start, end, tag, _CONFIDENCE[tag]
        first = last + 1


def _last_of_an_organisation(words: list[_Word], first: int) -> int | None:
    """jieba knows few organisations whole. Most are a proper noun, some nouns, and such as 公司."""
    if words[first].part_of_speech not in _PROPER_NOUNS:
        return None
    last = None
    for number, word in enumerate(words[first : first + _MOST_WORDS_IN_AN_ORGANISATION], first):
        # 布局 ends so by chance, so an ending of one character counts only in a longer word.
        if word.text.endswith(_ORGANISATION_ENDINGS) and _is_more_than_chance(word.text):
            last = number
        elif word.part_of_speech not in _INSIDE_AN_ORGANISATION or last is not None:
            break
    return last


def _is_more_than_chance(word: str) -> bool:
    return len(word) > 2 or word in _ORGANISATION_ENDINGS


def _last_of_a_person(words: list[_Word], first: int) -> int:
    """jieba may part a surname from a given name, and always parts a foreign name at its dots."""
    last = first
    if len(words[first].text) == 1 and first + 1 < len(words):
        last = first + 1 if _TAGS.get(words[first + 1].part_of_speech) == "PER" else first
    while _is_dotted(words, last):
        last += 2
    return last


def _is_dotted(words: list[_Word], first: int) -> bool:
    """Whether this word, a dot and the next word read as in 玛丽·居里."""
    if first + 2 >= len(words) or words[first + 1].text not in _DOTS:
        return False
    sides = words[first], words[first + 2]
    names_a_person = any(_TAGS.get(word.part_of_speech) == "PER" for word in sides)
    return names_a_person and all(word.text.isalpha() for word in sides)


@cache
def _segmenter() -> Any:
    from jieba.posseg import POSTokenizer

    return POSTokenizer(chinese_words().tokenizer)
