"""Named datasets, files, folders and data in memory, read as instances."""

from tinyrel.sources.memory import Data
from tinyrel.sources.source import Source
from tinyrel.sources.splits import (
    Splits,
    StandIns,
    as_instances,
    load_source,
    source_path,
)

__all__ = [
    "Data",
    "Source",
    "Splits",
    "StandIns",
    "as_instances",
    "load_source",
    "source_path",
]
