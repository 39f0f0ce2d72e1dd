"""SemEval-2010 Task 8: a sentence with <e1> and <e2> tags, and a label that gives the direction."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tinyrel.formats.mentions import span_at, trimmed
from tinyrel.formats.records import Found, Place, parse_rows, refuse_long
from tinyrel.instance import Instance
from tinyrel.io.reading import read_text
from tinyrel.text import Range

_TAG = re.compile(r"(</?e[12]>)")
# Tokenised copies have a space on both sides of a tag. One of the two is not the sentence's.
_PADDING = re.compile(r"(?<!\S)(<e[12]>) +| +(</e[12]>)(?!\S)")
_DIRECTION = re.compile(r"(.+?) ?\((?:e1, ?e2|(e2), ?e1)\)")
_NUMBERED = re.compile(r'(\d+)\s+"(.*)"')


def is_tagged(text: str) -> bool:
    return "<e1>" in text and "<e2>" in text


def is_start_of_file(text: str) -> bool:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    return any(
        is_tagged(line) and (number == 0 or _starts_an_entry(lines, number))
        for number, line in enumerate(lines)
    )


def _starts_an_entry(lines: list[str], number: int) -> bool:
    """Below a title, rather than below a table's header, the label has a line of its own."""
    following = lines[number + 1] if number + 1 < len(lines) else ""
    return bool(_NUMBERED.fullmatch(lines[number]) and re.fullmatch(r"[\w(), -]+", following))


def untagged(tagged: str) -> tuple[str, dict[str, Range]]:
    """The sentence without its tags, and the ranges of e1 as head and e2 as tail."""
    text = ""
    tags: list[tuple[str, int]] = []
    for piece in _TAG.split(_PADDING.sub(r"\1\2", tagged.strip())):
        if _TAG.fullmatch(piece):
            tags.append((piece, len(text)))
        else:
            text += piece
    offsets = dict(tags)
    if not len(tags) == len(offsets) == 4:
        raise ValueError("the sentence must have each of <e1>, </e1>, <e2> and </e2> just once")
    places = {}
    for role, tag in (("head", "e1"), ("tail", "e2")):
        span = trimmed(span_at(text, offsets[f"<{tag}>"], offsets[f"</{tag}>"]))
        places[role] = (span.start, span.end)
    return text, places


def directed(instance: Instance) -> Iterator[Found]:
    """Turn `Cause-Effect(e2,e1)` into `Cause-Effect` with the second mention as head."""
    direction = _DIRECTION.fullmatch(instance.label or "")
    if direction is None:
        yield instance
    elif direction[2] is None:
        yield replace(instance, label=direction[1])
    else:
        yield "tidied: the label ends in (e2,e1), so the second mention is the head"
        # An id that was made from the mentions' order is made anew.
        id = "" if instance.id == instance.identity else instance.id
        yield replace(instance, id=id, head=instance.tail, tail=instance.head, label=direction[1])


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    return parse_rows(path, _entries(path), _parse)


def _entries(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each sentence's line with the lines below it. Comments, and a title above, are left out."""
    start = 0
    entry: list[str] = []
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", read_text(path))), start=1):
        if not line or re.match(r"Comment\s*(:|$)|#", line):
            continue
        if _TAG.search(line) or _NUMBERED.fullmatch(line):
            if entry:
                yield start, entry
            start, entry = number, [line]
        elif entry:
            entry.append(line)
    if entry:
        yield start, entry


def _parse(entry: list[str]) -> Iterator[Found]:
    line, *labels = entry
    if numbered := _NUMBERED.fullmatch(line):
        id, sentence = numbered.groups()
    else:
        # Some copies have the label, and perhaps the number, on the sentence's own line.
        cells = [cell.strip() for cell in line.split("\t") if cell.strip()]
        sentence = next(cell for cell in cells if _TAG.search(cell))
        id = cells.pop(0) if cells[0].isdecimal() and (labels or len(cells) > 2) else ""
        labels += [cell for cell in cells if cell != sentence]
        if sentence[0] == sentence[-1] == '"':
            sentence = sentence[1:-1]
    if len(labels) > 1:
        raise ValueError(f"expected one label for this sentence, found {', '.join(labels[:3])}")
    refuse_long(sentence)
    text, places = untagged(sentence)
    head, tail = (span_at(text, *place) for place in places.values())
    label = labels[0] if labels else None
    yield from directed(Instance(id=id, text=text, head=head, tail=tail, label=label))
