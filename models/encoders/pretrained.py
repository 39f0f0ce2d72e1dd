"""Views of a sentence from a frozen pretrained encoder: regions of it, pooled at three depths."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.hub import keep_layers
from tinyrel.models.encoders.reader import Reader
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.recipe import Recipe


class PretrainedViews(Reader):
    def __init__(
        self, name: str, layers: int | None, chinese: bool, events: bool, max_tokens: int
    ) -> None:
        super().__init__(name, chinese, events, max_tokens)
        if layers:
            keep_layers(self.model, layers)
        count = self.model.config.num_hidden_layers
        self.depths = sorted({max(1, round(count * share)) for share in (2 / 3, 5 / 6, 1)})
        names = [f"{region} at {depth}" for depth in self.depths for region in self.regions]
        self.widths = dict.fromkeys(names, self.model.config.hidden_size)
        self.fingerprint = fingerprint(names, self.model.parameters())

    def summarise(self, states: Sequence[Tensor], shares: Tensor, ids: Tensor) -> Sequence[Tensor]:
        return torch.cat([shares @ states[depth].float() for depth in self.depths], 1).unbind()

    def views(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Inputs:
        features = torch.empty(len(instances), sum(self.widths.values()), dtype=torch.half)
        for row, summary in self.read(instances, device, keep=keep):
            features[row] = summary
        return dict(zip(self.widths, features.chunk(len(self.widths), 1), strict=True))


_shared_views = cache(PretrainedViews)


def pretrained_views(recipe: Recipe) -> PretrainedViews:
    """One copy of the weights serves every fold of a benchmark."""
    return _shared_views(
        recipe.encoder, recipe.layers, recipe.chinese, recipe.events, recipe.max_tokens
    )
