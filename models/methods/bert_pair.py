"""BERT-PAIR (Gao et al., 2019): BERT reads a query beside a support sentence, and scores them."""

import torch
from torch import Tensor, nn

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.pair import PairEncoder
from tinyrel.models.methods.base import Method, lookup
from tinyrel.runtime.progress import tracked


class BertPair(Method):
    """A class's score is the mean over its support sentences. Each distinct pair is read once."""

    encoder: PairEncoder
    episodes_at_once = 10_000

    def __init__(self, encoder: PairEncoder, ways: int, shots: int) -> None:
        super().__init__(encoder, ways, shots)
        self.same_relation = nn.Linear(encoder.width, 1)
        nn.init.constant_(self.same_relation.weight[:, encoder.width // 2 :], -0.2)
        self.support_classifier_shape = (2, encoder.width)

    def encode(self, inputs: Inputs) -> Inputs:
        return inputs

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        size = len(encoded["lengths"])
        keys = queries[:, :, None, None] * size + support[:, None]
        pairs, places = keys.unique(return_inverse=True)
        scores = [
            self.same_relation(self.encoder.read_pairs(encoded, some % size, some // size))[:, 0]
            for some in tracked("Reading pairs", pairs.split(2048))
        ]
        return lookup(torch.cat(scores), places).mean(-1)

    def support_examples(self, encoded: Inputs, support: Tensor) -> tuple[Tensor, Tensor]:
        """Pairs each support sentence with one of its own class and one of another."""
        partners = torch.cat([support.roll(1, 0).flatten(), support.roll(1, 1).flatten()])
        same = torch.arange(2, device=support.device).repeat_interleave(support.numel())
        return self.encoder.read_pairs(encoded, support.flatten().repeat(2), partners), same
