"""`tinyrel.load_dataset`: any SOURCE as a Hugging Face dataset, from any directory."""

import secrets
from typing import Any

import pyarrow as pa
from datasets import ClassLabel, Dataset, DatasetDict, Features, NamedSplit, Value

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.publish.configs import DEFAULT, Columns, group_configs, split_configs
from tinyrel.runtime.collector import collector_paused
from tinyrel.sources import Data, Splits, StandIns


@collector_paused()
def load_dataset(
    source: Data,
    name: str | None = None,
    *,
    split: str | None = None,
    files: StandIns | None = None,
    seed: int = 0,
) -> DatasetDict | Dataset:
    """The config `name` of a SOURCE or of data in memory, as a published folder would give it.

    With `split`, returns that Dataset alone and downloads no other. `files` stand in for splits,
    as in `{"train_wiki": "my.json"}`, and `seed` draws FewRel's shrunken sets.
    """
    splits = Splits(source, files=files, seed=seed)
    name = name or DEFAULT
    layout = split_configs(splits.names)
    parts: dict[str, list[Instance]] = {}
    if name not in layout and len(splits.names) == 1:
        by_group, parts = group_configs(splits.load(splits.names[0]).instances)
        layout |= by_group
    if name not in layout:
        raise TinyrelError(f"{splits.name} has no config {name!r}; it has {', '.join(layout)}")
    config = layout[name]
    if split is not None:
        if split not in config:
            raise TinyrelError(f"{splits.name} has no split {split!r}; it has {', '.join(config)}")
        config = {split: config[split]}
    needed = [part for members in config.values() for part in members]
    if name == DEFAULT:
        parts = {part: loaded.instances for part, loaded in splits.load_available(needed).items()}
    elif not parts:
        parts = {part: splits.load(part).instances for part in needed}

    columns = Columns([instance for part in parts.values() for instance in part])
    features = Features({column["name"]: _feature(column) for column in columns.features()})
    numbers = {label: number for number, label in enumerate(columns.labels)}
    loaded = DatasetDict()
    for key, members in config.items():
        if rows := [columns.row(instance) for part in members for instance in parts.get(part, [])]:
            for row in rows:
                row["label"] = numbers.get(row.get("label", ""))
            # Dataset.from_list would encode each row in Python, and then hash them all.
            table = pa.Table.from_pylist(rows, schema=features.arrow_schema)
            loaded[key] = Dataset(table, split=NamedSplit(key), fingerprint=secrets.token_hex(8))
    return loaded if split is None else loaded[split]


def _feature(column: dict[str, Any]) -> Any:
    if "struct" in column:
        return {inner["name"]: _feature(inner) for inner in column["struct"]}
    if isinstance(dtype := column["dtype"], str):
        return Value(dtype)
    return ClassLabel(names=list(dtype["class_label"]["names"].values()))
