"""What a SOURCE names: a dataset, a file or a folder, and after a colon a split or a group."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tinyrel.errors import TinyrelError, input_error
from tinyrel.formats import UniqueIds, brat, read_with_places
from tinyrel.formats.records import no_instances, worth_reporting
from tinyrel.instance import Instance
from tinyrel.io.downloads import Pin, UnavailableError, fetch
from tinyrel.runtime.collector import collector_paused
from tinyrel.runtime.progress import warn
from tinyrel.schema import Schema, default_schema
from tinyrel.shrink import SHRUNKEN, shrink
from tinyrel.sources.catalog import NAMED, SOURCE_OF, Entry
from tinyrel.sources.memory import IN_MEMORY, Data, read_memory
from tinyrel.sources.published import published_entry, read_manifest
from tinyrel.sources.source import Source

StandIns = Mapping[str, str | Path]
"""Files to read in place of a dataset's own, by split."""


def _parse(source: str | os.PathLike[str]) -> tuple[str | Path, str | None]:
    """A dataset's name or a path, and what follows the colon."""
    text = os.fspath(source)
    base, _, part = text.partition(":")
    if base in NAMED and not (isinstance(source, Path) and source.exists()):
        return base, part or None
    cuts = [len(text), *(at for at, character in enumerate(text) if character == ":")]
    for cut in cuts:
        if cut and (path := Path(text[:cut]).expanduser()).exists():
            return path, text[cut + 1 :] or None
    raise input_error(text, None, f"no such file or folder, nor a dataset ({', '.join(NAMED)})")


def source_path(source: Data) -> Path | None:
    """The file or folder that a SOURCE reads. None for a named dataset and for data in memory."""
    if not isinstance(source, str | os.PathLike):
        return None
    base, _ = _parse(source)
    return base if isinstance(base, Path) else None


class Splits:
    """A SOURCE's splits, each read, and downloaded, only when it is first asked for."""

    def __init__(
        self,
        source: Data,
        *,
        files: StandIns | None = None,
        schema: Schema | None = None,
        seed: int = 0,
        include_adjudicated: bool = False,
    ) -> None:
        self._loaded: dict[str, Source] = {}
        self._seed = seed
        self._include_adjudicated = include_adjudicated
        if isinstance(source, str | os.PathLike):
            base, self._part = _parse(source)
            entry = _entry(base)
        else:
            if files:
                raise TinyrelError(
                    "`files` stand in for a dataset's splits, not for data in memory"
                )
            self._loaded["train"] = _from_memory(source, schema)
            base, self._part = self._loaded["train"].name, None
            entry = Entry(base, {"train": Path(base)})
        self._stand_ins = {split: Path(file) for split, file in (files or {}).items()}
        if unknown := self._stand_ins.keys() - entry.splits.keys():
            raise TinyrelError(
                f"{base} has no split {min(unknown)!r}; it has {', '.join(entry.splits)}"
            )
        self._entry = replace(entry, schema=schema or entry.schema)
        shrunken = SHRUNKEN if entry.shrunken_from else ()
        self._all = (*entry.splits, *shrunken)
        self.name = entry.name
        picked = tuple(name for name in self._all if name == self._part)
        if self._part and not picked and len(entry.splits) > 1:
            raise self._unknown_part()
        self.names = picked or self._all
        self.default = picked or entry.default

    def load(self, split: str) -> Source:
        if split not in self._loaded:
            self._loaded[split] = self._read(split)
        source = self._loaded[split]
        if self._part is None or self._part in self._all:
            return source
        if members := [i for i in source.instances if i.group == self._part]:
            return replace(source, instances=members)
        raise self._unknown_part(*dict.fromkeys(i.group for i in source.instances if i.group))

    def _unknown_part(self, *groups: str) -> TinyrelError:
        return TinyrelError(
            f"{self.name} has no split or group {self._part!r}; "
            f"it has {', '.join([*self._all, *groups])}"
        )

    def load_available(self, names: Collection[str]) -> dict[str, Source]:
        """Those of these splits that can be had. Says which cannot, unless that is all of them."""
        loaded: dict[str, Source] = {}
        missing: dict[str, UnavailableError] = {}
        for name in names:
            if name in SHRUNKEN and self._entry.shrunken_from in missing:
                continue
            try:
                loaded[name] = self.load(name)
            except UnavailableError as error:
                missing[name] = error
        if not loaded:
            raise next(iter(missing.values()))
        for name, cause in missing.items():
            warn(f"Left out the split {name}: {cause}")
        return loaded

    @collector_paused()
    def _read(self, split: str) -> Source:
        entry = self._entry
        if entry.shrunken_from and split not in entry.splits:
            whole = self.load(entry.shrunken_from)
            choice = f"The MICK paper's shrunken sets are drawn with seed {self._seed}."
            instances = shrink(whole.instances, SHRUNKEN[split], self._seed)
            return replace(whole, instances=instances, facts={**whole.facts, "Seed": choice})
        origin = self._stand_ins.get(split) or entry.splits[split]
        facts = dict(entry.facts)
        if isinstance(origin, Pin):
            facts[f"{SOURCE_OF}{split}"] = f"<{origin.url}>"
        elif split in self._stand_ins:
            facts[f"{SOURCE_OF}{split}"] = f"`{origin.name}` stands in for the published file."
        path = fetch(origin) if isinstance(origin, Pin) else origin
        source = _read_campaign(path, self._include_adjudicated) or _read_file(path)
        _refuse_empty(source, path)
        _report_notes(source, entry.name if len(entry.splits) == 1 else f"{entry.name}:{split}")
        source = replace(
            source,
            name=entry.name,
            facts={**facts, **source.facts},
            license=entry.license,
            files=(path, *brat.files_of(path)),
        )
        return _under_schema(source, path, entry.schema or source.schema)


