"""Instances in CSV, TSV or xlsx, with mentions given by offsets, by brackets or by name alone."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from tinyrel.formats.mentions import Range, bare_name, occurrences, span_at, unbracket
from tinyrel.formats.records import Found, Place, Record, parse_rows, refuse_long
from tinyrel.instance import SPAN_ROLES, Instance
from tinyrel.io.tables import ALIASES, find_columns, read_table, write_table

_PARTS = {"start": ("开始", "起始", "起点"), "end": ("结束", "终点"), "type": ("类型",)}
_SPAN_COLUMNS = {
    f"{role}_{part}": [
        name + ending + suffix
        for name in (role, *ALIASES[role])
        for ending in (part, *endings)
        for suffix in ("", "位置")
    ]
    for role in SPAN_ROLES
    for part, endings in _PARTS.items()
}


_COLUMNS = ("text", "id", "group", "label", *SPAN_ROLES, *_SPAN_COLUMNS)
# `head.text` is how pandas.json_normalize names a mention.
_ALIASES = _SPAN_COLUMNS | {role: [f"{role}_text"] for role in SPAN_ROLES}


def parse_record(record: Record) -> Iterator[Found]:
    """A table's row that is not in a file: its values have types, and its keys are the header."""
    headers = _headers_by_column(tuple(record))
    if "text" not in headers:
        raise ValueError(f"found no field 'text' among {', '.join(record) or 'none'}")
    row = dict.fromkeys(_COLUMNS, "")
    for column, header in headers.items():
        value = record[header]
        if not isinstance(value, str | int | float):
            raise ValueError(f"the field {header!r} must be a string, not {value!r}")
        row[column] = str(value) if column == "text" else str(value).strip()
    used = set(headers.values())
    return _parse(row, {key: value for key, value in record.items() if key not in used})


@lru_cache(maxsize=64)
def _headers_by_column(header: tuple[str, ...]) -> dict[str, str]:
    found = find_columns(header, _COLUMNS, _ALIASES)
    return {column: header[index] for column, index in found.items()}


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    optional = ["id", "group", "label", *SPAN_ROLES, *_SPAN_COLUMNS]
    rows = read_table(path, ["text"], optional, aliases=_SPAN_COLUMNS, verbatim=["text"])
    return parse_rows(path, rows, _parse)


def _parse(row: dict[str, str], extra: Record | None = None) -> Iterator[Found]:
    text = row["text"]
    if not text:
        raise ValueError("the text is empty")
    refuse_long(text)
    roles = [role for role in SPAN_ROLES if row[role] or row[f"{role}_start"]]
    if any(row[f"{role}_start"] or row[f"{role}_end"] for role in roles):
        places = [_at_offsets(row, role) for role in roles]
    else:
        names = [bare_name(row[role]) for role in roles]
        if not roles:
            names = re.findall(r"(?<=\[)[^][]+(?=\])|(?<=【)[^【】]+(?=】)", text)
            if len(names) != 2:
                raise ValueError(
                    "found no mentions; fill in columns named head and tail (or trigger)"
                )
            roles = ["head", "tail"]
            yield "guessed: no head or tail is named; took the first mention in brackets as head"
        text, marked = unbracket(text.strip(), names)
        places = [
            place or _only_occurrence(text, name, role)
            for place, name, role in zip(marked, names, roles, strict=True)
        ]
    if len(roles) == 1 and roles != ["trigger"]:
        raise ValueError(f"the {'tail' if 'head' in roles else 'head'} is empty")
    spans = {
        role: span_at(text, *place, row[f"{role}_type"] or None)
        for role, place in zip(roles, places, strict=True)
    }
    yield Instance(
        id=row["id"],
        text=text,
        head=spans.get("head"),
        tail=spans.get("tail"),
        trigger=spans.get("trigger"),
        label=row["label"] or None,
        group=row["group"] or None,
        extra=extra or {},
    )


def _at_offsets(row: dict[str, str], role: str) -> Range:
    text, name = row["text"], row[role]
    start, end = (_offset(row, f"{role}_{part}") for part in ("start", "end"))
    if start is None:
        return _only_occurrence(text, name, role)
    end = start + len(name) if end is None else end
    if name and text[start:end].strip() != name:
        raise ValueError(
            f"the {role} is {name!r} but the text at {start}-{end} is {text[start:end]!r}; "
            "offsets count characters from 0, end excluded"
        )
    return start, end


def _offset(row: dict[str, str], column: str) -> int | None:
    number = re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", row[column])
    if row[column] and not number:
        raise ValueError(f"{column} must be a whole number, not {row[column]!r}")
    return int(number[1]) if number else None


def _only_occurrence(text: str, name: str, role: str) -> Range:
    found = occurrences(text, name)
    if not found:
        raise ValueError(f"the {role} {name!r} is not in the sentence")
    if len(found) > 1:
        raise ValueError(
            f"the {role} {name!r} is ambiguous: it occurs {len(found)} times in the sentence; "
            f"put [square brackets] around the one that you mean, or give {role}_start"
        )
    return found[0]


def write(instances: Iterable[Instance], path: Path, kind: str) -> None:
    rows = []
    for instance in instances:
        row: dict[str, object] = {"id": instance.id, "text": instance.text}
        for role, span in instance.spans.items():
            row[role] = span.text
            row.update((f"{role}_{part}", getattr(span, part)) for part in _PARTS)
        rows.append(row | {"label": instance.label, "group": instance.group})
    used = {column for row in rows for column, cell in row.items() if cell is not None}
    order = ["id", "text", *SPAN_ROLES, "label", "group", *_SPAN_COLUMNS]
    columns = [column for column in order if column in used | {"text", "label"}]
    write_table(path, columns, ([row.get(column) for column in columns] for row in rows), kind)
