"""Instances in CSV, TSV or xlsx, with mentions given by offsets, by brackets or by name alone."""

import re
from collections.abc import Generator, Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from tinyrel.formats import further_columns, semeval
from tinyrel.formats.mentions import checked, span_at
from tinyrel.formats.records import Found, Place, Record, parse_rows, refuse_long
from tinyrel.instance import SPAN_ROLES, Instance, Span
from tinyrel.io.tables import (
    ALIASES,
    cells_by_column,
    find_columns,
    header_key,
    open_table,
    write_table,
)
from tinyrel.runtime.progress import warn
from tinyrel.text import Range, locate, only_occurrence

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


_DEEPKE_COLUMNS = ("head_offset", "tail_offset")
_COLUMNS = ("text", "id", "group", "label", *SPAN_ROLES, *_SPAN_COLUMNS, *_DEEPKE_COLUMNS)
_EMPTY_ROW = dict.fromkeys(_COLUMNS, "")
_IN_BRACKETS = re.compile(r"(?<=\[)[^][]+(?=\])|(?<=【)[^【】]+(?=】)")
# `head.text` is how pandas.json_normalize names a mention.
_ALIASES = _SPAN_COLUMNS | {role: [f"{role}_text"] for role in SPAN_ROLES}


def read(path: Path) -> Iterator[tuple[Place, Found]]:
    table = open_table(path, ["text"], _COLUMNS, _ALIASES)
    rows = (
        (line, (_EMPTY_ROW | cells_by_column(cells, table.columns, verbatim=["text"]), extra))
        for line, cells, extra in further_columns.read(table)
    )
    return parse_rows(path, rows, lambda row_and_extra: _parse(*row_and_extra))


def is_record(record: Record) -> bool:
    """Whether a JSON object is a table's row, with its mentions as plain names or as tags."""
    fields = {name: record[key] for name, key in _headers_by_column(tuple(record)).items()}
    if not isinstance(text := fields.get("text"), str):
        return False
    return any(isinstance(fields.get(role), str) for role in SPAN_ROLES) or semeval.is_tagged(text)


def parse_record(record: Record) -> Iterator[Found]:
    """A table's row as a dict: its keys are the header, and its values have types."""
    headers = _headers_by_column(tuple(record))
    if "text" not in headers:
        raise ValueError(f"found no field 'text' among {', '.join(record) or 'none'}")
    row = dict(_EMPTY_ROW)
    for column, header in headers.items():
        if (value := record[header]) is None:
            continue
        if not isinstance(value, str | int | float):
            raise ValueError(f"the field {header!r} must be a string, not {value!r}")
        row[column] = str(value) if column == "text" else str(value).strip()
    used = set(headers.values())
    return _parse(row, {key: value for key, value in record.items() if key not in used})


@lru_cache(maxsize=64)
def _headers_by_column(header: tuple[str, ...]) -> dict[str, str]:
    found = find_columns(header, _COLUMNS, _ALIASES)
    return {column: header[index] for column, index in found.items()}


def _parse(row: dict[str, str], extra: Record) -> Iterator[Found]:
    text = row["text"]
    if not text:
        raise ValueError("the text is empty")
    refuse_long(text)
    roles = [role for role in SPAN_ROLES if row[role] or row[f"{role}_start"]]
    if roles in (["head"], ["tail"]):
        raise ValueError(f"the {'tail' if 'head' in roles else 'head'} is empty")
    is_semeval = False
    if any(row[f"{role}_start"] or row[f"{role}_end"] for role in roles):
        places = {role: _at_offsets(row, role) for role in roles}
    elif is_semeval := semeval.is_tagged(text):
        text, places = semeval.untagged(text)
    elif roles and any(row[column] for column in _DEEPKE_COLUMNS):
        if not (places := (yield from _at_deepke_offsets(row))):
            return
    elif roles:
        text, places = locate(text, {role: row[role] for role in roles})
    elif len(names := _IN_BRACKETS.findall(text)) == 2:
        yield "guessed: no head or tail is named; took the first mention in brackets as head"
        text, places = locate(text, {"head": names[0], "tail": names[1]})
    else:
        raise ValueError("found no mentions; fill in columns named head and tail (or trigger)")
    spans = {role: span_at(text, *at, row[f"{role}_type"] or None) for role, at in places.items()}
    instance = Instance(
        id=row["id"],
        text=text,
        head=spans.get("head"),
        tail=spans.get("tail"),
        trigger=spans.get("trigger"),
        label=row["label"] or None,
        group=row["group"] or None,
        extra=extra,
    )
    if is_semeval:
        yield from semeval.directed(instance)
    else:
        yield instance


def _at_deepke_offsets(row: dict[str, str]) -> Generator[str, None, dict[str, Range]]:
    """Empty if a name is not found. Some of these files count words, or have -1 for "not found"."""
    text, places = row["text"], {}
    for role in ("head", "tail"):
        name, column = row[role], f"{role}_offset"
        start = None if row[column] == "-1" else _offset(row, column)
        claimed = Span(0, 0, "") if start is None else span_at(text, start, start + len(name))
        if not (span := (yield from checked(text, claimed, name))):
            return {}
        places[role] = (span.start, span.end)
    return places


def _at_offsets(row: dict[str, str], role: str) -> Range:
    text, name = row["text"], row[role]
    start, end = (_offset(row, f"{role}_{part}") for part in ("start", "end"))
    if start is None:
        return only_occurrence(text, name, role)
    end = start + len(name) if end is None else end
    if name and text[start:end].strip() != name:
        raise ValueError(
            f"the {role} is {name!r} but the text at {start}-{end} is {text[start:end]!r}; "
            "offsets count characters from 0, end excluded"
        )
    return start, end


def _offset(row: dict[str, str], column: str) -> int | None:
    """Spreadsheets may show 12 as 12.0, 12,00 or 1.2E+01."""
    if not (cell := row[column]):
        return None
    if number := re.fullmatch(r"(\d{1,9})([.,]0{1,2})?", cell):
        return int(number[1])
    if re.fullmatch(r"\d(\.\d+)?[Ee]\+0?\d", cell) and float(cell).is_integer():
        return int(float(cell))
    raise ValueError(f"{column} must be a whole number, not {cell!r}")


def write(instances: Iterable[Instance], path: Path, kind: str) -> None:
    instances = list(instances)
    rows = [_row(instance) for instance in instances]
    used = {column for row in rows for column, cell in row.items() if cell is not None}
    order = ["id", "text", *SPAN_ROLES, "label", "group", *_SPAN_COLUMNS]
    columns = [column for column in order if column in used | {"text", "label"}]
    further = further_columns.cells([instance.extra for instance in instances])
    for name in [name for name in further if _is_misread(name, columns)]:
        warn(f"Left out the field {name!r}: a table would not read it back under that name.")
        del further[name]
    lines = (
        [*map(row.get, columns), *(cells[number] for cells in further.values())]
        for number, row in enumerate(rows)
    )
    write_table(path, [*columns, *further], lines, kind)


def _row(instance: Instance) -> dict[str, object]:
    row: dict[str, object] = {"id": instance.id, "text": instance.text}
    for role, span in instance.spans.items():
        row[role] = span.text
        row.update((f"{role}_{part}", getattr(span, part)) for part in _PARTS)
    return row | {"label": instance.label, "group": instance.group}


def _is_misread(field: str, columns: list[str]) -> bool:
    """Whether, beside these columns, a further field would be taken for one of a table's own."""
    is_repeat = header_key(field) in map(header_key, columns)
    return is_repeat or field in _headers_by_column((*columns, field)).values()
