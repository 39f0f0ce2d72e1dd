"""Writing a crawl's corpus and dictionary, so that a rerun undoes nobody's edits."""

import hashlib
from pathlib import Path

from tinyrel.crawlers.crawl.store import Store
from tinyrel.crawlers.extract.harvest import (
    ALIAS_OF,
    DICTIONARY_COLUMNS,
    Harvest,
    Name,
    write_documents,
)
from tinyrel.errors import input_error
from tinyrel.io.tables import find_columns, read_rows, write_table
from tinyrel.runtime.progress import notice

CORPUS, DICTIONARY = "corpus.jsonl", "dictionary.tsv"
_COLUMNS = (*DICTIONARY_COLUMNS, ALIAS_OF)


def write_outputs(store: Store, folder: Path) -> Harvest:
    harvest = Harvest(is_crawl=True)
    _write_corpus(store, folder / CORPUS, harvest)
    _merge_dictionary(store, folder / DICTIONARY, harvest)
    return harvest


def _write_corpus(store: Store, path: Path, harvest: Harvest) -> None:
    pages = (
        (hashlib.blake2b(url.encode(), digest_size=8).hexdigest(), url, found)
        for url, found in store.extractions()
    )
    # A corpus that is as this crawl wrote it, by today's rules, only grows. It needs no copy.
    only_grows = path.is_file() and _digest(path) == store.corpus_digest()
    write_documents(path, harvest.gather(pages), keep=not only_grows)
    store.save_corpus_digest(_digest(path))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class DictionaryFile:
    """The dictionary as a user may have left it, with rows and columns of their own."""

    def __init__(self, path: Path) -> None:
        rows = [cells for _, cells in read_rows(path)] if path.exists() else []
        self.is_new = not rows
        self.rows = rows or [list(DICTIONARY_COLUMNS)]
        """The header is among them."""
        for cells in self.rows:
            self._columns = find_columns(cells, _COLUMNS, {})
            if {"name", "type"} <= self._columns.keys():
                self.header = cells
                return
        cause = "the header with `name` and `type` is gone; put it back, or move the file away"
        raise input_error(path, None, cause)

    def name_in(self, cells: list[str]) -> Name:
        padded = cells + [""] * len(self.header)
        return padded[self._columns["name"]].strip(), padded[self._columns["type"]].strip()

    def make_room_for_aliases(self) -> None:
        if ALIAS_OF not in self._columns:
            # The column goes to the right of any cells that a user added without a heading.
            self._columns[ALIAS_OF] = width = max(map(len, self.rows))
            for cells in self.rows:
                cells += [""] * (width + 1 - len(cells))
            self.header[width] = ALIAS_OF

    def new_row(self, values: tuple[str, str, str, str]) -> list[str]:
        cells = [""] * len(self.header)
        for column, value in zip(_COLUMNS, values, strict=True):
            if column in self._columns:
                cells[self._columns[column]] = value
        return cells


def _merge_dictionary(store: Store, path: Path, harvest: Harvest) -> None:
    """Apply to the file only what the crawl has found or lost since it last wrote."""
    file = DictionaryFile(path)
    written = set() if file.is_new else store.written_names()
    found = harvest.names.keys()
    present = {file.name_in(cells) for cells in file.rows if cells is not file.header}
    added_by_user, deleted_by_user = present - written, written - present
    no_longer_found = written - found
    known = written | present
    new = [row for row in harvest.dictionary_rows() if row[:2] not in known]
    if any(main_name for *_, main_name in new):
        file.make_room_for_aliases()
    rows = [cells for cells in file.rows if file.name_in(cells) not in no_longer_found]
    rows += map(file.new_row, new)
    if file.is_new or rows != file.rows:
        write_table(path, rows[0], rows[1:])
    # A user's own name stays theirs, even once the site lists it too.
    store.save_written_names((found - added_by_user) | deleted_by_user)
    if added_by_user or deleted_by_user:
        edits = f"{len(added_by_user):,} added and {len(deleted_by_user):,} deleted"
        notice(f"Kept your edits to the names in {path}: {edits}.")
