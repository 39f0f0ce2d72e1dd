"""Pages' extractions to documents and names, with an account of what was left out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tinyrel.crawlers.corpus import Document
from tinyrel.crawlers.extract.page import Extraction
from tinyrel.crawlers.report import count_lines
from tinyrel.io.tables import write_table
from tinyrel.io.writing import write_json_lines

Extracted = tuple[str, str | None, Extraction]
"""A page's id, its address, and what it gave."""
Name = tuple[str, str]
"""A name and its type."""

DICTIONARY_COLUMNS = ("name", "type", "url")
ALIAS_OF = "alias of"
"""A further column, in a dictionary that has aliases."""
NO_TEXT = "pages with no text"
NAMES_ONLY = "pages with names only"
SAME_TEXT = "pages with the same text as another"

_MOST_PAGES_NAMED = 10


class Harvest:
    """What a run found. Pages are known by their file's name or, in a crawl, by their address."""

    def __init__(self, *, is_crawl: bool = False) -> None:
        self.documents = 0
        self.names: dict[Name, str | None] = {}
        """Each with the address of the first page that lists it."""
        self._stands_for: dict[Name, set[str]] = defaultdict(set)
        self.left_out: dict[str, list[str]] = defaultdict(list)
        """The pages that gave no document, by reason."""
        self.doubtful: dict[str, list[str]] = defaultdict(list)
        """The pages that a person should look at, by reason."""
        self._is_crawl = is_crawl
        self._selector_uses: Counter[str] = Counter()
        self._selector_misses: dict[str, list[str]] = defaultdict(list)

    def gather(self, pages: Iterable[Extracted]) -> Iterator[Document]:
        """Yield each page's document and take note of the rest. A crawl keeps each text once."""
        seen = set()
        for page_id, url, found in pages:
            page = url if self._is_crawl and url else page_id
            self._note(page, url, found)
            digest = hashlib.blake2b(found.text.encode(), digest_size=16).digest()
            if not found.text:
                reason = found.left_out or (NAMES_ONLY if found.names else NO_TEXT)
                self.left_out[reason].append(page)
            elif self._is_crawl and digest in seen:
                self.left_out[SAME_TEXT].append(page)
            else:
                seen.add(digest)
                self.documents += 1
                yield Document(page_id, found.text, url or "", found.title)

    def _note(self, page: str, url: str | None, found: Extraction) -> None:
        for name, kind in found.names:
            self.names.setdefault((name, kind), url)
        as_aliases = Counter((alias, kind) for alias, kind, _ in found.aliases)
        for name, kind in Counter((name, kind) for name, kind in found.names) - as_aliases:
            self._stands_for[name, kind].add(name)
        for alias, kind, main_name in found.aliases:
            self._stands_for[alias, kind].add(main_name)
        for doubt in found.doubts:
            self.doubtful[doubt].append(page)
        for selector, matched in found.selectors.items():
            self._selector_uses[selector] += 1
            if not matched:
                self._selector_misses[selector].append(page)

    def dictionary_rows(self) -> list[tuple[str, str, str, str]]:
        """Each name, its type, its address, and the name that it is an alias of, if any."""
        rows = []
        for (name, kind), url in self.names.items():
            # A name that has an entry of its own, or is an alias of several, stands for itself.
            main_name, *others = self._stands_for[name, kind]
            rows.append((name, kind, url or "", "" if others or main_name == name else main_name))
        return sorted(rows, key=lambda row: (row[1], row[0]))

    def write_dictionary(self, path: Path) -> None:
        rows = self.dictionary_rows()
        if any(main_name for *_, main_name in rows):
            write_table(path, [*DICTIONARY_COLUMNS, ALIAS_OF], rows)
        else:
            write_table(path, DICTIONARY_COLUMNS, [row[:-1] for row in rows])

    @property
    def warnings(self) -> list[str]:
        """Selectors that found nothing. A pager is only missed if no page has one."""
        return [
            f"The selector {selector} matched nothing on {len(pages):,} of "
            f"{self._selector_uses[selector]:,} pages, such as {pages[0]}"
            for selector, pages in self._selector_misses.items()
            if len(pages) == self._selector_uses[selector] or not selector.startswith("pagination")
        ]

    def problems(self) -> list[str]:
        """Lines that name the pages left out, the doubtful ones and the selectors that missed."""
        return [
            *_page_lines("No document from", self.left_out),
            *_page_lines("Worth a look", self.doubtful),
            *self.warnings,
        ]

    def summary(self) -> str:
        heading = f"{self.documents:,} documents and {len(self.names):,} names."
        return "\n".join([heading, *self.problems()])


def write_documents(path: Path, documents: Iterable[Document], *, keep: bool = True) -> None:
    write_json_lines(path, (document._asdict() for document in documents), keep=keep)


def _page_lines(heading: str, pages_by_reason: Mapping[str, list[str]]) -> list[str]:
    counts: Counter[str] = Counter()
    for reason, pages in pages_by_reason.items():
        named = ", ".join(pages[:_MOST_PAGES_NAMED])
        if len(pages) > _MOST_PAGES_NAMED:
            named += " and more"
        is_expected = reason in (NAMES_ONLY, SAME_TEXT)
        counts[reason if is_expected else f"{reason}: {named}"] = len(pages)
    return count_lines(heading, counts)
