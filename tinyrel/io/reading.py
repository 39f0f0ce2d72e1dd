"""Reading text and JSON from users' files."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from tinyrel.errors import input_error

MEGABYTE = 2**20
MAX_FILE_BYTES = 512 * MEGABYTE
"""For a file that is read whole. JSON Lines in UTF-8 are streamed, and may be of any size."""
MAX_LINE_BYTES = 16 * MEGABYTE

_IN_A_WORD = re.compile(r"[a-z][^\0-\x7f]|[^\0-\x7f][a-z]")
_RUN = re.compile(r"(?<![A-Za-z])[^\0-\x7f]{2}(?![a-z])")

# It logs that it replaced characters, where `read_text` refuses the file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def content_suffix(path: Path) -> str:
    """The suffix in lower case, looking past a .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        limit = MAX_FILE_BYTES // MEGABYTE
        raise input_error(path, None, f"this is over the limit of {limit} MB; split it")


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """A file's bytes, unpacked if its name ends in .gz."""
    if path.is_fifo():
        raise input_error(path, None, "this is a pipe; save its content as a file")
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise input_error(path, None, f"not a whole gzip file ({error})") from None


def read_text(path: Path) -> str:
    """A whole file as people save it: UTF-8, GBK or UTF-16, with line ends left as they are."""
    from bs4 import UnicodeDammit

    refuse_oversize(path, path.stat().st_size)
    with open_bytes(path) as file:
        content = file.read(MAX_FILE_BYTES + 1) if path.suffix == ".gz" else file.read()
    refuse_oversize(path, len(content))
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "gb18030"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding
    # Western bytes often pass for GBK, and "Müller" would become "M黮ler": Chinese comes in runs.
    is_western = encoding == "gb18030" and _IN_A_WORD.search(text) and not _RUN.search(text)
    is_known = encoding in {None, "utf-8", "gb18030", "utf-16le", "utf-16be"}
    if is_western or not is_known or (text and decoded.contains_replacement_characters):
        raise input_error(path, None, "this is not UTF-8, GBK or UTF-16 text; save it as UTF-8")
    return text


@contextmanager
def open_utf8(path: Path) -> Iterator[io.BufferedIOBase]:
    """A text file as UTF-8 with no BOM. Only one that is UTF-8 already can be streamed."""
    with open_bytes(path) as file:
        start = file.read(MEGABYTE)
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
        except UnicodeDecodeError:
            yield io.BytesIO(read_text(path).encode())
        else:
            file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            yield file


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise input_error(path, error.lineno, f"not valid JSON ({error.msg})") from None


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stream the line numbers and objects of a JSON Lines file, plain or gzipped."""
    with open_utf8(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                limit = MAX_LINE_BYTES // MEGABYTE
                raise input_error(path, number, f"the line is over the limit of {limit} MB")
            if line.isspace():
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise input_error(path, number, f"not valid UTF-8 JSON ({error.msg})") from None
            if not isinstance(record, dict):
                raise input_error(path, number, "each line must hold one JSON object")
            yield number, record
