"""Chinese and English prose, as it comes off the web, to sentences."""

import html
import re
from collections.abc import Iterator

from tinyrel.formats.mentions import CAPITALS

MAX_SENTENCE_LENGTH = 500

_LEFTOVER_ENTITY = re.compile(r"&(?:#?\w+;|nbsp|quot|amp(?![a-z])|[lg]t(?![a-z]))", re.ASCII)
_LEFTOVER_BREAK = re.compile(r"<(?:br|/?p)\s*/?>", re.IGNORECASE)
_LEFTOVER_STYLE = re.compile(r"</?(?:b|i|u|em|strong|span|font)>", re.IGNORECASE)
_WRAPPED_LINE = re.compile(r"\n(?<=[A-Za-z,;]\n) *(?=[a-z(])")

_NUMERAL = "一二三四五六七八九十"
_LIST_MARK = rf"""
    \d{{1,2}} (?: [ ]?[.．、](?!\d) | [)）] ) | [(（][\d{_NUMERAL}]{{1,2}}[)）][、.]?
    | [{_NUMERAL}]{{1,3}}、(?![{_NUMERAL}]) | [①-⒛][、.]? | [•·●○◆◇■□▲△★☆※] | [-*][ ]
"""
_CLOSERS = "”’」』\"')）"
_STOPS = "。！？!?"
# Only a short quotation or aside is kept whole: a long one is prose in its own right.
_QUOTATION = r"""“[^“”\n]{0,80}” | 「[^「」\n]{0,80}」 | (?<![^\s：:])"[^"\n]{1,160}" """
_ASIDE = r"（[^（）\n]{0,80}） | \([^()\n]{0,80}\) | 《[^《》\n]{0,80}》"
_ABBREVIATIONS = "Dr Mr Mrs Ms Prof St Fig No vs al approx cf e.g i.e".split()  # noqa: SIM905
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
_FULL_STOP = rf"""
    \. (?: (?=[{_CLOSERS}]*[ ]+["“‘'(]?[{CAPITALS}\d]) {_NO_ABBREVIATION}
           (?<!\b[A-Z]\.[A-Z]\.) (?<!\.[ ][A-Z]\.) (?<![:;][ ]\d\.)
         | (?<=[\u4e00-\u9fff]\.) (?=[ ]) )
"""
_SENTENCE = re.compile(
    rf"""
    \s* (?: (?:{_LIST_MARK}) \s* )?
    (
      (?: [^{_STOPS}.\n“「"（(《]+
        | (?:{_ASIDE}) (?<!。.)
        | (?:{_QUOTATION}) (?: (?<![{_STOPS}.].) | (?=[，、；,的等]|[ ][a-z]) )
        | (?!{_QUOTATION}|{_FULL_STOP}) [.“「"（(《]
        | (?<=[A-Za-z]) [!?] (?=,?[ ][a-z]|['’]s\b)  # as in "Yahoo! was founded"
      )*
      (?: {_QUOTATION} | [{_STOPS}.]+[{_CLOSERS}]* )?
    )
    """,
    re.VERBOSE,
)


def split_sentences(text: str) -> list[str]:
    """The sentences of a text, without list numbers, leftover markup or surrounding space."""
    sentences: list[str] = []
    for sentence in _SENTENCE.findall(_clean(text)):
        if len(sentence) > MAX_SENTENCE_LENGTH:
            sentences.extend(_clauses(sentence))
        elif sentence:
            sentences.append(sentence.rstrip())
    return sentences


def is_statement(sentence: str) -> bool:
    """False for a heading, a question or a fragment."""
    return sentence.rstrip(_CLOSERS).endswith(("。", ".", "！", "!"))


def _clean(text: str) -> str:
    text = _LEFTOVER_ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("\xa0", " "), text)
    text = _LEFTOVER_STYLE.sub("", text)
    text = _LEFTOVER_BREAK.sub("\n", text).replace("\r\n", "\n").replace("\r", "\n")
    return _WRAPPED_LINE.sub(" ", text)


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
