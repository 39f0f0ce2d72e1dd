"""The folder for what can be fetched or computed again."""

import os
from pathlib import Path


def cache_dir() -> Path:
    """Where downloads and encoder features are kept."""
    return Path(os.environ.get("TINYREL_CACHE") or Path.home() / ".cache" / "tinyrel")
