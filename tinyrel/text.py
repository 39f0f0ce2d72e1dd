"""What all parts of tinyrel assume about text: its scripts, its sentences, and where a name is."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

Range = tuple[int, int]
"""A start and an end. They count code points from 0, end excluded."""

# Scripts. Each string of characters below goes between the brackets of a regular expression.

CHINESE_RANGES = ((0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF))
"""The first and last code point of each block of Chinese characters."""
CHINESE = "".join(f"{chr(first)}-{chr(last)}" for first, last in CHINESE_RANGES)
UNSPACED = f"{CHINESE}\u3001-\u30ff\uff01-\uff9f"
"""Chinese, kana and their punctuation: the scripts that put no spaces between words."""
CJK = f"{CHINESE}\u2e80-\u33ff\uac00-\ud7af"
"""Chinese, Japanese and Korean. Stored models split their words by this, so it cannot change."""
CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))
"""Latin, Greek and Cyrillic."""

# Such wide ranges take milliseconds to compile, which only the commands that use them should pay.
_compiled = cache(re.compile)
_A_CHINESE_CHARACTER = f"[{CHINESE}]"
_AN_UNSPACED_CHARACTER = f"[{UNSPACED}]"


def has_chinese(text: str) -> bool:
    return _compiled(_A_CHINESE_CHARACTER).search(text) is not None


def is_unspaced(text: str) -> bool:
    """Whether the text is Chinese or Japanese, rather than quoting a word of them."""
    if text.isascii():
        return False
    return len(_compiled(_AN_UNSPACED_CHARACTER).findall(text)) > len(text) / 4


def _has_unspaced(text: str) -> bool:
    return _compiled(_AN_UNSPACED_CHARACTER).search(text) is not None


# Sentences.

STOPS = "。！？!?"
"""The marks that end a sentence, apart from the full stop, which has other uses."""
CLOSERS = "”’」』\"')）"
"""The quotation marks and brackets that may follow a sentence's stop."""

_NUMERAL = "一二三四五六七八九十"
_LIST_MARK = rf"""
    \d{{1,2}} (?: [ ]?[.．、](?!\d) | [)）] ) | [(（][\d{_NUMERAL}]{{1,2}}[)）][、.]?
    | [{_NUMERAL}]{{1,3}}、(?![{_NUMERAL}]) | [①-⒛][、.]? | [•·●○◆◇■□▲△★☆※] | [-*][ ]
"""
# Only a short quotation or aside is kept whole: a long one is prose in its own right.
_QUOTATION = r"""“[^“”\n]{0,80}” | 「[^「」\n]{0,80}」 | (?<![^\s：:])"[^"\n]{1,160}" """
_ASIDE = r"（[^（）\n]{0,80}） | \([^()\n]{0,80}\) | 《[^《》\n]{0,80}》"
# These are seldom part of a name, so with a capital they open a sentence.
_OPENING_WORD = (
    r"(?:The|A|An|It|Its|He|She|We|They|You|This|That|These|Those|There|His|Her|Our|Their|In|On|At"
    r"|For|By|As|If|When|While|After|Before|But|And|However|Some|Most|Many|What|How|Why)[ ,]"
)
_ABBREVIATIONS = (
    "Dr Mr Mrs Ms Prof St Mt Jr Sr Lt Gen Col Sgt Capt Sen Rep Gov Rev Co Corp Inc Ltd Fig No "  # noqa: SIM905
    "Jan Feb Aug Sept Oct Nov Dec vs al approx cf e.g i.e".split()
)
_NOT_AFTER_AN_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)}\.)" for word in _ABBREVIATIONS)
_FULL_STOP = rf"""
    \. (?: (?=[{CLOSERS}]*[ ]+["“‘'(]?[{CAPITALS}\d]) (?<![:;][ ]\d\.)
           (?: (?<!\b[A-Z]\.) {_NOT_AFTER_AN_ABBREVIATION}
             | (?=[ ]+{_OPENING_WORD})
             | (?<=itamin[ ][A-Z]\.) | (?<=epatitis[ ][A-Z]\.) )  # These letters are no initials.
         | (?<=[{CHINESE}]\.) (?=[ ]) )
"""


@cache
def sentence_pattern() -> re.Pattern[str]:
    """Matches one sentence after another, in text whose every line break ends a sentence.

    Its group is the sentence without its list number. That may be empty, or end in white space.
    """
    return re.compile(
        rf"""
        \s* (?: (?:{_LIST_MARK}) \s* )?
        (
          (?: [^{STOPS}.\n“「"（(《]+
            | (?:{_ASIDE}) (?<!。.)
            | (?:{_QUOTATION}) (?: (?<![{STOPS}.].) | (?=[，、；,的等]|[ ][a-z]) )
            | (?!{_QUOTATION}|{_FULL_STOP}) [.“「"（(《]
            | (?<=[A-Za-z]) [!?] (?=,?[ ][a-z]|['’]s\b)  # as in "Yahoo! was founded"
          )*
          (?: {_QUOTATION} | [{STOPS}.]+[{CLOSERS}]* )?
        )
        """,
        re.VERBOSE,
    )


