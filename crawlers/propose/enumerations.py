"""Lists in running text, such as 多吃菠菜、芹菜和苋菜等, cut into their items."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tinyrel.crawlers.align.words import chinese_words
from tinyrel.text import has_chinese

Names = Mapping[str, tuple[str, ...]]

_LONGEST_CHINESE = 12
_LONGEST_ENGLISH = 3
_OPEN_ENDED = 0.6
_BY_COMMAS = 0.4

_PART = r"[\w'-]+(?: [\w'-]+)*"
_CHINESE_LIST = re.compile(r"(?<![\w-])[\w-]+(?:、[\w-]+)+")
# A comma joins clauses too, so only a run of short parts is taken for a list.
_CHINESE_COMMA_LIST = re.compile(r"(?<![\w、-])[\w-]+(?:,[\w-]{2,8}(?=,|等|[^\w、-]|$)){2,}")
_CHINESE_ITEM = re.compile(r"(?:(?!以及|或者|(?<![不饱])和|及|或|与)[^、,])+|(?:以及|或者)()")
_ENGLISH_LIST = re.compile(rf"(?<![\w'-]){_PART}(?:, {_PART})*")
_ENGLISH_SEPARATOR = re.compile(r",? (?:and|or) |, ")
_FUNCTION_WORDS = frozenset(
    "a an the of in on at to for from with without by as such like is are was were be been has "  # noqa: SIM905
    "have had can may might will would should do does not that which who it they he she we you "
    "this these those their its other also but if when because include includes including etc "
    "his her our your my others more one then so some many most between about elsewhere "
    "contain contains cause causes eat avoid "
    "的 了 是 在 有 如 为 对 可 能 会 也 都 吃 其他 其它 各种 一些 甚至 引起 导致 出现".split()
)


class Item(NamedTuple):
    name: str
    start: int
    certainty: float
    """From 0 to 1, how sure it is that the name begins and ends here. 0 if it is no name."""


def enumerations(sentence: str, known: Names) -> Iterator[list[Item]]:
    """The lists in a folded sentence that hold a known name."""
    if has_chinese(sentence):
        for pattern, certainty in ((_CHINESE_LIST, 1.0), (_CHINESE_COMMA_LIST, _BY_COMMAS)):
            for found in pattern.finditer(sentence):
                parts = _CHINESE_ITEM.finditer(sentence, *found.span())
                spans = [part.span() for part in parts if part[1] is None]
                if any(_holds_a_name(sentence[start:end], known) for start, end in spans):
                    yield [
                        _chinese_item(sentence, *span, known, certainty, first=span == spans[0])
                        for span in spans
                    ]
    else:
        for found in _ENGLISH_LIST.finditer(sentence):
            start = found.start()
            items: list[Item] = []
            for separator in _ENGLISH_SEPARATOR.finditer(sentence, *found.span()):
                items.append(_english_item(sentence, start, separator.start(), known, not items))
                start = separator.end()
            if items:
                yield [*items, _english_item(sentence, start, found.end(), known, False)]


def _holds_a_name(part: str, known: Names) -> bool:
    lengths = range(2, min(len(part), _LONGEST_CHINESE) + 1)
    return part in known or any(part[:n] in known or part[-n:] in known for n in lengths)


def _chinese_item(
    sentence: str, start: int, end: int, known: Names, certainty: float, *, first: bool
) -> Item:
    part, etcetera, _ = sentence[start:end].partition("等")
    if part in known:
        return Item(part, start, certainty)
    words = chinese_words()
    tokens = words.cut(part)
    if first or not (etcetera or sentence[end : end + 1] in ("、", ",")):
        # The list runs into the rest of the sentence here: the name stops at a verb or a particle.
        step = -1 if first else 1
        outward = tokens[::step]
        sizes = range(min(len(tokens), _LONGEST_CHINESE), 0, -1)
        size = next((n for n in sizes if "".join(outward[:n][::step]) in known), None) or next(
            (n for n, token in enumerate(outward) if n and words.is_free(token)), len(tokens)
        )
        tokens = outward[:size][::step]
        start += len(part) - sum(map(len, tokens)) if first else 0
        certainty *= _OPEN_ENDED
    name = "".join(tokens)
    is_phrase = len(tokens) > 1 and not _FUNCTION_WORDS.isdisjoint(tokens)
    # 不等 is "uneven", and the C of 维生素B、C is no name by itself.
    is_fragment = name.endswith("不") or (len(name) < 2 and not has_chinese(name))
    if is_fragment or is_phrase or not name[0].isalpha() or len(name) > _LONGEST_CHINESE:
        return Item(name, start, 0)
    return Item(name, start, certainty * _OPEN_ENDED if len(name) == 1 else certainty)


def _english_item(sentence: str, start: int, end: int, known: Names, first: bool) -> Item:
    words = sentence[start:end].split(" ")
    step = -1 if first else 1
    outward = words[::step]
    size = next((n for n, word in enumerate(outward) if word in _FUNCTION_WORDS), len(words))
    for length in range(min(len(words), 2 * _LONGEST_ENGLISH), 0, -1):
        name = " ".join(outward[:length][::step])
        form = _as_known(name, known)
        # "Sweet potato" is new though "potato" is known; in "likes potato, ..." nothing is.
        if form and (length >= size or first or sentence[end : end + 1] != ","):
            return Item(form, start, 1.0)
    name = " ".join(outward[:size][::step])
    certainty = 1.0 if size == len(words) and not first else _OPEN_ENDED
    if not (0 < size <= _LONGEST_ENGLISH and name[0].isalpha()):
        certainty = 0
    return Item(name, end - len(name) if first else start, certainty)


def _as_known(name: str, known: Names) -> str | None:
    """The name or its singular, whichever the dictionary has."""
    if name in known:
        return name
    if not name.endswith("s"):
        return None
    singulars = name[:-1], name.removesuffix("es"), name.removesuffix("ies") + "y"
    return next((singular for singular in singulars if singular in known), None)
