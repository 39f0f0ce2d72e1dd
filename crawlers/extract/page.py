"""One page's bytes to its text, names and links."""

import codecs
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bs4 import BeautifulSoup, UnicodeDammit
from bs4.dammit import EncodingDetector

from tinyrel.crawlers.extract.main_text import main_text, parse, text_of
from tinyrel.crawlers.extract.profile import NameRule, PageRule, Profile
from tinyrel.crawlers.extract.urls import canonical
from tinyrel.io.reading import MEGABYTE

MAX_PAGE_BYTES = 10 * MEGABYTE

# Browsers read these labels as the wider encodings, and pages rely on it.
_WIDER = {"gb2312": "gb18030", "gbk": "gb18030", "iso8859-1": "cp1252", "ascii": "utf-8"}
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")


@dataclass
class Extraction:
    title: str = ""
    text: str = ""
    names: list[tuple[str, str]] = field(default_factory=list)
    """Each with its type."""
    selectors: dict[str, bool] = field(default_factory=dict)
    """Whether each selector that was meant for this page found anything."""


class Page:
    def __init__(self, content: bytes, url: str | None = None, charset: str | None = None) -> None:
        """`charset` is the one in the reply's header."""
        self._html, self._encoding = decode(content, charset)
        self._tree = parse(self._html)
        self._fetched_from = url

    @cached_property
    def url(self) -> str | None:
        """Where the page was fetched or, for a saved one, where it says that it is from."""
        if self._fetched_from:
            return self._fetched_from
        claims = _SAVED_FROM.findall(self._html[:1000]) + self._tree.xpath(
            "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"
        )
        return next(filter(None, map(canonical, claims)), None)

    @cached_property
    def _soup(self) -> BeautifulSoup:
        with warnings.catch_warnings(action="ignore"):  # It warns of pages that look like XML.
            return BeautifulSoup(self._html, "lxml")

    def links(self, profile: Profile) -> list[str]:
        """The addresses that the profile wants from this page, a pager's first."""
        pager = self._soup.select(profile.pagination) if profile.pagination else []
        paged = [str(a["href"]) for tag in pager for a in (tag, *tag("a")) if a.has_attr("href")]
        linked = self._tree.xpath("//a/@href | //area/@href | //frame/@src", smart_strings=False)
        return [
            *filter(profile.permits, self._absolute(paged)),
            *filter(profile.follows, self._absolute(linked)),
        ]

    def _absolute(self, links: list[str]) -> Iterator[str]:
        url = self.url or ""
        base = canonical(self._tree.xpath("string(//base/@href)"), url) or url
        encoding = "utf-8" if self._encoding.startswith("utf") else self._encoding
        return filter(None, (canonical(link, base, encoding) for link in dict.fromkeys(links)))

    def extract(self, profile: Profile | None = None) -> Extraction:
        """Apply the rules for this page's address or, if that is unknown, all of them.

        Call it last: it prunes the page.
        """
        title = self._tree.xpath("string(//title)") or self._tree.xpath("string(//h1)")
        found = Extraction(" ".join(title.split()))
        if profile and profile.pagination:
            pager = self._soup.select_one(profile.pagination)
            found.selectors[f"pagination = {profile.pagination!r}"] = pager is not None
        for names in profile.names if profile else ():
            if not self.url or names.url.search(self.url):
                listed = [(name, names.type) for name in self._names(names)]
                found.names += listed
                found.selectors[f"select = {names.select!r} ({names.type})"] = bool(listed)
        for rule in profile.pages if profile else (PageRule(),):
            if not self.url or rule.url.search(self.url):
                found.text = self._body(rule)
                if rule.body:
                    found.selectors[f"body = {rule.body!r}"] = bool(found.text)
                if found.text:
                    break
        return found

    def _names(self, rule: NameRule) -> Iterator[str]:
        for tag in self._soup.select(rule.select):
            text = str(tag.get(rule.attribute or "") or tag.get_text())
            for part in rule.split.split(text) if rule.split else [text]:
                name = " ".join((part or "").split())
                if name and not name.endswith(("...", "…")):
                    yield name

    def _body(self, rule: PageRule) -> str:
        for tag in self._soup.select(rule.remove) if rule.remove else ():
            tag.extract()
        if rule.body:
            tags = self._soup.select(rule.body)
            chosen = set(map(id, tags))
            outermost = (tag for tag in tags if chosen.isdisjoint(map(id, tag.parents)))
            text = "\n".join(text_of(parse(str(tag))) for tag in outermost)
        else:
            text = main_text(parse(str(self._soup)) if rule.remove else self._tree)
        if rule.stop_at and (boilerplate := rule.stop_at.search(text)):
            text = text[: boilerplate.start()]
        return "\n".join(filter(None, map(str.strip, text.split("\n"))))


def decode(content: bytes, charset: str | None = None) -> tuple[str, str]:
    """The text and its encoding. UTF-8 goes before the labels, which are often wrong."""
    labels = [EncodingDetector.find_declared_encoding(content, is_html=True), charset]
    declared = [codec for label in labels if (codec := _codec(label))]
    likely = ["utf-8", *declared, "gb18030"]
    page = UnicodeDammit(content, user_encodings=likely, is_html=True)
    if declared and page.original_encoding not in [*likely, "utf-16le", "utf-16be"]:
        # One character cut in half, as in a shortened teaser, must not garble the rest.
        return content.decode(declared[0], "replace"), declared[0]
    return page.unicode_markup or "", _codec(page.original_encoding) or "utf-8"


def _codec(label: str | None) -> str | None:
    try:
        "".encode(label or "unknown")
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(label or "").name
    return _WIDER.get(name, name)
