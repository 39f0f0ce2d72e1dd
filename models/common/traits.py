"""A model's sources, and what it must know of them."""

from collections.abc import Mapping, Sequence
from typing import Any

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.parts import DataTraits
from tinyrel.sources import Data, Source
from tinyrel.text import is_unspaced

_SENTENCES_LOOKED_AT = 500


def several_sources(given: Any) -> list[Data]:
    """From none, one source or a list of sources. One dataset in memory is a list too, of rows."""
    if given is None:
        return []
    is_list = isinstance(given, list | tuple)
    holds_rows = is_list and any(isinstance(item, Instance | Mapping) for item in given[:1])
    return list(given) if is_list and not holds_rows else [given]


def traits_of(sources: Sequence[Source]) -> DataTraits:
    """The first source's language, and its kind, which the others must share."""
    events = sources[0].instances[0].trigger is not None
    for source in sources:
        if any((instance.trigger is not None) != events for instance in source.instances):
            raise TinyrelError(f"{source.name}: relations and events cannot be mixed in one run")
    return DataTraits(chinese=is_chinese(sources[0].instances), events=events)


def is_chinese(instances: Sequence[Instance]) -> bool:
    """Whether most of the sentences are largely in Chinese characters."""
    texts = [instance.text for instance in instances[:: len(instances) // _SENTENCES_LOOKED_AT + 1]]
    return sum(map(is_unspaced, texts)) > len(texts) / 2
