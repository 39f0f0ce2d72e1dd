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

# jieba's dictionary tags hundreds of common words as people, such as 智慧 and 青少年. Real names
# mostly start with a surname that starts few other words, or are spelled for their sound.
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁"
    "任沈姚卢姜崔钟谭陆汪范廖贾夏韦傅邹孟熊秦邱江尹薛阎段雷侯陶贺毛郝龚邵钱严戴莫孔汤鲁岳习戚"
)
_SOUNDS = frozenset(
    "阿埃艾爱奥巴贝比彼伯柏布达德迪蒂杜多顿恩尔菲费芬夫弗福盖戈格哈翰赫亨霍基吉加杰京卡凯科克肯"
    "库拉莱兰朗劳勒雷里利丽廉列林卢鲁伦罗洛马玛迈曼梅蒙米摩莫默姆穆纳娜内尼宁牛努诺帕佩皮普奇"
    "乔切萨塞桑森沙莎什士斯思松索塔泰坦特提图托瓦威韦维沃乌西希谢辛逊雅亚耶伊因尤约泽扎詹兹"
)
# The commonest words that it wrongly tags as names, and places that it tags as people.
_NO_NAMES = (
    "王朝 陆军 雷达 胡同 谢谢 叶子 周转 范畴 王子 许可 杜绝 陈述 陈列 黄金周 孙子 马匹 胡说 胡子 "
    "城市 东西 平原 外国 爱国 南北 自治州 自治县 英雄 朝廷 太阳 哥哥 海洋 湖泊 大桥 高原 上市 建国 "
    "美丽 山区 江湖 大街 王国 开国 共和国 城镇 大都 庆典 深度 山脉 回国 治安 大国 新鲜 古城 海峡 "
    "河口 冰川 长度 山水 长大 莫非 普及 商城 古典 阴阳 江山 高山 大海 山坡 福利 日志 云集 青春 "
    "新建 中断 河水 山洞 都城 关联 上半场 广义 湖水 上山 下山 上台 契约 入口 入市 都市 重镇 山峰"
)
_PLACES = (
    "莫斯科 柏林 桂林 拉萨 威尼斯 阿根廷 阿富汗 乌克兰 爱尔兰 伊拉克 阿曼 南斯拉夫 哈萨克斯坦 "
    "阿尔巴尼亚 斯里兰卡"
)
_MENDED = dict.fromkeys(_NO_NAMES.split(), "n") | dict.fromkeys(_PLACES.split(), "ns")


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
        words.append(_Word(words[-1].end if words else 0, text, _mended(text, part_of_speech)))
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


def _mended(word: str, part_of_speech: str) -> str:
    if word in _MENDED:
        return _MENDED[word]
    # A word that the dictionary lacks was tagged by jieba's model of names, which does better.
    if _TAGS.get(part_of_speech) == "PER" and word in _segmenter().word_tag_tab:
        is_full_name = part_of_speech == "nrfg" and len(word) > 2
        if not (is_full_name or word[0] in _SURNAMES or _SOUNDS.issuperset(word)):
            return "nz"
    return part_of_speech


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
