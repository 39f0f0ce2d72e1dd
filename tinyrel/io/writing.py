"""Writing files and folders whole or not at all, and keeping what they replace."""

import filecmp
import gzip
import itertools
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import orjson

from tinyrel.errors import input_error
from tinyrel.runtime.progress import warn

_GZIP_LEVEL = 6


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
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, for a file or folder that is removed at the end of the block.

    Errors speak of `path`, which the user knows.
    """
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


def same_content(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def free_name_for_copy(path: Path) -> Path:
    """NAME~, made free by numbering what is there: it may be all that an earlier slip left."""
    kept = path.with_name(f"{path.name}~")
    if os.path.lexists(kept):
        numbered = (path.with_name(f"{path.name}.~{n}~") for n in itertools.count(1))
        kept.rename(next(name for name in numbered if not os.path.lexists(name)))
    return kept


def set_aside(path: Path) -> None:
    """Move a file or folder to NAME~, ahead of work that will write a new one in several steps."""
    kept = path.rename(free_name_for_copy(path))
    warn(f"Replacing {path}. The earlier one is kept as {kept.name}")


def _replace_and_keep(target: Path, new: Path) -> None:
    """Put `new` in the place of `target`, whose content stays as NAME~."""
    older = target.with_name(f"{target.name}~")
    if same_content(older, target) or same_content(older, new):
        older.unlink()
    kept = free_name_for_copy(target)
    try:
        # With a second link nothing is copied, and the name `target` never goes missing.
        os.link(target, kept)
    except OSError:
        target.replace(kept)  # Some file systems, such as FAT, have no links.
    new.replace(target)
    warn(f"Replaced {target}. The earlier file is kept as {kept.name}")


@contextmanager
def atomic_write(path: Path, *, keep: bool = True) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once it is complete.

    A file with other content is kept as NAME~, and older copies as NAME.~1~, NAME.~2~ and so on.
    Pass `keep=False` only for a command's own working files, such as caches and checkpoints.
    A name that ends in .gz is gzipped. A link is followed, and a replaced file's permissions kept.
    """
    if path.exists() and not path.is_file():
        raise input_error(path, None, "this is a folder or a device; name a file to write")
    target = path.resolve() if path.is_symlink() else path
    refuse_overwrite(target)
    with scratch_beside(target) as partial:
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
        has_content = target.exists() and target.stat().st_size > 0
        if keep and has_content and not same_content(target, partial):
            _replace_and_keep(target, partial)
        else:
            partial.replace(target)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path`, which must be new or empty, only once it is complete."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise input_error(path, None, "this exists already; name a new or empty folder")
    with scratch_beside(path.resolve()) as partial:
        partial.mkdir()
        yield partial
        if path.exists():
            for child in list(partial.iterdir()):
                child.rename(path / child.name)
        else:
            partial.rename(path)


def write_bytes(path: Path, content: bytes, *, keep: bool = True) -> None:
    with atomic_write(path, keep=keep) as file:
        file.write(content)


def write_text(path: Path, text: str, *, keep: bool = True) -> None:
    write_bytes(path, text.encode(), keep=keep)


def write_json(path: Path, value: Any, *, keep: bool = True) -> None:
    content = orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    write_bytes(path, content, keep=keep)


def write_json_lines(path: Path, records: Iterable[Any], *, keep: bool = True) -> None:
    with atomic_write(path, keep=keep) as file:
        file.writelines(
            orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records
        )
