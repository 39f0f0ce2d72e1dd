"""Seeded N-way K-shot episodes, as arrays of indexes. People and models get the same ones."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.overlap import bare_text
from tinyrel.sources import Data, as_instances

Protocol = Literal["strict", "paper", "disjoint"]
"""`disjoint` draws the episodes of `strict`, and differs in what may be trained on."""
Indexes = NDArray[np.int64]

# A strict draw fails when the queries' sentences cover too much of a class, and is then redrawn.
_STRICT_ATTEMPTS = 500

MOST_NOTA = 0.9
"""The largest share of none-of-the-above queries. An episode then has ten times the queries."""

NONE_OF_THE_ABOVE = -1
"""The target of a query that belongs to none of its episode's classes."""


class SmallClassError(TinyrelError):
    """A class has too few instances, or too few distinct sentences, for an episode."""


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

    def renumbered(self, rows: Indexes) -> "Episodes":
        """The same episodes over another list of instances, where instance n is at `rows[n]`."""
        return replace(self, support=rows[self.support], queries=rows[self.queries])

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


def sentence_numbers(instances: Sequence[Instance], protocol: Protocol) -> Indexes:
    """Equal for two instances that must not be on both sides of an episode."""
    if protocol == "paper":
        return np.arange(len(instances))
    first: dict[str, int] = {}
    texts = (bare_text(instance.text) for instance in instances)
    return np.array([first.setdefault(text, row) for row, text in enumerate(texts)])


def sample_episodes(
    data: Data,
    *,
    shots: int,
    count: int,
    ways: int | None = None,
    queries: int = 5,
    protocol: Protocol = "strict",
    seed: int = 0,
    nota: float = 0,
) -> Episodes:
    """Draw test episodes of `ways` classes (all by default), in shuffled order.

    Under `strict`, no sentence is in both an episode's support set and its queries. A longer run
    with the same seed begins with the episodes of a shorter one.

    `nota` is the share of all queries that are none of the above. As in FewRel 2.0, these are
    further queries, each from a random class that is not in its episode.
    """
    if protocol not in get_args(Protocol):
        raise TinyrelError(f"no protocol {protocol!r}; choose strict, paper or disjoint")
    if min(queries, count) < 1 or shots < 0:
        raise TinyrelError("queries and count must each be at least 1, and shots at least 0")
    if not 0 <= nota <= MOST_NOTA:
        raise TinyrelError(f"nota must be a share from 0 to {MOST_NOTA}")
    instances = as_instances(data)
    by_label = members_by_label(instances)
    ways = ways or (len(by_label) - 1 if nota else len(by_label))
    if nota and max(ways, 2) >= len(by_label):
        raise TinyrelError(
            f"{max(ways, 2)}-way episodes need {max(ways, 2) + 1} classes, so that one is left for "
            f"none of the above, but there are {len(by_label)}: {', '.join(by_label)}"
        )
    if not 2 <= ways <= len(by_label):
        raise TinyrelError(
            f"{max(ways, 2)}-way episodes need that many classes, but there are {len(by_label)}: "
            f"{', '.join(by_label)}"
        )
    for label, members in by_label.items():
        if len(members) < shots + queries:
            fix = "ask for fewer shots" if len(members) > queries else "remove the class"
            raise SmallClassError(
                f"class {label} has {len(members)} instances, but {shots} shots and {queries} "
                f"queries need {shots + queries}; add instances, or {fix}"
            )
    sentences = sentence_numbers(instances, protocol)

    labels, pools = tuple(by_label), list(by_label.values())
    rng = seeded_rng(seed, "episodes", labels, ways, shots)
    classes = np.empty((count, ways), dtype=np.int64)
    drawn = np.empty((count, ways, queries + shots), dtype=np.int64)
    for episode in range(count):
        classes[episode] = rng.permutation(len(labels))[:ways]
        chosen = {labels[index]: pools[index] for index in classes[episode]}
        drawn[episode] = _draw(chosen, sentences, shots, queries, rng)
    episodes = Episodes.balanced(labels, classes, drawn[..., queries:], drawn[..., :queries])
    if not nota:
        return episodes
    rng = seeded_rng(seed, "none of the above", labels, ways, shots)
    return _with_nota_queries(episodes, nota, pools, sentences, rng)


def _with_nota_queries(
    episodes: Episodes,
    share: float,
    pools: Sequence[Indexes],
    sentences: Indexes,
    rng: np.random.Generator,
) -> Episodes:
    count = max(1, round(episodes.queries.shape[1] * share / (1 - share)))
    members = np.concatenate(pools)
    sizes = np.array(list(map(len, pools)))
    starts = sizes.cumsum() - sizes
    drawn = np.empty((len(episodes), count), dtype=np.int64)
    for asked, classes, support in zip(drawn, episodes.classes, episodes.support, strict=True):
        others = np.delete(np.arange(len(pools)), classes)
        waiting = np.arange(count)
        for _ in range(_STRICT_ATTEMPTS):
            chosen = rng.choice(others, len(waiting))
            asked[waiting] = members[starts[chosen] + rng.integers(sizes[chosen])]
            waiting = np.flatnonzero(np.isin(sentences[asked], sentences[support]))
            if not len(waiting):
                break
        else:
            raise TinyrelError(
                "the classes outside an episode have too few sentences that its support set "
                "lacks; ask for fewer shots or ways"
            )
    targets = np.hstack([episodes.targets, np.full_like(drawn, NONE_OF_THE_ABOVE)])
    queries = np.hstack([episodes.queries, drawn])
    return replace(episodes, queries=queries, targets=targets, nota=count / queries.shape[1])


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
    raise SmallClassError(
        f"class {short[0]} has too few distinct sentences for {shots} shots and {queries} queries "
        "that share none; ask for fewer shots or add sentences"
    )
