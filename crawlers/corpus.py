"""Documents, and the files that hold them."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats.records import Place, json_records
from tinyrel.io.reading import MEGABYTE, content_suffix, open_utf8
from tinyrel.io.tables import read_table
from tinyrel.runtime.progress import warn

_JSON = (".jsonl", ".ndjson", ".json")
_TABLES = (".csv", ".tsv", ".xlsx")
_PAGES = (".html", ".htm", ".shtml", ".xhtml")
# Tables in a folder are left alone: beside a corpus, they are usually its dictionaries.
_IN_A_FOLDER = (*_JSON, ".txt", ".md")
_CHUNK_CHARACTERS = 250_000
_MAY_WRAP = re.compile(r"[A-Za-z,;]\n")
_SENTENCE_END = re.compile(r"[。！？]|\w \w+[.!?](?!\S)")
_NOT_THE_TEXT = ("id", "url", "title")


class Document(NamedTuple):
    id: str
    text: str
    url: str | None = None
    title: str | None = None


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
    """JSON Lines, text files, tables and folders of them, plain or gzipped, read as a stream."""

    def __init__(self, paths: Iterable[Path | str], text_fields: Sequence[str] = ()) -> None:
        self._files = list_files(paths, _IN_A_FOLDER)
        self._fields = list(text_fields) or ["text"]
        self._fields_are_chosen = bool(text_fields)
        self._unseen_fields = set(text_fields)
        self.dropped: Counter[str] = Counter()

    @property
    def paths(self) -> list[Path]:
        return [path for _, path in self._files]

    def chunks(self) -> Iterator[list[Document]]:
        """Documents in batches that suit a worker."""
        chunk: list[Document] = []
        size = 0
        for name, path in self._files:
            for document in self._read(name, path):
                if not document.text or document.text.isspace():
                    self.dropped["documents with no text"] += 1
                    continue
                chunk.append(document)
                size += len(document.text)
                if size >= _CHUNK_CHARACTERS:
                    yield chunk
                    chunk, size = [], 0
        if self._unseen_fields:
            raise TinyrelError(f"no document has the text field {min(self._unseen_fields)!r}")
        yield chunk

    def _read(self, name: str, path: Path) -> Iterator[Document]:
        suffix = content_suffix(path)
        if suffix in _PAGES:
            raise input_error(path, None, "this is a web page; run `tinyrel extract` on it first")
        records: Iterator[tuple[Place, dict[str, Any]]]
        if suffix in _JSON:
            records = json_records(path)
        elif suffix in _TABLES:
            records = read_table(path, self._fields, ["id", "url"])
        else:
            yield from (Document(name, passage) for passage in _passages(path))
            return
        fields: list[str] = []
        finds_fields = None
        for line, record in records:
            if finds_fields is None:
                finds_fields = not self._fields_are_chosen and "text" not in record
            if finds_fields:
                fields += [field for field in _prose_fields(record) if field not in fields]
            given, url = record.get("id"), record.get("url")
            yield Document(
                f"{name}:{line}" if given in (None, "") else str(given),
                self._text(record, fields or self._fields, path, line),
                url if isinstance(url, str) else None,
            )
        if fields:
            warn(f"{path} has no field 'text'; read {', '.join(fields)}. See --text-field.")

    def _text(self, record: dict[str, Any], wanted: list[str], path: Path, line: Place) -> str:
        fields = [field for field in wanted if field in record]
        if not fields:
            raise input_error(
                path,
                line,
                f"there is no field {' or '.join(map(repr, wanted))}; "
                f"choose among {', '.join(record)} with --text-field",
            )
        self._unseen_fields.difference_update(fields)
        paragraphs = []
        for field in fields:
            value = record[field]
            for paragraph in value if isinstance(value, list) else [value]:
                if not isinstance(paragraph, str | None):
                    raise input_error(path, line, f"the field {field!r} does not hold text")
                paragraphs.append(paragraph or "")
        return "\n\n".join(paragraphs)


def _prose_fields(record: dict[str, Any]) -> Iterator[str]:
    """The fields that hold a sentence, and so are no name, date or list of tags."""
    for field, value in record.items():
        paragraphs = value if isinstance(value, list) else [value]
        if field not in _NOT_THE_TEXT and any(
            isinstance(paragraph, str) and _SENTENCE_END.search(paragraph)
            for paragraph in paragraphs
        ):
            yield field


def _passages(path: Path) -> Iterator[str]:
    """A text file in parts that end with a line, and where possible not with a wrapped one."""
    with open_utf8(path) as file, io.TextIOWrapper(file, "utf-8") as text:  # type: ignore[type-var]
        lines_before = 0
        try:
            while passage := text.read(_CHUNK_CHARACTERS):
                passage += text.readline(MEGABYTE)
                for _ in range(100):
                    if _MAY_WRAP.fullmatch(passage[-2:]):
                        passage += text.readline(MEGABYTE)
                lines_before += passage.count("\n")
                yield passage
        except UnicodeDecodeError:
            place = f"after line {lines_before}"
            raise input_error(path, place, "the text stops being UTF-8; save it as UTF-8") from None
