"""The manual's pages, read as a Markdown viewer reads them."""

import re
import shlex
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page):
    """Each block of code, as its language and its text. An indented block counts as `sh`."""
    code = (token for token in _tokens(page) if token.type in ("fence", "code_block"))
    return [(token.info or "sh", token.content) for token in code]


def commands(block):
    """The words of each line of a shell block that runs tinyrel or Python."""
    lines = block.replace("\\\n", " ").splitlines()
    ours = (line for line in lines if line.startswith(("tinyrel ", "python ")))
    return [shlex.split(line, comments=True) for line in ours]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [target for target in targets if target]


def anchors(page):
    """The headings, as GitHub spells them in an address."""
    tokens = _tokens(page)
    headings = (tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", text.content.lower()).replace(" ", "-") for text in headings}
