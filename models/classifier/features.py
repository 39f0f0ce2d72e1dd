"""From instances to the vectors that a head reads, for a pair as given and turned round."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tinyrel.instance import Instance
from tinyrel.models.classifier.menu import has_one_type
from tinyrel.models.encoders.frozen.sentence_reader import SentenceReader, shared_reader
from tinyrel.models.methods.base import Method

# As if this many more examples had the mean variance, so that a small set inflates no feature.
_PRIOR_EXAMPLES = 20
_MENTION_WEIGHT, _BETWEEN_WEIGHT, _ATTENTION_WEIGHT = 1.0, 2.5, 2.0
_PAIRS_AT_ONCE = 100_000
_FLOATS_AT_ONCE = 2**26

Vectors = Callable[[Tensor, bool], Tensor]
"""From encoded rows, and whether to turn their pairs round, to vectors of about length 1."""


class Features(ABC):
    @property
    @abstractmethod
    def rows_at_once(self) -> int:
        """How many encoded queries to hold, which is at most some 500 MB."""

    @abstractmethod
    def encode(self, instances: Sequence[Instance], *, keep: bool) -> Tensor:
        """The slow part: one row for each instance, on the CPU. `keep` uses the cache on disk."""

    @abstractmethod
    def fitted(self, examples: Tensor, can_turn: Tensor) -> Vectors:
        """The quick part, centred and scaled by these encoded examples."""


@dataclass
class SentenceFeatures(Features):
    """The default for relations. The pairs of a sentence share one pass of each reader."""

    names: list[str]
    device: torch.device

    @cached_property
    def readers(self) -> list[SentenceReader]:
        return list(map(shared_reader, self.names))

    @property
    def rows_at_once(self) -> int:
        return _PAIRS_AT_ONCE // len(self.names)

    def encode(self, instances: Sequence[Instance], *, keep: bool) -> Tensor:
        rows = [reader.read(instances, self.device, keep=keep) for reader in self.readers]
        return torch.cat(rows, 1).cpu()

    def _views(self, encoded: Tensor, turned: bool) -> tuple[list[Tensor], Tensor]:
        """Head, tail, between and attention from each reader, and whether the head comes first."""
        views: list[Tensor] = []
        parts = encoded.split([reader.width for reader in self.readers], 1)
        for reader, part in zip(self.readers, parts, strict=True):
            *own, head_first = reader.views(part, turned=turned)
            views += own
        return views, head_first

    def fitted(self, examples: Tensor, can_turn: Tensor) -> Vectors:
        given, _ = self._views(examples, False)
        turned, _ = self._views(examples[can_turn], True)
        scalers = [_Scaler.of(torch.cat(pair)) for pair in zip(given, turned, strict=True)]
        weights = [_MENTION_WEIGHT, _MENTION_WEIGHT, _BETWEEN_WEIGHT, _ATTENTION_WEIGHT]
        total = sum(weights) * len(self.readers)
        gains = [(weight / total) ** 0.5 for weight in weights * len(self.readers)]

        def vectors(encoded: Tensor, turned: bool) -> Tensor:
            views, head_first = self._views(encoded, turned)
            units = [
                normalize((view - scaler.mean).mul_(scaler.scale)).mul_(gain)
                for view, scaler, gain in zip(views, scalers, gains, strict=True)
            ]
            # "bought" and "was bought by" differ in which mention leads, so the words between get
            # one set of columns for each order.
            between = units[2::4]
            del units[2::4]
            ordered = [unit * order for unit in between for order in (head_first, ~head_first)]
            return torch.cat(units + ordered, 1)

        return vectors


@dataclass(frozen=True)
class _Scaler:
    mean: Tensor
    scale: Tensor

    @classmethod
    def of(cls, view: Tensor) -> "_Scaler":
        variance = view.var(0, correction=0)
        variance = variance.lerp(variance.mean(), _PRIOR_EXAMPLES / (len(view) + _PRIOR_EXAMPLES))
        return cls(view.mean(0), (variance + 1e-8).rsqrt())


@dataclass
class ModelFeatures(Features):
    """The vectors of a method's encoder, which reads each pair, and each direction, anew."""

    model: Method

    @property
    def rows_at_once(self) -> int:
        return min(_PAIRS_AT_ONCE, max(1000, _FLOATS_AT_ONCE // (2 * self.model.encoder.width)))

    def encode(self, instances: Sequence[Instance], *, keep: bool) -> Tensor:
        """[instances, 2, width]: as given, and turned. The second is zero if it cannot turn."""
        if not keep:
            self.model.encoder.stop_caching()
        can_turn = list(map(has_one_type, instances))
        turned = [instance.turned() for instance in compress(instances, can_turn)]
        vectors = self.model.encode_all(self.model.prepare([*instances, *turned]))["vectors"].cpu()
        encoded = vectors.new_zeros(len(instances), 2, vectors.shape[1])
        encoded[:, 0], encoded[can_turn, 1] = vectors.split([len(instances), len(turned)])
        return encoded

    def fitted(self, examples: Tensor, can_turn: Tensor) -> Vectors:
        both = torch.cat([examples[:, 0], examples[can_turn, 1]])
        mean = both.mean(0)
        # Identical examples have no spread, and their rounding errors must not be blown up.
        least = 1e-2 * both.square().sum(1).mean() + 1e-6
        scale = (both - mean).square().sum(1).mean().maximum(least).rsqrt()
        return lambda encoded, turned: (encoded[:, int(turned)] - mean).mul_(scale)
