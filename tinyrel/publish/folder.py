"""A SOURCE as a folder that the stock `datasets.load_dataset` and the Hugging Face Hub take."""

import hashlib
import re
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import orjson

from tinyrel.io.writing import atomic_folder, atomic_write, refuse_overwrite
from tinyrel.publish.card import card_text, front_matter, own_additions
from tinyrel.publish.configs import Columns, group_configs, split_configs
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema
from tinyrel.shrink import SHRUNKEN
from tinyrel.sources import Splits, StandIns, collector_paused, source_path
from tinyrel.sources.published import MANIFEST, MANIFEST_VERSION, Manifest, read_manifest

_DATE_VALUE = re.compile(rb':"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?"')


@collector_paused()
def publish(
    source: str | Path,
    out: str | Path | None = None,
    *,
    schema: Schema | None = None,
    license: str | None = None,
    files: StandIns | None = None,
    seed: int = 0,
    include_adjudicated: bool = False,
) -> Path:
    """Write the folder, by default `./NAME`, or bring one published earlier up to date.

    `license` is the Hub's identifier, such as `cc-by-4.0`. For the rest, see `load_source`.
    """
    splits = Splits(
        source, files=files, schema=schema, seed=seed, include_adjudicated=include_adjudicated
    )
    origin = source_path(source)
    folder = Path(out or splits.name)
    if out is None and origin and folder.exists() and folder.samefile(origin):
        folder = Path(f"{splits.name}-dataset")
    refuse_overwrite(folder, [origin, *(files or {}).values()])
    earlier = read_manifest(folder)
    metadata, own_text = own_additions(folder / "README.md") if earlier else ({}, "")

    loaded = splits.load_available(splits.names)
    first = next(iter(loaded.values()))
    parts = {name: split.instances for name, split in loaded.items()}
    columns = Columns([instance for part in parts.values() for instance in part])
    if columns.left_out:
        warn(f"Left out the fields {', '.join(columns.left_out)}: no one column type fits them.")
    layout = split_configs(loaded)
    if len(loaded) == 1:
        by_group, groups = group_configs(first.instances)
        layout, parts = layout | by_group, parts | groups

    contents, lines, tables = _data_files(
        {name: [columns.row(instance) for instance in part] for name, part in parts.items()}
    )
    default = tuple(name for name in splits.default if name in loaded)
    manifest = Manifest(
        version=MANIFEST_VERSION,
        name=splits.name,
        splits={name: lines[name] for name in loaded},
        default=default or (min(loaded, key=lambda name: name in SHRUNKEN),),
        files=tuple(contents),
        facts={key: text for split in loaded.values() for key, text in split.facts.items()},
        license=license or _stated_license(first.license, metadata),
        labelling=first.schema,
    )
    card = front_matter(metadata, manifest.license, layout, tables, columns)
    card += card_text(manifest, layout, parts) + (own_text or "\n")
    # The card and the manifest come last: until then they name the old files, which are all there.
    contents |= {"README.md": card.encode(), MANIFEST: manifest.model_dump_json(indent=2).encode()}
    with nullcontext(folder) if earlier else atomic_folder(folder) as target:
        for name, content in contents.items():
            with atomic_write(target / name) as file:
                file.write(content)
    for name in set(earlier.files if earlier else ()) - contents.keys():
        (folder / name).unlink(missing_ok=True)
    return folder


def _stated_license(of_source: str, earlier_card: dict[str, Any]) -> str:
    stated = earlier_card.get("license")
    return stated if of_source == "unknown" and isinstance(stated, str) else of_source


def _data_files(
    parts: dict[str, list[dict[str, Any]]],
) -> tuple[dict[str, bytes], dict[str, str], dict[str, str]]:
    """Each file's content; each part's JSON Lines file; and the file that `datasets` is to read."""
    contents: dict[str, bytes] = {}

    def add(part: str, content: bytes, suffix: str) -> str:
        # `datasets` caches by file name, and would serve stale rows under an unchanged one.
        name = f"data/{part}-{hashlib.sha256(content).hexdigest()[:16]}.{suffix}"
        contents[name] = content
        return name

    lines = {
        part: add(part, b"".join(orjson.dumps(row) + b"\n" for row in rows), "jsonl")
        for part, rows in parts.items()
    }
    # Its JSON reader takes a column of dates for times, and "1990-05-01" would gain " 00:00:00".
    if not any(map(_DATE_VALUE.search, contents.values())):
        return contents, lines, lines
    return contents, lines, {part: add(part, _arrow(rows), "arrow") for part, rows in parts.items()}


def _arrow(rows: list[dict[str, Any]]) -> bytes:
    import pyarrow as pa

    table = pa.Table.from_struct_array(pa.array(rows))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytes(sink.getvalue())