def sentence_ends(text: str) -> list[int]:
    """The offsets at which sentences end, in rising order. The last is the length of the text."""
    lines = text.replace("\r\n", " \n").replace("\r", "\n").split("\n")
    # A space takes the place of each wrapped line's break, so that offsets stay as they are.
    wrapped = _wrapped_lines(lines)
    flat = "".join(line + (" " if n in wrapped else "\n") for n, line in enumerate(lines))[:-1]
    return sorted({found.end() for found in sentence_pattern().finditer(flat)})


# Wrapped lines. Widths are in columns, of which a Chinese character takes two.

_WIDEST_MARGIN = 200
_NEARLY_FULL = 0.85
_LINES_THAT_SHOW_THE_MARGIN = 2
# The narrowest margin that is believed. The likelier a line is a heading or an item, the wider.
_NARROWEST_IN_PROSE = 20
_NARROWEST = 36
_NARROWEST_BEFORE_A_CAPITAL = 48

_STARTS_A_BLOCK = re.compile(
    rf"\u3000 | \s* (?: $ | [\#|【] | \(?[a-z]\)[ ] | [+–—][ ] | {_LIST_MARK} )", re.VERBOSE
)
_HOLDS_A_STOP = re.compile(rf"[{STOPS}…]|\.[{CLOSERS}]*(?:\s|$)")
_STARTS_A_SECOND_SENTENCE = re.compile(rf"[。！？]\w|[a-z][.!?] +[{CAPITALS}]")
_ENDS_IN_A_FULL_STOP = re.compile(rf"\.(?<!\b[A-Z]\.){_NOT_AFTER_AN_ABBREVIATION}$")
_CANNOT_END_A_PHRASE = re.compile(r" (?:the|an|and|or|of|than|its|their|whose)$")
_SELDOM_ENDS_A_PHRASE = re.compile(r" (?:a|to|in|on|at|by|as|for|from|with|that|is|are|was|were)$")
_OPENS_A_SENTENCE = re.compile(_OPENING_WORD)


def unwrap(text: str) -> str:
    """The text with its wrapped lines joined. Headings and list items keep their own lines."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if not (wrapped := _wrapped_lines(lines)):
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
    if _has_unspaced(line[-1] + following[0]):
        return ""
    return "" if is_unspaced(line) and following[0].isdigit() else " "


def _wrapped_lines(lines: Sequence[str]) -> set[int]:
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


# Names.


class UnclearName(ValueError):
    """A name is not in its sentence, or is there several times with none of them marked."""

    def __init__(self, name: str, count: int, role: str = "name") -> None:
        self.name, self.count = name, count
        ambiguous = (
            f"is ambiguous: it occurs {count} times in the sentence; "
            "put [square brackets] around the one that you mean"
        )
        super().__init__(f"the {role} {name!r} {ambiguous if count else 'is not in the sentence'}")


def occurrences(text: str, name: str) -> list[Range]:
    """Where a name is. If it stands somewhere as a whole word, parts of words do not count."""
    found, start = [], text.find(name)
    while name and start >= 0:
        found.append((start, start + len(name)))
        start = text.find(name, start + 1)

    def splits_word(at: int) -> bool:
        pair = text[max(at - 1, 0) : at + 1]
        return len(pair) == 2 and pair.isalnum() and not _has_unspaced(pair)

    return [place for place in found if not any(map(splits_word, place))] or found


def only_occurrence(text: str, name: str, role: str = "name") -> Range:
    """Where a name is, or else UnclearName, whose message calls the name by its `role`."""
    found = occurrences(text, name)
    if len(found) != 1:
        raise UnclearName(name, len(found), role)
    return found[0]


def locate(typed: str, names: dict[str, str]) -> tuple[str, dict[str, Range]]:
    """Find each role's name in a sentence as a person typed it, or raise a ValueError.

    A name must occur once, or else be in [brackets] or 【brackets】. Returns the sentence without
    those brackets, and each role's range in it.
    """
    bare = [bare_name(name) for name in names.values()]
    text, bracketed = unbracket(typed.strip(), bare)
    return text, {
        role: place or only_occurrence(text, name, role)
        for role, name, place in zip(names, bare, bracketed, strict=True)
    }


def unbracket(marked: str, names: Sequence[str]) -> tuple[str, list[Range | None]]:
    """Take the brackets off each name's mention. Other brackets belong to the text.

    Returns the text and each name's range, or None for a name that is not in brackets.
    """
    brackets: list[Range | None] = []
    for index, name in enumerate(names):
        found = sorted(occurrences(marked, f"[{name}]") or occurrences(marked, f"【{name}】"))
        if found and len(found) != names.count(name):
            wanted = "once" if names.count(name) == 1 else "twice"
            raise ValueError(f"the sentence must hold [{name}] just {wanted}")
        brackets.append(found[names[:index].count(name)] if found else None)
    cuts = sorted({at for start, end in filter(None, brackets) for at in (start, end - 1)})
    text = "".join(marked[a + 1 : b] for a, b in pairwise([-1, *cuts, len(marked)]))

    def shifted(at: int) -> int:
        return at - sum(cut < at for cut in cuts)

    return text, [place and (shifted(place[0]), shifted(place[1])) for place in brackets]


def bare_name(cell: str) -> str:
    """A name without the brackets that some people put around it."""
    name = cell.strip()
    return name[1:-1] if re.fullmatch(r"\[[^]]+\]|【[^】]+】", name) else name
