"""The files that the owner has uploaded.

A file is stored under a number. Its name is only ever shown, so no name can reach a path.
"""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from tinyrel.io.reading import MEGABYTE
from tinyrel.project.jobs import submit
from tinyrel.project.refusals import Refusal, refusal
from tinyrel.project.store import Project

UploadKind = Literal["text", "dictionary"]

PAGE_SUFFIXES = (".html", ".htm", ".shtml", ".xhtml")
SUFFIXES: dict[UploadKind, tuple[str, ...]] = {
    "text": (".txt", ".md", ".csv", ".tsv", ".xlsx", ".jsonl", ".json", *PAGE_SUFFIXES),
    "dictionary": (".txt", ".csv", ".tsv", ".xlsx"),
}
MAX_FILE_MEGABYTES = 200
MAX_PROJECT_MEGABYTES = 2_000
MAX_FILES = 10_000

_LONGEST_NAME = 200
_FLUSHES_AT_ONCE = 32
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# A crawl's folder holds this beside its corpus.
_CRAWLED_DICTIONARY = "dictionary.tsv"


class Upload(NamedTuple):
    number: int
    name: str
    suffix: str
    kind: UploadKind
    size: int
    type: str | None
    """For a dictionary that is a plain list: the key of its names' type in the draft."""
    documents: int | None
    """For a text: None until it has been read."""
    characters: int
    problem: str | None


class TextSize(NamedTuple):
    """The text that has been read, and how many files still wait."""

    files: int
    documents: int
    characters: int
    language: Literal["zh", "en"]
    unread: int


@dataclass
class Added:
    added: int = 0
    known: int = 0
    """Files with the same content as an earlier one."""
    refused: list[Refusal] = field(default_factory=list)


def add_uploads(
    project: Project, files: Iterable[tuple[str, bytes]], kind: UploadKind = "text"
) -> Added:
    """Store files, each given as its name and content, and queue a job to read the texts.

    A zip file gives the files in it that are of this kind.
    """
    result, accepted = Added(), []
    for given, content in _unzipped(files, kind, result.refused):
        name = _shown_name(given)
        try:
            _check(name, content, kind)
            accepted.append((name, content, hashlib.sha256(content).hexdigest()))
        except Refusal as error:
            result.refused.append(error)
    with project.writing():
        new: dict[str, tuple[str, bytes]] = {}
        for name, content, digest in accepted:
            known = "SELECT 1 FROM uploads WHERE digest = ? AND kind = ?"
            if digest in new or project.value(known, digest, _kind_of(name, kind)):
                result.known += 1
            else:
                new[digest] = (name, content)
        _require_room(project, [len(content) for _, content in new.values()])
        project.uploads_folder.mkdir(exist_ok=True)
        stored = [
            _store(project, name, content, digest, _kind_of(name, kind))
            for digest, (name, content) in new.items()
        ]
        flush_to_disk(stored)
        result.added = len(new)
        if text_size(project).unread:
            submit(project, "read")
    return result


def list_uploads(project: Project, kind: UploadKind) -> list[Upload]:
    """In the order in which they came."""
    rows = project.rows(
        "SELECT id, name, suffix, kind, size, type, documents, characters, problem FROM uploads "
        "WHERE kind = ? ORDER BY id",
        kind,
    )
    return [Upload(*row) for row in rows]


def text_size(project: Project) -> TextSize:
    [(files, documents, characters, chinese, unread)] = project.rows(
        "SELECT total(characters > 0), total(documents), total(characters), "
        "total(characters * chinese), total(documents IS NULL) FROM uploads WHERE kind = 'text'"
    )
    language: Literal["zh", "en"] = "zh" if chinese > characters / 2 else "en"
    return TextSize(int(files), int(documents), int(characters), language, int(unread))


def remove_upload(project: Project, number: int) -> None:
    """Candidates that a campaign already has from this file stay in it."""
    with project.writing():
        removed = project.rows("DELETE FROM uploads WHERE id = ? RETURNING suffix", number)
    for (suffix,) in removed:
        stored_file(project, number, suffix).unlink(missing_ok=True)
        documents_file(project, number).unlink(missing_ok=True)


