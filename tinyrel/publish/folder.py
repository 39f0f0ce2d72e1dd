"""A SOURCE as a folder that the stock `datasets.load_dataset` and the Hugging Face Hub take."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import orjson

from tinyrel.errors import TinyrelError, input_error
from tinyrel.instance import Instance
from tinyrel.io.writing import refuse_overwrite
from tinyrel.publish.card import card_text, front_matter, own_additions
from tinyrel.publish.configs import Columns, Layout, group_configs, split_configs
from tinyrel.publish.files import data_file_name, write_new, write_over
from tinyrel.publish.licenses import OTHER, UNKNOWN, find_license, require_license
from tinyrel.publish.origins import is_same_source, origin_of
from tinyrel.runtime.collector import collector_paused
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema
from tinyrel.selection import selection_statement, selection_warning
from tinyrel.shrink import SHRUNKEN
from tinyrel.sources import Data, Source, Splits, StandIns, source_path
from tinyrel.sources.published import CARD, MANIFEST, MANIFEST_VERSION, Manifest, read_manifest

# The further fields that tinyrel itself fills in. A user's own may be names or private notes.
_PUBLIC_FIELDS = (
    "document",
    "url",
    "score",
    "confidence",
    "chosen_by",
    "adjudicated",
    "head_name",
    "tail_name",
    "trigger_name",
)
_DATE_VALUE = re.compile(rb':"\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?"')


@collector_paused()
def publish(
    source: Data,
    out: str | Path | None = None,
    *,
    schema: Schema | None = None,
    license: str | None = None,
    files: StandIns | None = None,
    seed: int = 0,
    include_adjudicated: bool = False,
    replace: bool = False,
    fields: Collection[str] = (),
) -> Path:
    """Write the folder, by default `./NAME`, or bring one published earlier up to date.

    `license` is the Hub's identifier, such as `cc-by-4.0`. A folder that holds another source's
    dataset is refused, unless `replace` is set. Further fields of your own are published only if
    `fields` names them. For the rest, see `load_source`.
    """
    license = require_license(license) if license else None
    splits = Splits(
        source, files=files, schema=schema, seed=seed, include_adjudicated=include_adjudicated
    )
    path = source_path(source)
    is_stored = isinstance(source, str | os.PathLike)
    folder = Path(out or splits.name)
    if out is None and path and folder.exists() and folder.samefile(path):
        folder = Path(f"{splits.name}-dataset")
    refuse_overwrite(folder, [path, *(files or {}).values()])
    earlier = read_manifest(folder)

    loaded = splits.load_available(splits.names)
    refuse_overwrite(folder, [file for split in loaded.values() for file in split.files])
    first = next(iter(loaded.values()))
    instances = [instance for split in loaded.values() for instance in split.instances]
    if warning := selection_warning(instances):
        warn(warning)
    columns = Columns(instances, _withheld_fields(instances, fields))
    if columns.left_out:
        warn(f"Left out the fields {', '.join(columns.left_out)}: no one column type fits them.")
    layout, parts = _configs(loaded)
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
        facts=_facts(loaded, instances),
        license=first.license,
        labelling=first.schema,
        origin=origin_of(path or splits.name, folder) if is_stored else None,
    )

    metadata: dict[str, Any] = {}
    own_text = ""
    if earlier and is_same_source(folder, earlier, manifest, instances):
        metadata, own_text = own_additions(folder / CARD)
    elif earlier:
        _allow_replacing(folder, earlier, replace)
    stated = license or _default_license(first.license, metadata.get("license"), bool(files))
    manifest = _licensed(manifest, stated)
    card = front_matter(metadata, stated, layout, tables, columns)
    card += card_text(manifest, layout, parts) + (own_text or "\n")
    # The card and the manifest come last: until then they name the old files, which are all there.
    contents |= {CARD: card.encode(), MANIFEST: manifest.model_dump_json(indent=2).encode()}
    if earlier:
        write_over(folder, earlier, contents)
    else:
        write_new(folder, contents)
    return folder


def _withheld_fields(instances: list[Instance], named: Collection[str]) -> list[str]:
    present = dict.fromkeys(field for instance in instances for field in instance.extra)
    if unknown := [field for field in named if field not in present]:
        choices = ", ".join(present) or "none"
        raise TinyrelError(f"--field: no further field is named {unknown[0]!r}; found {choices}")
    withheld = [field for field in present if field not in (*_PUBLIC_FIELDS, *named)]
    # The aligner's doubt about a mention is settled once people have accepted it.
    if unexpected := [field for field in withheld if field != "broken"]:
        warn(
            f"Left out the fields {', '.join(unexpected)}, which may be private. "
            "To publish one, give --field NAME."
        )
    return withheld


def _configs(loaded: dict[str, Source]) -> tuple[Layout, dict[str, list[Instance]]]:
    """The configs, and the instances of each part that they are made of."""
    layout = split_configs(loaded)
    parts = {name: split.instances for name, split in loaded.items()}
    if len(parts) > 1:
        return layout, parts
    by_group, groups = group_configs(*parts.values())
    return layout | by_group, parts | groups


def _facts(loaded: dict[str, Source], instances: list[Instance]) -> dict[str, str]:
    """The card's sections. Selection is told from the instances, which may be part of a source."""
    facts = {key: text for split in loaded.values() for key, text in split.facts.items()}
    facts["Selection"] = selection_statement(instances) or ""
    return {heading: text for heading, text in facts.items() if text}


def _allow_replacing(folder: Path, earlier: Manifest, replace: bool) -> None:
    if not replace:
        cause = f"this holds {earlier.name}, which was published from another source"
        raise input_error(folder, None, f"{cause}; choose another --out, or give --replace")
    for file in folder.glob("LICEN[CS]E*"):
        warn(f"{file} was there for {earlier.name}. Remove it if it does not apply to this data.")


def _default_license(of_source: str, on_card: object, has_stand_ins: bool) -> str | list[str]:
    """The source's licence, or else what its owner stated when it was last published."""
    if of_source != UNKNOWN and not has_stand_ins:
        on_card = of_source
    elif on_card == of_source:
        # A dataset's licence does not cover a user's file that stands in for one of its splits.
        return UNKNOWN
    if isinstance(on_card, list):
        return [str(name) for name in on_card]
    if not isinstance(on_card, str):
        return UNKNOWN
    identifier = find_license(on_card)
    if identifier is None:
        warn(f"The Hub may refuse the licence {on_card[:60]!r}. Give its identifier as --license.")
    return identifier or on_card


def _licensed(manifest: Manifest, stated: str | list[str]) -> Manifest:
    """The manifest under this licence, with the source's own statement marked as the source's."""
    facts = dict(manifest.facts)
    if stated != manifest.license and "Licence" in facts:
        facts["Licence of the source"] = facts.pop("Licence")
    license = stated if isinstance(stated, str) else OTHER
    return manifest.model_copy(update={"license": license, "facts": facts})


def _data_files(
    parts: dict[str, list[dict[str, Any]]],
) -> tuple[dict[str, bytes], dict[str, str], dict[str, str]]:
    """Each file's content; each part's JSON Lines file; and the file that `datasets` is to read."""
    contents: dict[str, bytes] = {}

    def add(part: str, content: bytes, suffix: str) -> str:
        name = data_file_name(part, content, suffix)
        contents[name] = content
        return name

    lines = {
        part: add(part, b"".join(orjson.dumps(row) + b"\n" for row in rows), "jsonl")
        for part, rows in parts.items()
    }
    # The JSON reader of `datasets` takes dates for times: "1990-05-01" would gain " 00:00:00".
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
