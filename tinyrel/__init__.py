"""Few-shot relation data, from web pages to a published, benchmarked dataset."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tinyrel.publish.loading import load_dataset

__version__ = "0.1.0"
__all__ = ["load_dataset"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import tinyrel` and every command start at once.
    if name == "load_dataset":
        from tinyrel.publish.loading import load_dataset

        return load_dataset
    raise AttributeError(f"module 'tinyrel' has no attribute {name!r}")
