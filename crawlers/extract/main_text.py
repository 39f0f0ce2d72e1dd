"""Finding the article in a page of unknown layout.

There are three kinds of evidence: which element holds the most prose, what follows the headline,
and what trafilatura selects. Where they disagree the text of each is kept, because stray small
print does less harm than a lost article. Paragraphs are referred to by their numbers.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import count, takewhile
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement

from tinyrel.crawlers.extract.markup import free_trapped_text
from tinyrel.crawlers.extract.paragraphs import NEVER_TEXT, Paragraph, paragraphs_of, squeezed
from tinyrel.text import CLOSERS, STOPS

ONLY_SMALL_PRINT = "pages whose text looks like small print alone"
MUCH_LEFT_OUT = "pages where most of the prose was left out"

_CLEAR_MAJORITY = 0.8
_MOSTLY_LINKS = 0.6
_MARGINAL_WEIGHT = 0.2
# Lengths in characters.
_SHORTEST_PROSE = 12
_SHORTEST_HEADLINE = 4
_SHORTEST_ARTICLE = 25
_LONGEST_LABEL = 50
_LONGEST_SMALL_PRINT = 200
_MATCHED_END = 20
# trafilatura takes minutes on pages with many more than this.
_MOST_PARAGRAPHS = 5000

_PUNCTUATED = re.compile(r"[，。！？；]|\w[.,](?:\s|$)")
_ENDS_A_SENTENCE = re.compile(rf"[{STOPS}.][{CLOSERS}]*$")
_TRAILS_OFF = re.compile(r"(?:\.\.\.|…).{0,8}$")
_MARGINAL_NAME = re.compile(
    "comment(?!ary)|reply|copyright|foot(?!ball|note)|statement|disclaim|recommend|relate|sidebar"
    "|share|login",
    re.IGNORECASE,
)
_LEGAL_NOTICE = re.compile(
    r"^\W*(?:免责|免責|特别|版权|郑重)?[声聲]明\s*[:：】\]]|版[权權]所有|ICP[备证]"
    r"|[请請]勿[转轉][载載]|[转轉][载載][请請]|^\W*disclaimer|all rights reserved",
    re.IGNORECASE,
)


class MainText(NamedTuple):
    text: str
    doubt: str | None = None
    """Why a person should look at the page."""


def main_text(tree: HtmlElement, title: str) -> MainText:
    """The article. The tree is changed on the way."""
    free_trapped_text(tree)
    etree.strip_elements(tree, *NEVER_TEXT, with_tail=False)
    page = _Layout(paragraphs_of(tree), title)
    core = page.heaviest_passage()
    chosen = set(core)
    if not page.is_clearly_the_article(core):
        chosen = page.selected_by_trafilatura(tree)
        if page.sentences:
            chosen -= page.legal_notices - core
        is_missed = page.weight(chosen & core) < _CLEAR_MAJORITY * page.weight(core)
        if not chosen or (is_missed and not page.is_margin_of(core, chosen)):
            chosen |= core
    chosen |= page.prose_under_the_headline(chosen)
    chosen = _widened(chosen, page.sentences)
    text = "\n".join(page.paragraphs[number].text for number in sorted(chosen))
    if page.is_marginal(chosen):
        return MainText(text, ONLY_SMALL_PRINT)
    if page.weight(chosen) < page.weight(page.prose) / 2:
        return MainText(text, MUCH_LEFT_OUT)
    return MainText(text)


class _Layout:
    def __init__(self, paragraphs: list[Paragraph], title: str) -> None:
        self.paragraphs = paragraphs
        self.prose = {
            number: paragraph.length - paragraph.linked_length
            for number, paragraph in enumerate(paragraphs)
            if _is_prose(paragraph)
        }
        """The length of each paragraph that is made of sentences, less its links."""
        self._headline = _find_headline(paragraphs, squeezed(title))
        self.legal_notices = {n for n in self.prose if _LEGAL_NOTICE.search(paragraphs[n].text)}
        teasers = {n for n in self.prose if paragraphs[n].text.endswith(("...", "…"))}
        self._marginal = self._marked_as_marginal() | self.legal_notices | teasers
        self.sentences = {
            number
            for number in self.prose.keys() - self._marginal
            if _reads_as_article(paragraphs[number])
        }
        """The prose that could be a part of the article."""

    def weight(self, numbers: Iterable[int]) -> float:
        """How much prose these paragraphs hold. Comments and small print count for little."""
        return sum(
            self.prose.get(number, 0) * (_MARGINAL_WEIGHT if number in self._marginal else 1)
            for number in numbers
        )

    def is_marginal(self, numbers: set[int]) -> bool:
        prose = numbers & self.prose.keys()
        return bool(prose) and prose <= self._marginal

    def is_margin_of(self, core: set[int], article: set[int]) -> bool:
        """Whether markup and place agree: the core is above the headline or after the article."""
        sentences = article & self.sentences
        if not sentences or not self.is_marginal(core):
            return False
        return not (self._headline or 0) <= min(core) < min(sentences)

    def heaviest_passage(self) -> set[int]:
        """The content of the box, or the run of like boxes, that has the most prose."""
        kinds: dict[tuple[object, ...], float] = defaultdict(float)
        for number in self.prose:
            kinds[_kind(self.paragraphs[number].box)] += self.weight([number])
        if not kinds:
            return set()
        heaviest = max(kinds, key=kinds.__getitem__)
        with_prose = {self.paragraphs[number].box for number in self.prose}
        first = next(box for box in with_prose if _kind(box) == heaviest)
        siblings = [first, *first.itersiblings(), *first.itersiblings(preceding=True)]
        boxes = {
            box
            for box in siblings
            if _kind(box) == heaviest and (box in with_prose or box.get("class"))
        }
        nested = {element for box in boxes for element in box.iterdescendants()}
        inside = {
            number
            for number, paragraph in enumerate(self.paragraphs)
            if paragraph.box in boxes or paragraph.box in nested
            if paragraph.furniture not in nested and not _is_link(paragraph)
        }
        between = range(min(inside, default=0), max(inside, default=0))
        return inside | self.sentences.intersection(between)

    def is_clearly_the_article(self, core: set[int]) -> bool:
        if self.is_marginal(core) or not core:
            return False
        if any(self.paragraphs[number].box.tag == "body" for number in core):
            return False  # The whole page is no article.
        # One sentence must not pass for the article of a page that is all lists or tables.
        length = sum(self.prose.get(number, 0) for number in core)
        unlinked = sum(paragraph.length - paragraph.linked_length for paragraph in self.paragraphs)
        if length < _LONGEST_SMALL_PRINT and unlinked > 10 * length:
            return False
        return self.weight(core) >= _CLEAR_MAJORITY * self.weight(self.prose)

    def selected_by_trafilatura(self, tree: HtmlElement) -> set[int]:
        if len(self.paragraphs) > _MOST_PARAGRAPHS:
            return {n for n, paragraph in enumerate(self.paragraphs) if not _is_link(paragraph)}
        with warnings.catch_warnings(action="ignore"):  # It looks for SOCKS, which is unused.
            import trafilatura

        selected = _letters(trafilatura.extract(tree, include_comments=False) or "")
        # Either end is enough, since trafilatura may have dropped a part of the paragraph.
        found = [
            number
            for number, paragraph in enumerate(self.paragraphs)
            if (letters := _letters(paragraph.text)) and not _is_link(paragraph)
            if letters[:_MATCHED_END] in selected or letters[-_MATCHED_END:] in selected
        ]
        # A word or two can match by chance, so they count only near longer paragraphs.
        longer = [n for n in found if self.paragraphs[n].length >= _SHORTEST_PROSE] or found
        return _widened({n for n in found if longer[0] <= n <= longer[-1]}, set(found))

    def prose_under_the_headline(self, chosen: set[int]) -> set[int]:
        """The sentences between the headline and the first chosen prose after it.

        They are a summary, or a short article that was outweighed by what follows it.
        """
        if self._headline is None:
            return set()
        after = (number for number in self.prose if number > self._headline and number in chosen)
        end = next(after, len(self.paragraphs))
        passed_over = {number for number in self.sentences if self._headline < number < end}
        return passed_over if self.weight(passed_over) >= _SHORTEST_ARTICLE else set()

    def _marked_as_marginal(self) -> set[int]:
        """The prose that the markup shows to be comments, notices and the like."""
        around_headline = set()
        if self._headline is not None:
            box = self.paragraphs[self._headline].box
            around_headline = {box, *box.iterancestors()}

        @cache
        def is_named_marginal(element: HtmlElement | None) -> bool:
            # An element around the headline wraps the page, even if it is called "with-sidebar".
            if element is None or element.tag == "body" or element in around_headline:
                return False
            names = f"{element.get('class', '')} {element.get('id', '')}"
            return bool(_MARGINAL_NAME.search(names)) or is_named_marginal(element.getparent())

        return {
            number
            for number in self.prose
            if (paragraph := self.paragraphs[number]).furniture not in (None, *around_headline)
            or is_named_marginal(paragraph.box)
        }


def _find_headline(paragraphs: list[Paragraph], title: str) -> int | None:
    """The longest paragraph that the page's title repeats, or else the only <h1>."""
    in_title = [
        number
        for number, paragraph in enumerate(paragraphs)
        if _SHORTEST_HEADLINE <= paragraph.length <= len(title)
        and squeezed(paragraph.text) in title
    ]
    if in_title:
        return max(in_title, key=lambda n: (paragraphs[n].length, paragraphs[n].is_main_heading))
    headings = [number for number, paragraph in enumerate(paragraphs) if paragraph.is_main_heading]
    return headings[0] if len(headings) == 1 else None


