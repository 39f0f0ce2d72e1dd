"""Relation networks (Sung et al., 2018)."""

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod, standardised


class Relation(VectorMethod):
    """A learned distance: a two-layer network reads the query beside each class's mean."""

    stackable = True
    scores_classes_alone = True

    def build(self, config: Config) -> None:
        # One layer over the joined pair, in halves, so that each vector is multiplied once.
        self.query_half = nn.Linear(self.encoder.width, self.encoder.width)
        self.class_half = nn.Linear(self.encoder.width, self.encoder.width, bias=False)
        self.output = nn.Linear(self.encoder.width, 1)
        # Start as a distance. From random weights, training stays at chance for thousands of steps.
        with torch.no_grad():
            self.class_half.weight.copy_(-self.query_half.weight)
            self.output.weight.fill_(-0.2)

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        support, queries = standardised(support, queries)
        hidden = self.query_half(queries)[:, :, None] + self.class_half(support.mean(2))[:, None]
        return self.output(hidden.relu()).squeeze(-1)
