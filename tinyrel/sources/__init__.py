"""Named datasets, files and folders, read as instances."""

from tinyrel.sources.splits import (
    Source,
    Splits,
    StandIns,
    collector_paused,
    load_source,
    source_path,
)

__all__ = ["Source", "Splits", "StandIns", "collector_paused", "load_source", "source_path"]