def _widened(numbers: set[int], allowed: set[int]) -> set[int]:
    """The numbers, and each unbroken run of `allowed` ones that is next to one of them."""
    passed_over = allowed - numbers
    widened = set(numbers)
    for number in numbers:
        widened.update(takewhile(passed_over.__contains__, count(number - 1, -1)))
        widened.update(takewhile(passed_over.__contains__, count(number + 1)))
    return widened


def _kind(box: HtmlElement) -> tuple[object, ...]:
    """Siblings of one kind are parts of one text."""
    return box.getparent(), box.tag, box.get("class"), box.get("id")


def _is_link(paragraph: Paragraph) -> bool:
    is_mostly_links = paragraph.linked_length > _MOSTLY_LINKS * paragraph.length
    return is_mostly_links and not paragraph.text.endswith(("。", "."))


def _is_prose(paragraph: Paragraph) -> bool:
    is_long = paragraph.length - paragraph.linked_length >= _SHORTEST_PROSE
    return is_long and not _is_link(paragraph) and bool(_PUNCTUATED.search(paragraph.text))


def _reads_as_article(paragraph: Paragraph) -> bool:
    """A teaser trails off, and a label or a byline is short and comes to no stop."""
    if _TRAILS_OFF.search(paragraph.text):
        return False
    return paragraph.length > _LONGEST_LABEL or bool(_ENDS_A_SENTENCE.search(paragraph.text))


def _letters(text: str) -> str:
    """Text without the spaces and marks by which trafilatura lays out lists and tables."""
    return re.sub(r"[\s|*-]+", "", text)
