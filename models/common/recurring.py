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
    labels: dict[str, list[Label]] = {}
    sizes: Counter[str] = Counter()
    for source in sources:
        for label, size in _labels_by_group_size(source):
            if label.relation and not is_na(label.name, label):
                labels.setdefault(label.relation, []).append(label)
                sizes[label.relation] += size
    recurring = [labels[name][0] for name, _ in sizes.most_common() if len(labels[name]) > 1]
    language = "zh" if chinese else "en"
    return tuple(label.statement_in(language) for label in recurring[:_MOST_STATEMENTS])


def _labels_by_group_size(source: Source) -> list[tuple[Label, int]]:
    """The schema's labels that have instances, and how many. The largest group comes first."""
    if source.schema is None:
        return []
    groups = Counter(instance.group for instance in source.instances)
    sizes = Counter((instance.group, instance.label) for instance in source.instances)
    return [
        (label, sizes[group.name, label.name])
        for group in sorted(source.schema.groups, key=lambda group: -groups[group.name])
        for label in group.labels
        if sizes[group.name, label.name]
    ]
