"""Which mentions name one entity, and what that entity is called."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tinyrel.instance import Instance

# White space, soft hyphens and characters of no width.
_INVISIBLE = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")


class Entity(NamedTuple):
    name: str
    aliases: tuple[str, ...]


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """Equal for names that differ only in case, width or spacing."""
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", name).casefold())


def entity_keys(row: Instance) -> list[str]:
    """For each mention, the key of its dictionary's name, or else of its own text."""
    return [
        name_key(row.text_field(f"{role}_name") or span.text) for role, span in row.spans.items()
    ]


def entities_of(rows: Iterable[Instance]) -> dict[str, Entity]:
    """By key. An entity goes by its dictionary's name, or else by its commonest spelling."""
    mentions = Counter(
        (span.text, row.text_field(f"{role}_name"))
        for row in rows
        for role, span in row.spans.items()
    )
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    dictionary_names: dict[str, Counter[str]] = defaultdict(Counter)
    for (text, dictionary_name), count in mentions.items():
        key = name_key(dictionary_name or text)
        spellings[key][" ".join(text.split())] += count
        if dictionary_name:
            dictionary_names[key][dictionary_name] += count
    entities = {}
    for key, counts in spellings.items():
        name = _commonest_first(dictionary_names.get(key, counts))[0]
        aliases = tuple(spelling for spelling in _commonest_first(counts) if spelling != name)
        entities[key] = Entity(name, aliases)
    return entities


def _commonest_first(counts: Counter[str]) -> list[str]:
    """Ties go by the alphabet, so that the order of the rows does not matter."""
    return sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
