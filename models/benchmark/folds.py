"""What is tested, and what may be trained on for that test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tinyrel.episodes import Protocol, members_by_label, seeded_rng
from tinyrel.instance import Instance
from tinyrel.overlap import overlapping
from tinyrel.schema import Schema, is_na
from tinyrel.sources import Source
from tinyrel.sources.statements import Statements

FEWEST_TRAINING_CLASSES = 2


@dataclass(frozen=True)
class Fold:
    name: str
    test: list[Instance]
    training: list[Source]
    """The original data, then the enrichment sources, with nothing of the test in them."""
    left_out: Counter[str]
    statements: Statements | None = None
    """Of the test's labels, if the model may read them."""


def by_group(source: Source) -> dict[str | None, list[Instance]]:
    """A source's instances by group, in the schema's order."""
    order = source.schema.groups_by_name if source.schema else ()
    groups: dict[str | None, list[Instance]] = {name: [] for name in order}
    for instance in source.instances:
        groups.setdefault(instance.group, []).append(instance)
    return {name: instances for name, instances in groups.items() if instances}


def split_by_class(instances: list[Instance], ways: int, size: int, seed: int) -> list[Instance]:
    """The test part of a flat source: a third of the classes, and `ways` of them at least.

    Only classes of `size` instances can be chosen. If too few would be left, all are tested.
    """
    members = members_by_label(instances)
    large = [label for label, rows in members.items() if len(rows) >= size]
    count = max(ways, len(large) // 3)
    if len(large) - count < FEWEST_TRAINING_CLASSES:
        return instances
    chosen = {large[index] for index in seeded_rng(seed, "split").permutation(len(large))[:count]}
    return [instance for instance in instances if instance.label in chosen]


def make_fold(
    name: str,
    test: list[Instance],
    sources: Sequence[Source],
    protocol: Protocol,
    schema: Schema | None = None,
) -> Fold:
    """Take the test's classes and instances out of every source.

    All but `paper` also take out any text that holds a test sentence or is part of one, and
    `disjoint` any class with a test class's relation. `schema` is the test's.
    """
    group, labels = test[0].group, {instance.label for instance in test}
    tested = set(map(id, test))
    mentions = {_mentions(instance) for instance in test}
    leaking: set[str] = set()
    if protocol != "paper":
        texts = (i.text for source in sources for i in source.instances if id(i) not in tested)
        leaking = overlapping(texts, (instance.text for instance in test))
    is_disjoint = protocol == "disjoint"
    relations = {_relation(instance, schema) for instance in test} if is_disjoint else set()
    left_out: Counter[str] = Counter()
    training = []
    for source in sources:
        # Two groups of one dataset may each have a label such as NA. Those are different classes.
        same_groups = group is not None and any(i.group == group for i in source.instances)
        kept = []
        for instance in source.instances:
            if id(instance) in tested:
                continue
            if instance.label in labels and (instance.group in (group, None) or not same_groups):
                left_out["in a test class"] += 1
            elif is_disjoint and _relation(instance, source.schema) in relations:
                left_out["sharing a relation with a test class"] += 1
            elif instance.text in leaking or _mentions(instance) in mentions:
                left_out["sharing a sentence with the test"] += 1
            else:
                kept.append(instance)
        training.append(replace(source, instances=kept))
    return Fold(name, test, training, left_out)


def _relation(instance: Instance, schema: Schema | None) -> str:
    """A label with no `relation` in its schema goes by its name. All NA labels are one relation."""
    label = schema.label(instance.group, instance.label) if schema else None
    if is_na(instance.label, label):
        return "na"
    return ((label and label.relation) or instance.label or "").casefold()


def _mentions(instance: Instance) -> tuple[str, frozenset[str]]:
    return instance.sentence, frozenset(span.text for span in instance.spans.values())
