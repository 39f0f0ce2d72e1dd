"""Centring, and damping the directions along which instances of one class differ."""

import torch
from torch import Tensor, nn

# Added to the covariance of standardised features: only directions well above it are damped.
_FLOOR = 4.0
# As if this many more instances had the mean variance, so that a small set inflates no feature.
_PRIOR_INSTANCES = 20


class Whitening(nn.Module):
    """Maps one view to unit vectors. Sparse views are only centred. Unfitted, it only scales."""

    mean: Tensor
    matrix: Tensor | None

    def __init__(self, width: int, *, sparse: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("matrix", None if sparse else torch.eye(width))

    def fit(self, view: Tensor, classes: Tensor) -> None:
        view = view.float()
        self.mean = view.mean(0)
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
        return nn.functional.normalize(centred if self.matrix is None else centred @ self.matrix)


def centre_within(rows: Tensor, sets: Tensor) -> Tensor:
    """Subtract from each row the mean of its set."""
    members = nn.functional.one_hot(sets).to(rows.dtype)
    return rows - (members.T @ rows / members.sum(0).clamp(min=1)[:, None])[sets]
