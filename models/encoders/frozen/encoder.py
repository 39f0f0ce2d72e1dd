"""The encoder of the `fast` and `best` presets: fixed views of a sentence, under a small head.

The head whitens each view, adds the scores of two linear classifiers of the training classes as
further views, and weighs them all. The weights are what episodes train.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Encoder, Inputs
from tinyrel.models.encoders.frozen.fine_tuning import fine_tune
from tinyrel.models.encoders.frozen.judged import JudgedViews
from tinyrel.models.encoders.frozen.ngrams import ngram_views, ngram_widths
from tinyrel.models.encoders.frozen.pretrained import PretrainedViews, shared_views
from tinyrel.models.encoders.frozen.reader import Reading
from tinyrel.models.encoders.frozen.tuned import TunedViews
from tinyrel.models.encoders.frozen.whitening import Whitening, centre_within
from tinyrel.models.parts import Context

_CLASSIFIER_PENALTY = 2.0
_PROJECTED_WIDTH = 200
# The layout has so few values that, at full weight, a chance match outvotes the words.
_VIEW_WEIGHTS = {"layout": 0.15}
# Four statements give eight views, which then weigh half as much as a pretrained encoder's.
_JUDGED_VIEW_WEIGHT = 2.0
# Where the frozen views weigh 1, and halved beside two encoders. Episodes cannot learn it: the
# tuned layers know the training instances by heart.
_TUNED_WEIGHT = 0.8


class FrozenEncoder(Encoder):
    """The n-gram views alone."""

    default_method = "ridge"
    frozen = True
    settings: ClassVar[Collection[str]] = (
        "max_tokens",
        "tuned_encoder",
        "training_judge",
        "fold_characters",
        "noun_cloze",
    )

    classifiers: Tensor
    view_widths: Tensor
    pretrained: PretrainedViews | None = None
    second: PretrainedViews | None = None
    judged: JudgedViews | None = None

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        return {"max_tokens": 96, "max_training": 3000, "train_shots": 5, "steps": 1000}

    @classmethod
    def check(cls, config: Config) -> None:
        if config.tuned_encoder and not config.method.kind.takes_any_width:
            raise TinyrelError(
                f"{config.method.short_name} cannot read a tuned_encoder, which the best preset "
                "has; use ridge, or another preset"
            )

    def build(self, config: Config) -> None:
        self.config, self.keep_features = config, True
        self.tuned: TunedViews | None = None
        weights = dict(_VIEW_WEIGHTS)
        if config.training_judge and config.data.statements:
            self.judged = JudgedViews(config.training_judge, config.data.statements)
            weights |= dict.fromkeys(self.judged.widths, _JUDGED_VIEW_WEIGHT)
        if config.tuned_encoder:
            self.tuned = TunedViews(config.tuned_encoder, config)
        labels, sparse = config.data.labels, ngram_widths(config.data.events)
        self.widths = dict(sparse)
        for reader in self._frozen_readers:
            self.widths |= reader.widths
        every = self.widths | (self.tuned.widths if self.tuned else {})
        self.whitenings = nn.ModuleDict(
            {
                name: Whitening(width, weights.get(name, 1), sparse=name in sparse)
                for name, width in every.items()
            }
        )
        self.register_buffer("classifiers", torch.zeros(sum(self.widths.values()), 2 * labels))
        self.register_buffer("view_widths", torch.tensor([*self.widths.values(), labels, labels]))
        self.log_weights = nn.Parameter(torch.zeros(len(self.view_widths)))
        full = int(self.view_widths.sum())
        self.width = full if config.method.kind.takes_any_width else _PROJECTED_WIDTH
        self.projection: nn.Module = nn.Identity()
        if not config.method.kind.takes_any_width:
            self.projection = nn.Linear(full, self.width, bias=False)
            nn.init.normal_(self.projection.weight, std=0.2)

    @property
    def _frozen_readers(self) -> list[PretrainedViews | JudgedViews]:
        return [reader for reader in (self.pretrained, self.second, self.judged) if reader]

    def pretrained_fingerprint(self, *, sampled: bool = False) -> str | None:
        readers = [*self._frozen_readers, self.tuned.lower] if self.tuned else self._frozen_readers
        hashes = [each.sampled_fingerprint if sampled else each.fingerprint for each in readers]
        return " ".join(hashes) or None

    def stop_caching(self) -> None:
        self.keep_features = False

    def tune(self, training: TrainingSet, checkpoints: Checkpoints) -> None:
        if self.tuned:
            fine_tune(self.tuned, training, self.config.seed, checkpoints)

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        config, device = self.config, self.classifiers.device
        views: Inputs = {}
        for reader in self._frozen_readers:
            views |= reader.views(instances, device, keep=self.keep_features)
        # These come second, so that a GPU encodes while the processor hashes.
        views |= ngram_views(instances, config.data.events, config.max_tokens, device)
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
        has_several_families = bool(families.any())
        for family in families.unique() if has_several_families else []:
            held, rest = families == family, families != family
            weights = _dual_weights(kernel[rest][:, rest], targets[rest], groups[rest])
            scores[held] = kernel[held][:, rest] @ weights
        return {"features": torch.cat([features, scores], 1)}

    def forget_instances(self) -> None:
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
        weight = _TUNED_WEIGHT / 2 if self.second else _TUNED_WEIGHT
        return torch.cat([vectors, weight**0.5 * inputs["tuned"]], 1)


class PretrainedEncoder(FrozenEncoder):
    """The n-gram views, and those of the pretrained model whose name the config gives."""

    settings = ("layers", "second_encoder", "second_layers")

    @classmethod
    def title(cls, name: str) -> str:
        return f"frozen {name}"

    def build(self, config: Config) -> None:
        assert config.encoder
        self.pretrained = shared_views(Reading.of(config.encoder.name, config, config.layers))
        if config.second_encoder:
            reading = Reading.of(config.second_encoder, config, config.second_layers)
            self.second = shared_views(reading, "second ")
        super().build(config)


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
