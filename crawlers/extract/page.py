"""One page's bytes to its text, names and links."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from bs4 import BeautifulSoup, Tag
from w3lib.html import get_meta_refresh

from tinyrel.crawlers.extract.decoding import decode_page
from tinyrel.crawlers.extract.main_text import MainText, main_text
from tinyrel.crawlers.extract.markup import TooDeep, parse, without_page_end
from tinyrel.crawlers.extract.paragraphs import paragraphs_of
from tinyrel.crawlers.extract.profile import NameRule, PageRule, Profile
from tinyrel.crawlers.extract.urls import canonical
from tinyrel.io.reading import MEGABYTE

MAX_PAGE_BYTES = 10 * MEGABYTE

UNCLEAR_ENCODING = (
    "pages whose encoding is wrong or unclear (name it with --encoding, such as gb18030)"
)
TOO_DEEP = "pages with too many unclosed tags to read"
ONLY_REDIRECTS = "pages that only redirect"
LITTLE_TEXT = "large pages with very little text (they may need JavaScript)"
CUT_CHARACTERS = "pages with an unreadable character in their text"

_LONGEST_REDIRECT_NOTICE = 100
_LONGEST_REDIRECT_SECONDS = 10
_LITTLE_TEXT_CHARACTERS = 100
_LARGE_PAGE_CHARACTERS = 10_000
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+)")


@dataclass
class Extraction:
    title: str = ""
    text: str = ""
    names: list[tuple[str, str]] = field(default_factory=list)
    """Each with its type."""
    aliases: list[tuple[str, str, str]] = field(default_factory=list)
    """Those of the names that are aliases: each with its type and its main name."""
    selectors: dict[str, bool] = field(default_factory=dict)
    """Whether each selector that was meant for this page found anything."""
    left_out: str | None = None
    """Why the page's text was not taken."""
    doubts: list[str] = field(default_factory=list)
    """Why a person should look at the page."""


