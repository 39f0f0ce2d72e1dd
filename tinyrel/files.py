"""Reading text and JSON from users' files, and writing files whole or not at all."""

import codecs
import gzip
import io
import logging
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from tinyrel.errors import input_error

MEGABYTE = 2**20
MAX_FILE_BYTES = 512 * MEGABYTE
"""For a file that is read whole. JSON Lines in UTF-8 are streamed, and may be of any size."""
MAX_LINE_BYTES = 16 * MEGABYTE

_GZIP_LEVEL = 6
_IN_A_WORD = re.compile(r"[a-z][^\0-\x7f]|[^\0-\x7f][a-z]")
_RUN = re.compile(r"(?<![A-Za-z])[^\0-\x7f]{2}(?![a-z])")

# It logs that it replaced characters, where `read_text` refuses the file.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def cache_dir() -> Path:
    """Where downloads and encoder features are kept."""
    return Path(os.environ.get("TINYREL_CACHE") or Path.home() / ".cache" / "tinyrel")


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


def refuse_overwrite(out: Path, inputs: Iterable[Path | str | None] = ()) -> None:
    """Refuse an output that is, or holds, one of a command's inputs, or that is a store of votes.

    Call it before the work starts. Inputs that are not paths, such as dataset names, are ignored.
    """
    if not out.exists():
        return
    for given in filter(None, inputs):
        if (path := Path(given).resolve()).exists() and any(
            map(out.samefile, [path, *path.parents])
        ):
            raise input_error(
                out, None, f"writing here would overwrite the input {given}; choose another output"
            )
    database = out.with_name(out.name.removesuffix("-wal").removesuffix("-shm"))
    if out.is_file() and database.is_file():
        with database.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                raise input_error(
                    out, None, "this is a campaign's or another database; choose another output"
                )


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, to write under. Errors speak of `path`, which the user knows."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.part")
    try:
        yield partial
    except OSError as error:
        if error.errno:
            error.filename = str(error.filename or partial).replace(str(partial), str(path))
        raise
    finally:
        if partial.is_dir():
            shutil.rmtree(partial)
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is complete.

    A name that ends in .gz is gzipped. A link is followed, and a replaced file's permissions kept.
    """
    if path.exists() and not path.is_file():
        raise input_error(path, None, "this is a folder or a device; name a file to write")
    target = path.resolve() if path.is_symlink() else path
    refuse_overwrite(target)
    with _partial(target) as partial:
        with partial.open("wb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            if path.suffix == ".gz":
                with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
                    yield cast(BinaryIO, packed)
            else:
                yield file
            # Otherwise a crash could leave the new name on an empty file.
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path`, which must be new or empty, only once it is complete."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise input_error(path, None, "this exists already; name a new or empty folder")
    with _partial(path.resolve()) as partial:
        partial.mkdir()
        yield partial
        if path.exists():
            for child in list(partial.iterdir()):
                child.rename(path / child.name)
        else:
            partial.rename(path)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode())


def write_json(path: Path, value: Any) -> None:
    with atomic_write(path) as file:
        file.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def write_json_lines(path: Path, records: Iterable[Any]) -> None:
    with atomic_write(path) as file:
        file.writelines(
            orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records
        )
