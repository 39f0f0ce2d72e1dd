"""The instances that one model is trained on, sorted into classes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tinyrel.episodes import Indexes, seeded_rng
from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.schema import is_na
from tinyrel.sources import Source
from tinyrel.sources.statements import statements_of

_FAMILIES_OF_A_FLAT_SOURCE = 4

_Key = tuple[int, str, str]
"""The source's number, the class's name and the group."""


@dataclass(frozen=True)
class TrainingSet:
    """Instances, and for each the number of its class, group and family.

    Labels that share a `relation` in the schema are one class. A family is a set of classes that
    resembles a test: a group or, in a source without groups, a share of the classes.
    """

    instances: list[Instance]
    classes: Indexes
    groups: Indexes
    families: Indexes
    enrichment: Indexes
    """1 where the instance comes from a cross-domain source."""
    left_out: Counter[str]
    statements: Sequence[str | None] = ()
    """Of each instance's label, if the model may read them. An NA label has None."""

    @property
    def labels(self) -> Indexes:
        """As `classes`, but with a merged class kept apart in each of its groups."""
        return _numbered(list(zip(self.classes, self.groups, strict=True)))

    def pools(self, rows: Indexes) -> list[Indexes]:
        """`rows`, class by class. Sorted by name, a class tends to keep its classifier slot."""
        return [rows[self.classes[rows] == number] for number in np.unique(self.classes[rows])]


def training_set(sources: Sequence[Source], config: Config) -> TrainingSet:
    """The first source is the original data, and the others enrich it."""
    rng = seeded_rng(config.seed, "training set")
    members: dict[_Key, list[Instance]] = {}
    left_out: Counter[str] = Counter()
    for number, source in enumerate(sources):
        for instance in source.instances:
            label = source.schema.label(instance.group, instance.label) if source.schema else None
            if instance.label is None:
                left_out["with no label"] += 1
            elif number > 0 and is_na(instance.label, label):
                left_out["labelled NA in an enrichment source"] += 1
            else:
                name = (label and label.relation) or f"{instance.label} {instance.group or ''}"
                members.setdefault((number, name, instance.group or ""), []).append(instance)

    sizes: Counter[tuple[int, str]] = Counter()
    for (number, name, _), instances in members.items():
        sizes[number, name] += len(instances)
    cap = _cap([len(instances) for instances in members.values()], config.max_training)
    kept: list[tuple[_Key, Instance]] = []
    for key, instances in sorted(members.items()):
        size = len(instances) if config.within_families else sizes[key[:2]]
        if size < config.episode_size:
            left_out[f"in classes of fewer than {config.episode_size}"] += len(instances)
            continue
        chosen = np.sort(rng.permutation(len(instances))[: max(cap, config.episode_size)])
        left_out[f"past the limit of {config.max_training}"] += len(instances) - len(chosen)
        kept += [(key, instances[index]) for index in chosen]

    origins = np.array([number for (number, _, _), _ in kept], dtype=np.int64)
    classes = _numbered([key[:2] for key, _ in kept])
    groups = _numbered([(number, group) for (number, _, group), _ in kept])
    label_rows = _with_noise(groups, config.label_noise, rng)
    statements = _statements(sources, kept, config) if config.statements else []
    return TrainingSet(
        instances=[instance for _, instance in kept],
        classes=classes[label_rows],
        groups=groups,
        families=_families(origins, classes, groups),
        enrichment=origins.clip(max=1),
        left_out=+left_out,
        statements=[statements[row] for row in label_rows] if statements else (),
    )


def _statements(
    sources: Sequence[Source], kept: Sequence[tuple[_Key, Instance]], config: Config
) -> list[str | None]:
    members: dict[tuple[int, str], list[Instance]] = {}
    for (number, _, group), instance in kept:
        members.setdefault((number, group), []).append(instance)
    found = {
        (number, group): statements_of(own, sources[number].schema, chinese=config.data.chinese)
        for (number, group), own in members.items()
    }
    return [found[number, group][str(instance.label)] for (number, _, group), instance in kept]


def _numbered(keys: Sequence[tuple[object, ...]]) -> Indexes:
    numbers: dict[tuple[object, ...], int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _cap(sizes: list[int], total: int | None) -> int:
    """The most that one class may give, for all of them to give at most `total`."""
    if total is not None:
        for index, size in enumerate(sorted(sizes)):
            if size * (len(sizes) - index) > total:
                return total // (len(sizes) - index)
            total -= size
    return max(sizes, default=0)


def _families(origins: Indexes, classes: Indexes, groups: Indexes) -> Indexes:
    """Each group is a family. The classes of a source with one group are dealt into several."""
    shares = np.zeros_like(classes)
    for origin in np.unique(origins):
        rows = origins == origin
        if len(np.unique(groups[rows])) == 1:
            count = np.clip(len(np.unique(classes[rows])) // 2, 1, _FAMILIES_OF_A_FLAT_SOURCE)
            shares[rows] = classes[rows] % count
    return _numbered(list(zip(groups, shares, strict=True)))


def _with_noise(groups: Indexes, share: float, rng: np.random.Generator) -> Indexes:
    """The row whose label each instance gets. A share of each group swap, so sizes are kept."""
    label_rows = np.arange(len(groups))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        rows = rng.permutation(rows)[: round(share * len(rows))]
        label_rows[rows] = np.roll(rows, 1)
    return label_rows
