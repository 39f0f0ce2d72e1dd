"""The input that the papers' encoders share: frozen token vectors and learned positions."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Encoder, Inputs, pad, take, token_mask
from tinyrel.models.encoders.hub import default_bert
from tinyrel.models.encoders.static.vectors import load_vectors
from tinyrel.models.encoders.tokens import tokenize
from tinyrel.models.parts import Context

POSITION_WIDTH = 5
_DROPOUT_MASKS = 2**20
_SENTENCES_AT_ONCE_ON_A_CPU = 32


class StaticEncoder(Encoder):
    """Each token is its vector beside embeddings of its distances from the head and the tail.

    An event's trigger stands for both. A sentence is the maximum over its token states.
    """

    width = 200
    needs_training = True
    settings: ClassVar[Collection[str]] = ("vectors", "max_tokens", "dropout", "fold_characters")

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        return {"vectors": default_bert(context.data)}

    def build(self, config: Config) -> None:
        self.vectors = load_vectors(config.vectors or "random", config.fold_characters)
        self.max_tokens, self.dropout = config.max_tokens, config.dropout
        self.positions = nn.Parameter(torch.randn(2, 2 * self.max_tokens + 1, POSITION_WIDTH))
        self.input_width = self.vectors.table.shape[1] + 2 * POSITION_WIDTH

    def pretrained_fingerprint(self, *, sampled: bool = False) -> str | None:
        return None if sampled else fingerprint(self.vectors.version)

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

    def drops_out(self, inputs: Inputs) -> bool:
        return self.training and self.dropout > 0 and "noise" in inputs

    def embed(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Token vectors [B, T, D] and positions [B, T, 10], both zero at padding, and the mask of
        real tokens [B, T]. They are kept apart because only the positions need a gradient."""
        longest = inputs["ids"].shape[1] if self.fixed_shapes else int(inputs["lengths"].max())
        mask = token_mask(inputs["lengths"], longest)
        words = nn.functional.embedding(
            inputs["ids"][:, :longest], self.vectors.like(self.positions)
        )
        sides = [
            nn.functional.embedding(inputs["distances"][:, side, :longest], self.positions[side])
            for side in range(2)
        ]
        if self.drops_out(inputs):
            masks = _dropout_masks(self.dropout, self.max_tokens * self.input_width, mask.device)
            chosen = masks[:, : longest * self.input_width][inputs["noise"] % _DROPOUT_MASKS]
            scales = chosen.view(*mask.shape, -1) * mask[..., None]  # [B, T, input_width]
        else:
            scales = mask[..., None].expand(-1, -1, self.input_width)
        word_scales, position_scales = scales.split([words.shape[2], 2 * POSITION_WIDTH], 2)
        return words * word_scales, torch.cat(sides, 2) * position_scales, mask

    @abstractmethod
    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """[B, T, width], and the mask of real tokens [B, T]."""

    def pooled(self, inputs: Inputs) -> Tensor:
        states, mask = self.token_states(inputs)
        return states.masked_fill(~mask[..., None], -torch.inf).amax(1)

    def forward(self, inputs: Inputs) -> Tensor:
        if self.fixed_shapes or not inputs["lengths"].is_cpu:
            return self.pooled(inputs)
        # Short sentences are read apart from long ones, so that little of the work is padding.
        order = inputs["lengths"].argsort(stable=True)
        batches = order.split(_SENTENCES_AT_ONCE_ON_A_CPU)
        return torch.cat([self.pooled(take(inputs, rows)) for rows in batches])[order.argsort()]


@cache
def _dropout_masks(dropout: float, length: int, device: torch.device) -> Tensor:
    """[masks, length]: each is a window on one long random sequence of 0 and 1 / (1 - dropout).

    A sentence's mask is picked when its episode is drawn. So a run trains the same way alone or in
    a stack, and on any device.
    """
    kept = np.random.default_rng(0).random(_DROPOUT_MASKS + length) >= dropout
    return (torch.from_numpy(kept) / (1 - dropout)).to(device).unfold(0, length, 1)
