"""A tree to its paragraphs: one for each block, with no break at a link or a bold word."""

import re
from dataclasses import dataclass

from lxml.html import HtmlElement

NEVER_TEXT = ("head", "title", "style", "svg", "script", "select", "template")

_FURNITURE = frozenset(["nav", "footer", "aside", "noscript"])
_SKIPPED = frozenset([*NEVER_TEXT, "button", "textarea", "iframe"])
_CELLS = frozenset(["td", "th"])
_BOXES = _FURNITURE | frozenset(
    "div ul ol dl li dt dd table tr main section article header "  # noqa: SIM905
    "blockquote pre center figcaption form body".split()
)
_BLOCKS = _BOXES | {"p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}

_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f\xa0]+")


@dataclass
class Paragraph:
    text: str
    length: int
    """Lengths leave out white space."""
    linked_length: int
    box: HtmlElement
    """The nearest element around it that can hold paragraphs, such as a <div> or a cell."""
    furniture: HtmlElement | None
    """The nearest element around it that is hidden, or is a <nav>, a <footer> or the like."""
    is_main_heading: bool


def squeezed(text: str) -> str:
    return "".join(text.split())


def paragraphs_of(root: HtmlElement) -> list[Paragraph]:
    reader = _Reader()
    reader.read(root, root, None, in_link=False)
    reader.end_paragraph()
    return reader.paragraphs


class _Reader:
    def __init__(self) -> None:
        self.paragraphs: list[Paragraph] = []
        self._pieces: list[str] = []
        self._linked_length = 0
        self._place: tuple[HtmlElement, HtmlElement | None] = (None, None)

    def read(
        self, element: HtmlElement, box: HtmlElement, furniture: HtmlElement | None, in_link: bool
    ) -> None:
        """Take an element's text. It recurses, as `markup.parse` limits a tree's depth."""
        tag = element.tag
        if tag in _SKIPPED:
            return
        is_block = tag in _BLOCKS
        style = element.get("style")
        if tag in _FURNITURE or (style and _HIDDEN.search(style)):
            if not is_block and element.find(".//p") is None:
                return  # This is a pop-up within a sentence.
            furniture, is_block = element, True
        if is_block:
            self.end_paragraph()
        if tag in _BOXES:
            box = element
        elif tag in _CELLS:
            box = element
            self._add(" ", box, furniture, in_link)
        elif tag == "a":
            in_link = True
        if text := element.text:
            self._add(text, box, furniture, in_link)
        for child in element:
            self.read(child, box, furniture, in_link)
            if text := child.tail:
                self._add(text, box, furniture, in_link)
        if is_block and self._pieces:
            self.end_paragraph(is_main_heading=tag == "h1")

    def _add(
        self, text: str, box: HtmlElement, furniture: HtmlElement | None, in_link: bool
    ) -> None:
        if not text.isspace():
            self._pieces.append(text)
            self._place = box, furniture
            if in_link:
                self._linked_length += len(squeezed(text))
        elif self._pieces:
            self._pieces.append(text)

    def end_paragraph(self, *, is_main_heading: bool = False) -> None:
        if self._pieces:
            text = _SPACE.sub(" ", "".join(self._pieces)).strip()
            lengths = len(squeezed(text)), self._linked_length
            self.paragraphs.append(Paragraph(text, *lengths, *self._place, is_main_heading))
            self._pieces, self._linked_length = [], 0
