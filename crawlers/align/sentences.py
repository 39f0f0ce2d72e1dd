"""Chinese and English prose, as it comes off the web, to sentences."""

import html
import re
from collections.abc import Iterator

from tinyrel.text import CLOSERS, sentence_pattern, unwrap

MAX_SENTENCE_LENGTH = 500

_LEFTOVER_ENTITY = re.compile(r"&(?:#?\w+;|nbsp|quot|amp(?![a-z])|[lg]t(?![a-z]))", re.ASCII)
_LEFTOVER_BREAK = re.compile(r"<(?:(?P<br>br)|/?(?:p|li|ul|ol))\s*/?>", re.IGNORECASE)
_LEFTOVER_STYLE = re.compile(r"</?(?:b|i|u|em|strong|span|font)>", re.IGNORECASE)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, without list numbers, leftover markup or surrounding space."""
    sentences: list[str] = []
    for sentence in sentence_pattern().findall(unwrap(without_markup(text))):
        if len(sentence) > MAX_SENTENCE_LENGTH:
            sentences.extend(_clauses(sentence))
        elif sentence:
            sentences.append(sentence.rstrip())
    return sentences


def is_statement(sentence: str) -> bool:
    """False for a heading, a question or a fragment."""
    return sentence.rstrip(CLOSERS).endswith(("。", ".", "！", "!"))


def without_markup(text: str) -> str:
    """Without the entities and simple tags that scraped text keeps."""
    text = _LEFTOVER_ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    text = _LEFTOVER_STYLE.sub("", text)
    return _LEFTOVER_BREAK.sub(lambda tag: "\n" if tag["br"] else "\n\n", text)


def _clauses(sentence: str) -> Iterator[str]:
    """Cut an overlong sentence at the strongest pauses that keep its parts within the limit."""
    start = 0
    while start < len(sentence):
        part = sentence[start : start + MAX_SENTENCE_LENGTH]
        if start + len(part) < len(sentence):
            pauses = (max(map(part.rfind, marks)) for marks in ("；;", "，,", "、 "))
            part = part[: next((at + 1 for at in pauses if at > 0), None)]
        start += len(part)
        if part := part.strip():
            yield part
