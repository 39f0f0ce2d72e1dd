"""Prototypical networks (Snell et al., 2017)."""

from typing import Any

from torch import Tensor

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod
from tinyrel.models.parts import Context


class Proto(VectorMethod):
    """The negative Euclidean distance, plain or squared, from the query to each class's mean."""

    stackable = True
    scores_classes_alone = True
    settings = ("distance",)

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        if context.preset != "paper" or context.frozen or context.data.events:
            return {}
        # The MICK authors' Proto. They divide its mean loss by the five queries a class once more.
        return {"distance": "plain", "matching_weight": 1 / 5, "gradient_limit": None}

    def build(self, config: Config) -> None:
        self.distance = config.distance

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        differences = queries[:, :, None] - support.mean(2)[:, None]  # [B, M, N, D]
        if self.distance == "plain":
            return -differences.norm(dim=-1)
        return -differences.square().sum(-1)
