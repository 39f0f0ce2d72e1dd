"""BERT-PAIR (Gao et al., 2019): BERT reads a query beside a support sentence, and scores them."""

from typing import Any

import torch
from torch import Tensor, nn

from tinyrel.errors import TinyrelError
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.hub import default_bert
from tinyrel.models.encoders.pair import PairEncoder
from tinyrel.models.methods.base import Method, lookup
from tinyrel.models.parts import Context, DataTraits
from tinyrel.runtime.progress import tracked


class BertPair(Method):
    """A class's score is the mean over its support sentences. Each distinct pair is read once."""

    encoder: PairEncoder
    pretrained_encoder = PairEncoder
    scores_classes_alone = True
    episodes_at_once = 10_000

    @classmethod
    def default_encoder(cls, data: DataTraits) -> str:
        return default_bert(data)

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        task = {"train_shots": 2, "train_queries": 1}
        shared = {**task, "optimizer": "adam", "fast_learning_rate": 0.01}
        if context.preset == "paper":
            return shared | {"learning_rate": 2e-5, "max_tokens": 64}
        small = {"layers": 2, "max_tokens": 32, "train_ways": 3}
        return {**shared, **small, "learning_rate": 1e-4, "steps": 200}

    @classmethod
    def check(cls, config: Config) -> None:
        super().check(config)
        if not (config.encoder and issubclass(config.encoder.kind, PairEncoder)):
            name = config.method.name
            raise TinyrelError(f"{name} fine-tunes a pretrained encoder: give its name or folder")

    def build(self, config: Config) -> None:
        self.same_relation = nn.Linear(self.encoder.width, 1)
        nn.init.constant_(self.same_relation.weight[:, self.encoder.width // 2 :], -0.2)

    def support_classifier_shape(self, ways: int) -> tuple[int, int]:
        return 2, self.encoder.width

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
