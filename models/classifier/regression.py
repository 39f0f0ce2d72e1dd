"""The two regressions that the classifier is made of."""

import torch
from torch import Tensor

_NEWTON_STEPS = 12
_STEP_LENGTHS = 0.25 ** torch.arange(6)


def kernel_ridge(
    kernel: Tensor, targets: Tensor, penalties: Tensor, sentences: Tensor
) -> tuple[Tensor, Tensor]:
    """Dual weights [n, outputs], and each row's outputs had its sentence been left out.

    The second is exact, and needs no further fit. `kernel` [n, n] is overwritten.
    """
    kernel.diagonal().add_(penalties)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel))
    weights = inverse @ targets
    held_out = torch.empty_like(targets)
    order = sentences.argsort(stable=True)
    sizes = sentences.bincount()[sentences[order]]
    for size in sizes.unique().tolist():
        blocks = order[sizes == size].view(-1, size)  # [sentences of this size, size]
        within = inverse[blocks[:, :, None], blocks[:, None]]
        held_out[blocks] = targets[blocks] - torch.linalg.solve(within, weights[blocks])
    return weights, held_out


def softmax_regression(
    features: Tensor, offsets: Tensor, targets: Tensor, prior: list[tuple[float, float]]
) -> Tensor:
    """The weights [F] under which `softmax(features @ weights + offsets)` best gives `targets`.

    `features` are [n, options, F], and `targets` are probabilities [n, options]. `prior` has the
    mean and the deviation of each weight, which decide where the examples are few.
    """
    mean, deviation = torch.tensor(prior).T
    weights = mean.clone()
    chosen = (features * targets[..., None]).sum(1)

    def cost(weights: Tensor) -> float:
        misfit = (features @ weights + offsets).logsumexp(1) - chosen @ weights
        return float(misfit.sum() + ((weights - mean) / deviation).square().sum() / 2)

    for _ in range(_NEWTON_STEPS):
        chances = (features @ weights + offsets).softmax(1)[..., None]
        expected = (chances * features).sum(1)
        slope = (chosen - expected).sum(0) - (weights - mean) / deviation**2
        spread = ((features - expected[:, None]) * chances.sqrt()).flatten(0, 1)
        curvature = spread.T @ spread + torch.diag(deviation**-2)
        # A whole step overshoots where the first guess is far too sure.
        steps = _STEP_LENGTHS[:, None] * torch.linalg.solve(curvature, slope)
        weights = min(weights, *(weights + steps), key=cost)
    return weights