@collector_paused()
def _from_memory(data: Source | Iterable[Any], schema: Schema | None) -> Source:
    if isinstance(data, Source):
        return data if schema is None else _under_schema(data, data.name, schema)
    source = read_memory(data)
    _refuse_empty(source, IN_MEMORY)
    _report_notes(source, IN_MEMORY)
    return _under_schema(source, IN_MEMORY, schema)


def _refuse_empty(source: Source, origin: Path | str) -> None:
    if not source.instances:
        raise no_instances(origin, source.notes)


def _report_notes(source: Source, title: str) -> None:
    for note, count in worth_reporting(source.notes).items():
        warn(f"{title}: {count:,} {note}")


def _entry(base: str | Path) -> Entry:
    if isinstance(base, str):
        if base == "sample":
            warn("sample is model-written and model-labelled, and is not medical advice.")
        if Path(base).exists():
            warn(f"Reading the dataset {base}. For the file or folder here, write ./{base}")
        return NAMED[base]
    if manifest := read_manifest(base):
        return published_entry(base, manifest)
    name = base.resolve().name if base.is_dir() else Path(base.name.removesuffix(".gz")).stem
    return Entry(name, {"train": base})


def _read_campaign(path: Path, include_adjudicated: bool) -> Source | None:
    if not path.is_dir():
        return None
    from tinyrel.campaign.export import export_dataset, is_campaign

    if not is_campaign(path):
        return None
    accepted = export_dataset(path, include_adjudicated)
    if not accepted.instances:
        raise input_error(path, None, "this campaign has no accepted instances yet")
    return Source(path.name, accepted.instances, accepted.schema, facts=accepted.facts)


def _read_file(path: Path) -> Source:
    notes: Counter[str] = Counter()
    rows = list(read_with_places(path, notes=notes))
    places = {instance.id: place for place, instance in rows}
    return Source(path.stem, [instance for _, instance in rows], notes=notes, places=places)


def _under_schema(source: Source, path: Path | str, schema: Schema | None) -> Source:
    """Fill in groups and types from the schema, or from TinyRel-CM's if every label fits it."""
    if schema is None and not any(instance.label for instance in source.instances):
        return source
    instances = []
    fitted = schema or default_schema()
    for instance in source.instances:
        try:
            instances.append(fitted.complete(instance))
        except ValueError as error:
            if schema is None:
                return source
            raise input_error(path, source.places.get(instance.id), error) from None
    return replace(source, instances=instances, schema=fitted)


def load_source(
    source: Data,
    *,
    files: StandIns | None = None,
    schema: Schema | None = None,
    seed: int = 0,
    include_adjudicated: bool = False,
) -> Source:
    """The instances of a SOURCE or of data in memory. Rows skipped or guessed at are logged.

    `seed` draws FewRel's shrunken sets. `include_adjudicated` adds to a campaign's accepted items
    those that its lead decided.
    """
    splits = Splits(
        source, files=files, schema=schema, seed=seed, include_adjudicated=include_adjudicated
    )
    first, *others = (splits.load(split) for split in splits.default)
    if len(splits.default) < len(splits.names):
        warn(f"{source} means {splits.default[0]} here; pick another split as {source}:SPLIT")
    if not others:
        return first
    ids = UniqueIds()
    instances = [ids.admit(instance) for part in (first, *others) for instance in part.instances]
    read = tuple(file for part in (first, *others) for file in part.files)
    notes = sum((part.notes for part in others), first.notes)
    return replace(first, instances=instances, notes=notes, places={}, files=read)


def as_instances(data: Data) -> list[Instance]:
    """The instances of any `Data`, in order: for data in memory, exactly one for each row.

    Unlike `load_source`, this allows rows in memory to be none at all or to share an id, and does
    not fill in their groups and types. An Instance is passed on unchanged.
    """
    if isinstance(data, str | os.PathLike | Source):
        return list(load_source(data).instances)
    with collector_paused():
        source = read_memory(data, unique_ids=False)
    _report_notes(source, IN_MEMORY)
    return source.instances
