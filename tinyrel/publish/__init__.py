"""The Hugging Face folder, its card and its loader."""

from tinyrel.publish.folder import publish

__all__ = ["publish"]
