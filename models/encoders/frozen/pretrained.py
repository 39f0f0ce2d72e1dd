"""Views of a sentence from a frozen pretrained encoder: regions of it, pooled at three depths."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.frozen.reader import Reader, Reading
from tinyrel.models.encoders.hub import keep_layers


class PretrainedViews(Reader):
    def __init__(self, reading: Reading, prefix: str = "") -> None:
        """`prefix` keeps the names of these views apart from another model's."""
        super().__init__(reading)
        if reading.layers:
            keep_layers(self.model, reading.layers)
        count = self.model.config.num_hidden_layers
        self.depths = sorted({max(1, round(count * share)) for share in (2 / 3, 5 / 6, 1)})
        names = [f"{region} at {depth}" for depth in self.depths for region in self.regions]
        self.widths = {prefix + name: self.model.config.hidden_size for name in names}
        self.take_fingerprints(names)

    def summarise(self, states: Sequence[Tensor], shares: Tensor, ids: Tensor) -> Tensor:
        pooled = [shares @ states[depth].float() for depth in self.depths]  # [B, regions, hidden]
        return torch.cat(pooled, 1).flatten(1).half()

    def views(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Inputs:
        shape = len(instances), sum(self.widths.values())
        features = torch.empty(shape, dtype=torch.half, device=device)
        for rows, summaries in self.read(instances, device, keep=keep):
            assert isinstance(summaries, Tensor)
            places = torch.tensor(rows).to(device, non_blocking=True)
            features.index_copy_(0, places, summaries.to(device))
        return dict(zip(self.widths, features.chunk(len(self.widths), 1), strict=True))


shared_views = lru_cache(maxsize=2)(PretrainedViews)
"""One copy of the weights serves every fold of a benchmark."""
