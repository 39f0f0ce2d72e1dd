"""Typed entity names, from word lists, word and frequency lists, or name and type tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tinyrel.crawlers.align.folding import fold, is_chinese
from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.tables import Row, read_rows
from tinyrel.schema import Schema

MAX_NAME_LENGTH = 100

_NAME_HEADERS = frozenset("name term word entity 名称 名字 词 词语 词条 术语 实体 实体名称".split())  # noqa: SIM905
_TYPE_HEADERS = frozenset(["type", "category", "entity type", "类型", "类别", "实体类型"])
_HEADER_WITHIN = 10
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
# jieba's user dictionaries: a word, a frequency and perhaps a tag, with spaces between.
_FREQUENCY = re.compile(r" +\d+(?: +[a-z]{1,4})?$")


@dataclass(frozen=True)
class Dictionary:
    """Folded names in sorted order, and the types of each."""

    names: tuple[str, ...]
    types: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class DictionaryFile:
    path: Path
    type: str | None = None

    @classmethod
    def parse(cls, given: str | Path) -> "DictionaryFile":
        """From `TYPE=FILE` or `FILE`."""
        kind, equals, path = str(given).partition("=")
        if not equals or Path(given).exists():
            return cls(Path(given))
        return cls(Path(path).expanduser(), kind)


def load_dictionary(
    files: Iterable[DictionaryFile], schema: Schema, dropped: Counter[str]
) -> Dictionary:
    """Merge the files. Rows that cannot be used are counted in `dropped`."""
    spellings = {
        _key(spelling): kind
        for kind, wording in schema.types.items()
        for spelling in (wording.en, wording.zh)
        if spelling
    } | {_key(kind): kind for kind in schema.types}
    types: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        usable, wanted = 0, file.type and spellings.get(_key(file.type))
        for line, name, kind in _entries(file, spellings):
            if len(name) > MAX_NAME_LENGTH:
                cause = f"a name is over the limit of {MAX_NAME_LENGTH} characters"
                raise input_error(file.path, line, f"{cause}; is this a dictionary?")
            if not any(map(str.isalpha, name)):
                dropped["dictionary rows with no name"] += 1
            elif not kind:
                dropped["dictionary rows with no type"] += 1
            elif kind not in spellings:
                dropped[f"dictionary rows of the type {kind!r}, which the schema lacks"] += 1
            elif wanted and spellings[kind] != wanted:
                dropped[f"dictionary rows of another type than {file.type}"] += 1
            else:
                types[name].add(spellings[kind])
                usable += 1
        if not usable:
            cause = f"this holds no name of the type {wanted or ' or '.join(schema.types)}"
            advice = "" if wanted else "; for types of your own, give a schema (--schema)"
            raise input_error(file.path, None, cause + advice)
    if not types:
        raise TinyrelError("give at least one dictionary")
    names = tuple(sorted(types))
    # Equal tuples are shared, which makes the dictionary quicker to send to a worker.
    shared = cache(lambda *kinds: kinds)
    return Dictionary(names, tuple(shared(*sorted(types[name])) for name in names))


def _key(cell: str) -> str:
    return _keys([cell])[0]


def _keys(cells: Iterable[str]) -> list[str]:
    """Cells folded and tidied, all at once for speed."""
    lines = fold("\n".join(" ".join(cell.split()) for cell in cells))
    return _INVISIBLE.sub("", lines).split("\n")


def _entries(file: DictionaryFile, spellings: Mapping[str, str]) -> Iterator[tuple[int, str, str]]:
    """Each row's line, folded name and folded type."""
    choices = ", ".join(dict.fromkeys(spellings.values()))
    if file.type is not None and _key(file.type) not in spellings:
        raise input_error(file.path, None, f"the schema has no type {file.type!r}, only {choices}")

    def has_types(sheet: list[Row]) -> bool:
        return _layout(_folded(sheet), spellings)[1] is not None

    name_column, type_column, rows = _layout(_folded(read_rows(file.path, has_types)), spellings)
    list_type = _key(file.type or file.path.name.split(".")[0])
    if type_column is None and list_type not in spellings:
        raise input_error(
            file.path,
            None,
            f"found no column of types; give the names' type as TYPE={file.path}, "
            f"where TYPE is one of {choices}",
        )
    has_frequencies = sum(bool(_FREQUENCY.search(c[0])) for _, c in rows) > 0.8 * max(len(rows), 1)
    for line, cells in rows:
        padded = dict(enumerate(cells))
        name = padded.get(name_column, "")
        kind = list_type if type_column is None else padded.get(type_column, "").rstrip(".。")
        yield line, _FREQUENCY.sub("", name) if has_frequencies else name, kind


def _folded(rows: Iterable[Row]) -> list[Row]:
    """Without comments, and without the empty columns to the left of a table."""
    given = [row for row in rows if not row[1][0].startswith("#")]
    margin = 0
    while given and not any(cells[margin].strip() for _, cells in given):
        margin += 1
    keys = iter(_keys(cell for _, cells in given for cell in cells[margin:]))
    return [(line, [next(keys) for _ in cells[margin:]]) for line, cells in given]


def _layout(rows: list[Row], types: Collection[str]) -> tuple[int, int | None, list[Row]]:
    """The columns of names and of types, by the header or else by what they hold, and the body."""
    for place, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
        names = [column for column, cell in enumerate(cells) if cell in _NAME_HEADERS]
        # Further down a plain list, "name" or "word" is an entry like any other.
        if names and (place == 0 or len(cells) > 1):
            body = [row for row in rows[place + 1 :] if row[1] != cells]
            headed = (
                column
                for column, cell in enumerate(cells)
                if cell in _TYPE_HEADERS
                if cell == "type" or any(set(c[column : column + 1]) & {*types} for _, c in body)
            )
            return names[0], next(headed, None), body
    typed = Counter(i for _, cells in rows for i, cell in enumerate(cells) if cell in types)
    for column, count in typed.most_common(1):
        if count > len(rows) / 4 and any(any(c[:column] + c[column + 1 :]) for _, c in rows):
            return int(column == 0), column, rows
    # A list may be headed by its type, which is no name.
    return 0, None, rows[1:] if rows and rows[0][1][0] in types else rows


class Endings:
    """How a dictionary's names of each type end: 炎 and -itis suggest a disease, 汤 a food."""

    def __init__(self, dictionary: Dictionary) -> None:
        sizes = Counter(kind for types in dictionary.types for kind in types)
        # Some 100 nutrients should not be outvoted by 10,000 dishes, nor outvote them.
        self._weights = {kind: (max(sizes.values()) / size) ** 0.5 for kind, size in sizes.items()}
        self._counts = Counter(
            (ending, kind)
            for name, types in zip(dictionary.names, dictionary.types, strict=True)
            for ending in _endings(name)
            for kind in types
        )

    def fit(self, name: str, kind: str, listed_as: Collection[str] = ()) -> float:
        """The share of that type among the other names that end alike; 0.5 with no evidence."""
        share = 0.5
        for ending in _endings(name):
            votes = {
                other: weight * (self._counts[ending, other] - (other in listed_as))
                for other, weight in self._weights.items()
            }
            share = (votes[kind] + 2 * share) / (sum(votes.values()) + 2)
        return share


def _endings(name: str) -> tuple[str, ...]:
    """Shortest first."""
    short, long = (1, 2) if is_chinese(name[-1]) else (3, 5)
    return (name[-short:], name[-long:]) if len(name) > short else (name,)
