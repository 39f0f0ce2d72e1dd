"""The encoder of the `fast` preset: fixed views of a sentence, under a small trained head.

The head whitens each view, adds the scores of two linear classifiers of the training classes as
further views, and weighs them all. The weights are what episodes train.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Encoder, Inputs
from tinyrel.models.encoders.ngrams import ngram_views, ngram_widths
from tinyrel.models.encoders.pretrained import pretrained_views
from tinyrel.models.encoders.whitening import Whitening, centre_within
from tinyrel.models.recipe import Recipe
from tinyrel.models.tasks import TrainingSet

_CLASSIFIER_PENALTY = 1.0


class FrozenEncoder(Encoder):
    classifiers: Tensor
    view_widths: Tensor

    def __init__(self, recipe: Recipe, classes: int, projected: int | None = None) -> None:
        """`projected` is a width to map the long vector to, for all methods but ridge."""
        super().__init__()
        self.recipe = recipe
        self.keep_features = True
        self.pretrained = None if recipe.encoder == "ngrams" else pretrained_views(recipe)
        sparse = ngram_widths(recipe.events)
        widths = sparse | (self.pretrained.widths if self.pretrained else {})
        self.whitenings = nn.ModuleDict(
            {name: Whitening(width, sparse=name in sparse) for name, width in widths.items()}
        )
        self.register_buffer("classifiers", torch.zeros(sum(widths.values()), 2 * classes))
        self.register_buffer("view_widths", torch.tensor([*widths.values(), classes, classes]))
        self.log_weights = nn.Parameter(torch.zeros(len(self.view_widths)))
        full = int(self.view_widths.sum())
        self.projection = nn.Linear(full, projected, bias=False) if projected else nn.Identity()
        self.width = projected or full
        if isinstance(self.projection, nn.Linear):
            nn.init.normal_(self.projection.weight, std=0.2)

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        views = ngram_views(instances, self.recipe.events, self.recipe.max_tokens)
        if self.pretrained:
            device = self.classifiers.device
            views |= self.pretrained.views(instances, device, keep=self.keep_features)
        return views

    def _whitened(self, inputs: Inputs) -> Tensor:
        views = [whitening(inputs[name]) for name, whitening in self.whitenings.items()]
        return torch.cat(views, 1).div_(len(views) ** 0.5)

    def fit(self, inputs: Inputs, training: TrainingSet) -> Inputs:
        """A training instance gets the scores of classifiers that never saw its family.

        So the scores are as good in training as they will be on test classes, and episodes learn
        how far to trust them.
        """
        device = self.classifiers.device
        classes, groups, families = (
            torch.from_numpy(numbers).to(device)
            for numbers in (training.classes, training.groups, training.families)
        )
        for name, whitening in self.whitenings.items():
            assert isinstance(whitening, Whitening)
            whitening.fit(inputs[name], classes)
        features = self._whitened(inputs)
        kernel, targets = features @ features.T, nn.functional.one_hot(classes).float()
        self.classifiers = features.T @ _dual_weights(kernel, targets, groups)
        scores = features.new_zeros(len(features), self.classifiers.shape[1])
        for family in families.unique() if families.any() else []:
            held, rest = families == family, families != family
            weights = _dual_weights(kernel[rest][:, rest], targets[rest], groups[rest])
            scores[held] = kernel[held][:, rest] @ weights
        return {"features": torch.cat([features, scores], 1)}

    def adapt(self, inputs: Inputs) -> Inputs:
        features = self._whitened(inputs)
        return {"features": torch.cat([features, features @ self.classifiers], 1)}

    def forward(self, inputs: Inputs) -> Tensor:
        scales = (self.log_weights / 2).exp().repeat_interleave(self.view_widths)
        return self.projection(inputs["features"] * scales)


def _dual_weights(kernel: Tensor, targets: Tensor, groups: Tensor) -> Tensor:
    """[n, 2 * classes]: kernel ridge regression on all the data, then with each group centred.

    The first also learns which entities go with a class; the second only what tells a group's
    classes apart.
    """
    penalty = _CLASSIFIER_PENALTY * torch.eye(len(kernel), device=kernel.device)
    weights = []
    for sets in (torch.zeros_like(groups), groups):
        centred = centre_within(centre_within(kernel, sets).T, sets)
        factor = torch.linalg.cholesky(centred + penalty)
        weights.append(torch.cholesky_solve(centre_within(targets, sets), factor))
    return torch.cat(weights, 1)
