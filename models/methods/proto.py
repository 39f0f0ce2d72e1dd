"""Prototypical networks (Snell et al., 2017)."""

from torch import Tensor

from tinyrel.models.methods.base import VectorMethod


class Proto(VectorMethod):
    """The negative squared distance from the query to each class's mean."""

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        return -(queries[:, :, None] - support.mean(2)[:, None]).square().sum(-1)
