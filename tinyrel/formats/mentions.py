"""Finding mentions in a text from what other formats give: tokens, names, brackets, offsets."""

import re
from collections.abc import Generator, Sequence
from itertools import accumulate, pairwise

from tinyrel.instance import Span

Range = tuple[int, int]

# Han, kana and their punctuation: the scripts that put no spaces between words.
UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]")
CAPITALS = "".join(filter(str.isupper, map(chr, range(0x530))))
"""Latin, Greek and Cyrillic."""


def is_unspaced(text: str) -> bool:
    """Whether the text is Chinese or Japanese, rather than quoting a word of them."""
    return not text.isascii() and len(UNSPACED.findall(text)) > len(text) / 4


def span_at(text: str, start: int, end: int, type: str | None = None) -> Span:
    return Span(start, end, text[start:end], type)


def position(value: object) -> int:
    """An offset or a token's number, as a JSON file gave it."""
    if type(value) is not int:
        raise ValueError(
            f"a position must be a whole number with no quotes or point, not {value!r}"
        )
    return value


class Tokens:
    """A tokenised sentence as ordinary text. Given the text too, the tokens are found in it."""

    def __init__(self, tokens: Sequence[str], text: str | None = None) -> None:
        self.tokens = tokens
        if text is None:
            pieces = _with_spaces(tokens)
            self.text = "".join(pieces).rstrip(" ")
            self.starts = [0, *accumulate(map(len, pieces))]
            return
        self.text, self.starts, end = text, [], 0
        for token in tokens:
            if (start := text.find(token, end)) < 0:
                raise ValueError(f"the token {token!r} is not in the text")
            self.starts.append(start)
            end = start + len(token)

    def span(self, start: int, end: int, type: str | None = None) -> Span:
        """The mention from token `start` up to token `end`, which is excluded."""
        if not 0 <= position(start) < position(end) <= len(self.tokens):
            raise ValueError(
                f"tokens {start} to {end - 1} are no part of a sentence of {len(self.tokens)}"
            )
        words = [index for index in range(start, end) if self.tokens[index].strip()]
        if not words:
            raise ValueError(f"tokens {start} to {end - 1} are only white space")
        last = words[-1]
        return span_at(
            self.text, self.starts[words[0]], self.starts[last] + len(self.tokens[last]), type
        )


def _with_spaces(tokens: Sequence[str]) -> list[str]:
    """Each token with the space, if any, that follows it."""
    if not (isinstance(tokens, str) or is_unspaced("".join(tokens))):
        return [token + " " if token.strip() else "" for token in tokens]
    if set(map(len, tokens)) <= {1}:
        return list(tokens)
    return [
        token + " " * bool(re.fullmatch("[A-Za-z]{2}", token[-1:] + following[:1]))
        for token, following in pairwise([*tokens, ""])
    ]


def same_words(first: str, second: str) -> bool:
    """Equal but for the case and spacing that tokenisers change."""
    return first == second or "".join(first.lower().split()) == "".join(second.lower().split())


def occurrences(text: str, name: str) -> list[Range]:
    """Where a name is. If it stands somewhere as a whole word, parts of words do not count."""
    found, start = [], text.find(name)
    while name and start >= 0:
        found.append((start, start + len(name)))
        start = text.find(name, start + 1)

    def splits_word(at: int) -> bool:
        pair = text[max(at - 1, 0) : at + 1]
        return len(pair) == 2 and pair.isalnum() and not UNSPACED.search(pair)

    return [place for place in found if not any(map(splits_word, place))] or found


def checked(text: str, span: Span, name: str | None) -> Generator[str, None, Span | None]:
    """The span if it holds the name, or else the name's only occurrence. Yields any note."""
    if name is None or same_words(span.text, name):
        return span
    places = occurrences(text, name) or occurrences(text, "".join(name.split()))
    if len(places) != 1:
        yield "skipped: a mention differs from the text at its offsets"
        return None
    yield "guessed: a mention's offsets were wrong, and its name occurs once"
    return span_at(text, *places[0], span.type)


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
    """An entity column's name, without the brackets that some rows put around it."""
    name = cell.strip()
    return name[1:-1] if re.fullmatch(r"\[[^]]+\]|【[^】]+】", name) else name


def to_utf16(text: str, offset: int) -> int:
    """JavaScript's offset, in which an emoji or a rare Chinese character counts twice."""
    return len(text[:offset].encode("utf-16-le")) // 2


def from_utf16(text: str, offset: int) -> int:
    units = text.encode("utf-16-le")
    if not 0 <= position(offset) <= len(units) // 2:
        raise ValueError(f"the offset {offset} is outside a text of {len(units) // 2} UTF-16 units")
    try:
        return len(units[: 2 * offset].decode("utf-16-le"))
    except UnicodeDecodeError:
        raise ValueError(f"the UTF-16 offset {offset} falls inside a character") from None


def entity_type(name: str | None) -> str | None:
    """Annotation tools need a type for every mention, so one without is written under its role."""
    return None if name in ("head", "tail") else name
