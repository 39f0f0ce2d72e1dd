"""Finding the group of a query, and of the examples that it is compared with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tinyrel.evaluation.matching import Labels
from tinyrel.instance import Instance
from tinyrel.schema import Schema

Types = tuple[str | None, str | None]


class Placed(NamedTuple):
    query: Instance
    """With its group, if its types tell it."""
    is_backwards: bool
    """Its types are in the reverse of the group's order."""


class Grouping:
    def __init__(self, support: Sequence[Instance], schema: Schema | None) -> None:
        self._support, self._schema = support, schema
        self._labels = Labels(schema)
        found: dict[Types, set[str | None]] = {}
        for example in support:
            found.setdefault(_types(example), set()).add(example.group)
        self._groups = {
            types: group
            for types, (group, *others) in found.items()
            if group and not others and None not in types
        }
        for described in schema.groups if schema and not schema.is_events else ():
            self._groups.pop((described.tail, described.head), None)
            self._groups[described.head, described.tail] = described.name
        self._has_groups = schema is not None or any(example.group for example in support)
        self._is_complete = bool(self._groups) and all(example.group for example in support)

    def placed(self, query: Instance) -> Placed:
        head, tail = types = _types(query)
        backwards = None if types in self._groups else self._groups.get((tail, head))
        if query.group is None:
            group = self._groups.get(types) or backwards or self._only_group(query)
            query = replace(query, group=group) if group else query
        return Placed(query, backwards is not None and backwards == query.group)

    def _only_group(self, query: Instance) -> str | None:
        groups = self._schema.groups if self._schema else ()
        fits = len(groups) == 1 and groups[0].takes(*_types(query))
        return groups[0].name if fits else None

    def is_outside(self, query: Instance) -> bool:
        """Whether a query without a group has types that no group is for."""
        return self._is_complete and None not in _types(query)

    def is_pooled(self, query: Instance) -> bool:
        """Whether the query may get the labels of every group, since it has none."""
        return query.group is None and self._has_groups

    def examples(self, *, pooled: bool) -> tuple[list[Instance], list[int]]:
        """The examples, and the row of each in the support set.

        If `pooled`, they lose their groups. Otherwise one without a group serves every group.
        """
        support = self._support
        # Some datasets list a fact's other direction as NA. Here a pair has one label, not two.
        reversed_facts = {each.turned().identity for each in support if self._is_fact(each)}
        rows = [
            row
            for row, each in enumerate(support)
            if self._is_fact(each) or each.trigger or each.identity not in reversed_facts
        ]
        if pooled:
            return [replace(support[row], group=None) for row in rows], rows
        loose = [row for row in rows if support[row].group is None]
        groups = dict.fromkeys(example.group for example in support if example.group)
        copies = [replace(support[row], group=group) for group in groups for row in loose]
        return [support[row] for row in rows] + copies, rows + loose * len(groups)

    def _is_fact(self, example: Instance) -> bool:
        return self._labels.states_a_fact(example.group, str(example.label))


def _types(instance: Instance) -> Types:
    head, tail = instance.head, instance.tail
    return (head.type, tail.type) if head and tail else (None, None)
