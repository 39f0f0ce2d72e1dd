"""Pages' extractions to a corpus and a dictionary, with an account of what was left out."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from tinyrel.crawlers.extract.page import Extraction
from tinyrel.crawlers.report import count_lines
from tinyrel.io.tables import write_table
from tinyrel.io.writing import write_json_lines

Extracted = tuple[str, str | None, Extraction]
"""A page's id, its address, and what it gave."""


class Harvest:
    def __init__(self) -> None:
        self.documents = 0
        self.names: dict[tuple[str, str], str | None] = {}
        """Each name and type, with the first page that lists it."""
        self.dropped: Counter[str] = Counter()
        self._tried: Counter[str] = Counter()
        self._missed: Counter[str] = Counter()
        self._first_miss: dict[str, str] = {}

    def write_corpus(self, path: Path, pages: Iterable[Extracted], *, distinct: bool) -> None:
        write_json_lines(path, self._documents(pages, distinct))

    def write_dictionary(self, path: Path) -> None:
        rows = ((name, kind, url) for (name, kind), url in self.names.items())
        write_table(path, ["name", "type", "url"], sorted(rows, key=lambda row: (row[1], row[0])))

    @property
    def warnings(self) -> list[str]:
        """Selectors that found nothing. A pager is only missed if no page has one."""
        return [
            f"The selector {selector} matched nothing on {missed:,} of {self._tried[selector]:,} "
            f"pages, such as {self._first_miss[selector]}"
            for selector, missed in self._missed.items()
            if missed == self._tried[selector] or not selector.startswith("pagination")
        ]

    def summary(self) -> str:
        heading = f"{self.documents:,} documents and {len(self.names):,} names."
        return "\n".join([heading, *count_lines("No document from", self.dropped), *self.warnings])

    def _documents(self, pages: Iterable[Extracted], distinct: bool) -> Iterator[dict[str, object]]:
        seen = set()
        for name, url, found in pages:
            for entry in found.names:
                self.names.setdefault((entry[0], entry[1]), url)
            for selector, matched in found.selectors.items():
                self._tried[selector] += 1
                if not matched:
                    self._missed[selector] += 1
                    self._first_miss.setdefault(selector, url or name)
            digest = hashlib.blake2b(found.text.encode(), digest_size=16).digest()
            if not found.text:
                self.dropped["pages with names only" if found.names else "pages with no text"] += 1
            elif distinct and digest in seen:
                self.dropped["pages with the same text as another"] += 1
            else:
                seen.add(digest)
                self.documents += 1
                yield {"id": name, "text": found.text, "url": url or "", "title": found.title}
