"""Reading text and JSON from users' files, and writing files whole or not at all."""

import gzip
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from tinyrel.errors import input_error


def cache_dir() -> Path:
    """Where downloads and encoder features are kept."""
    return Path(os.environ.get("TINYREL_CACHE") or Path.home() / ".cache" / "tinyrel")


def read_text(path: Path) -> str:
    """A whole file as people save it: UTF-8, GBK or UTF-16, with line ends left as they are."""
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "gb18030"])
    if decoded.original_encoding not in {None, "utf-8", "gb18030", "utf-16le", "utf-16be"}:
        raise input_error(path, None, "this is not UTF-8, GBK or UTF-16 text; save it as UTF-8")
    return decoded.unicode_markup or ""


def read_json(path: Path) -> Any:
    try:
        return orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise input_error(path, error.lineno, f"not valid JSON ({error.msg})") from None


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Stream the line numbers and objects of a JSON Lines file, plain or gzipped."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for number, raw in enumerate(file, start=1):
            line = raw.removeprefix(b"\xef\xbb\xbf")
            if not line.strip():
                continue
            try:
                record = orjson.loads(line)
            except orjson.JSONDecodeError as error:
                raise input_error(path, number, f"not valid UTF-8 JSON ({error.msg})") from None
            if not isinstance(record, dict):
                raise input_error(path, number, "each line must hold one JSON object")
            yield number, record


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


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
