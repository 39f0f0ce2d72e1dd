"""HTML to a tree that holds all the text that a browser would show."""

import re
from collections.abc import Mapping

from lxml import etree
from lxml.html import Element, HtmlElement, HTMLParser

# libxml2 stops at a depth of 256, and trafilatura's recursion fails not far beyond.
_DEEPEST = 200
# For each end tag, libxml2 may search through all the open tags. This many steps take seconds.
_MOST_STEPS = 10**9
_LONGEST_LINK = 300

_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"[a-z][a-z\d-]*")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class TooDeep(Exception):
    """A page has so many unclosed tags that parsing it could take minutes."""


def without_page_end(html: str) -> str:
    """Browsers read on after a stray </body> or </html>, where libxml2 stops."""
    return _END_OF_PAGE.sub("", html)


def parse(html: str) -> HtmlElement:
    content = without_page_end(html).encode(errors="replace")
    parser = HTMLParser(encoding="utf-8", remove_comments=True)
    tree = etree.fromstring(content, parser)
    if parser.error_log.filter_from_fatals():
        builder = _ShallowTree(most_open=_MOST_STEPS // (content.count(b"</") + 1))
        tree = etree.fromstring(
            content, HTMLParser(encoding="utf-8", huge_tree=True, target=builder)
        )
    return Element("html") if tree is None else tree


def free_trapped_text(tree: HtmlElement) -> None:
    """Turn into plain elements those that hold the page's paragraphs only through bad markup."""
    for element in tree.iter("head", "select", "svg", "button"):
        if element.find(".//p") is not None or element.find(".//br") is not None:
            element.tag = "div"
    for link in tree.iter("a"):
        is_bookmark = link.get("name") and not link.get("href")
        if is_bookmark or (len(link) and len("".join(link.text_content().split())) > _LONGEST_LINK):
            link.tag = "span"
    # Some sites send the article as markup in a text box, for a script to put in place.
    for box in tree.xpath("//textarea[contains(., '</p>')]"):
        inner, box.text = parse(box.text or ""), None
        box.extend(inner.xpath("body/*"))
        box.tag = "aside"


class _ShallowTree:
    """A parser target that builds a tree of limited depth: deeper elements become siblings."""

    def __init__(self, most_open: int) -> None:
        self._most_open = most_open
        self._builder = etree.TreeBuilder(parser=HTMLParser())
        self._depth = 0
        self._open: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > self._most_open:
            raise TooDeep
        if len(self._open) == _DEEPEST:
            self._builder.end(self._open.pop())
        # lxml's builder refuses some names and characters that its parser lets through.
        self._open.append(tag if _PLAIN_NAME.fullmatch(tag) else "span")
        plain = {
            name: _CONTROL.sub(" ", value)
            for name, value in attributes.items()
            if _PLAIN_NAME.fullmatch(name)
        }
        self._builder.start(self._open[-1], plain)

    def end(self, _: str) -> None:
        self._depth -= 1
        if len(self._open) > min(self._depth, _DEEPEST - 1):
            self._builder.end(self._open.pop())

    def data(self, text: str) -> None:
        if self._open:
            self._builder.data(_CONTROL.sub(" ", text))

    def close(self) -> HtmlElement:
        while self._open:
            self._builder.end(self._open.pop())
        return self._builder.close()
