"""Putting users' text into Markdown."""

import re


def as_markdown(value: object) -> str:
    """Users' text on one line, kept from being read as Markdown or HTML."""
    return re.sub(r"([\\`*\[\]<>|~&$]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(str(value).split()))
