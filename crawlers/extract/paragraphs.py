"""A tree to its paragraphs: one for each block, with no break at a link or a bold word."""

import re
from dataclasses import dataclass

from lxml import etree
from lxml.html import HtmlElement

NEVER_TEXT = ("head", "title", "style", "svg", "script", "select", "template")

_FURNITURE = frozenset(["nav", "footer", "aside", "noscript"])
_CONTROLS = frozenset(["button", "textarea", "iframe"])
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
    paragraphs = []
    pieces: list[str] = []
    linked: list[str] = []
    # Each stack holds the open elements of its kind, the innermost last.
    boxes = [root]
    links: list[HtmlElement] = []
    headings: list[HtmlElement] = []
    furniture: list[HtmlElement | None] = [None]
    box = root

    def add(text: str | None) -> None:
        nonlocal box
        if text and (pieces or not text.isspace()):
            if not text.isspace():
                box = boxes[-1]
            pieces.append(text)
            if links:
                linked.append(text)

    def end_paragraph() -> None:
        if pieces:
            text = _SPACE.sub(" ", "".join(pieces)).strip()
            lengths = len(squeezed(text)), len(squeezed("".join(linked)))
            paragraphs.append(Paragraph(text, *lengths, box, furniture[-1], bool(headings)))
            pieces.clear()
            linked.clear()

    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag = element.tag
        if tag in _BLOCKS or element is furniture[-1]:
            end_paragraph()
        if event == "end":
            for stack in (boxes, links, headings, furniture):
                if stack and stack[-1] is element:
                    stack.pop()
            if element is not root:
                add(element.tail)
            continue
        is_hidden = _HIDDEN.search(element.get("style", "")) is not None
        is_pop_up = is_hidden and tag not in _BLOCKS and element.find(".//p") is None
        if tag in NEVER_TEXT or tag in _CONTROLS or is_pop_up:
            walk.skip_subtree()
            continue
        if is_hidden or tag in _FURNITURE:
            end_paragraph()
            furniture.append(element)
        if tag in _BOXES:
            boxes.append(element)
        elif tag in _CELLS:
            boxes.append(element)
            add(" ")
        elif tag == "a":
            links.append(element)
        elif tag == "h1":
            headings.append(element)
        add(element.text)
    end_paragraph()
    return paragraphs
