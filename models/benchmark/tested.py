"""What each fold tests: its instances, and the episodes on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tinyrel.episodes import (
    Episodes,
    Indexes,
    Protocol,
    SmallClassError,
    members_by_label,
    sample_episodes,
    seeded_rng,
    sentence_numbers,
)
from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.benchmark.design import Design
from tinyrel.models.benchmark.folds import by_group, split_by_class
from tinyrel.runtime.progress import warn
from tinyrel.sources import Source

QUERIES = 5
_USUAL_WAYS = 5


@dataclass(frozen=True)
class FoldTest:
    instances: list[Instance]
    """All of them are kept out of training, even those that no episode can draw."""
    drawable: dict[str, Indexes] = field(default_factory=dict)
    """For each class that is tested, the rows that episodes are drawn from."""
    replayed: Sequence[Episodes] = ()
    """The cells, if they come from a file."""

    def cells(self, name: str, design: Design, seed: int) -> list[Episodes]:
        if self.replayed:
            return list(self.replayed)
        rows = np.sort(np.concatenate(list(self.drawable.values())))
        most_ways = len(self.drawable) - _spare_classes(design)
        usual_ways = most_ways if self.instances[0].group else min(most_ways, _USUAL_WAYS)
        try:
            return [
                sample_episodes(
                    [self.instances[row] for row in rows],
                    ways=ways,
                    shots=shots,
                    queries=QUERIES,
                    count=design.episodes,
                    protocol=design.protocol,
                    seed=seed,
                    nota=design.nota,
                ).renumbered(rows)
                for ways in design.ways or [usual_ways]
                for shots in design.shots
            ]
        except SmallClassError as error:
            hint = "" if design.skip_small_classes else " (--skip-small-classes leaves it out)"
            raise TinyrelError(f"{name}: {error}{hint}") from None
        except TinyrelError as error:
            raise TinyrelError(f"{name}: {error}") from None


def fold_candidates(tested: Source) -> dict[str, list[Instance]]:
    """Each group's instances, by the name of its fold."""
    groups = by_group(tested)
    unnamed = "ungrouped" if len(groups) > 1 else tested.name
    return {name or unnamed: instances for name, instances in groups.items()}


def choose_tests(
    design: Design, tested: Source, usual_shots: Sequence[int], seed: int
) -> tuple[dict[str, FoldTest], list[str]]:
    """Each fold's test by its name, and the classes that were left out as too small."""
    groups = fold_candidates(tested)
    size = QUERIES + (max(design.shots) if design.shots else min(usual_shots))
    if design.per_class and design.per_class < size:
        raise TinyrelError(
            f"--per-class must be at least {size}, for the shots and {QUERIES} queries"
        )
    if len(groups) == 1 and not design.train:
        classes = max(design.ways, default=_USUAL_WAYS) + _spare_classes(design)
        groups = {name: split_by_class(own, classes, size, seed) for name, own in groups.items()}
    if unknown := [name for name in design.groups if name not in groups]:
        raise TinyrelError(f"no group {unknown[0]!r}; {tested.name} has {', '.join(groups)}")

    tests, small_classes = {}, []
    for name in design.groups or groups:
        test = FoldTest(groups[name], sampled_members(groups[name], design.per_class, seed))
        if design.skip_small_classes:
            sizes = class_sizes(test, design.protocol)
            large = {label: rows for label, rows in test.drawable.items() if sizes[label] >= size}
            where = f" in {name}" if len(groups) > 1 else ""
            small_classes += [f"{label}{where}" for label in sizes if label not in large]
            test = replace(test, drawable=large)
        tests[name] = test
    if small_classes:
        warn(f"Left out test classes of fewer than {size} sentences: {', '.join(small_classes)}.")
    if design.skip_small_classes or (design.nota and not design.groups):
        tests = _with_enough_classes(tests, 2 + _spare_classes(design))
    return tests, small_classes


def sampled_members(
    instances: Sequence[Instance], most: int | None, seed: int
) -> dict[str, Indexes]:
    """The rows of each class, or a seeded sample of `most` of them."""
    members = members_by_label(instances)
    if most is None:
        return members
    return {
        label: seeded_rng(seed, "per class", label).permutation(rows)[:most]
        for label, rows in members.items()
    }


def class_sizes(test: FoldTest, protocol: Protocol) -> dict[str, int]:
    """How many instances each class can give to one episode."""
    sentences = sentence_numbers(test.instances, protocol)
    return {label: len(np.unique(sentences[rows])) for label, rows in test.drawable.items()}


def shots_that_fit(usual: tuple[int, ...], tests: dict[str, FoldTest]) -> tuple[int, ...]:
    sizes = (size for test in tests.values() for size in class_sizes(test, "strict").values())
    room = min(sizes) - QUERIES
    fitting = tuple(shots for shots in usual if shots <= room)
    if fitting and fitting != usual:
        warn(f"Testing with at most {fitting[-1]} shots: some class is too small for more.")
    return fitting or usual[:1]


def _spare_classes(design: Design) -> int:
    """None-of-the-above queries need a class that is not in the episode."""
    return 1 if design.nota else 0


def _with_enough_classes(tests: dict[str, FoldTest], needed: int) -> dict[str, FoldTest]:
    short = ", ".join(name for name, test in tests.items() if len(test.drawable) < needed)
    kept = {name: test for name, test in tests.items() if len(test.drawable) >= needed}
    if not kept:
        raise TinyrelError(f"{short}: this test needs {needed} classes that are large enough")
    if short:
        warn(f"Left out {short}: this test needs {needed} classes in a group.")
    return kept
