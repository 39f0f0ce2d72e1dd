"""The answers that a query can get, group by group.

Probabilities everywhere in this package are [queries, options]. A query's columns are the options
of its own group, and groups with fewer options are padded.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.schema import REJECT, Label, Schema, is_na

NA = "NA"


@dataclass(frozen=True)
class Option:
    label: str
    meaning: str
    """Options of different groups that have one meaning learn from each other's examples."""
    is_fact: bool = True
    is_symmetric: bool = False
    is_turned: bool = False
    """The label holds with head and tail exchanged."""
    statement: str | None = None


class Menu:
    """Each group's options: its labels, in both directions where its mentions have one type.

    With a `language`, labels carry their statements, and a schema's label needs no example. Unless
    it is `closed`, every group has an option that states no fact. A `pooled` menu has one group,
    None, with the labels of all.
    """

    def __init__(
        self,
        examples: Sequence[Instance],
        schema: Schema | None,
        language: str | None,
        *,
        closed: bool,
        pooled: bool,
    ) -> None:
        self._schema, self._language, self._closed = schema, language, closed
        self._has_rejects = any(example.label == REJECT for example in examples)
        labels: dict[str | None, dict[str, Label | None]] = {}
        for group in schema.groups if schema and language else ():
            described = {label.name: label for label in group.labels}
            labels.setdefault(None if pooled else group.name, {}).update(described)
        for example in examples:
            known = labels.setdefault(example.group, {})
            if (name := str(example.label)) not in known:
                known[name] = self._described(example.group, name)
        turnable = {example.group for example in examples if has_one_type(example)}
        if schema and not schema.is_events and not pooled:
            # Untyped examples of a group with two types are in its order already.
            turnable -= schema.groups_by_name.keys()
            turnable |= {group.name for group in schema.groups if group.head == group.tail}
        elif schema and not schema.is_events:
            turnable.add(None)
        self.names = list(labels)
        self.options = [self._options(name, labels[name], name in turnable) for name in labels]
        self.can_turn = torch.tensor([name in turnable for name in labels])
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._tabulate()

    def _described(self, group: str | None, name: str) -> Label | None:
        if self._schema is None:
            return None
        homes = [group] if group else list(self._schema.groups_by_name)
        return next(filter(None, (self._schema.label(home, name) for home in homes)), None)

    def _options(
        self, group: str | None, labels: dict[str, Label | None], can_turn: bool
    ) -> list[Option]:
        options = [self._option(name, label) for name, label in sorted(labels.items())]
        if self._has_rejects and REJECT not in labels:
            options.append(self._option(REJECT, None))
        if not self._closed and all(option.is_fact for option in options):
            options.append(Option(self._na_label(group), NA, is_fact=False))
        uses = Counter(option.meaning for option in options)
        for place, option in enumerate(options):
            if uses[option.meaning] > 1:
                options[place] = replace(option, meaning=f"{option.meaning}: {option.label}")
        directed = [option for option in options if option.is_fact and not option.is_symmetric]
        return options + [replace(option, is_turned=True) for option in directed if can_turn]

    def _na_label(self, group: str | None) -> str:
        described = self._schema.groups_by_name.get(group or "") if self._schema else None
        labels = described.labels if described else ()
        return next((label.name for label in labels if is_na(label.name, label)), NA)

    def _option(self, name: str, label: Label | None) -> Option:
        if name == REJECT or is_na(name, label):
            return Option(name, REJECT if name == REJECT else NA, is_fact=False)
        label = label or Label(name=name)
        statement = label.statement_in(self._language) if self._language else None
        return Option(name, label.relation or name, True, label.symmetric, statement=statement)

    def _tabulate(self) -> None:
        """Tables [groups, options] of what the options say."""
        self.width = max(map(len, self.options))
        meanings: dict[tuple[str, bool], int] = {}
        self._places: list[dict[str, int]] = []
        shape = len(self.options), self.width
        self.is_fact = torch.zeros(shape, dtype=torch.bool)
        self.is_nothing = torch.zeros(shape, dtype=torch.bool)
        self.meanings = torch.zeros(shape, dtype=torch.long)
        self.mirrors = torch.arange(self.width).repeat(len(self.options), 1)
        """The option that says the same when the pair is read the other way round."""
        for group, options in enumerate(self.options):
            places = {o.label: place for place, o in enumerate(options) if not o.is_turned}
            self._places.append(places)
            for place, option in enumerate(options):
                (self.is_fact if option.is_fact else self.is_nothing)[group, place] = True
                key = option.meaning, option.is_turned
                self.meanings[group, place] = meanings.setdefault(key, len(meanings))
                if option.is_turned:
                    self.mirrors[group, place] = places[option.label]
                    self.mirrors[group, places[option.label]] = place
        self.meaning_count = len(meanings)
        self.has_mirror = self.mirrors != torch.arange(self.width)
        self.is_turned = self.mirrors < torch.arange(self.width)

    def number_of(self, group: str | None) -> int | None:
        """A group that has no options of its own takes those of the examples without a group."""
        return self._numbers.get(group, self._numbers.get(None))

    def place_of(self, group: int, label: str) -> int:
        return self._places[group][label]

    def classes(self, groups: Tensor, options: Tensor) -> Tensor:
        """[rows]: a number for each label of each group, the same for both its directions."""
        return groups * self.width + torch.minimum(options, self.mirrors[groups, options])

    def nothing(self, probabilities: Tensor, groups: Tensor) -> Tensor:
        """[queries]: the probability that a query states no fact."""
        return (probabilities * self.is_nothing[groups]).sum(1)


def has_one_type(instance: Instance) -> bool:
    """Whether either mention could be the head, as far as their types tell."""
    head, tail = instance.head, instance.tail
    return head is not None and tail is not None and head.type == tail.type


def normalised(counts: Tensor) -> Tensor:
    """Each row sums to 1, unless it is all zeros."""
    return counts / counts.sum(1, keepdim=True).float().clamp(min=1e-9)
