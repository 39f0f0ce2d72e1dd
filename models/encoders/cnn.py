"""The CNN of both papers (Zeng et al., 2014): 200 filters of width 3, then a maximum."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tinyrel.models.encoders.base import Inputs, token_mask
from tinyrel.models.encoders.static import POSITION_WIDTH, StaticEncoder
from tinyrel.models.encoders.vectors import Vectors


class CNN(StaticEncoder):
    def __init__(self, vectors: Vectors, max_tokens: int, dropout: float) -> None:
        super().__init__(vectors, max_tokens, dropout)
        self.convolution = nn.Conv1d(self.input_width, self.width, kernel_size=3, padding=1)

    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        embedded, mask = self.embed(inputs)
        return self.convolution(embedded.mT).relu().mT, mask

    def forward(self, inputs: Inputs) -> Tensor:
        """The maximum of `token_states`, for a fraction of the arithmetic.

        A convolution over embeddings is a sum of table rows, so each distinct token meets the
        filters once. Only the winning position of each filter has a gradient, so the backward
        pass sees those positions alone.
        """
        table, windows, mask = self._as_table_rows(inputs)
        with torch.no_grad():
            bags = windows.flatten(0, 1)
            responses = functional.embedding_bag(bags, table, mode="sum").view(*mask.shape, -1)
            # Pooling a channels-last image finds the winners several times faster than `max`.
            image = responses[:, None].permute(0, 3, 1, 2)
            peaks, winners = functional.max_pool2d_with_indices(image, (1, mask.shape[1]))
        pooled = peaks.flatten(1)
        if torch.is_grad_enabled():
            first_rows = torch.arange(len(mask), device=mask.device)[:, None] * mask.shape[1]
            rows = bags.index_select(0, (first_rows + winners.flatten(1)).flatten())
            pooled = table.gather(0, rows.view(len(mask), self.width, -1).mT.flatten(0, 1))
            pooled = pooled.view(len(mask), -1, self.width).sum(1)
        assert self.convolution.bias is not None
        return self.dropout((pooled + self.convolution.bias).relu())

    def _as_table_rows(self, inputs: Inputs) -> tuple[Tensor, Tensor, Tensor]:
        """Filter responses [R, width], the 9 rows that sum to each window [B, T, 9], the mask."""
        longest = int(inputs["lengths"].max())
        mask = token_mask(inputs["lengths"], longest)
        distinct, ids = inputs["ids"][:, :longest].unique(return_inverse=True)
        embeddings = [self.table[distinct], *self.positions]
        widths = [self.table.shape[1], POSITION_WIDTH, POSITION_WIDTH]
        filters = self.convolution.weight.permute(1, 2, 0).flatten(1).split(widths)
        products = [vectors @ weight for vectors, weight in zip(embeddings, filters, strict=True)]
        # Each embedding has a row for each of the three taps. Padding comes first: it adds nothing
        # beside a token, and a window centred on it never wins.
        padding = products[0].new_tensor([0, -torch.inf, 0]).repeat_interleave(self.width)
        table = torch.cat([padding[None], *products])
        head, tail = inputs["distances"][..., :longest].unbind(1)
        first = 1 + len(distinct)
        entries = torch.stack([1 + ids, first + head, first + len(embeddings[1]) + tail], -1)
        entries = functional.pad(entries * mask[..., None], (0, 0, 1, 1))
        windows = torch.cat([3 * entries[:, tap : tap + longest] + tap for tap in range(3)], -1)
        return table.view(-1, self.width), windows, mask
