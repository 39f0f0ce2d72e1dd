"""The input that the papers' encoders share: frozen token vectors and learned positions."""

from abc import abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Encoder, Inputs, pad, take, token_mask
from tinyrel.models.encoders.tokens import tokenize
from tinyrel.models.encoders.vectors import Vectors

POSITION_WIDTH = 5


class StaticEncoder(Encoder):
    """Each token is its vector beside embeddings of its distances from the head and the tail.

    An event's trigger stands for both. A sentence is the maximum over its token states.
    """

    width = 200
    table: Tensor

    def __init__(self, vectors: Vectors, max_tokens: int, dropout: float) -> None:
        super().__init__()
        self.vectors = vectors
        self.max_tokens = max_tokens
        self.register_buffer("table", vectors.table, persistent=False)
        self.positions = nn.Parameter(torch.randn(2, 2 * max_tokens + 1, POSITION_WIDTH))
        self.input_width = vectors.table.shape[1] + 2 * POSITION_WIDTH
        self.dropout = nn.Dropout(dropout)

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        split, unknown = self.vectors.split, self.vectors.unknown
        sentences = [tokenize(instance, split, unknown, self.max_tokens) for instance in instances]
        ids = pad([tokens.items for tokens in sentences])
        mentions = torch.tensor([[t.mentions[0], t.mentions[-1]] for t in sentences])
        at, starts, ends = torch.arange(ids.shape[1]), mentions[..., :1], mentions[..., 1:]
        distances = (at - starts).clamp(max=0) + (at - ends + 1).clamp(min=0)
        return {
            "ids": ids,  # [B, T]
            "distances": distances + self.max_tokens,  # [B, 2, T]; zero inside the mention
            "lengths": torch.tensor([len(tokens.items) for tokens in sentences]),
        }

    def embed(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """[B, T, input_width] with zeros as padding, and the mask of real tokens [B, T]."""
        longest = int(inputs["lengths"].max())
        mask = token_mask(inputs["lengths"], longest)
        parts = [self.table[inputs["ids"][:, :longest]]] + [
            nn.functional.embedding(inputs["distances"][:, side, :longest], self.positions[side])
            for side in range(2)
        ]
        return torch.cat(parts, -1) * mask[..., None], mask

    @abstractmethod
    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """[B, T, width], and the mask of real tokens [B, T]."""

    def forward(self, inputs: Inputs) -> Tensor:
        # Short sentences are read apart from long ones, so that little of the work is padding.
        order = inputs["lengths"].argsort(stable=True)
        pooled = []
        for rows in order.split(32 if order.is_cpu else len(order)):
            states, mask = self.token_states(take(inputs, rows))
            pooled.append(states.masked_fill(~mask[..., None], -torch.inf).amax(1))
        return self.dropout(torch.cat(pooled)[order.argsort()])
