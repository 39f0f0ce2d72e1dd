"""Turning a ridge classifier's outputs into probabilities that mean what they say."""

import torch
from torch import Tensor

from tinyrel.models.encoders.frozen.whitening import centre_within
from tinyrel.models.methods.ridge import Ridge

# What the temperature is believed to be before any example is seen: a log-normal distribution.
_USUAL_SCALE = 11.0
_LOG_SPREAD = 0.3
_FOLDS = 5


def solve_uneven(ridge: Ridge, kernel: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """Dual weights [S, N] and offsets [N] that favour no class for being large.

    An example resembles itself more than any query will. In a small class that is much of the
    class's mean, so the offsets that fit the support set would send most queries elsewhere.
    """
    weights, offsets = ridge.solve(kernel[None], classes)
    sizes = classes.bincount()
    scatter = centre_within(kernel, classes).trace() / max(1, len(classes) - len(sizes))
    shares = 1 / (sizes[classes] * len(sizes))
    return weights[0], offsets[0, 0] + scatter * shares @ weights[0]


def calibrated_scale(ridge: Ridge, kernel: Tensor, classes: Tensor) -> float:
    """The factor for the softmax that best explains held-out examples, given the support's kernel.

    A class's only example is never held out, so one example a class gives the usual factor.
    """
    sizes = classes.bincount()
    place = torch.empty_like(classes)
    place[classes.argsort(stable=True)] = torch.arange(len(classes), device=classes.device)
    logs = torch.linspace(-1.5, 1.5, 61, device=kernel.device)
    scales = _USUAL_SCALE * logs.exp()
    evidence = -((logs / _LOG_SPREAD) ** 2) / 2
    for fold in range(_FOLDS):
        held = (place % _FOLDS == fold) & (sizes[classes] > 1)
        weights, offsets = solve_uneven(ridge, kernel[~held][:, ~held], classes[~held])
        outputs = kernel[held][:, ~held] @ weights + offsets
        likelihoods = (scales[:, None, None] * outputs).log_softmax(-1)
        # Large classes are the easy ones, so each class counts only as much as the smallest.
        counts = sizes.min() / sizes[classes[held]]
        evidence += likelihoods[:, torch.arange(len(outputs)), classes[held]] @ counts
    return float(scales[evidence.argmax()])
