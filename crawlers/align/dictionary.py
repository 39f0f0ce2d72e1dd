"""Typed entity names, merged from files and from lists in memory."""

import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TypeAlias, cast

from tinyrel.crawlers.align.aliases import MainName, Naming, main_names
from tinyrel.crawlers.align.dictionary_files import DictionaryFile, Entry
from tinyrel.crawlers.align.folding import fold, fold_cells, tidy_cells
from tinyrel.crawlers.align.sentences import without_markup
from tinyrel.crawlers.align.spellings import close_gaps
from tinyrel.errors import TinyrelError, input_error
from tinyrel.runtime.collector import collector_paused
from tinyrel.schema import Schema, is_na

MAX_NAME_LENGTH = 100
TRIGGER = "trigger"
"""The one type of all the words in a dictionary for events."""

NamesByType: TypeAlias = Mapping[str, Iterable[str] | Mapping[str, Iterable[str]] | Path]
Dictionaries: TypeAlias = NamesByType | Path | str | Iterable[NamesByType | Path | str]
"""A dict from each type to its names, a file as `FILE` or `TYPE=FILE`, or a list of either.

The names may themselves be a dict, from each main name to its aliases.
"""


@dataclass(frozen=True)
class Dictionary:
    """Folded names in sorted order, and the types of each."""

    names: tuple[str, ...]
    types: tuple[tuple[str, ...], ...]
    main_names: Mapping[tuple[str, str], MainName] = field(default_factory=dict, hash=False)
    """By name and type, for the aliases and for the names that folding changed."""

    def main_name(self, number: int, kind: str) -> str:
        """What a name stands for when it has this type, as the dictionary writes it."""
        main = self.main_names.get((self.names[number], kind))
        return main.written if main else self.names[number]

    def entity(self, number: int, kind: str) -> int:
        """The number of that main name."""
        main = self.main_names.get((self.names[number], kind))
        return bisect_left(self.names, main.folded) if main else number


@dataclass(frozen=True)
class NameList:
    """Names of one type in memory. Each is taken whole, with no frequency or tag to remove."""

    type: str
    names: Iterable[object]

    @property
    def source(self) -> str:
        return f"dictionaries[{self.type!r}]"

    def entries(self, types: Mapping[str, str], *, of_triggers: bool = False) -> list[Entry]:
        if isinstance(self.names, str | bytes) or not isinstance(self.names, Iterable):
            raise input_error(self.source, None, "give a list of names, or a file as a Path")
        [kind], entries = fold_cells([self.type]), []
        # A column of a pandas frame may have gaps.
        names = self.names.dropna() if hasattr(self.names, "dropna") else self.names
        for index, name in enumerate(names):
            if not isinstance(name, str | None):
                raise input_error(self.source, f"item {index}", f"{name!r} is not a name")
            aliases = self._aliases_of(name) if isinstance(self.names, Mapping) else ()
            entries.append(Entry(f"item {index}", name or "", kind, aliases))
        return entries

    def _aliases_of(self, name: str | None) -> tuple[str, ...]:
        given = cast("Mapping[object, object]", self.names)[name]
        if isinstance(given, str):
            return (given,)
        # A dict of names may hold their frequencies instead.
        aliases = tuple(given) if isinstance(given, Iterable) else ()
        if not all(isinstance(alias, str) for alias in aliases):
            raise input_error(self.source, repr(name), f"{given!r} is not a list of aliases")
        return aliases


def list_dictionaries(given: Dictionaries | None) -> list[DictionaryFile | NameList]:
    if given is None:
        return []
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


