"""The encoder of the `fast` and `best` presets: fixed views of a sentence, under a small head.

The head whitens each view, adds the scores of two linear classifiers of the training classes as
further views, and weighs them all. The weights are what episodes train.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Encoder, Inputs
from tinyrel.models.encoders.ngrams import ngram_views, ngram_widths
from tinyrel.models.encoders.pretrained import pretrained_views
from tinyrel.models.encoders.tuned import TunedViews
from tinyrel.models.encoders.whitening import Whitening, centre_within
from tinyrel.models.recipe import Recipe
from tinyrel.models.tasks import TrainingSet

_CLASSIFIER_PENALTY = 2.0
# The layout has so few values that, at full weight, a chance match outvotes the words.
_VIEW_WEIGHTS = {"layout": 0.15}
# Where all the frozen views together weigh 1. Episodes cannot learn it: the tuned layers know
# the training instances by heart.
_TUNED_WEIGHT = 0.8


class FrozenEncoder(Encoder):
    classifiers: Tensor
    view_widths: Tensor

    def __init__(self, recipe: Recipe, labels: int, projected: int | None = None) -> None:
        """`projected` is a width to map the long vector to, for all methods but ridge."""
        super().__init__()
        self.recipe = recipe
        self.keep_features = True
        self.pretrained = None if recipe.encoder == "ngrams" else pretrained_views(recipe)
        self.tuned = TunedViews(recipe.tuned_encoder, recipe) if recipe.tuned_encoder else None
        sparse = ngram_widths(recipe.events)
        self.widths = sparse | (self.pretrained.widths if self.pretrained else {})
        every = self.widths | (self.tuned.widths if self.tuned else {})
        self.whitenings = nn.ModuleDict(
            {
                name: Whitening(width, _VIEW_WEIGHTS.get(name, 1), sparse=name in sparse)
                for name, width in every.items()
            }
        )
        self.register_buffer("classifiers", torch.zeros(sum(self.widths.values()), 2 * labels))
        self.register_buffer("view_widths", torch.tensor([*self.widths.values(), labels, labels]))
        self.log_weights = nn.Parameter(torch.zeros(len(self.view_widths)))
        full = int(self.view_widths.sum())
        self.projection = nn.Linear(full, projected, bias=False) if projected else nn.Identity()
        self.width = projected or full
        if isinstance(self.projection, nn.Linear):
            nn.init.normal_(self.projection.weight, std=0.2)

    @property
    def fingerprint(self) -> str | None:
        """Of the pretrained weights that it reads."""
        readers = (self.pretrained, self.tuned.lower if self.tuned else None)
        return " ".join(reader.fingerprint for reader in readers if reader) or None

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        views = ngram_views(instances, self.recipe.events, self.recipe.max_tokens)
        if self.pretrained:
            device = self.classifiers.device
            views |= self.pretrained.views(instances, device, keep=self.keep_features)
        if self.tuned:
            views |= self.tuned.views(instances, keep=self.keep_features)
        return views

    def _whitened(self, inputs: Inputs, names: Iterable[str]) -> Tensor:
        views = [self.whitenings[name](inputs[name]) for name in names]
        return torch.cat(views, 1).div_(len(views) ** 0.5)

    def fit(self, inputs: Inputs, training: TrainingSet) -> Inputs:
        """A training instance gets the scores of classifiers that never saw its family.

        So the scores are as good in training as they will be on test classes, and episodes learn
        how far to trust them.
        """
        numbers = (training.labels, training.classes, training.groups, training.families)
        labels, classes, groups, families = (
            torch.from_numpy(each).to(self.classifiers.device) for each in numbers
        )
        for name, whitening in self.whitenings.items():
            assert isinstance(whitening, Whitening)
            whitening.fit(inputs[name], classes)
        features = self._whitened(inputs, self.widths)
        kernel = features @ features.T
        targets = nn.functional.one_hot(torch.stack([labels, classes], 1)).float()
        self.classifiers = features.T @ _dual_weights(kernel, targets, groups)
        scores = features.new_zeros(len(features), self.classifiers.shape[1])
        for family in families.unique() if families.any() else []:
            held, rest = families == family, families != family
            weights = _dual_weights(kernel[rest][:, rest], targets[rest], groups[rest])
            scores[held] = kernel[held][:, rest] @ weights
        return {"features": torch.cat([features, scores], 1)}

    def forget_instances(self) -> None:
        """Leave out the parts that can know a training instance by heart."""
        self.classifiers.zero_()
        self.tuned = None

    def adapt(self, inputs: Inputs) -> Inputs:
        features = self._whitened(inputs, self.widths)
        tuned = {"tuned": self._whitened(inputs, self.tuned.widths)} if self.tuned else {}
        return {"features": torch.cat([features, features @ self.classifiers], 1)} | tuned

    def forward(self, inputs: Inputs) -> Tensor:
        scales = (self.log_weights / 2).exp().repeat_interleave(self.view_widths)
        vectors = self.projection(inputs["features"] * scales)
        if "tuned" not in inputs:
            return vectors
        return torch.cat([vectors, _TUNED_WEIGHT**0.5 * inputs["tuned"]], 1)


def _dual_weights(kernel: Tensor, targets: Tensor, groups: Tensor) -> Tensor:
    """[n, 2 * labels]: kernel ridge regression of the one-hot `targets` [n, 2, labels].

    The first classifier learns the labels, and with them which entities go with a class. The
    second learns the merged classes with each group centred: only what tells its classes apart.
    """
    penalty = _CLASSIFIER_PENALTY * torch.eye(len(kernel), device=kernel.device)
    labels, classes = targets.unbind(1)
    weights = []
    # Labels transfer better to other data, so their scores start with twice the weight.
    for wanted, sets in ((2**0.5 * labels, torch.zeros_like(groups)), (classes, groups)):
        centred = centre_within(centre_within(kernel, sets).T, sets)
        factor = torch.linalg.cholesky(centred + penalty)
        weights.append(torch.cholesky_solve(centre_within(wanted, sets), factor))
    return torch.cat(weights, 1)
