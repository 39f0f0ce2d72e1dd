"""A dataset's configs, splits and columns for `datasets`, whether published or loaded directly."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tinyrel.instance import Instance
from tinyrel.shrink import SHRUNKEN

DEFAULT = "default"

Layout = dict[str, dict[str, list[str]]]
"""By config and then split, the parts that it is made of. A part is a split or a group."""

_DTYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}


def split_configs(splits: Iterable[str]) -> Layout:
    """The default config with the source's own splits, and a config for each shrunken set."""
    names = list(splits)
    own = {name: [name] for name in names if name not in SHRUNKEN}
    validation = {"validation": ["val_wiki"]} if "val_wiki" in names else {}
    shrunken = {name: {"train": [name], **validation} for name in names if name in SHRUNKEN}
    return {DEFAULT: own or next(iter(shrunken.values())), **shrunken}


def group_configs(instances: list[Instance]) -> tuple[Layout, dict[str, list[Instance]]]:
    """A config for each group, which tests on it and trains on the rest. Also their parts."""
    groups: dict[str | None, list[Instance]] = {}
    for instance in instances:
        groups.setdefault(instance.group, []).append(instance)
    if len(groups) < 2:
        return {}, {}
    groups = dict(sorted(groups.items(), key=lambda item: item[0] or ""))
    parts = {f"group{number}": members for number, members in enumerate(groups.values(), 1)}
    layout: Layout = {}
    for group, part in zip(groups, parts, strict=True):
        if group is not None:
            # `datasets` makes a folder of a config's name.
            name = re.sub(r"[<>:/\\|?*]|^\.", "_", group)
            while name == DEFAULT or name in layout:
                name += "_"
            layout[name] = {"train": [other for other in parts if other != part], "test": [part]}
    return layout, parts


class Columns:
    """One set of columns for every split, so that a label has the same number in all of them."""

    def __init__(self, instances: list[Instance], withheld: Collection[str] = ()) -> None:
        """The further fields that are `withheld` get no column."""
        self.labels = sorted({instance.label for instance in instances if instance.label})
        self._roles = list(dict.fromkeys(role for i in instances for role in i.spans))
        self._has_groups = any(instance.group for instance in instances)
        kinds: dict[str, set[type]] = {}
        for instance in instances:
            for key, value in instance.extra.items():
                if value is not None and key not in withheld:
                    kinds.setdefault(key, set()).add(type(value))
        found = {key: _dtype(types) for key, types in kinds.items()}
        self._extra = {key: dtype for key, dtype in found.items() if dtype}
        self.left_out = [key for key in found if key not in self._extra]
        """Further fields that hold lists, objects or values of several kinds."""

    def row(self, instance: Instance) -> dict[str, Any]:
        record = instance.to_dict()
        if not instance.extra:
            return record
        return {k: v for k, v in record.items() if k in self._extra or k not in instance.extra}

    def features(self) -> list[dict[str, Any]]:
        """In the form that a card's YAML takes."""

        def columns(dtypes: Mapping[str, object]) -> list[dict[str, Any]]:
            return [{"name": name, "dtype": dtype} for name, dtype in dtypes.items()]

        plain: dict[str, object] = {"id": "string", "text": "string"}
        if self._has_groups:
            plain["group"] = "string"
        if self.labels:
            names = {str(number): label for number, label in enumerate(self.labels)}
            plain["label"] = {"class_label": {"names": names}}
        span = {"start": "int64", "end": "int64", "text": "string", "type": "string"}
        spans = [{"name": role, "struct": columns(span)} for role in self._roles]
        return [*columns(plain), *spans, *columns(self._extra)]


def _dtype(types: set[type]) -> str | None:
    if types == {int, float}:
        return "float64"
    return _DTYPES.get(next(iter(types))) if len(types) == 1 else None
