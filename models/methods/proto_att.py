"""Prototypes weighted by attention: the instance-level half of Gao et al. (2019)."""

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod


class ProtoAtt(VectorMethod):
    """Each query builds its own prototypes, from the support instances most like it."""

    stackable = True
    scores_classes_alone = True
    episodes_at_once = 4

    def build(self, config: Config) -> None:
        self.projection = nn.Linear(self.encoder.width, self.encoder.width)

    def squared_differences(self, support: Tensor, queries: Tensor) -> Tensor:
        """[B, M, N, D]: feature by feature, between each query and its prototypes."""
        products = self.projection(support)[:, None] * self.projection(queries)[:, :, None, None]
        attention = products.tanh().sum(-1).softmax(-1)
        prototypes = torch.einsum("bmnk,bnkd->bmnd", attention, support)
        return (queries[:, :, None] - prototypes).square()

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        return -self.squared_differences(support, queries).sum(-1)
