"""Finding mentions in a text from what other formats give: tokens, names and offsets."""

import re
import unicodedata
from collections.abc import Generator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise, product

from tinyrel.instance import Span
from tinyrel.text import Range, is_unspaced, occurrences

MAX_DRIFT = 10
"""By how many characters an annotation tool's offsets may be off and still be mended."""
MISPLACED = "skipped: a mention differs from the text at its offsets"
DRIFTED = "guessed: a mention's offsets were a few characters off"
_FOUND_ELSEWHERE = "guessed: a mention's offsets were wrong, and its name occurs once"
_MOST_PAIRS = 10_000


def span_at(text: str, start: int, end: int, type: str | None = None) -> Span:
    return Span(start, end, text[start:end], type)


def trimmed(span: Span) -> Span:
    """The mention without the white space that was selected along with it."""
    start = span.end - len(span.text.lstrip())
    return Span(start, start + len(span.text.strip()), span.text.strip(), span.type)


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
    # Within Chinese, only two Latin words need a space between them.
    return [
        token + " " if re.fullmatch("[A-Za-z]{2}", token[-1:] + following[:1]) else token
        for token, following in pairwise([*tokens, ""])
    ]


def same_words(first: str, second: str) -> bool:
    """Equal but for the case and spacing that tokenisers change."""
    return first == second or "".join(first.lower().split()) == "".join(second.lower().split())


def checked(text: str, span: Span, name: str | None) -> Generator[str, None, Span | None]:
    """The span if it holds the name, or else the name's only occurrence. Yields any note."""
    if name is None or same_words(span.text, name):
        return span
    places = occurrences(text, name) or occurrences(text, "".join(name.split()))
    if len(places) != 1:
        yield MISPLACED
        return None
    yield _FOUND_ELSEWHERE
    return span_at(text, *places[0], span.type)


def selected(
    text: str, start: int, end: int, name: str | None, type: str | None
) -> Generator[str, None, Span | None]:
    """What someone selected in a browser tool, or None if it cannot be found. Yields any note.

    `name` is the selected text, if the tool recorded it. Its offsets may count UTF-16 units.
    """
    if name is None:
        name = _name_before_accents_were_split(text, start, end)
    places = [(start, end)]
    with suppress(ValueError):
        places.append((from_utf16(text, start), from_utf16(text, end)))
    for first, last in places:
        span = span_at(text, first, last, type)
        is_inside = 0 <= first < last <= len(text) and span.text.strip()
        if is_inside and (name is None or same_words(span.text, name)):
            return trimmed(span)
    found = occurrences(text, (name or "").strip())
    near = [place for place in found if abs(place[0] - start) <= MAX_DRIFT]
    if len(near) != 1 and len(found) != 1:
        yield MISPLACED
        return None
    yield DRIFTED if near else _FOUND_ELSEWHERE
    return span_at(text, *(near or found)[0], type)


def _name_before_accents_were_split(text: str, start: int, end: int) -> str | None:
    """What the offsets marked, if a program has since made each é an e and a separate accent."""
    joined = unicodedata.normalize("NFC", text)
    if len(joined) == len(text) or _is_whole_words(text, start, end):
        return None
    if not _is_whole_words(joined, start, end):
        return None
    return unicodedata.normalize("NFD", joined[start:end])


def _is_whole_words(text: str, start: int, end: int) -> bool:
    words, neighbours = text[start:end], text[start - 1 : start] + text[end : end + 1]
    goes_on = any(char.isalnum() or unicodedata.combining(char) for char in neighbours)
    return words == words.strip() and not goes_on


def gap(first: Range, second: Range) -> int:
    """How far apart two ranges are. It is negative if they overlap."""
    return max(first[0] - second[1], second[0] - first[1])


def closest_pair(
    heads: list[Range], tails: list[Range], *, may_nest: bool = False
) -> Generator[str, None, tuple[Range, Range] | None]:
    """Of two names' occurrences, the closest two that do not overlap. Yields any note.

    With `may_nest`, one may lie inside the other where there is no other choice.
    """
    if not heads or not tails:
        yield "skipped: a name is not in the sentence"
        return None
    if len(heads) * len(tails) > _MOST_PAIRS:
        yield "skipped: the names occur too often to choose a pair"
        return None
    pairs = [pair for pair in product(heads, tails) if gap(*pair) >= 0]
    if not pairs and may_nest:
        pairs = [(head, tail) for head, tail in product(heads, tails) if head != tail]
    if not pairs:
        yield "skipped: one name occurs only inside the other"
        return None
    if len(heads) > 1 or len(tails) > 1:
        yield "guessed: a name occurs more than once; took the closest pair"
    return min(pairs, key=lambda pair: (gap(*pair), pair))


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
