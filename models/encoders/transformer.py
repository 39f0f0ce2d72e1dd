"""A small Transformer trained from scratch, the second encoder of Lai et al. (2020)."""

from torch import Tensor, nn

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.static import StaticEncoder
from tinyrel.models.encoders.vectors import Vectors


class Transformer(StaticEncoder):
    """Two layers. Word order reaches it through the distances from the mentions."""

    def __init__(self, vectors: Vectors, max_tokens: int, dropout: float) -> None:
        super().__init__(vectors, max_tokens, dropout)
        self.projection = nn.Linear(self.input_width, self.width)
        # Dropout on the pooled vector alone: drawing masks for every token doubles a step's time.
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                self.width, 4, self.width, dropout=0, batch_first=True, norm_first=True
            )
            for _ in range(2)
        )

    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        embedded, mask = self.embed(inputs)
        states = self.projection(embedded)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=~mask)
        return states, mask
