"""brat's standoff files: a folder tree of `x.txt` with `x.ann`. Offsets run over the whole file.

A relation that tinyrel wrote has a note: its id, group and further fields, and its sentence's
range and checksum.
"""

import re
import unicodedata
import zlib
from collections.abc import Collection, Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path

import orjson

from tinyrel.formats.documents import Document, restored, stored_beside
from tinyrel.formats.mentions import DRIFTED, MAX_DRIFT, MISPLACED, entity_type, span_at, trimmed
from tinyrel.formats.records import Found, Place, cannot_hold, parse_rows, relation_of
from tinyrel.instance import Instance, Span
from tinyrel.io.reading import read_text
from tinyrel.io.writing import atomic_folder
from tinyrel.text import Range

_ENTITY = re.compile(r"(T\w+)\t(\S+) (\d+ \d+(?:;\d+ \d+)*)\t(.*)")
_RELATION = re.compile(r"R\w+\t(\S+) ([^\s:]+):(\S+) ([^\s:]+):(\S+)\s*")
_OUR_NOTE = re.compile(r"#\w*\tAnnotatorNotes (R\w+)\ttinyrel (\{.*\})\s*")
_ANY_ANNOTATION = re.compile(r"([TREAMN#]\w+|[#*])\t")
_UNLABELLED = "Unlabelled"
_INSTANCES_PER_FILE = 50


@dataclass
class _Entity:
    type: str
    offsets: str
    name: str

    @cached_property
    def fragments(self) -> list[Range]:
        pairs = (fragment.split() for fragment in self.offsets.split(";"))
        return sorted((int(start), int(end)) for start, end in pairs)

    def words_in(self, text: str, shift: int = 0) -> str:
        return "".join(text[start + shift : end + shift] for start, end in self.fragments)

    def is_in(self, text: str, shift: int = 0) -> bool:
        return _bare(self.words_in(text, shift)) == _bare(self.name)


def _bare(words: str) -> str:
    """Without white space, and with é as one character however it was written."""
    return unicodedata.normalize("NFC", "".join(words.split()))


def annotation_files(path: Path) -> list[Path]:
    """The `.ann` files under a folder, or the one that belongs to a file."""
    if path.is_dir():
        return sorted(file for file in path.rglob("*.ann") if not file.name.startswith("."))
    is_brat = path.suffix in (".ann", ".txt") and path.with_suffix(".ann").is_file()
    return [path.with_suffix(".ann")] if is_brat else []


def files_of(path: Path) -> list[Path]:
    return [file for ann in annotation_files(path) for file in (ann, ann.with_suffix(".txt"))]


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    for file in annotation_files(path):
        name = file.relative_to(path).as_posix() if path.is_dir() else None
        for line, found in _read_document(file):
            yield f"{name}, line {line}" if name else line, found


def _read_document(file: Path) -> Iterator[tuple[Place, Found]]:
    entities: dict[str, _Entity] = {}
    ours: dict[str, str] = {}
    others = []
    last = None
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(file)), start=1):
        if entity := _ENTITY.fullmatch(line):
            last = entities[entity[1]] = _Entity(entity[2], entity[3], entity[4])
        elif last and not _ANY_ANNOTATION.match(line):
            # A mention that holds a line break spills over into the next line.
            last.name += line
        elif note := _OUR_NOTE.fullmatch(line):
            ours[note[1]] = note[2]
        elif line.strip():
            others.append((number, line))
            last = None
    linked = {key for _, line in others if line[0] == "R" for key in re.findall(r"T\w+", line)}
    used = [entities[key] for key in linked & entities.keys()]
    document = Document(_as_annotated(read_text(file.with_suffix(".txt")), used))
    return parse_rows(file, others, partial(_parse, document, entities, ours))


def _as_annotated(text: str, entities: Collection[_Entity]) -> str:
    """The text with the line ends, BOM and accents that the offsets assume. Copies differ."""
    unix = text.replace("\r\n", "\n")
    windows, joined = unix.replace("\n", "\r\n"), unicodedata.normalize("NFC", text)
    versions = dict.fromkeys([text, unix, windows, f" {text}", joined])
    return max(versions, key=lambda version: sum(entity.is_in(version) for entity in entities))


