"""Telling a line that was wrapped from a heading or a list's item.

Widths are in columns, of which a Chinese character takes two.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from tinyrel.text.punctuation import (
    CLOSERS,
    LIST_MARK,
    NOT_AFTER_AN_ABBREVIATION,
    OPENING_WORD,
    STOPS,
)
from tinyrel.text.scripts import CAPITALS, has_chinese, has_unspaced, is_unspaced

_WIDEST_MARGIN = 200
_NEARLY_FULL = 0.85
_LINES_THAT_SHOW_THE_MARGIN = 2
# The narrowest margin that is believed. The likelier a line is a heading or an item, the wider.
_NARROWEST_IN_PROSE = 20
_NARROWEST = 36
_NARROWEST_BEFORE_A_CAPITAL = 48

_STARTS_A_BLOCK = re.compile(
    rf"\u3000 | \s* (?: $ | [\#|【] | \(?[a-z]\)[ ] | [+–—][ ] | {LIST_MARK} )", re.VERBOSE
)
_HOLDS_A_STOP = re.compile(rf"[{STOPS}…]|\.[{CLOSERS}]*(?:\s|$)")
_STARTS_A_SECOND_SENTENCE = re.compile(rf"[。！？]\w|[a-z][.!?] +[{CAPITALS}]")
_ENDS_IN_A_FULL_STOP = re.compile(rf"\.(?<!\b[A-Z]\.){NOT_AFTER_AN_ABBREVIATION}$")
_CANNOT_END_A_PHRASE = re.compile(r" (?:the|an|and|or|of|than|its|their|whose)$")
_SELDOM_ENDS_A_PHRASE = re.compile(r" (?:a|to|in|on|at|by|as|for|from|with|that|is|are|was|were)$")
_OPENS_A_SENTENCE = re.compile(OPENING_WORD)


def unwrap(text: str) -> str:
    """The text with its wrapped lines joined. Headings and list items keep their own lines."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not (wrapped := wrapped_lines(lines)):
        return "\n".join(lines)
    pieces = []
    for number, line in enumerate(lines):
        if number - 1 in wrapped:
            line = line.lstrip()
        if number in wrapped:
            pieces += [line.rstrip(), _joint(line.rstrip(), lines[number + 1].lstrip())]
        else:
            pieces += [line, "\n"]
    return "".join(pieces[:-1])


def _joint(line: str, following: str) -> str:
    """What stood between two lines before they were wrapped."""
    if line[-1] == "-" and line[-2:-1].isalnum():
        return ""
    if has_unspaced(line[-1] + following[0]):
        return ""
    return "" if is_unspaced(line) and following[0].isdigit() else " "


def wrapped_lines(lines: Sequence[str]) -> set[int]:
    """The numbers of the lines whose sentence goes on in the next line.

    Such a line is full, or visibly unfinished. A list's items can look full too, but they never
    come to a sentence's stop, so full lines count only once a stop follows.
    """
    wrapped: set[int] = set()
    run: list[int] = []  # The lines just above, which are wrapped if a stop follows.
    for number, (line, following) in enumerate(pairwise([*lines, ""])):
        line = line.strip()
        if run and _HOLDS_A_STOP.search(line):
            # Three lines in a row that each start with a capital are a list.
            starts = [lines[n].lstrip()[0] for n in (*run, number)]
            if len(starts) < 3 or not all(map(str.isupper, starts)):
                wrapped.update(run)
            run = []
        if not following or ends_for_good(line) or _STARTS_A_BLOCK.match(following):
            run = []
        elif _CANNOT_END_A_PHRASE.search(line[-6:]):
            wrapped.update([*run, number])
            run = []
        elif not _may_go_on(lines, number, is_continuation=bool(run) or number - 1 in wrapped):
            run = []
        elif number - 1 in wrapped:
            wrapped.add(number)  # This is known to be prose, so no stop need follow.
        else:
            run.append(number)
    return wrapped


def ends_for_good(line: str) -> bool:
    """Whether a stripped line is empty, ends in a stop or a colon, or is a heading or table row."""
    last = line.rstrip(CLOSERS)[-1:]
    if last == ".":
        return _ENDS_IN_A_FULL_STOP.search(line.rstrip(CLOSERS)[-10:]) is not None
    return last in f"{STOPS}:：|" or line[0] == "#" or "\t" in line


def _may_go_on(lines: Sequence[str], number: int, *, is_continuation: bool) -> bool:
    line, following = lines[number].strip(), lines[number + 1].strip()
    if line[0].islower() and not is_continuation and not _HOLDS_A_STOP.search(line):
        return False  # No sentence began here.
    if _OPENS_A_SENTENCE.match(following):
        return False
    if line.endswith((",", "，", "、")):
        return True
    if following[0].islower() and _HOLDS_A_STOP.search(following):
        return True
    reach = _LINES_THAT_SHOW_THE_MARGIN
    nearby = lines[max(number - reach, 0) : number + reach + 1]
    margin = max(map(_width, nearby))
    first_word = 2 if has_chinese(following[:1]) else 1 + len(following.split()[0])
    needed = _width(lines[number]) + first_word
    if margin > _WIDEST_MARGIN or needed < _NEARLY_FULL * margin:
        return False
    if _SELDOM_ENDS_A_PHRASE.search(line[-6:]):
        return needed >= _NARROWEST
    if is_continuation or any(map(_STARTS_A_SECOND_SENTENCE.search, nearby)):
        return needed >= _NARROWEST_IN_PROSE and (is_continuation or not _is_title(line))
    if following[0].isupper() and not is_unspaced(line):
        return needed >= _NARROWEST_BEFORE_A_CAPITAL and not _is_title(line)
    return needed >= _NARROWEST


def _is_title(line: str) -> bool:
    """Whether it is written In Title Case."""
    return line[0].isupper() and not any(word.islower() for word in line.split() if len(word) > 3)


def _width(line: str) -> int:
    # In UTF-8 a Chinese character has three bytes, and an ASCII one has one.
    line = line.rstrip()
    return (len(line) + len(line.encode(errors="replace"))) // 2
