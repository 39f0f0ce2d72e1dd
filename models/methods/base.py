"""What every few-shot method offers to the trainer and the evaluator.

Shapes: B episodes, N classes, K shots, M queries, D features.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.models.encoders.base import Encoder, Inputs


class Method(nn.Module, ABC):
    """Encodes each instance once, then scores episodes that are given as rows of the result."""

    fixed_ways: ClassVar[bool] = False
    fixed_shots: ClassVar[bool] = False
    episodes_at_once: ClassVar[int] = 100
    """How many test episodes one call of `score` gets: a trade of memory for speed."""

    def __init__(self, encoder: Encoder, ways: int, shots: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.support_classifier_shape = (ways, encoder.width)

    def encode(self, inputs: Inputs) -> Inputs:
        return {"vectors": self.encoder(inputs)}

    def for_testing(self, encoded: Inputs) -> Inputs:
        """Add what all the test episodes on these instances can share."""
        return encoded

    @abstractmethod
    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        """Logits [B, M, N] for the rows `queries` [B, M], given the rows `support` [B, N, K]."""

    def loss(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        """The matching loss of one episode: `support` [N, K] and `queries` [N, Q]."""
        logits = self.score(encoded, support[None], queries.flatten()[None])
        return cross_entropy(logits[0], class_positions(queries))

    def support_examples(self, encoded: Inputs, support: Tensor) -> tuple[Tensor, Tensor]:
        """What MICK's support classifier reads, and its targets, for `support` [N, K]."""
        return lookup(encoded["vectors"], support.flatten()), class_positions(support)


class VectorMethod(Method):
    """A method that needs no more of an instance than its vector."""

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        return self.compare(
            lookup(encoded["vectors"], support), lookup(encoded["vectors"], queries)
        )

    @abstractmethod
    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        """[B, N, K, D] and [B, M, D] to logits [B, M, N]"""


def lookup(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, with a faster backward pass that gives the same sums on every run."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, *table.shape[1:])


def class_positions(rows: Tensor) -> Tensor:
    """[N * K]: the class, from 0, of each entry of `rows` [N, K]."""
    return torch.arange(len(rows), device=rows.device).repeat_interleave(rows.shape[1])


def standardised(support: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Centred and scaled by the support set. Batch normalisation would let the queries mix."""
    mean = support.mean((1, 2))[:, None]
    spread = (support.flatten(1, 2) - mean).square().mean((1, 2), keepdim=True).add(1e-6).sqrt()
    return (support - mean[:, None]) / spread[:, None], (queries - mean) / spread


def with_labels(support: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Standardised, with one-hot classes after the support [B, N * K, D + N], 0 after queries."""
    support, queries = standardised(support, queries)
    episodes, ways, shots, _ = support.shape
    one_hot = torch.eye(ways, device=support.device)[:, None].expand(episodes, ways, shots, ways)
    return torch.cat([support, one_hot], -1).flatten(1, 2), nn.functional.pad(queries, (0, ways))