def set_dictionary_type(project: Project, number: int, type: str | None) -> None:
    """Say which type a dictionary's names have, by its key. None if the file itself says."""
    with project.writing():
        project.rows("UPDATE uploads SET type = ? WHERE id = ?", type, number)


def stored_file(project: Project, number: int, suffix: str) -> Path:
    return project.uploads_folder / f"{number}{suffix}"


def documents_file(project: Project, number: int) -> Path:
    """A text's documents as JSON Lines, once it has been read."""
    return project.documents_folder / f"{number}.jsonl"


def flush_to_disk(paths: Iterable[Path]) -> None:
    """For files that a commit is about to name. Flushes that wait together share one write."""

    def flush(path: Path) -> None:
        with suppress(FileNotFoundError), path.open("r+b") as file:
            os.fsync(file.fileno())

    with ThreadPoolExecutor(_FLUSHES_AT_ONCE) as threads:
        list(threads.map(flush, paths))


def _unzipped(
    files: Iterable[tuple[str, bytes]], kind: UploadKind, refused: list[Refusal]
) -> Iterator[tuple[str, bytes]]:
    for name, content in files:
        if _suffix(name) != ".zip":
            yield name, content
            continue
        try:
            yield from _members(_shown_name(name), content, kind)
        except Refusal as error:
            refused.append(error)


def _members(name: str, content: bytes, kind: UploadKind) -> list[tuple[str, bytes]]:
    """Together they must keep to the limit of one file. No member is read past its stated size."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [
                member
                for member in archive.infolist()
                if _suffix(member.filename) in SUFFIXES[kind]
                # macOS puts a hidden twin beside every file.
                and not PurePosixPath(member.filename).name.startswith(".")
            ]
            if not members:
                raise refusal("wrong_suffix", name=name, suffixes=" ".join(SUFFIXES[kind]))
            if len(members) > MAX_FILES:
                raise refusal("project_too_large", files=MAX_FILES, limit=MAX_PROJECT_MEGABYTES)
            if sum(member.file_size for member in members) > MAX_FILE_MEGABYTES * MEGABYTE:
                raise refusal("file_too_large", name=name, limit=MAX_FILE_MEGABYTES)
            # The other methods are unpacked with no bound on their size.
            if any(member.compress_type not in _BOUNDED_METHODS for member in members):
                raise refusal("bad_archive", name=name)
            return [
                (member.filename, archive.open(member).read(member.file_size)) for member in members
            ]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise refusal("bad_archive", name=name) from None


def _shown_name(given: str) -> str:
    name = "".join(filter(str.isprintable, given)).replace("\\", "/").strip()
    return name[-_LONGEST_NAME:]


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _kind_of(name: str, given: UploadKind) -> UploadKind:
    return "dictionary" if PurePosixPath(name).name == _CRAWLED_DICTIONARY else given


def _check(name: str, content: bytes, kind: UploadKind) -> None:
    if _suffix(name) not in SUFFIXES[kind]:
        raise refusal("wrong_suffix", name=name, suffixes=" ".join(SUFFIXES[kind]))
    if len(content) > MAX_FILE_MEGABYTES * MEGABYTE:
        raise refusal("file_too_large", name=name, limit=MAX_FILE_MEGABYTES)
    if not content:
        raise refusal("file_empty", name=name)


def _require_room(project: Project, sizes: list[int]) -> None:
    [(files, size)] = project.rows("SELECT count(*), total(size) FROM uploads")
    if files + len(sizes) > MAX_FILES or size + sum(sizes) > MAX_PROJECT_MEGABYTES * MEGABYTE:
        raise refusal("project_too_large", files=MAX_FILES, limit=MAX_PROJECT_MEGABYTES)


def _store(project: Project, name: str, content: bytes, digest: str, kind: UploadKind) -> Path:
    number = project.value(
        "INSERT INTO uploads (name, suffix, kind, size, digest) VALUES (?, ?, ?, ?, ?) "
        "RETURNING id",
        *(name, _suffix(name), kind, len(content), digest),
    )
    path = stored_file(project, number, _suffix(name))
    path.write_bytes(content)
    return path
