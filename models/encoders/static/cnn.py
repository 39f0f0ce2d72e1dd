"""The CNN of both papers (Zeng et al., 2014): 200 filters of width 3, then a maximum."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs, token_mask
from tinyrel.models.encoders.static.base import POSITION_WIDTH, StaticEncoder
from tinyrel.models.encoders.static.peaks import peaks_by_lookup, peaks_of_windows
from tinyrel.models.parts import Context


class CNN(StaticEncoder):
    stackable = True
    settings = ("relu",)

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
        if self.fixed_shapes:
            responses, mask = self._responses(inputs)
            peaks = responses.masked_fill(~mask[..., None], -torch.inf).amax(1)
        else:
            words, positions, mask = self.embed(inputs)
            peaks = peaks_of_windows(_windows(words), _windows(positions), self._filters(), mask)
        return self._activated(peaks, inputs["lengths"])

    def forward(self, inputs: Inputs) -> Tensor:
        # Dropout makes each token's embedding differ, so then no response can be looked up.
        if self.fixed_shapes or self.drops_out(inputs):
            return super().forward(inputs)
        longest = int(inputs["lengths"].max())
        peaks = peaks_by_lookup(
            [self.vectors.like(self.positions), *self.positions],
            [inputs["ids"][:, :longest], *inputs["distances"][..., :longest].unbind(1)],
            self.convolution.weight,
            token_mask(inputs["lengths"], longest),
        )
        return self._activated(peaks, inputs["lengths"])

    def _responses(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """The convolution without its bias [B, T, width], and the mask of real tokens [B, T].

        It is written as products of matrices, which stack far better than convolutions do.
        """
        words, positions, mask = self.embed(inputs)
        word_filters, position_filters = self._filters()
        responses = _windows(words) @ word_filters.T + _windows(positions) @ position_filters.T
        return responses.unflatten(0, mask.shape), mask

    def _filters(self) -> list[Tensor]:
        """For the token vectors and for the positions: [width, 3 * D], as `_windows` has them."""
        widths = [self.vectors.table.shape[1], 2 * POSITION_WIDTH]
        return [part.mT.flatten(1) for part in self.convolution.weight.split(widths, 1)]

    def _activated(self, peaks: Tensor, lengths: Tensor) -> Tensor:
        """The bias and the ReLU keep the order of values, so they can come after the maximum."""
        assert self.convolution.bias is not None
        vectors = peaks + self.convolution.bias
        if self.relu:
            return vectors.relu()
        # The MICK authors' maximum also covers the padding, where every filter counts as zero.
        return torch.where(lengths[:, None] < self.max_tokens, vectors.relu(), vectors)


def _windows(tokens: Tensor) -> Tensor:
    """From [B, T, D] to [B * T, 3 * D]: each token between its two neighbours."""
    padded = functional.pad(tokens, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], tokens, padded[:, 2:]], 2).flatten(0, 1)
