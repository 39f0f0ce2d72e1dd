"""Documents, and how records become them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tinyrel.errors import input_error
from tinyrel.formats.records import Place
from tinyrel.io.reading import parse_json_line

_SENTENCE_END = re.compile(r"[。！？]|\w \w+[.!?](?!\S)")
_NOT_THE_TEXT = ("id", "url", "title")


class Document(NamedTuple):
    id: str
    text: str
    url: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class Origin:
    """Where records come from."""

    source: Path | str
    """For messages."""
    name: str
    """For the ids of documents that have none."""

    def document(self, record: Mapping[str, Any], line: Place, fields: Sequence[str]) -> Document:
        """The record's text is that of all the `fields` that it has, each a paragraph."""
        values = {field: record[field] for field in fields if field in record}
        if not values:
            raise input_error(
                self.source,
                line,
                f"there is no field {' or '.join(map(repr, fields))}; "
                f"choose among {', '.join(record)} with --text-field",
            )
        paragraphs = []
        for field, value in values.items():
            for paragraph in value if isinstance(value, list) else [value]:
                if not isinstance(paragraph, str | None):
                    raise input_error(self.source, line, f"the field {field!r} does not hold text")
                paragraphs.append(paragraph or "")
        given, url = record.get("id"), record.get("url")
        return Document(
            f"{self.name}:{line}" if given in (None, "") else str(given),
            "\n\n".join(paragraphs),
            url if isinstance(url, str) else None,
        )


@dataclass(frozen=True)
class UnparsedLines:
    """A piece of a JSON Lines file, which yields its documents wherever it is iterated.

    Bytes cost little to send to a worker. Parsing them first would keep the workers waiting.
    """

    path: Path
    name: str
    fields: Sequence[str]
    first_line: int
    content: bytes | range
    """The lines, or their place in the file, which is still less to send to a local worker."""

    def __iter__(self) -> Iterator[Document]:
        origin = Origin(self.path, self.name)
        for number, line in enumerate(self._read().split(b"\n"), self.first_line):
            if line and not line.isspace():
                record = parse_json_line(line, self.path, number)
                yield origin.document(record, number, self.fields)

    def _read(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        with self.path.open("rb") as file:
            file.seek(self.content.start)
            return file.read(len(self.content))


def prose_fields(record: Mapping[str, Any]) -> Iterator[str]:
    """The fields that hold a sentence, and so are no name, date or list of tags."""
    for field, value in record.items():
        paragraphs = value if isinstance(value, list) else [value]
        if field not in _NOT_THE_TEXT and any(
            isinstance(paragraph, str) and _SENTENCE_END.search(paragraph)
            for paragraph in paragraphs
        ):
            yield field
