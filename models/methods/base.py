"""What every few-shot method offers to the trainer and the evaluator.

Shapes: B episodes, N classes, K shots, M queries, D features.
"""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import EPISODE_SETTINGS, Config
from tinyrel.models.encoders.base import Encoder, Inputs, moved, row_count, take
from tinyrel.models.encoders.frozen.encoder import PretrainedEncoder
from tinyrel.models.methods.declarations import BaseMethod
from tinyrel.models.parts import DataTraits

_INSTANCES_AT_ONCE = {"cpu": 256, "cuda": 2048}


class EpisodeBatch(NamedTuple):
    """Test episodes, without their answers."""

    support: Tensor
    """[B, N, K]: rows of the instances."""
    queries: Tensor
    """[B, M]: rows of the instances."""
    classes: Tensor
    """[B, N]: indexes of the statements, if the method was given any."""
    nota: bool
    """Whether a query may be in none of its episode's classes."""


class StatedTest(NamedTuple):
    """What a method is told before a test with statements."""

    statements: Sequence[str | None]
    """Of each class. An NA class has None."""
    instances: Sequence[Instance]
    used: Tensor
    """[instances, statements]: true where some episode holds both."""
    examples: Tensor
    """[instances, statements]: true where some support set has the instance in that class."""


class Method(nn.Module, BaseMethod):
    """Encodes each instance once, then scores episodes that are given as rows of the result."""

    settings: ClassVar[Collection[str]] = (
        *EPISODE_SETTINGS,
        *("encoder", "steps", "train_shots", "train_queries", "label_noise", "max_training"),
    )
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
        prepared = moved(self.prepare(training.instances), self.device)
        with torch.no_grad():
            fitted = self.encoder.fit(prepared, training)
        return _checked_inputs(fitted, len(training.instances), "fit")

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        self.eval()
        return _checked_inputs(self.encoder.prepare(instances), len(instances), "prepare")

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
        return type(self).fit is not Method.fit or self.encoder.has_fitting_stages

    def encode(self, inputs: Inputs) -> Inputs:
        vectors, width = self.encoder(inputs), self.encoder.width
        if self.takes_any_width and not self.training and isinstance(vectors, Tensor):
            width = vectors.shape[-1]  # Fine-tuned views join only after the training.
        wanted = [row_count(inputs), width]
        _check_shape(vectors, wanted, "the encoder's `forward`", "[rows, width]")
        return {"vectors": vectors}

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

    def take_remarks(self) -> list[str]:
        """After a test: sentences that belong beside its figures. Each is handed over once."""
        return []

    def read_statements(self, encoded: Inputs, test: StatedTest) -> Inputs:
        """Before a test with statements. Returns `encoded`, to which it may add rows."""
        return encoded

    def answer(self, encoded: Inputs, batch: EpisodeBatch) -> Tensor:
        """`score` in a test, which may have statements, or queries in none of the classes."""
        return self.score(encoded, batch.support, batch.queries)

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
        vectors = encoded["vectors"]
        scores = self.compare(lookup(vectors, support), lookup(vectors, queries))
        _check_shape(scores, [*queries.shape, support.shape[1]], "`compare`", "[B, M, N]")
        return scores

    @abstractmethod
    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        """[B, N, K, D] and [B, M, D] to logits [B, M, N]"""


def _checked_inputs(inputs: object, count: int, stage: str) -> Inputs:
    if not (isinstance(inputs, dict) and inputs) or not all(
        isinstance(tensor, Tensor) and tensor.shape[:1] == (count,) for tensor in inputs.values()
    ):
        raise TinyrelError(
            f"the encoder's `{stage}` must return a dict of torch tensors, "
            "each with one row for each instance"
        )
    return inputs


def _check_shape(found: object, wanted: list[int], giver: str, meaning: str) -> None:
    shape = list(found.shape) if isinstance(found, Tensor) else type(found).__name__
    if shape != wanted:
        raise TinyrelError(f"{giver} must give a tensor {meaning}, here {wanted}, but gave {shape}")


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
