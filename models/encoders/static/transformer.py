"""A small Transformer trained from scratch, the second encoder of Lai et al. (2020)."""

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.static.base import StaticEncoder


class Transformer(StaticEncoder):
    """Two layers. Word order reaches it through the distances from the mentions."""

    stackable = True

    def build(self, config: Config) -> None:
        super().build(config)
        self.projection = nn.Linear(self.input_width, self.width)
        # Dropout is on the embeddings alone: masks for every layer would double a step's time.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                self.width, 4, self.width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(2)
        )

    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        words, positions, mask = self.embed(inputs)
        states = self.projection(torch.cat([words, positions], 2))
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask)
        return states, mask
