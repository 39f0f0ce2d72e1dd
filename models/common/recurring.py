"""The relations that recur among the training groups, and so may well recur in a test."""

from collections import Counter
from collections.abc import Sequence

from tinyrel.schema import Label, is_na
from tinyrel.sources import Source

# Each statement costs a pass of the judge over every sentence.
_MOST_STATEMENTS = 4


def recurring_statements(sources: Sequence[Source], *, chinese: bool) -> tuple[str, ...]:
    """A statement for each of the commonest relations that two or more groups share.

    It is that of the relation's label in the largest group. Most folds of a benchmark then read
    the same statements, and share the judge's work.
    """
    labels: dict[str, dict[str, Label]] = {}  # By relation, and then by group.
    sizes: Counter[str] = Counter()
    for source in sources:
        for group, label, size in _labels_by_group_size(source):
            if label.relation and not is_na(label.name, label):
                labels.setdefault(label.relation, {}).setdefault(group, label)
                sizes[label.relation] += size
    by_size = [list(labels[relation].values()) for relation, _ in sizes.most_common()]
    recurring = [own[0] for own in by_size if len(own) > 1][:_MOST_STATEMENTS]
    return tuple(label.statement_in("zh" if chinese else "en") for label in recurring)


def _labels_by_group_size(source: Source) -> list[tuple[str, Label, int]]:
    """Each label that has instances, with its group and their count. Larger groups come first."""
    if source.schema is None:
        return []
    groups = Counter(instance.group for instance in source.instances)
    sizes = Counter((instance.group, instance.label) for instance in source.instances)
    return [
        (group.name, label, sizes[group.name, label.name])
        for group in sorted(source.schema.groups, key=lambda group: -groups[group.name])
        for label in group.labels
        if sizes[group.name, label.name]
    ]
