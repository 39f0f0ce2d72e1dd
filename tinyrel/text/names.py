"""Where a name is in a sentence."""

import re
from collections.abc import Sequence
from itertools import pairwise

from tinyrel.text.scripts import has_unspaced

Range = tuple[int, int]
"""A start and an end. They count code points from 0, end excluded."""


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
        return len(pair) == 2 and pair.isalnum() and not has_unspaced(pair)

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
