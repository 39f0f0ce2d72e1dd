"""A corpus: documents from files or from memory, in chunks for workers."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

from tinyrel.crawlers.documents import Document, Origin, UnparsedLines, prose_fields
from tinyrel.crawlers.in_memory import IN_MEMORY, are_files, record_of, rows_of
from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats.records import Place, json_records
from tinyrel.io.reading import (
    MAX_LINE_BYTES,
    MEGABYTE,
    STOPS_BEING_UTF8,
    content_suffix,
    open_utf8,
    over_the_limit,
)
from tinyrel.io.tables import read_table
from tinyrel.runtime.progress import warn
from tinyrel.text import ends_for_good

_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".xlsx")
_PAGES = (".html", ".htm", ".shtml", ".xhtml")
# Tables in a folder are left alone: beside a corpus, they are usually its dictionaries.
_IN_A_FOLDER = (*_JSON, ".txt", ".md")
_CHUNK_CHARACTERS = 250_000
_MOST_LINES_IN_A_SENTENCE = 100
_ROWS_THAT_SHOW_THE_KIND = 100

Corpora: TypeAlias = Path | str | Iterable[Path | str | Mapping[str, Any]]
"""Texts, documents as dicts, or files and folders. A pandas frame and a Dataset serve too."""


def list_files(paths: Iterable[Path | str], suffixes: tuple[str, ...]) -> list[tuple[str, Path]]:
    """The given files, and the folders' files that have one of the suffixes, each with its name."""
    files = []
    for path in map(Path, paths):
        if path.is_dir():
            inside = [
                (file.relative_to(path).as_posix(), file)
                for file in sorted(path.rglob("*"))
                if content_suffix(file) in suffixes and file.is_file()
                if not any(part.startswith(".") for part in file.relative_to(path).parts)
            ]
            if not inside:
                raise input_error(path, None, f"this folder has no {', '.join(suffixes)} file")
            files += inside
        elif path.exists():
            files.append((path.name, path))
        else:
            raise input_error(path, None, "there is no such file or folder")
    return files


def list_pages(paths: Iterable[Path | str]) -> list[tuple[str, Path]]:
    return list_files(paths, _PAGES)


