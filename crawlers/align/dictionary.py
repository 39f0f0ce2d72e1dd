"""Typed entity names, merged from files and from lists in memory."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

from tinyrel.crawlers.align.dictionary_files import DictionaryFile, Entry
from tinyrel.crawlers.align.folding import fold_cells
from tinyrel.crawlers.align.sentences import without_markup
from tinyrel.crawlers.align.spellings import close_gaps
from tinyrel.errors import TinyrelError, input_error
from tinyrel.schema import Schema

MAX_NAME_LENGTH = 100

NamesByType: TypeAlias = Mapping[str, Iterable[str] | Path]
Dictionaries: TypeAlias = NamesByType | Path | str | Iterable[NamesByType | Path | str]
"""A dict from each type to its names, a file as `FILE` or `TYPE=FILE`, or a list of either."""


@dataclass(frozen=True)
class Dictionary:
    """Folded names in sorted order, and the types of each."""

    names: tuple[str, ...]
    types: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class NameList:
    """Names of one type in memory. Each is taken whole, with no frequency or tag to remove."""

    type: str
    names: Iterable[object]

    @property
    def source(self) -> str:
        return f"dictionaries[{self.type!r}]"

    def entries(self, types: Mapping[str, str]) -> list[Entry]:
        if isinstance(self.names, str | bytes) or not isinstance(self.names, Iterable):
            raise input_error(self.source, None, "give a list of names, or a file as a Path")
        [kind], entries = fold_cells([self.type]), []
        # A column of a pandas frame may have gaps.
        names = self.names.dropna() if hasattr(self.names, "dropna") else self.names
        for index, name in enumerate(names):
            if not isinstance(name, str | None):
                raise input_error(self.source, f"item {index}", f"{name!r} is not a name")
            entries.append(Entry(f"item {index}", name or "", kind))
        return entries


def list_dictionaries(given: Dictionaries) -> list[DictionaryFile | NameList]:
    if isinstance(given, str | os.PathLike):
        return [DictionaryFile.parse(given)]
    if isinstance(given, Mapping):
        return [
            DictionaryFile(names, str(kind))
            if isinstance(names, Path)
            else NameList(str(kind), names)
            for kind, names in given.items()
        ]
    if hasattr(given, "columns") or not isinstance(given, Iterable):
        raise TinyrelError(
            "give the dictionaries as files, or as a dict from each type to its names, "
            f"not as {type(given).__name__}"
        )
    return [dictionary for item in given for dictionary in list_dictionaries(item)]


def paths_of(dictionaries: Iterable[DictionaryFile | NameList]) -> list[Path]:
    return [given.path for given in dictionaries if isinstance(given, DictionaryFile)]


def load_dictionary(
    dictionaries: Iterable[DictionaryFile | NameList], schema: Schema, dropped: Counter[str]
) -> Dictionary:
    """Merge the dictionaries. Rows that cannot be used are counted in `dropped`."""
    types_by_name: defaultdict[str, set[str]] = defaultdict(set)
    for given in dictionaries:
        for name, kind in _usable_entries(given, schema, dropped):
            types_by_name[name].add(kind)
    if not types_by_name:
        raise TinyrelError("give at least one dictionary")
    names = tuple(sorted(types_by_name))
    # Equal tuples are shared, which makes the dictionary quicker to send to a worker.
    shared = cache(lambda *kinds: kinds)
    return Dictionary(names, tuple(shared(*sorted(types_by_name[name])) for name in names))


def _usable_entries(
    given: DictionaryFile | NameList, schema: Schema, dropped: Counter[str]
) -> list[tuple[str, str]]:
    """The folded names of one dictionary, each with its type in the schema."""
    types = _ways_to_write_types(schema)
    own_types = "for types of your own, give a schema (--schema)"
    wanted = None if given.type is None else types.get(fold_cells([given.type])[0])
    if given.type is not None and wanted is None:
        cause = f"the schema has no type {given.type!r}, only {', '.join(schema.types)}"
        raise input_error(given.source, None, f"{cause}; {own_types}")

    entries, usable = given.entries(types), []
    names = fold_cells(
        [without_markup(name) if "<" in name or "&" in name else name for _, name, _ in entries]
    )
    if not any(names):
        raise input_error(given.source, None, "this holds no names")
    for (place, _, kind), name in zip(entries, names, strict=True):
        if len(name) > MAX_NAME_LENGTH:
            cause = f"a name is over the limit of {MAX_NAME_LENGTH} characters"
            raise input_error(given.source, place, f"{cause}; is this a dictionary?")
        if not any(map(str.isalpha, name)):
            dropped["dictionary rows with no name"] += 1
        elif not kind:
            dropped["dictionary rows with no type"] += 1
        elif kind not in types:
            dropped[f"dictionary rows of the type {kind!r}, which the schema lacks"] += 1
        elif wanted and types[kind] != wanted:
            dropped[f"dictionary rows of another type than {given.type}"] += 1
        else:
            usable.append((close_gaps(name), types[kind]))
    if not usable:
        cause = f"this holds no name of the type {wanted or ' or '.join(schema.types)}"
        raise input_error(given.source, None, cause if wanted else f"{cause}; {own_types}")
    return usable


def _ways_to_write_types(schema: Schema) -> dict[str, str]:
    """Each type by its name and by its Chinese and English wording, all folded."""
    ways = {
        spelling: kind
        for kind, wording in schema.types.items()
        for spelling in fold_cells([wording.en, wording.zh])
        if spelling
    }
    return ways | dict(zip(fold_cells(list(schema.types)), schema.types, strict=True))
