"""Relation networks (Sung et al., 2018)."""

from torch import Tensor, nn

from tinyrel.models.encoders.base import Encoder
from tinyrel.models.methods.base import VectorMethod


class Relation(VectorMethod):
    """A learned distance: a two-layer network reads the query beside each class's mean."""

    def __init__(self, encoder: Encoder, ways: int, shots: int) -> None:
        super().__init__(encoder, ways, shots)
        # One layer over the joined pair, in halves, so that each vector is multiplied once.
        self.query_half = nn.Linear(encoder.width, encoder.width)
        self.class_half = nn.Linear(encoder.width, encoder.width, bias=False)
        self.output = nn.Linear(encoder.width, 1)

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        hidden = self.query_half(queries)[:, :, None] + self.class_half(support.mean(2))[:, None]
        return self.output(hidden.relu()).squeeze(-1)
