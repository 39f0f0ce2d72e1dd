"""The CNN of both papers (Zeng et al., 2014): 200 filters of width 3, then a maximum."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs, token_mask
from tinyrel.models.encoders.static.base import POSITION_WIDTH, StaticEncoder
from tinyrel.models.parts import Context


class CNN(StaticEncoder):
    stackable = True
    settings = StaticEncoder.settings | {"relu"}

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        is_micks = context.preset == "paper" and not context.data.events
        return super().defaults(context) | {"relu": not is_micks}

    def build(self, config: Config) -> None:
        super().build(config)
        self.relu = config.relu
        self.convolution = nn.Conv1d(self.input_width, self.width, kernel_size=3, padding=1)

    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        responses, mask = self._responses(inputs)
        assert self.convolution.bias is not None
        states = responses + self.convolution.bias
        return (states.relu() if self.relu else states), mask

    def pooled(self, inputs: Inputs) -> Tensor:
        responses, mask = self._responses(inputs)
        peaks = responses.masked_fill(~mask[..., None], -torch.inf).amax(1)
        return self._activated(peaks, inputs["lengths"])

    def forward(self, inputs: Inputs) -> Tensor:
        if self.fixed_shapes or self.drops_out(inputs):
            return super().forward(inputs)
        return self._activated(self._peaks_by_lookup(inputs), inputs["lengths"])

    def _responses(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The convolution without its bias [B, T, width], and the mask of real tokens [B, T]."""
        words, positions, mask = self.embed(inputs)
        widths = [words.shape[2], positions.shape[2]]
        word_filters, position_filters = self.convolution.weight.split(widths, 1)
        return _convolved(words, word_filters) + _convolved(positions, position_filters), mask

    def _activated(self, peaks: Tensor, lengths: Tensor) -> Tensor:
        """The bias and the ReLU keep the order of values, so they can come after the maximum."""
        assert self.convolution.bias is not None
        vectors = peaks + self.convolution.bias
        if self.relu:
            return vectors.relu()
        # The MICK authors' maximum also covers the padding, where every filter counts as zero.
        return torch.where(lengths[:, None] < self.max_tokens, vectors.relu(), vectors)

    def _peaks_by_lookup(self, inputs: Inputs) -> Tensor:
        """[B, width]: the maximum of `_responses`, for a fraction of the arithmetic.

        A convolution over embeddings is a sum of table rows, so each distinct token meets the
        filters once. Only the winning position of each filter has a gradient, so the backward
        pass sees those positions alone.
        """
        table, windows, mask = self._as_table_rows(inputs)
        bags = windows.flatten(0, 1)  # [B * T, 9]
        with torch.no_grad():
            responses = functional.embedding_bag(bags, table, mode="sum").view(*mask.shape, -1)
            # Pooling a channels-last image finds the winners several times faster than `max`.
            image = responses[:, None].permute(0, 3, 1, 2)  # [B, width, 1, T]
            peaks, winners = functional.max_pool2d_with_indices(image, (1, mask.shape[1]))
        if not torch.is_grad_enabled():
            return peaks.flatten(1)
        first_bags = torch.arange(len(mask), device=mask.device)[:, None] * mask.shape[1]
        rows = bags.index_select(0, (first_bags + winners.flatten(1)).flatten())  # [B * width, 9]
        terms = table.gather(0, rows.view(len(mask), self.width, -1).mT.flatten(0, 1))
        return terms.view(len(mask), -1, self.width).sum(1)  # From [B, 9, width].

    def _as_table_rows(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Filter responses [R, width], the 9 rows that sum to each window [B, T, 9], the mask."""
        longest = int(inputs["lengths"].max())
        mask = token_mask(inputs["lengths"], longest)
        distinct, ids = inputs["ids"][:, :longest].unique(return_inverse=True)
        embeddings = [self.vectors.like(self.positions)[distinct], *self.positions]
        widths = [embeddings[0].shape[1], POSITION_WIDTH, POSITION_WIDTH]
        filters = (
            self.convolution.weight.permute(1, 2, 0).flatten(1).split(widths)
        )  # [D, 3 * width]
        products = [vectors @ weight for vectors, weight in zip(embeddings, filters, strict=True)]
        # Each embedding has a row for each of the three taps. Padding comes first: it adds nothing
        # beside a token, and a window centred on it never wins.
        padding = products[0].new_tensor([0, -torch.inf, 0]).repeat_interleave(self.width)
        table = torch.cat([padding[None], *products])  # [embeddings, 3 * width]
        head, tail = inputs["distances"][..., :longest].unbind(1)
        first = 1 + len(distinct)
        entries = torch.stack([1 + ids, first + head, first + len(embeddings[1]) + tail], -1)
        entries = functional.pad(entries * mask[..., None], (0, 0, 1, 1))  # [B, T + 2, 3]
        windows = torch.cat([3 * entries[:, tap : tap + longest] + tap for tap in range(3)], -1)
        return table.view(-1, self.width), windows, mask


def _convolved(tokens: Tensor, filters: Tensor) -> Tensor:
    """[B, T, D] under filters [width, D, 3], as one product, which stacks well: [B, T, width]."""
    padded = functional.pad(tokens, (0, 0, 1, 1))
    windows = torch.cat([padded[:, :-2], tokens, padded[:, 2:]], 2)  # [B, T, 3 * D]
    return (windows.flatten(0, 1) @ filters.mT.flatten(1).T).unflatten(0, tokens.shape[:2])
