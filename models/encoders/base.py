"""What every encoder offers to the methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.tasks import TrainingSet

Inputs = dict[str, Tensor]
"""Named tensors with one row for each instance."""


class Encoder(nn.Module, ABC):
    """Turns instances into tensors once, and any rows of those into vectors."""

    width: int

    @abstractmethod
    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        """The part of the work that training does not change. It fits nothing to the instances."""

    def fit(self, inputs: Inputs, training: TrainingSet) -> Inputs:
        """Fit whatever has a closed form, before the first step. Returns the inputs to train on."""
        return inputs

    def adapt(self, inputs: Inputs) -> Inputs:
        """Apply what `fit` found to the prepared inputs of other instances."""
        return inputs

    @abstractmethod
    def forward(self, inputs: Inputs) -> Tensor:
        """[B, width]"""


def take(inputs: Inputs, rows: Tensor | slice) -> Inputs:
    return {name: tensor[rows] for name, tensor in inputs.items()}


def row_count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    """[len(rows), longest]"""
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (longest - len(row))] for row in rows])


def token_mask(lengths: Tensor, longest: int) -> Tensor:
    """[B, longest]: true at real tokens, false at padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]
