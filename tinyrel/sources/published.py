"""A published folder's manifest, through which tinyrel reads the folder again."""

from pathlib import Path

from tinyrel.errors import input_error
from tinyrel.io.reading import read_json
from tinyrel.schema import Schema
from tinyrel.settings import Settings, validated
from tinyrel.sources.catalog import Entry

CARD = "README.md"
MANIFEST = "tinyrel.json"
MANIFEST_VERSION = 2


class Manifest(Settings):
    """What a published folder tells tinyrel. Its card tells `datasets`."""

    version: int
    name: str
    splits: dict[str, str]
    default: tuple[str, ...]
    files: tuple[str, ...]
    """Every data file, so that publishing again removes these and nothing else."""
    facts: dict[str, str]
    license: str
    labelling: Schema | None
    origin: str | None = None
    """A hash of where the source is, to know it again. Version 1 and data in memory have none."""


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder is not a published one."""
    if not (path := folder / MANIFEST).is_file():
        return None
    content = read_json(path)
    version = content.get("version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > MANIFEST_VERSION:
        raise input_error(folder, None, "a newer tinyrel published this; upgrade tinyrel")
    manifest = validated(Manifest, content, path)
    for name in (*manifest.splits.values(), *manifest.files):
        if Path(name).parts != ("data", Path(name).name) or not name.endswith((".jsonl", ".arrow")):
            raise input_error(path, None, f"{name!r} is not a data file of this folder")
    return manifest


def published_entry(folder: Path, manifest: Manifest) -> Entry:
    splits = {split: folder / name for split, name in manifest.splits.items()}
    return Entry(
        manifest.name,
        splits,
        manifest.default,
        manifest.facts,
        manifest.labelling,
        manifest.license,
    )
