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

from tinyrel.io.encodings import detect_encoding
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
_UTF8_NAME_FLAG = 0x800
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
    passed_over: int = 0
    """Files in a zip that are of another kind, such as pictures."""
    refused: list[Refusal] = field(default_factory=list)


def add_uploads(
    project: Project, files: Iterable[tuple[str, bytes]], kind: UploadKind = "text"
) -> Added:
    """Store files, each given as its name and content, and queue a job to read the texts.

    A zip file gives the files in it that are of this kind.
    """
    result, size = Added(), 0
    new: dict[str, tuple[str, bytes]] = {}
    with project.writing():
        [(files_before, size_before)] = project.rows("SELECT count(*), total(size) FROM uploads")
        for given, content in _unzipped(files, kind, result):
            name = _shown_name(given)
            try:
                _check(name, content, kind)
            except Refusal as error:
                result.refused.append(error)
                continue
            digest = hashlib.sha256(content).hexdigest()
            known = "SELECT 1 FROM uploads WHERE digest = ? AND kind = ?"
            if digest in new or project.value(known, digest, _kind_of(name, kind)):
                result.known += 1
                continue
            new[digest] = (name, content)
            size += len(content)
            # At each file, since a few small zips can unpack to more than the memory holds.
            _require_room(files_before + len(new), size_before + size)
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
    files: Iterable[tuple[str, bytes]], kind: UploadKind, result: Added
) -> Iterator[tuple[str, bytes]]:
    for name, content in files:
        if _suffix(name) != ".zip":
            yield name, content
            continue
        try:
            members, passed_over = _members(_shown_name(name), content, kind)
        except Refusal as error:
            result.refused.append(error)
        else:
            result.passed_over += passed_over
            yield from members


def _members(name: str, content: bytes, kind: UploadKind) -> tuple[list[tuple[str, bytes]], int]:
    """A zip's files of this kind, and how many others it has.

    Together they must keep to the limit of one file. No member is read past its stated size.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            # macOS puts a hidden twin beside every file.
            visible = [
                member
                for member in archive.infolist()
                if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
            ]
            members = [member for member in visible if _suffix(member.filename) in SUFFIXES[kind]]
            if not members:
                raise refusal("wrong_suffix", name=name, suffixes=" ".join(SUFFIXES[kind]))
            if len(members) > MAX_FILES:
                raise refusal("project_too_large", files=MAX_FILES, limit=MAX_PROJECT_MEGABYTES)
            if sum(member.file_size for member in members) > MAX_FILE_MEGABYTES * MEGABYTE:
                raise refusal("file_too_large", name=name, limit=MAX_FILE_MEGABYTES)
            # The other methods are unpacked with no bound on their size.
            if any(member.compress_type not in _BOUNDED_METHODS for member in members):
                raise refusal("bad_archive", name=name)
            contents = [archive.open(member).read(member.file_size) for member in members]
            return list(zip(_names(members), contents, strict=True)), len(visible) - len(members)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise refusal("bad_archive", name=name) from None


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Many programs write names in the system's encoding, which `zipfile` reads as cp437."""
    unmarked = {
        member: member.orig_filename.encode("cp437")
        for member in members
        if not member.flag_bits & _UTF8_NAME_FLAG and not member.orig_filename.isascii()
    }
    encoding = detect_encoding(b"\n".join(unmarked.values())) if unmarked else None
    # Western systems do write cp437.
    if encoding is None or encoding == "cp1252":
        return [member.filename for member in members]
    return [
        unmarked[member].decode(encoding, "replace") if member in unmarked else member.filename
        for member in members
    ]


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


def _require_room(files: int, size: float) -> None:
    if files > MAX_FILES or size > MAX_PROJECT_MEGABYTES * MEGABYTE:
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
