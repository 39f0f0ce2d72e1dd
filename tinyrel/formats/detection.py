"""Telling a file's format from its content."""

import re
from itertools import islice
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import brat, events, name_pairs, semeval, table, tinyrel_cm
from tinyrel.formats.records import Record
from tinyrel.instance import SPAN_ROLES
from tinyrel.io.delimited import HEADER_WITHIN
from tinyrel.io.reading import content_suffix, open_utf8
from tinyrel.io.tables import is_header, read_rows
from tinyrel.io.workbooks import is_workbook


def file_format(path: Path) -> str | None:
    """None for JSON, whose format shows in its first record."""
    if brat.annotation_files(path):
        return "brat"
    if path.is_dir():
        raise input_error(
            path, None, "this is not a brat, published or campaign folder; name a file in it"
        )
    if is_workbook(path):
        return "table"
    with open_utf8(path) as file:
        start = file.read(4096)
    if re.match(rb'\s*(\{\s*["}]|\[\s*[{\]]|$)', start):
        return None
    if re.match(rb"\s*\{'", start) and b"'h':" in start.partition(b"\n")[0]:
        return "opennre"
    if content_suffix(path) in (".json", ".jsonl"):
        return None
    if semeval.is_start_of_file(start.decode(errors="ignore")):
        return "semeval"
    try:
        rows = [cells for _, cells in islice(read_rows(path), HEADER_WITHIN)]
    except TinyrelError:
        # With a header to go by, the table reader may do better, or else will name the fault.
        return "table"
    if any(map(is_header, rows)):
        return "table"
    bracketed, named = sum(map(tinyrel_cm.is_row, rows)), sum(map(name_pairs.is_row, rows))
    if named > bracketed:
        return "name-pairs"
    has_brackets = any(len(cells) > 2 and "]" in cells[-1] for cells in rows)
    return "tinyrel-cm" if bracketed or has_brackets else "table"


def record_format(record: Record) -> str:
    """A JSON file's format, from the fields of its first record."""
    if "text" in record and any(isinstance(record.get(role), dict) for role in SPAN_ROLES):
        return "jsonl"
    if "h" in record:
        return "fewrel" if isinstance(record["h"], list) else "opennre"
    if isinstance(record.get("data"), dict):
        return "label-studio"
    if "subj_start" in record:
        return "tacred"
    if "vertexSet" in record:
        return "docred"
    if "spo_list" in record:
        return "spo-list"
    if events.layout_of(record):
        return "events"
    if "entities" in record:
        is_spert = "tokens" in record and "start_offset" not in str(record["entities"])
        return "spert" if is_spert else "doccano"
    if table.is_record(record):
        return "table"
    return "prodigy" if record.keys() & {"relations", "answer", "_input_hash"} else "jsonl"
