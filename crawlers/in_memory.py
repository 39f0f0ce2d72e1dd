"""A corpus as a Python caller gives it: texts, dicts, a pandas frame or a Dataset."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tinyrel.crawlers.documents import Document
from tinyrel.errors import TinyrelError, input_error

IN_MEMORY = "corpora"
"""What messages call such a corpus."""

_EXPECTED = "a list of texts, dicts or files, a pandas frame or a Dataset"
_READS_AS_TEXT = re.compile(r"[。！？\n]|\w \w+[.!?](?!\S)|^[^/\\]{256}")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def rows_of(corpora: Any) -> Iterator[Any]:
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


def are_files(rows: list[Any], strings_may_be_files: bool) -> bool:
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


def record_of(row: Any, index: int, text_field: str) -> Mapping[str, Any]:
    """A row in memory as a JSON file would give it. Without an id, it has its index."""
    if isinstance(row, str | None):
        row = {text_field: row}
    elif isinstance(row, Document):
        row = row._asdict()
    elif not isinstance(row, Mapping):
        cause = f"expected a text or a dict, not {type(row).__name__}"
        raise input_error(IN_MEMORY, f"row {index}", cause)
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
                raise input_error(IN_MEMORY, f"row {index}", cause)
    return record
