"""The linear classifier that is fitted to one group's support examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tinyrel.models.classifier.calibration import calibrated_scale, solve_uneven
from tinyrel.models.methods.ridge import Ridge


@dataclass(frozen=True)
class LinearHead:
    """Probabilities of `labels`, as `softmax(vectors @ weights + offsets)`."""

    labels: list[str]
    weights: Tensor
    offsets: Tensor

    @classmethod
    @torch.no_grad()
    def fit(cls, ridge: Ridge, vectors: Tensor, labels: Sequence[str]) -> "LinearHead":
        names = sorted(set(labels))
        classes = torch.tensor([names.index(label) for label in labels], device=vectors.device)
        kernel = vectors @ vectors.T
        weights, offsets = solve_uneven(ridge, kernel, classes)
        scale = calibrated_scale(ridge, kernel, classes)
        return cls(names, scale * vectors.T @ weights, scale * offsets)

    def probabilities(self, vectors: Tensor) -> Tensor:
        return (vectors @ self.weights + self.offsets).softmax(-1)
