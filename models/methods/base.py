"""What every few-shot method offers to the trainer and the evaluator.

Shapes: B episodes, N classes, K shots, M queries, D features.
"""

from abc import abstractmethod
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.errors import TinyrelError
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import EPISODE_SETTINGS, Config
from tinyrel.models.encoders.base import Encoder, Inputs, moved, row_count, take
from tinyrel.models.encoders.frozen.encoder import PretrainedEncoder
from tinyrel.models.methods.declarations import BaseMethod
from tinyrel.models.parts import DataTraits

_INSTANCES_AT_ONCE = {"cpu": 256, "cuda": 2048}


class Method(nn.Module, BaseMethod):
    """Encodes each instance once, then scores episodes that are given as rows of the result."""

    settings = EPISODE_SETTINGS | {
        *("encoder", "steps", "train_shots", "train_queries", "label_noise", "max_training")
    }
    pretrained_encoder: ClassVar[type[Encoder]] = PretrainedEncoder
    """The encoder that a Hugging Face name or folder stands for."""
    episodes_at_once: ClassVar[int] = 100
    """How many test episodes one call of `score` gets: a trade of memory for speed."""

    encoder: Encoder
    _placed: Tensor

    def __init__(self) -> None:
        super().__init__()
        # A model with no weights must know its device too.
        self.register_buffer("_placed", torch.empty(0), persistent=False)

    @classmethod
    def default_encoder(cls, data: DataTraits) -> str:
        return "cnn"

    def as_model(self, config: Config) -> "Method":
        assert config.encoder
        self.encoder = config.encoder.create()
        self.encoder.build(config)
        if not hasattr(self.encoder, "width"):
            raise TinyrelError(f"the encoder {config.encoder.name} must set its `width`")
        self.build(config)
        return self

    def build(self, config: Config) -> None:
        """Make the method's own layers. `self.encoder.width` is known by now."""

    def fit(self, training: TrainingSet, checkpoints: Checkpoints) -> Inputs:
        """Take the stages that come before the episodes. Returns the inputs to train on."""
        self.encoder.tune(training, checkpoints)
        prepared = moved(self.encoder.prepare(training.instances), self.device)
        with torch.no_grad():
            return self.encoder.fit(prepared, training)

    @property
    def device(self) -> torch.device:
        return self._placed.device

    @property
    def has_weights(self) -> bool:
        """Whether episodes have anything to train."""
        return any(weight.requires_grad for weight in self.parameters())

    @property
    def has_fitting_stages(self) -> bool:
        """Whether it learns from training data even without episodes."""
        encoder = type(self.encoder)
        stages = type(self).fit, encoder.fit, encoder.tune
        return stages != (Method.fit, Encoder.fit, Encoder.tune)

    def encode(self, inputs: Inputs) -> Inputs:
        return {"vectors": self.encoder(inputs)}

    @torch.no_grad()
    def encode_all(self, inputs: Inputs) -> Inputs:
        """The prepared inputs of instances that were not trained on, as `score` reads them."""
        self.eval()
        encoded: Inputs = {}
        count = row_count(inputs)
        size = _INSTANCES_AT_ONCE.get(self.device.type, 256)
        for first in range(0, count, size):
            rows = slice(first, first + size)
            part = self.encode(self.encoder.adapt(moved(take(inputs, rows), self.device)))
            if count <= size:
                return part
            for name, tensor in part.items():
                if name not in encoded:
                    encoded[name] = tensor.new_empty(count, *tensor.shape[1:])
                encoded[name][rows] = tensor
        return encoded

    def for_testing(self, encoded: Inputs) -> Inputs:
        """Add what all the test episodes on these instances can share."""
        return encoded

    @abstractmethod
    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        """Logits [B, M, N] for the rows `queries` [B, M], given the rows `support` [B, N, K]."""

    def loss(self, encoded: Inputs, support: Tensor, queries: Tensor, targets: Tensor) -> Tensor:
        """The matching loss of one episode: `support` [N, K], `queries` [M], their classes [M]."""
        return cross_entropy(self.score(encoded, support[None], queries[None])[0], targets)

    def support_classifier_shape(self, ways: int) -> tuple[int, int]:
        """The number of targets and the width of the vectors that `support_examples` gives."""
        return ways, self.encoder.width

    def support_examples(self, encoded: Inputs, support: Tensor) -> tuple[Tensor, Tensor]:
        """What MICK's support classifier reads, and its targets, for `support` [N, K]."""
        return lookup(encoded["vectors"], support.flatten()), class_positions(support)


class VectorMethod(Method):
    """A method that needs no more of an instance than its vector."""

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        return self.compare(
            lookup(encoded["vectors"], support), lookup(encoded["vectors"], queries)
        )

    @abstractmethod
    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        """[B, N, K, D] and [B, M, D] to logits [B, M, N]"""


def lookup(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, with a faster backward pass that gives the same sums on every run."""
    return table.index_select(0, rows.flatten()).view(*rows.shape, *table.shape[1:])


def class_positions(rows: Tensor) -> Tensor:
    """[N * K]: the class, from 0, of each entry of `rows` [N, K]."""
    return torch.arange(len(rows), device=rows.device).repeat_interleave(rows.shape[1])


def standardised(support: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Centred and scaled by the support set. Batch normalisation would let the queries mix."""
    mean = support.mean((1, 2))[:, None]
    spread = (support.flatten(1, 2) - mean).square().mean((1, 2), keepdim=True).add(1e-6).sqrt()
    return (support - mean[:, None]) / spread[:, None], (queries - mean) / spread


def with_labels(support: Tensor, queries: Tensor) -> tuple[Tensor, Tensor]:
    """Standardised, with one-hot classes after the support [B, N * K, D + N], 0 after queries."""
    support, queries = standardised(support, queries)
    episodes, ways, shots, _ = support.shape
    one_hot = torch.eye(ways, device=support.device)[:, None].expand(episodes, ways, shots, ways)
    return torch.cat([support, one_hot], -1).flatten(1, 2), nn.functional.pad(queries, (0, ways))