class Page:
    def __init__(
        self,
        content: bytes,
        url: str | None = None,
        charset: str | None = None,
        chosen_encoding: str | None = None,
    ) -> None:
        """`charset` is the one in the reply's header."""
        decoded = decode_page(content, charset, chosen_encoding)
        self._html, self._encoding = decoded.html, decoded.encoding
        self._fault = UNCLEAR_ENCODING if decoded.is_doubtful else None
        self._fetched_from = url
        try:
            self._tree = parse(self._html)
        except TooDeep:
            self._html, self._tree, self._fault = "", parse(""), TOO_DEEP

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
            return BeautifulSoup(without_page_end(self._html), "lxml")

    def meta(self, name: str) -> list[str]:
        """The content of each <meta> tag with this name."""
        tags = self._tree.iter("meta")
        return [tag.get("content", "") for tag in tags if tag.get("name", "").lower() == name]

    def links(self) -> list[str]:
        """The addresses of the frames, and of the links that are not marked nofollow."""
        return self._absolute(
            link.get("src" if link.tag == "frame" else "href")
            for link in self._tree.iter("a", "area", "frame")
            if not _is_nofollow(link.get("rel", ""))
        )

    def pager_links(self, selector: str) -> list[str]:
        pagers = self._soup.select(selector)
        links = (link for pager in pagers for link in (pager, *pager("a")))
        return self._absolute(str(link["href"]) for link in links if link.has_attr("href"))

    def refresh_target(self) -> str | None:
        """Where a meta refresh sends a browser that has no JavaScript, if to another page."""
        return self._refresh(ignore_tags=("script",))[1]

    def _refresh(self, ignore_tags: tuple[str, ...]) -> tuple[float, str | None]:
        kinds = self._tree.xpath("//meta/@http-equiv")
        if not any(kind.strip().lower() == "refresh" for kind in kinds):
            return 0, None
        here = self.url or "http://saved.invalid/"
        seconds, link = get_meta_refresh(self._html, here, self._encoding, ignore_tags)
        target = canonical(link or here)
        return seconds or 0, None if target == here else target

    def _absolute(self, links: Iterable[str | None]) -> list[str]:
        url = self.url or ""
        base = canonical(self._tree.xpath("string(//base/@href)"), url) or url
        # Browsers send queries as UTF-8 from pages in these encodings, some of which Python lacks.
        is_utf8 = self._encoding.startswith(("utf", "replacement", "x-user-defined"))
        encoding = "utf-8" if is_utf8 else self._encoding
        distinct = dict.fromkeys(link for link in links if link is not None)
        return [address for link in distinct if (address := canonical(link, base, encoding))]

    def extract(self, profile: Profile | None = None) -> Extraction:
        """Apply the rules for this page's address or, if that is unknown, all of them.

        Call it last: it prunes the page.
        """
        if self._fault:
            return Extraction(left_out=self._fault)
        title = self._tree.xpath("string(//title)") or self._tree.xpath("string(//h1)")
        found = Extraction(" ".join(title.split()))
        seconds, target = self._refresh(ignore_tags=("script", "noscript"))
        if profile:
            self._find_pager_and_names(profile, found)
        try:
            self._find_text(profile.pages if profile else (PageRule(),), found)
        except TooDeep:
            found.left_out = TOO_DEEP
        redirects = target and seconds <= _LONGEST_REDIRECT_SECONDS
        if redirects and len(found.text) < _LONGEST_REDIRECT_NOTICE:
            found.text, found.left_out, found.doubts = "", ONLY_REDIRECTS, []
        if "\ufffd" in found.text:
            found.doubts.append(CUT_CHARACTERS)
        return found

    def _find_pager_and_names(self, profile: Profile, found: Extraction) -> None:
        if profile.pagination:
            pager = self._soup.select_one(profile.pagination)
            found.selectors[f"pagination = {profile.pagination!r}"] = pager is not None
        rules = [rule for rule in profile.names if not self.url or rule.url.search(self.url)]
        for rule in rules:
            tags = self._soup.select(rule.select)
            listed = [(name, rule.type) for tag in tags for name in _names(tag, rule)]
            found.names += listed
            found.selectors[f"select = {rule.select!r} ({rule.type})"] = bool(listed)
            if rule.aliases:
                main_rules = [r for r in rules if r.type == rule.type and not r.aliases]
                found.aliases += self._aliases(rule, main_rules)

    def _aliases(self, rule: NameRule, main_rules: list[NameRule]) -> list[tuple[str, str, str]]:
        # Tags that read alike are equal to each other, so they are known by their ids.
        main_names = {
            id(tag): next(_names(tag, main_rule), None)
            for main_rule in main_rules
            for tag in self._soup.select(main_rule.select)
        }
        alias_tags = set(map(id, self._soup.select(rule.select)))
        found, main_name = [], None
        for tag in self._soup.find_all(True):
            main_name = main_names.get(id(tag), main_name)
            if main_name and id(tag) in alias_tags:
                found += [(alias, rule.type, main_name) for alias in _names(tag, rule)]
        return found

    def _find_text(self, rules: Iterable[PageRule], found: Extraction) -> None:
        """The first rule that finds text wins."""
        for rule in rules:
            if self.url and not rule.url.search(self.url):
                continue
            text, doubt = self._body(rule, found.title)
            if rule.stop_at and (boilerplate := rule.stop_at.search(text)):
                text = text[: boilerplate.start()].strip()
            if rule.body:
                found.selectors[f"body = {rule.body!r}"] = bool(text)
            if text:
                found.text, found.doubts = text, [doubt] if doubt else []
                return

    def _body(self, rule: PageRule, title: str) -> MainText:
        if rule.remove:
            for tag in self._soup.select(rule.remove):
                tag.extract()
        if rule.body:
            tags = self._soup.select(rule.body)
            chosen = set(map(id, tags))
            outermost = (tag for tag in tags if chosen.isdisjoint(map(id, tag.parents)))
            paragraphs = (each for tag in outermost for each in paragraphs_of(parse(str(tag))))
            return MainText("\n".join(paragraph.text for paragraph in paragraphs))
        article = main_text(parse(str(self._soup)) if rule.remove else self._tree, title)
        if len(article.text) < _LITTLE_TEXT_CHARACTERS and len(self._html) > _LARGE_PAGE_CHARACTERS:
            return MainText(article.text, LITTLE_TEXT)
        return article


def _is_nofollow(rel: str) -> bool:
    return "nofollow" in rel.lower().replace(",", " ").split()


def _names(tag: Tag, rule: NameRule) -> Iterator[str]:
    text = str(tag.get(rule.attribute or "") or tag.get_text())
    for part in rule.split.split(text) if rule.split else [text]:
        name = " ".join((part or "").split())
        if name and not name.endswith(("...", "…")):
            yield name
