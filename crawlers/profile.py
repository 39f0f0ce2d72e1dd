"""The profile loader under the name that tests/docs/test_examples.py imports."""

from tinyrel.crawlers.extract import load_profile

__all__ = ["load_profile"]
