"""Matching networks (Vinyals et al., 2016), in the form that Lai et al. (2020) use for events."""

from torch import Tensor
from torch.nn.functional import normalize

from tinyrel.models.methods.base import VectorMethod

# Bare cosines span too little for a softmax ever to become confident.
SCALE = 10


class Matching(VectorMethod):
    """The cosine between the query and each class's mean."""

    stackable = True
    scores_classes_alone = True

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        return SCALE * normalize(queries, dim=-1) @ normalize(support.mean(2), dim=-1).mT
