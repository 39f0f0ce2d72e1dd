"""Prototypical networks (Snell et al., 2017)."""

from torch import Tensor

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod


class Proto(VectorMethod):
    """The negative Euclidean distance, plain or squared, from the query to each class's mean."""

    stackable = True
    settings = VectorMethod.settings | {"distance"}

    def build(self, config: Config) -> None:
        self.distance = config.distance

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        differences = queries[:, :, None] - support.mean(2)[:, None]  # [B, M, N, D]
        if self.distance == "plain":
            return -differences.norm(dim=-1)
        return -differences.square().sum(-1)
