"""Documents, from files or from memory."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats.records import Place, json_records
from tinyrel.io.reading import MEGABYTE, NAME_THE_ENCODING, content_suffix, open_utf8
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
_SENTENCE_END = re.compile(r"[。！？]|\w \w+[.!?](?!\S)")
_NOT_THE_TEXT = ("id", "url", "title")

_IN_MEMORY = "corpora"
_EXPECTED = "a list of texts, dicts or files, a pandas frame or a Dataset"
_ROWS_THAT_SHOW_THE_KIND = 100
_READS_AS_TEXT = re.compile(r"[。！？\n]|\w \w+[.!?](?!\S)|^[^/\\]{256}")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")

Corpora: TypeAlias = Path | str | Iterable[Path | str | Mapping[str, Any]]
"""Texts, documents as dicts, or files and folders. A pandas frame and a Dataset serve too."""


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
        rows = _rows(corpora)
        first = list(islice(rows, _ROWS_THAT_SHOW_THE_KIND))
        self._rows: Iterable[Any] = chain(first, rows)
        self._files: list[tuple[str, Path]] = []
        if _are_files(first, strings_may_be_files):
            self._files, self._rows = list_files(self._rows, _IN_A_FOLDER), ()
        chosen = [text_fields] if isinstance(text_fields, str) else list(text_fields)
        self._fields = chosen or ["text"]
        self._fields_are_chosen = bool(chosen)
        self._unseen_fields = set(chosen)
        self.dropped: Counter[str] = Counter()

    @property
    def paths(self) -> list[Path]:
        return [path for _, path in self._files]

    def chunks(self) -> Iterator[list[Document]]:
        """Documents in batches that suit a worker."""
        chunk: list[Document] = []
        size = 0
        from_files = chain.from_iterable(starmap(self._read_file, self._files))
        for document in chain(from_files, self._read_memory()):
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

    def _read_file(self, name: str, path: Path) -> Iterator[Document]:
        suffix = content_suffix(path)
        if suffix in _PAGES:
            raise input_error(path, None, "this is a web page; run `tinyrel extract` on it first")
        if suffix in _JSON:
            return self._documents(json_records(path), path, name)
        if suffix in _TABLES:
            return self._documents(read_table(path, self._fields, ["id", "url"]), path, name)
        return (Document(name, passage) for passage in _passages(path))

    def _read_memory(self) -> Iterator[Document]:
        records = (
            (f"row {index}", _record(row, index, self._fields[0]))
            for index, row in enumerate(self._rows)
        )
        return self._documents(records, _IN_MEMORY, _IN_MEMORY)

    def _documents(
        self, records: Iterable[tuple[Place, Mapping[str, Any]]], source: Path | str, name: str
    ) -> Iterator[Document]:
        """If the first record has no `text` and no field was chosen, the prose is looked for."""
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
                self._text(record, fields or self._fields, source, line),
                url if isinstance(url, str) else None,
            )
        if fields:
            warn(f"{source} has no field 'text'; read {', '.join(fields)}. See --text-field.")

    def _text(
        self, record: Mapping[str, Any], wanted: list[str], path: Path | str, line: Place
    ) -> str:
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


def _rows(corpora: Any) -> Iterator[Any]:
    """Frames and Datasets are known by their attributes, so that neither library is imported."""
    if isinstance(corpora, Mapping) and any(hasattr(v, "features") for v in corpora.values()):
        splits = ", ".join(map(str, corpora))
        raise TinyrelError(f"this DatasetDict has the splits {splits}; pass one of them")
    if isinstance(corpora, str | os.PathLike | Mapping):
        return iter([corpora])
    if hasattr(corpora, "notna"):
        filled = corpora.astype(object).where(corpora.notna(), None)
        return iter(filled.to_dict("records") if hasattr(filled, "columns") else filled)
    if hasattr(corpora, "with_format"):
        return iter(corpora.with_format(None))
    if isinstance(corpora, bytes) or not isinstance(corpora, Iterable):
        raise TinyrelError(f"expected {_EXPECTED}, not {type(corpora).__name__}")
    return iter(corpora)


def _are_files(rows: list[Any], strings_may_be_files: bool) -> bool:
    if not rows or not all(isinstance(row, str | os.PathLike) for row in rows):
        return False
    if any(isinstance(row, os.PathLike) for row in rows):
        return True
    # Unlike Path's methods, these two do not raise on a text that is too long to be a name.
    if strings_may_be_files:
        return os.path.exists(rows[0]) or not any(map(_READS_AS_TEXT.search, rows))  # noqa: PTH110
    # A text is never opened as a file, whatever it says. Neither is a file's name aligned.
    if all(Path(row).suffix and os.path.isfile(row) for row in rows):  # noqa: PTH113
        raise TinyrelError(
            f"without `out`, a string is a text; to read the file, pass Path({rows[0]!r})"
        )
    return False


def _record(row: Any, index: int, text_field: str) -> Mapping[str, Any]:
    """A row in memory as a JSON file would give it. Without an id, it has its index."""
    if isinstance(row, str | None):
        row = {text_field: row}
    elif isinstance(row, Document):
        row = row._asdict()
    elif not isinstance(row, Mapping):
        cause = f"expected a text or a dict, not {type(row).__name__}"
        raise input_error(_IN_MEMORY, f"row {index}", cause)
    record = {
        str(field): value.tolist() if hasattr(value, "tolist") else value
        for field, value in row.items()
    }
    if record.get("id") in (None, ""):
        record["id"] = index
    for field, value in record.items():
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and _HALF_A_CHARACTER.search(text):
                cause = f"the field {field!r} holds a lone surrogate, which is not valid Unicode"
                raise input_error(_IN_MEMORY, f"row {index}", cause)
    return record


def _prose_fields(record: Mapping[str, Any]) -> Iterator[str]:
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
                for _ in range(_MOST_LINES_IN_A_SENTENCE):
                    passage += (line := text.readline(MEGABYTE))
                    if ends_for_good(line.strip()):
                        break
                lines_before += passage.count("\n")
                yield passage
        except UnicodeDecodeError:
            place = f"after line {lines_before}"
            raise input_error(
                path, place, f"the text stops being UTF-8; {NAME_THE_ENCODING}"
            ) from None
