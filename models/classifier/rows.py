"""Instances as the classifier's stages pass them on."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.classifier.menu import Menu, has_one_type

# In UTF-8, between a Chinese character and an English word with its space.
_BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Rows:
    """Examples or queries. Each tensor has one row for each instance."""

    instances: list[Instance]
    encoded: Tensor
    groups: Tensor
    """Numbers in the menu."""
    can_turn: Tensor
    distances: Tensor
    """The logarithm of roughly how many tokens part the two mentions."""

    @classmethod
    def of(cls, instances: Sequence[Instance], encoded: Tensor, menu: Menu) -> "Rows":
        groups = torch.tensor([menu.number_of(each.group) for each in instances], dtype=torch.long)
        one_type = torch.tensor(list(map(has_one_type, instances)), dtype=torch.bool)
        can_turn = one_type & menu.can_turn[groups]
        gaps = torch.tensor(list(map(_gap, instances)))
        return cls(list(instances), encoded, groups, can_turn, (gaps + 2).log())

    def with_encoded(self, encoded: Tensor) -> "Rows":
        return replace(self, encoded=encoded)

    def __len__(self) -> int:
        return len(self.instances)

    def __getitem__(self, rows: Tensor) -> "Rows":
        """By a mask, or by row numbers."""
        rows = rows.nonzero()[:, 0] if rows.dtype == torch.bool else rows
        instances = [self.instances[row] for row in rows.tolist()]
        return Rows(instances, *(tensor[rows] for tensor in self._tensors()))

    def __add__(self, other: "Rows") -> "Rows":
        joined = map(torch.cat, zip(self._tensors(), other._tensors(), strict=True))
        return Rows(self.instances + other.instances, *joined)

    def _tensors(self) -> list[Any]:
        return [getattr(self, field.name) for field in fields(self)[1:]]

    def possible_options(self, menu: Menu) -> Tensor:
        """[rows, options]: a pair of two types cannot take the turned ones."""
        return self.can_turn[:, None] | ~menu.is_turned[self.groups]

    def sentences(self) -> Tensor:
        """[rows]: a number that is equal for rows that share a sentence."""
        numbers: dict[str, int] = {}
        found = [numbers.setdefault(each.sentence, len(numbers)) for each in self.instances]
        return torch.tensor(found, dtype=torch.long)


def _gap(instance: Instance) -> float:
    head, tail = instance.head, instance.tail
    if head is None or tail is None:
        return 0
    between = instance.text[min(head.end, tail.end) : max(head.start, tail.start)]
    return len(between.encode()) / _BYTES_A_TOKEN
