"""What every encoder offers to the methods."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import Config
from tinyrel.models.parts import Part

Inputs = dict[str, Tensor]
"""Named tensors with one row for each instance."""


class Encoder(nn.Module, Part, ABC):
    """Turns instances into tensors once, and any rows of those into vectors.

    Its stages are `build`, `tune`, `prepare`, `fit`, and then episodes that train `forward`.
    For other instances they are `prepare`, `adapt` and `forward`.
    """

    width: int
    """The length of a vector."""
    default_method: ClassVar[str] = "proto"
    frozen: ClassVar[bool] = False
    """Whether its features are fixed, so that episodes train only a small head."""
    needs_training: ClassVar[bool] = False
    """Whether its vectors mean nothing until it has been trained. Unless it is `frozen`, any
    weight or fitting stage says so too; this says it before the encoder is built."""
    fixed_shapes = False
    """Set while several models train as one: `forward` must then read no tensor's values."""

    def build(self, config: Config) -> None:
        """Make the layers that depend on the settings or on `config.data`."""

    def tune(self, training: TrainingSet, checkpoints: Checkpoints) -> None:
        """Train whatever `prepare` itself uses."""

    @abstractmethod
    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        """The part of the work that episodes do not change. It fits nothing to the instances."""

    def fit(self, inputs: Inputs, training: TrainingSet) -> Inputs:
        """Fit whatever has a closed form, before the first step. Returns the inputs to train on.

        Keep what is found in buffers (`register_buffer`), which a model folder stores.
        """
        return inputs

    def adapt(self, inputs: Inputs) -> Inputs:
        """Apply what `fit` found to the prepared inputs of other instances."""
        return inputs

    @abstractmethod
    def forward(self, inputs: Inputs) -> Tensor:
        """[B, width], for B rows of the inputs. Training adds the input "noise": a random whole
        number for each row, from which a stackable encoder can derive its dropout."""

    @property
    def has_fitting_stages(self) -> bool:
        return (type(self).fit, type(self).tune) != (Encoder.fit, Encoder.tune)

    def pretrained_fingerprint(self, *, sampled: bool = False) -> str | None:
        """A hash of any weights that it reads but leaves out of its `state_dict`.

        `sampled` asks for the hash that a model folder of format 1 holds.
        """
        return None

    def forget_instances(self) -> None:
        """Drop whatever can know a training instance by heart."""

    def stop_caching(self) -> None:
        """Keep nothing on disk for further instances, since each will be seen only once."""


def take(inputs: Inputs, rows: Tensor | slice) -> Inputs:
    return {name: tensor[rows] for name, tensor in inputs.items()}


def moved(inputs: Inputs, device: torch.device) -> Inputs:
    return {name: tensor.to(device) for name, tensor in inputs.items()}


def row_count(inputs: Inputs) -> int:
    return len(next(iter(inputs.values())))


def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
    """[len(rows), longest]"""
    lengths = np.array(list(map(len, rows)))
    padded = np.full((len(rows), lengths.max()), value, dtype=np.int64)
    is_real = np.arange(padded.shape[1]) < lengths[:, None]
    padded[is_real] = np.fromiter(chain.from_iterable(rows), np.int64, lengths.sum())
    return torch.from_numpy(padded)


def token_mask(lengths: Tensor, longest: int) -> Tensor:
    """[B, longest]: true at real tokens, false at padding."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]