class Corpus:
    """Documents as a stream, from files and folders or from memory.

    Strings are texts. With `strings_may_be_files`, they name files unless they read as sentences.
    """

    def __init__(
        self,
        corpora: Corpora,
        text_fields: Sequence[str] = (),
        *,
        strings_may_be_files: bool = True,
    ) -> None:
        rows = rows_of(corpora)
        first = list(islice(rows, _ROWS_THAT_SHOW_THE_KIND))
        self._rows: Iterable[Any] = chain(first, rows)
        self._files: list[tuple[str, Path]] = []
        if are_files(first, strings_may_be_files):
            self._files, self._rows = list_files(self._rows, _IN_A_FOLDER), ()
        chosen = [text_fields] if isinstance(text_fields, str) else list(text_fields)
        self._fields = chosen or ["text"]
        self._fields_are_chosen = bool(chosen)
        self._unseen_fields = set(chosen)

    @property
    def paths(self) -> list[Path]:
        return [path for _, path in self._files]

    def chunks(self, *, for_local_workers: bool = False) -> Iterator[Iterable[Document]]:
        """The documents in order, in batches that suit a worker. Some may have no text.

        Local workers can read their own share of a large file.
        """
        chunk: list[Document] = []
        size = 0
        from_files = chain.from_iterable(
            self._read_file(name, path, for_local_workers) for name, path in self._files
        )
        for found in chain(from_files, self._read_memory()):
            if chunk and (isinstance(found, UnparsedLines) or size >= _CHUNK_CHARACTERS):
                yield chunk
                chunk, size = [], 0
            if isinstance(found, UnparsedLines):
                yield found
            else:
                chunk.append(found)
                size += len(found.text) + 1
        if self._unseen_fields:
            raise TinyrelError(f"no document has the text field {min(self._unseen_fields)!r}")
        if chunk:
            yield chunk

    def _read_file(
        self, name: str, path: Path, by_place: bool
    ) -> Iterator[Document | UnparsedLines]:
        suffix, origin = content_suffix(path), Origin(path, name)
        if suffix in _PAGES:
            raise input_error(path, None, "this is a web page; run `tinyrel extract` on it first")
        if suffix in _TABLES:
            return self._documents(read_table(path, self._fields, ["id", "url"]), origin)
        if suffix not in _JSON:
            return (Document(name, passage) for passage in _passages(path))
        records = json_records(path)
        first = list(islice(records, 2))
        # Only JSON Lines number their records by line.
        is_lines = len(first) == 2 and isinstance(first[1][0], int)
        is_large = path.stat().st_size > _CHUNK_CHARACTERS
        if is_lines and is_large and set(self._fields) <= first[0][1].keys():
            self._unseen_fields.clear()
            return _unparsed_lines(path, name, self._fields, by_place)
        return self._documents(chain(first, records), origin)

    def _read_memory(self) -> Iterator[Document]:
        records = (
            (f"row {index}", record_of(row, index, self._fields[0]))
            for index, row in enumerate(self._rows)
        )
        return self._documents(records, Origin(IN_MEMORY, IN_MEMORY))

    def _documents(
        self, records: Iterable[tuple[Place, Mapping[str, Any]]], origin: Origin
    ) -> Iterator[Document]:
        """If the first record has no `text` and no field was chosen, the prose is looked for."""
        found: list[str] = []
        finds_fields = None
        for line, record in records:
            if finds_fields is None:
                finds_fields = not self._fields_are_chosen and "text" not in record
            if finds_fields:
                found += [field for field in prose_fields(record) if field not in found]
            self._unseen_fields.difference_update(record)
            yield origin.document(record, line, found or self._fields)
        if found:
            warn(f"{origin.source} has no field 'text'; read {', '.join(found)}. See --text-field.")


def _unparsed_lines(
    path: Path, name: str, fields: Sequence[str], by_place: bool
) -> Iterator[UnparsedLines]:
    # A Chinese character takes three bytes. Each piece has a cost, so a huge file gets larger ones.
    usual = 3 * _CHUNK_CHARACTERS
    size = min(max(usual, path.stat().st_size // 100), 3 * usual)
    first_line = 1
    with open_utf8(path) as file:
        # An unpacked or recoded file has other bytes than the disk has.
        by_place = by_place and isinstance(file, io.BufferedReader)
        while content := file.read(size):
            content += file.readline(MAX_LINE_BYTES + 1)
            last_start = content.rfind(b"\n", 0, -1) + 1
            if len(content) - last_start > MAX_LINE_BYTES:
                cause = over_the_limit("the line", MAX_LINE_BYTES)
                raise input_error(path, first_line + content.count(b"\n", 0, last_start), cause)
            lines = range(file.tell() - len(content), file.tell()) if by_place else content
            yield UnparsedLines(path, name, fields, first_line, lines)
            first_line += content.count(b"\n")


def _passages(path: Path) -> Iterator[str]:
    """A text file in parts that end with a line, and where possible not with a wrapped one."""
    with open_utf8(path) as file, io.TextIOWrapper(file, "utf-8") as text:  # type: ignore[type-var]
        lines_before = 0
        try:
            while passage := text.read(_CHUNK_CHARACTERS):
                passage += text.readline(MEGABYTE)
                for _ in range(_MOST_LINES_IN_A_SENTENCE):
                    passage += (line := text.readline(MEGABYTE))
                    if ends_for_good(line.strip()):
                        break
                lines_before += passage.count("\n")
                yield passage
        except UnicodeDecodeError:
            raise input_error(path, f"after line {lines_before}", STOPS_BEING_UTF8) from None
