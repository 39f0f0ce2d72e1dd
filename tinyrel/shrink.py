"""The MICK paper's shrunken FewRel training sets (its Table 5)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance


@dataclass(frozen=True)
class ShrunkenSet:
    """A share of the training set, and the N-way K-shot task that the paper trains on it."""

    percent: float
    classes: int
    per_class: int
    ways: int
    shots: int


SHRUNKEN = {
    "train_0.22": ShrunkenSet(0.22, classes=10, per_class=10, ways=5, shots=5),
    "train_1.00": ShrunkenSet(1.00, classes=15, per_class=30, ways=5, shots=10),
    "train_2.23": ShrunkenSet(2.23, classes=20, per_class=50, ways=5, shots=15),
    "train_7.00": ShrunkenSet(7.00, classes=30, per_class=100, ways=5, shots=15),
}


def shrink(instances: Sequence[Instance], size: ShrunkenSet, seed: int = 0) -> list[Instance]:
    """A seeded choice of classes and of instances in each, whatever the order of the rows.

    With one seed, a smaller set lies within a larger one, as long as every class is big enough.
    """

    # A hash, unlike a library's generator, gives the same choice in every version.
    def rank(name: str) -> bytes:
        return hashlib.blake2b(f"{seed} {name}".encode(), digest_size=8).digest()

    members: dict[str, list[Instance]] = {}
    for instance in instances:
        if instance.label is not None:
            members.setdefault(instance.label, []).append(instance)
    labels = sorted((label for label in members if len(members[label]) >= size.per_class), key=rank)
    if len(labels) < size.classes:
        raise TinyrelError(
            f"the {size.percent:.2f}% set needs {size.classes} classes of at least "
            f"{size.per_class} instances, but the data has {len(labels)}"
        )
    return [
        instance
        for label in labels[: size.classes]
        for instance in sorted(members[label], key=lambda i: rank(i.id))[: size.per_class]
    ]