@collector_paused()
def load_dictionary(
    dictionaries: Iterable[DictionaryFile | NameList], schema: Schema, dropped: Counter[str]
) -> Dictionary:
    """Merge the dictionaries. Rows that cannot be used are counted in `dropped`."""
    namings = [found for given in dictionaries for found in _namings(given, schema, dropped)]
    if not namings:
        raise TinyrelError("give at least one dictionary")
    types_by_name: defaultdict[str, set[str]] = defaultdict(set)
    for naming in namings:
        types_by_name[naming.name].add(naming.type)
    names = tuple(sorted(types_by_name))
    # Equal tuples are shared, which makes the dictionary quicker to send to a worker.
    shared = cache(lambda *kinds: kinds)
    types = tuple(shared(*sorted(types_by_name[name])) for name in names)
    return Dictionary(names, types, main_names(namings, dropped))


def _namings(
    given: DictionaryFile | NameList, schema: Schema, dropped: Counter[str]
) -> list[Naming]:
    """The names and aliases of one dictionary that have a type of the schema."""
    types = _ways_to_write_types(schema)
    all_types = dict.fromkeys(types.values())
    own_types = "for types of your own, give a schema (--schema)"
    wanted = None if given.type is None else types.get(fold_cells([given.type])[0])
    if given.type is not None and wanted is None:
        cause = f"the schema has no type {given.type!r}, only {', '.join(all_types)}"
        raise input_error(given.source, None, f"{cause}; {own_types}")

    entries, usable = given.entries(types, of_triggers=schema.is_events), []
    names = _folded_and_written([entry.name for entry in entries])
    aliases = iter(_folded_and_written([alias for entry in entries for alias in entry.aliases]))
    if not any(name for name, _ in names):
        raise input_error(given.source, None, "this holds no names")
    for entry, (name, written) in zip(entries, names, strict=True):
        others = [next(aliases) for _ in entry.aliases] if entry.aliases else []
        longest = max(len(name), *(len(alias) for alias, _ in others)) if others else len(name)
        if longest > MAX_NAME_LENGTH:
            cause = f"a name is over the limit of {MAX_NAME_LENGTH} characters"
            raise input_error(given.source, entry.place, f"{cause}; is this a dictionary?")
        # A trigger word needs no type, since people vote on that.
        kind = entry.type or (TRIGGER if schema.is_events else "")
        if not any(map(str.isalpha, name)):
            dropped["dictionary rows with no name"] += 1
        elif not kind:
            dropped["dictionary rows with no type"] += 1
        elif kind not in types:
            dropped[f"dictionary rows of the type {kind!r}, which the schema lacks"] += 1
        elif wanted not in (None, types[kind]) and not (schema.is_events and wanted == TRIGGER):
            dropped[f"dictionary rows of another type than {given.type}"] += 1
        else:
            kind = TRIGGER if schema.is_events else types[kind]
            usable.append(Naming(name, kind, written))
            for alias, spelling in others:
                if any(map(str.isalpha, alias)):
                    usable.append(Naming(alias, kind, spelling, alias_of=name))
    if not usable:
        cause = f"this holds no name of the type {wanted or ' or '.join(all_types)}"
        raise input_error(given.source, None, cause if wanted else f"{cause}; {own_types}")
    return usable


def _folded_and_written(cells: list[str]) -> list[tuple[str, str]]:
    """Each name in the form in which it is compared, and in the form in which it is shown."""
    written = tidy_cells([without_markup(c) if "<" in c or "&" in c else c for c in cells])
    folded = fold("\n".join(written)).split("\n")
    return [(close_gaps(name.strip()), text) for name, text in zip(folded, written, strict=False)]


def _ways_to_write_types(schema: Schema) -> dict[str, str]:
    """Each type by its name and by its Chinese and English wording, all folded."""
    wordings = schema.types
    if schema.is_events:
        events = schema.groups[0].labels
        wordings = {event.name: event.title for event in events if not is_na(event.name, event)}
    ways = {
        spelling: kind
        for kind, wording in wordings.items()
        for spelling in fold_cells([wording.en, wording.zh])
        if spelling
    }
    ways |= dict(zip(fold_cells(list(wordings)), wordings, strict=True))
    return {TRIGGER: TRIGGER} | ways if schema.is_events else ways
