"""Seeded N-way K-shot episodes, as arrays of indexes. People and models get the same ones."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.overlap import bare_text
from tinyrel.sources import Data, as_instances

Protocol = Literal["strict", "paper"]
Indexes = NDArray[np.int64]

# A strict draw fails when the queries' sentences cover too much of a class, and is then redrawn.
_STRICT_ATTEMPTS = 500


NONE_OF_THE_ABOVE = -1
"""The target of a query that belongs to none of its episode's classes."""


@dataclass(frozen=True, eq=False)
class Episodes:
    """E episodes of N classes, with K support instances for each class and M queries."""

    labels: tuple[str, ...]
    classes: Indexes
    """[E, N]: each episode's classes, as indexes of `labels`."""
    support: Indexes
    """[E, N, K]: indexes of the instances."""
    queries: Indexes
    """[E, M]: indexes of the instances."""
    targets: Indexes
    """[E, M]: each query's class, as a position in its episode, or NONE_OF_THE_ABOVE."""
    nota: float = 0
    """The share of queries that a model should expect to be in none of their episode's classes."""

    @classmethod
    def balanced(
        cls, labels: Sequence[str], classes: Indexes, support: Indexes, queries: Indexes
    ) -> "Episodes":
        """From `queries` [E, N, Q], with Q for each class of the episode."""
        flat, targets = queries.reshape(len(queries), -1), np.indices(queries.shape)[1]
        return cls(tuple(labels), classes, support, flat, targets.reshape(flat.shape))

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def ways(self) -> int:
        return self.support.shape[1]

    @property
    def shots(self) -> int:
        return self.support.shape[2]

    def label_numbers(self, positions: Indexes) -> Indexes:
        """[E, M]: from targets or choices to indexes of `labels`. None of them is `len(labels)`."""
        numbers = np.take_along_axis(self.classes, positions, axis=1)
        return np.where(positions == NONE_OF_THE_ABOVE, len(self.labels), numbers)


def seeded_rng(seed: int, *purpose: object) -> np.random.Generator:
    """A generator of its own for each purpose, so that one draw never shifts another."""
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


def members_by_label(instances: Sequence[Instance]) -> dict[str, Indexes]:
    """The indexes of each label's instances, with labels sorted by name."""
    members: dict[str, list[int]] = {}
    for index, instance in enumerate(instances):
        if instance.label is None:
            raise TinyrelError(f"instance {instance.id} has no label; episodes need labelled data")
        members.setdefault(instance.label, []).append(index)
    return {label: np.array(members[label], dtype=np.int64) for label in sorted(members)}


def sample_episodes(
    data: Data,
    *,
    shots: int,
    count: int,
    ways: int | None = None,
    queries: int = 5,
    protocol: Protocol = "strict",
    seed: int = 0,
) -> Episodes:
    """Draw test episodes of `ways` classes (all by default), in shuffled order.

    Under `strict`, no sentence is in both an episode's support set and its queries. A longer run
    with the same seed begins with the episodes of a shorter one.
    """
    if protocol not in get_args(Protocol):
        raise TinyrelError(f"no protocol {protocol!r}; choose strict or paper")
    if min(shots, queries, count) < 1:
        raise TinyrelError("shots, queries and count must each be at least 1")
    instances = as_instances(data)
    by_label = members_by_label(instances)
    ways = ways or len(by_label)
    if not 2 <= ways <= len(by_label):
        raise TinyrelError(
            f"{max(ways, 2)}-way episodes need that many classes, but there are {len(by_label)}: "
            f"{', '.join(by_label)}"
        )
    for label, members in by_label.items():
        if len(members) < shots + queries:
            fix = "ask for fewer shots" if len(members) > queries else "remove the class"
            raise TinyrelError(
                f"class {label} has {len(members)} instances, but {shots} shots and {queries} "
                f"queries need {shots + queries}; add instances, or {fix}"
            )
    sentences = np.arange(len(instances))
    if protocol == "strict":
        first: dict[str, int] = {}
        texts = (bare_text(instance.text) for instance in instances)
        sentences = np.array([first.setdefault(text, row) for row, text in enumerate(texts)])

    labels, pools = tuple(by_label), list(by_label.values())
    rng = seeded_rng(seed, "episodes", labels, ways, shots)
    classes = np.empty((count, ways), dtype=np.int64)
    drawn = np.empty((count, ways, queries + shots), dtype=np.int64)
    for episode in range(count):
        classes[episode] = rng.permutation(len(labels))[:ways]
        chosen = {labels[index]: pools[index] for index in classes[episode]}
        drawn[episode] = _draw(chosen, sentences, shots, queries, rng)
    return Episodes.balanced(labels, classes, drawn[..., queries:], drawn[..., :queries])


def _draw(
    pools: dict[str, Indexes],
    sentences: Indexes,
    shots: int,
    queries: int,
    rng: np.random.Generator,
) -> Indexes:
    """[N, Q + K]: each class's queries, then support instances from other sentences."""
    for _ in range(_STRICT_ATTEMPTS):
        shuffled = [rng.permutation(members) for members in pools.values()]
        asked = np.array([members[:queries] for members in shuffled])
        free = np.ones(len(sentences), dtype=bool)
        free[sentences[asked]] = False
        support = [members[free[sentences[members]]][:shots] for members in shuffled]
        short = [label for label, found in zip(pools, support, strict=True) if len(found) < shots]
        if not short:
            return np.concatenate([asked, support], axis=1)
    raise TinyrelError(
        f"class {short[0]} has too few distinct sentences for {shots} shots and {queries} queries "
        "that share none; ask for fewer shots or add sentences"
    )
