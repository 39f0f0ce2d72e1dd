"""Reading text and JSON from users' files."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import orjson

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.encodings import detect_encoding
from tinyrel.runtime.progress import warn

MEGABYTE = 2**20
MAX_FILE_BYTES = 512 * MEGABYTE
"""For a file that is read whole. JSON Lines in UTF-8 are streamed, and may be of any size."""
MAX_LINE_BYTES = 16 * MEGABYTE

_NAME_THE_ENCODING = (
    "save it as UTF-8, or name its encoding with --encoding, such as gb18030, big5 or cp1252"
)
STOPS_BEING_UTF8 = f"the text stops being UTF-8; {_NAME_THE_ENCODING}"
# In JSON's text: an escaped backslash, a whole surrogate pair, or, as the group, half of one.
_SURROGATES = re.compile(
    rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)

_chosen_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def text_encoding(name: str | None) -> Iterator[None]:
    """Within this block, read files in this encoding. It is what `--encoding` does.

    A file that is valid UTF-8, or has UTF-16's byte order mark, is still read as that. So one
    call can take a Big5 table together with a UTF-8 schema. None means to detect the encoding.
    """
    if name is not None:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise TinyrelError(
                f"--encoding: there is no encoding {name!r}; try gb18030, big5 or cp1252"
            ) from None
    token = _chosen_encoding.set(name)
    try:
        yield
    finally:
        _chosen_encoding.reset(token)


def chosen_encoding() -> str | None:
    """The encoding that `text_encoding` or `--encoding` named for files that are not UTF-8."""
    return _chosen_encoding.get()


def content_suffix(path: Path) -> str:
    """The suffix in lower case, looking past a .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def over_the_limit(what: str, most_bytes: int) -> str:
    return f"{what} is over the limit of {most_bytes // MEGABYTE} MB"


def refuse_oversize(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise input_error(path, None, f"{over_the_limit('this', MAX_FILE_BYTES)}; split it")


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
    """A whole file as people save it, with no byte order mark and its line ends as they are."""
    refuse_oversize(path, path.stat().st_size)
    with open_bytes(path) as file:
        content = file.read(MAX_FILE_BYTES + 1) if path.suffix == ".gz" else file.read()
    refuse_oversize(path, len(content))
    if not _starts_as_utf16(content):
        with suppress(UnicodeDecodeError):
            return content.decode("utf-8-sig")
    if content.startswith(codecs.BOM_UTF8):
        encoding: str | None = "utf-8"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    else:
        encoding = chosen_encoding() or detect_encoding(content)
    if encoding is None:
        cause = "cannot tell this file's encoding: it is damaged, in a rare one, or not text"
        raise input_error(path, None, f"{cause}; {_NAME_THE_ENCODING}")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise input_error(
            path, line, f"this is not {encoding} text; {_NAME_THE_ENCODING}"
        ) from None


def _starts_as_utf16(content: bytes) -> bool:
    """English in UTF-16 is valid UTF-8 too, but for the zero byte in each letter."""
    return bool(re.match(rb"([^\0]\0){2}|(\0[^\0]){2}", content))


@contextmanager
def open_utf8(path: Path) -> Iterator[io.BufferedIOBase]:
    """A text file as UTF-8 with no BOM. Only one that is UTF-8 already can be streamed."""
    with open_bytes(path) as file:
        start = file.read(MEGABYTE)
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            decoder.decode(start, final=len(start) < MEGABYTE)
            # The file that needed --encoding may be ASCII until far from its start.
            while chosen_encoding() and (block := file.read(MEGABYTE)):
                decoder.decode(block)
            is_utf8 = not _starts_as_utf16(start)
        except UnicodeDecodeError:
            is_utf8 = False
        if is_utf8:
            file.seek(len(codecs.BOM_UTF8) if start.startswith(codecs.BOM_UTF8) else 0)
            yield file
        else:
            yield io.BytesIO(read_text(path).encode())


def parse_json(content: bytes, origin: Path | str | None = None) -> Any:
    """As `orjson.loads`, but half of an emoji becomes U+FFFD, with a warning if `origin` is given.

    Browser tools cut such characters in two, and one would otherwise fail a whole export.
    """
    try:
        return orjson.loads(content)
    except orjson.JSONDecodeError:
        mended = _SURROGATES.sub(lambda found: rb"\ufffd" if found[1] else found[0], content)
        if mended == content:
            raise
    value = orjson.loads(mended)
    if origin:
        warn(f"{origin}: read half of a character, such as a cut emoji, as \ufffd")
    return value


def read_json(path: Path) -> Any:
    try:
        return parse_json(read_text(path).encode(), path)
    except orjson.JSONDecodeError as error:
        raise input_error(path, error.lineno, f"not valid JSON ({error.msg})") from None


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stream the line numbers and objects of a JSON Lines file, plain or gzipped."""
    with open_utf8(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise input_error(path, number, over_the_limit("the line", MAX_LINE_BYTES))
            if not line.isspace():
                yield number, parse_json_line(line, path, number)


def parse_json_line(line: bytes, path: Path, number: int) -> dict[str, Any]:
    try:
        record = parse_json(line, path)
    except orjson.JSONDecodeError as error:
        cause = f"not valid JSON ({error.msg})"
        if "not valid UTF-8" in error.msg:
            cause = STOPS_BEING_UTF8
        raise input_error(path, number, cause) from None
    if not isinstance(record, dict):
        raise input_error(path, number, "each line must hold one JSON object")
    return record
