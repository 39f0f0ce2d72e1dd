"""Few-shot relation data, from web pages to a published, benchmarked dataset."""

__version__ = "0.1.0"
