"""Other names for one entity: how a table gives them, and which main name each stands for."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

ALIAS_HEADER = re.compile(
    r"(?:alias(?:es)?|synonyms?|abbreviations?|acronyms?|variants?|a\.?k\.?a\.?|also[ _]known[ _]as"
    r"|(?:alias|other|alt|alternat(?:iv)?e)[ _]?names?"
    r"|.{0,4}(?:别名|别称|同义词|简称|俗称|俗名|缩写)|又名|又称|曾用名|其他名称)[ _]?\d*"
    r"(?: ?\(.*\))?"
)
"""Heads a column of the row's other names."""
MAIN_NAME_HEADER = re.compile(
    r"(?:main|canonical|preferred|standard)[ _]?(?:name|term|form)|canonical"
    r"|(?:alias|synonym)[ _]of|(?:标准|规范)(?:名|名称|词|术语)|正名"
)
"""Heads a column of the names that the rows stand for."""

_SEPARATORS = "|｜;；、\n"
# These commas are inside a name: 1,2-丙二醇 and "Contoso, Inc."
_COMMA = r"(?:(?<!\d)[,，]|[,，](?!\d))(?! ?(?:inc|ltd|llc|corp|co|jr|sr|d\.c)(?:\.|\s*(?:,|$)))"
_NO_ALIAS = re.compile(
    # The capitals of the last few matter: Na is sodium, and Nan is a name.
    r"无|暂无|没有|(?i:none|null|#?n/a)|NA|na|NaN|NAN|nan|<NA>"
)


class Naming(NamedTuple):
    """A name of one type, as a dictionary lists it."""

    name: str
    """Folded."""
    type: str
    written: str
    alias_of: str = ""
    """The folded name that it stands for."""


class MainName(NamedTuple):
    folded: str
    written: str


def split_aliases(column: Sequence[str]) -> list[list[str]]:
    """Each cell's aliases. Commas part them only in a column that uses no bar or semicolon."""
    pattern = f"[{_SEPARATORS}]"
    if not any("|" in cell or ";" in cell for cell in column):
        pattern += f"|{_COMMA}"
    separator = re.compile(pattern, re.IGNORECASE)
    cells = (_printed_list(cell.strip()) or separator.split(cell) for cell in column)
    return [[alias for alias in cell if is_given(alias)] for cell in cells]


def is_given(cell: str) -> bool:
    """False for the ways in which people and programs write that there is no other name."""
    return not _NO_ALIAS.fullmatch(cell.strip()) and any(map(str.isalpha, cell))


def _printed_list(cell: str) -> list[str]:
    """The items of `['a', 'b']`, which is how pandas saves a list. Any other cell has none."""
    if not cell.startswith(("['", '["')):
        return []
    try:
        return [str(item) for item in ast.literal_eval(cell)]
    except (ValueError, SyntaxError, TypeError):
        return []


def main_names(namings: Iterable[Naming], dropped: Counter[str]) -> dict[tuple[str, str], MainName]:
    """By folded name and type, the main name of each that is not simply its own.

    An alias stands for itself if it is given for several names, or has aliases of its own.
    """
    written: dict[tuple[str, str], str] = {}
    stands_for: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for name, kind, spelling, alias_of in namings:
        written.setdefault((name, kind), spelling)
        if alias_of and alias_of != name:
            stands_for[name, kind].add(alias_of)
    found = {key: MainName(key[0], text) for key, text in written.items() if text != key[0]}
    have_aliases = {(main, kind) for (_, kind), mains in stands_for.items() for main in mains}
    for (alias, kind), (main, *others) in stands_for.items():
        if others or (alias, kind) in have_aliases:
            dropped["links from aliases that fit several names, and so stand for themselves"] += 1
        else:
            found[alias, kind] = MainName(main, written[main, kind])
    return found
