"""Reading uploaded texts into documents, and giving those back whole or as a sample."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

import orjson

from tinyrel.errors import TinyrelError, input_error
from tinyrel.instance import Instance
from tinyrel.io.reading import MEGABYTE, read_json_lines
from tinyrel.project.jobs import Reporter
from tinyrel.project.refusals import refusal
from tinyrel.project.store import Project
from tinyrel.project.tools import Document, Tools
from tinyrel.project.uploads import (
    MAX_FILE_MEGABYTES,
    Upload,
    documents_file,
    flush_to_disk,
    list_uploads,
    stored_file,
)
from tinyrel.text import is_unspaced

_FILES_IN_A_COMMIT = 200
_FILES_SAMPLED = 20
_CHARACTERS_THAT_SHOW_THE_LANGUAGE = 1_000
_TO_THE_LAST_STOP = re.compile(r".*(?:[。！？\n]|[.!?]\s)", re.DOTALL)


def read_texts(project: Project, tools: Tools, report: Reporter) -> None:
    """Read each text that waits. One that cannot be read is marked so, and the others go on."""
    waiting = [upload for upload in list_uploads(project, "text") if upload.documents is None]
    project.documents_folder.mkdir(exist_ok=True)
    advance = report.counter("reading", len(waiting))
    for start in range(0, len(waiting), _FILES_IN_A_COMMIT):
        batch, rows = waiting[start : start + _FILES_IN_A_COMMIT], []
        for upload in batch:
            rows.append((*_read(project, tools, upload), upload.number))
            advance(1)
        flush_to_disk(documents_file(project, upload.number) for upload in batch)
        with project.writing():
            project.sql.executemany(
                "UPDATE uploads SET documents = ?, characters = ?, chinese = ?, problem = ? "
                "WHERE id = ?",
                rows,
            )


def _read(project: Project, tools: Tools, upload: Upload) -> tuple[int, int, bool, str | None]:
    """Write the documents. Returns their number and size, whether they are Chinese, and a fault."""
    path = stored_file(project, upload.number, upload.suffix)
    out = documents_file(project, upload.number)
    documents, characters, opening = 0, 0, ""
    try:
        with out.open("wb") as file:
            for document in tools.read(path):
                if not (text := document["text"]).strip():
                    continue
                documents += 1
                characters += len(text)
                # A compressed file, such as a workbook, can hold far more than its own size.
                if characters > MAX_FILE_MEGABYTES * MEGABYTE:
                    raise refusal("file_too_large", name=upload.name, limit=MAX_FILE_MEGABYTES)
                opening += text[: _CHARACTERS_THAT_SHOW_THE_LANGUAGE - len(opening)]
                id = _public_id(upload, path.name, document["id"])
                file.write(orjson.dumps({**document, "id": id}, option=orjson.OPT_APPEND_NEWLINE))
        if not documents:
            raise input_error(path, None, "there is no text in it")
    except TinyrelError as error:
        out.unlink(missing_ok=True)
        return 0, 0, False, str(error).replace(str(path), upload.name)
    return documents, characters, is_unspaced(opening), None


def _public_id(upload: Upload, stored_name: str, given: str) -> str:
    """Such as `file-3`, or `file-3:17` for a line or an id. A file's name may be private."""
    # A reader names a document that has no id after the stored file.
    if given.partition(":")[0] == stored_name:
        return _file_id(upload) + given.removeprefix(stored_name)
    return f"{_file_id(upload)}:{given}"


def _file_id(upload: Upload) -> str:
    return f"file-{upload.number}"


def file_names(project: Project) -> dict[str, str]:
    """For `with_file_name`."""
    return {_file_id(upload): upload.name for upload in readable(project)}


def with_file_name(instance: Instance, names: Mapping[str, str]) -> Instance:
    """For the owner alone: its `document` has the file's name, unless the file was removed."""
    file_id, colon, place = str(instance.extra.get("document")).partition(":")
    if file_id not in names:
        return instance
    return replace(instance, extra={**instance.extra, "document": names[file_id] + colon + place})


def readable(project: Project) -> list[Upload]:
    return [upload for upload in list_uploads(project, "text") if upload.documents]


def all_documents(project: Project) -> Iterator[Document]:
    for upload in readable(project):
        for _, document in read_json_lines(documents_file(project, upload.number)):
            yield document


def counted(documents: Iterable[Document], advance: Callable[[int], None]) -> Iterator[Document]:
    """Tells `advance` each document's length once it has been taken."""
    for document in documents:
        yield document
        advance(len(document["text"]))


def sample_documents(project: Project, characters: int) -> Iterator[Document]:
    """About so many characters, from the openings of files that are spread over the uploads."""
    uploads = readable(project)
    # Every file is taken if that is what it needs to fill the sample.
    usual = sum(upload.characters for upload in uploads) // len(uploads)
    wanted = max(_FILES_SAMPLED, characters // usual)
    chosen = uploads[:: max(1, len(uploads) // wanted)]
    for upload in chosen:
        room = characters // len(chosen)
        for _, document in read_json_lines(documents_file(project, upload.number)):
            text = document["text"]
            if len(text) >= room:
                whole = _TO_THE_LAST_STOP.match(text, endpos=room)
                yield document | {"text": whole[0] if whole else text[:room]}
                break
            room -= len(text)
            yield document