def _parse(
    document: Document, entities: dict[str, _Entity], ours: dict[str, str], line: str
) -> Iterator[Found]:
    if not _ANY_ANNOTATION.match(line) or line[0] == "T":
        raise ValueError("not a brat annotation, such as T1⇥TYPE start end⇥text")
    if line[0] in "E*":
        yield "skipped: events and sets of equivalent mentions are not relations"
    if line[0] != "R":
        return
    relation = _RELATION.fullmatch(line)
    if not relation:
        raise ValueError("not a brat relation, such as R1⇥LABEL Arg1:T1 Arg2:T2")
    ends = (relation[5], relation[3]) if relation[2] == "Arg2" else (relation[3], relation[5])
    if not entities.keys() >= set(ends):
        yield "skipped: a relation points at something that is not an entity"
        return
    spans = []
    for key in ends:
        if not (span := (yield from _locate(document.text, entities[key]))):
            return
        spans.append(span)
    head, tail = spans
    label = None if relation[1] == _UNLABELLED else relation[1]
    note = orjson.loads(ours.get(line.partition("\t")[0], "{}"))
    if not note:
        yield document.sentences(head, tail, label)
        return
    start, end = note["sentence"]
    text = document.text[start:end]
    if _checksum(text) == note["checksum"] and all(
        start <= s.start and s.end <= end for s in spans
    ):
        head, tail = (span_at(text, s.start - start, s.end - start, s.type) for s in spans)
        yield Document(text).relation(head, tail, label, note)
    else:
        yield "guessed: the text or the mentions have moved; found the sentence anew"
        yield replace(document.sentences(head, tail, label), **restored(note))


def _checksum(sentence: str) -> int:
    return zlib.crc32(sentence.encode())


def _locate(text: str, entity: _Entity) -> Generator[str, None, Span | None]:
    """The entity's span, from its first fragment to its last. Yields any notes."""

    def letters(words: str) -> str:
        return re.sub(r"[\W_]", "", _bare(words)) or words.strip()

    start, end = entity.fragments[0][0], entity.fragments[-1][1]
    if end <= len(text) and letters(entity.words_in(text)) == letters(entity.name):
        shifts = [0]
    else:
        near = range(-min(MAX_DRIFT, start), min(MAX_DRIFT, len(text) - end) + 1)
        shifts = [n for n in near if entity.is_in(text, n)]
    if len(shifts) != 1 or not entity.words_in(text, shifts[0]).strip():
        yield MISPLACED
        return None
    if shift := shifts[0]:
        yield DRIFTED
    if any(text[a[1] + shift : b[0] + shift].strip() for a, b in pairwise(entity.fragments)):
        yield "guessed: a mention has a gap; took it from its start to its end"
    return trimmed(span_at(text, start + shift, end + shift, entity_type(entity.type)))


def write(instances: Iterable[Instance], path: Path) -> None:
    instances = list(instances)
    with atomic_folder(path) as folder:
        for first in range(0, len(instances), _INSTANCES_PER_FILE):
            # A sentence's own U+FEFF must not be taken for the file's BOM.
            text = "\n" if instances[first].text.startswith("\ufeff") else ""
            annotations = ""
            for number, instance in enumerate(instances[first : first + _INSTANCES_PER_FILE], 1):
                annotations += _annotations(instance, number, len(text))
                text += f"{instance.text}\n\n"
            name = f"{first // _INSTANCES_PER_FILE + 1:06}"
            (folder / f"{name}.txt").write_bytes(text.encode())
            (folder / f"{name}.ann").write_bytes(annotations.encode())
        (folder / "annotation.conf").write_bytes(_configuration(instances).encode())


def _annotations(instance: Instance, number: int, offset: int) -> str:
    head, tail = relation_of(instance, "brat")
    for name in filter(None, (instance.label, head.type, tail.type)):
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or name == _UNLABELLED:
            what = f"the name {name!r}: it takes ASCII letters, digits, - and _"
            raise cannot_hold("brat", what, instance)
    lines = []
    for key, (role, span) in enumerate(instance.spans.items(), start=2 * number - 1):
        if span.text != span.text.strip() or re.search("[\t\r\n]", span.text):
            raise cannot_hold("brat", "a mention with a tab, line break or outer space", instance)
        place = f"{offset + span.start} {offset + span.end}"
        lines.append(f"T{key}\t{span.type or role} {place}\t{span.text}")
    sentence = {
        "sentence": [offset, offset + len(instance.text)],
        "checksum": _checksum(instance.text),
    }
    note = orjson.dumps(stored_beside(instance) | sentence)
    lines += [
        f"R{number}\t{instance.label or _UNLABELLED} Arg1:T{2 * number - 1} Arg2:T{2 * number}",
        f"#{number}\tAnnotatorNotes R{number}\ttinyrel {note.decode()}",
    ]
    return "\n".join(lines) + "\n"


def _configuration(instances: list[Instance]) -> str:
    types = {span.type or role for i in instances for role, span in i.spans.items()}
    labels = {instance.label or _UNLABELLED for instance in instances}
    relations = [f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>" for label in sorted(labels)]
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    lines = ["[entities]", *sorted(types), "[relations]", *relations, overlap]
    return "\n".join([*lines, "[events]", "[attributes]", ""])
