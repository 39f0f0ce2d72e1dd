"""Centring, and damping the directions along which instances of one class differ."""

import torch
from torch import Tensor, nn

# Added to the covariance of standardised features: only directions well above it are damped.
_FLOOR = 4.0
# As if this many more instances had the mean variance, so that a small set inflates no feature.
_PRIOR_INSTANCES = 20
# Uncentred, an encoder's states share most of their length, and would count too little.
_UNFITTED_DENSE_WEIGHT = 2.0


class Whitening(nn.Module):
    """Maps one view to vectors whose squared length is `weight`.

    Sparse views are only centred. Unfitted, it only scales.
    """

    mean: Tensor
    matrix: Tensor | None
    gain: Tensor

    def __init__(self, width: int, weight: float = 1.0, *, sparse: bool) -> None:
        super().__init__()
        self.weight = weight
        self.register_buffer("gain", torch.tensor(1.0 if sparse else _UNFITTED_DENSE_WEIGHT))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("matrix", None if sparse else torch.eye(width))

    def fit(self, view: Tensor, classes: Tensor) -> None:
        view = view.float()
        self.mean = view.mean(0)
        self.gain.fill_(1)
        if self.matrix is None:
            return
        variance = view.var(0, correction=0)
        variance = variance.lerp(variance.mean(), _PRIOR_INSTANCES / (len(view) + _PRIOR_INSTANCES))
        scale = (variance + 1e-8).rsqrt()
        residuals = centre_within(view, classes) * scale
        identity = torch.eye(len(scale), device=view.device)
        factor = torch.linalg.cholesky(residuals.T @ residuals / len(view) + _FLOOR * identity)
        self.matrix = torch.linalg.solve_triangular(factor, identity * scale, upper=False).T

    def forward(self, view: Tensor) -> Tensor:
        centred = view - self.mean
        unit = nn.functional.normalize(centred if self.matrix is None else centred @ self.matrix)
        return unit.mul_((self.weight * self.gain).sqrt())


def centre_within(rows: Tensor, sets: Tensor) -> Tensor:
    """Subtract from each row the mean of its set."""
    members = nn.functional.one_hot(sets).to(rows.dtype)
    return rows - (members.T @ rows / members.sum(0).clamp(min=1)[:, None])[sets]
