"""Finding the article in a page of unknown layout, and turning elements into lines of text."""

import re
import warnings
from collections import Counter
from collections.abc import Callable

from lxml import etree
from lxml.html import Element, HtmlElement, HTMLParser

_CLEAR_MAJORITY = 0.8
_MOSTLY_LINKS = 0.6
_SMALL_PRINT = 200

_BLOCKS = frozenset(
    "p br hr div h1 h2 h3 h4 h5 h6 ul ol dl li dt dd table tr main section article "  # noqa: SIM905
    "blockquote pre center figcaption form body".split()
)
_CELLS = ("td", "th")
_NEVER_TEXT = ("head", "style", "svg", "script", "select", "template")
_FURNITURE = ("nav", "footer", "aside", "button", "textarea", "noscript", "iframe")
_HIDDEN = re.compile(r"display\s*:\s*none")
_SPACE = re.compile(r"[ \t\r\n\f\xa0]+")
_PUNCTUATED = re.compile(r"[，。！？；]|\w[.,](?:\s|$)")
_LONG_TEXTS = etree.XPath("//text()[string-length(normalize-space()) > 12]")


def parse(html: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    tree = etree.fromstring(html.encode(errors="replace"), parser)
    return Element("html") if tree is None else tree


def main_text(tree: HtmlElement) -> str:
    """The article. The tree is pruned on the way.

    Most pages keep nearly all of their prose in one element, which is quick to find. The rest go
    to trafilatura.
    """
    etree.strip_elements(tree, *_NEVER_TEXT, with_tail=False)
    if containers := _article(tree):
        return "\n".join(text_of(container, _is_clutter) for container in containers)

    with warnings.catch_warnings(action="ignore"):  # It looks for SOCKS support, which is unused.
        import trafilatura
    try:
        return trafilatura.extract(tree, include_comments=False, favor_precision=True) or ""
    except RecursionError:
        return ""


def text_of(root: HtmlElement, leave_out: Callable[[HtmlElement], bool] = lambda _: False) -> str:
    """The text with a line for each block, and no break at a link or a bold word."""
    lines: list[list[str]] = [[]]
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            lines.append([])
        elif element.tag in _CELLS:
            lines[-1].append(" ")
        if event == "end":
            lines[-1].append(element.tail or "" if element is not root else "")
        elif element.tag in _NEVER_TEXT or (element is not root and leave_out(element)):
            walk.skip_subtree()
        else:
            lines[-1].append(element.text or "")
    return "\n".join(_SPACE.sub(" ", "".join(line)) for line in lines)


def _article(tree: HtmlElement) -> list[HtmlElement]:
    """The element with the most prose and its like siblings, if they hold a clear majority."""
    prose: Counter[HtmlElement] = Counter()
    for text in filter(_PUNCTUATED.search, _LONG_TEXTS(tree)):
        element = text.getparent().getparent() if text.is_tail else text.getparent()
        around = [] if element is None else [element, *element.iterancestors()]
        if not any(outer.tag == "a" or outer.tag in _FURNITURE for outer in around):
            blocks = (e for e in around if e.tag != "p" and (e.tag in _BLOCKS or e.tag in _CELLS))
            prose[next(blocks, tree)] += len(text.strip())
    if not prose or (best := prose.most_common(1)[0][0]).tag in ("body", "html"):
        return []
    alike = [
        sibling
        for sibling in best.getparent().iterchildren(best.tag)
        if sibling.get("class") == best.get("class") and sibling.get("id") == best.get("id")
        if sibling in prose or best.get("class")
    ]
    inside = sum(prose[element] for sibling in alike for element in sibling.iter())
    # One line of small print must not pass for the article of a page that is all lists or tables.
    if inside < _SMALL_PRINT and _unlinked_length(tree) > 10 * inside:
        return []
    return alike if inside >= _CLEAR_MAJORITY * prose.total() else []


def _is_clutter(element: HtmlElement) -> bool:
    if element.tag in _FURNITURE or _HIDDEN.search(element.get("style", "")):
        return True
    if element.tag not in _BLOCKS or element.find(".//a") is None:
        return False
    text = "".join(element.text_content().split())
    linked = len(text) - _unlinked_length(element)
    return linked > _MOSTLY_LINKS * len(text) and not text.endswith(("。", "."))


def _unlinked_length(element: HtmlElement) -> int:
    whole, *links = (len("".join(e.text_content().split())) for e in (element, *element.iter("a")))
    return whole - sum(links)
