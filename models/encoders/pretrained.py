"""Views of a sentence from a frozen pretrained encoder: regions of it, pooled at three depths."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cache

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs, pad, token_mask
from tinyrel.models.encoders.feature_cache import open_feature_cache
from tinyrel.models.encoders.hub import fast_precision, keep_layers, load_pretrained
from tinyrel.models.encoders.marking import EVENT_REGIONS, RELATION_REGIONS, Marker, Regions
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.recipe import Recipe
from tinyrel.progress import progress_bar


class PretrainedViews:
    def __init__(
        self, name: str, layers: int | None, chinese: bool, events: bool, max_tokens: int
    ) -> None:
        tokenizer, self.model = load_pretrained(name)
        if layers:
            keep_layers(self.model, layers)
        self.marker = Marker(tokenizer, chinese=chinese, events=events, max_tokens=max_tokens)
        self.regions = EVENT_REGIONS if events else RELATION_REGIONS
        count = self.model.config.num_hidden_layers
        self.depths = sorted({max(1, round(count * share)) for share in (2 / 3, 5 / 6, 1)})
        names = [f"{region} at {depth}" for depth in self.depths for region in self.regions]
        self.widths = dict.fromkeys(names, self.model.config.hidden_size)
        # From the weights and not the name: a folder's model may be replaced by another.
        self.fingerprint = fingerprint(names, self.model.parameters())

    def views(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Inputs:
        """Half-precision views, from the cache where it has them. `keep` stores the new ones."""
        marked = [self.marker.mark(instance) for instance in instances]
        keys = [hashlib.blake2b(repr(each).encode(), digest_size=16).digest() for each in marked]
        features = torch.empty(len(instances), sum(self.widths.values()), dtype=torch.half)
        precision = fast_precision(device)
        name = f"{self.fingerprint}-{str(precision).removeprefix('torch.')}"
        with open_feature_cache(name if keep else None) as stored:
            missing: dict[bytes, list[int]] = {}
            for row, key in enumerate(keys):
                if (found := stored.get(key)) is None:
                    missing.setdefault(key, []).append(row)
                else:
                    features[row] = found
            lengths = {key: len(marked[rows[0]][0]) for key, rows in missing.items()}
            with progress_bar("Encoding", sum(lengths.values())) as advance:
                for batch in _batches(lengths, device):
                    pooled = self._pool([marked[missing[key][0]] for key in batch], device)
                    if keep:
                        stored.put(batch, pooled)
                    for key, vector in zip(batch, pooled, strict=True):
                        features[missing[key]] = vector
                    advance(sum(lengths[key] for key in batch))
        return dict(zip(self.widths, features.chunk(len(self.widths), 1), strict=True))

    @torch.no_grad()
    def _pool(self, batch: list[tuple[list[int], Regions]], device: torch.device) -> Tensor:
        """[B, depths * regions * hidden]"""
        ids = pad([ids for ids, _ in batch], self.marker.tokenizer.pad_token_id or 0)
        mask = token_mask(torch.tensor([len(ids) for ids, _ in batch]), ids.shape[1])
        shares = torch.zeros(len(batch), len(self.regions), ids.shape[1])
        for row, (_, regions) in enumerate(batch):
            for number, name in enumerate(self.regions):
                if positions := regions.get(name):
                    shares[row, number, positions] = 1 / len(positions)
        states = self.model.to(device, fast_precision(device))(
            ids.to(device), attention_mask=mask.to(device), output_hidden_states=True
        ).hidden_states
        pooled = [shares.to(device) @ states[depth].float() for depth in self.depths]
        return torch.cat(pooled, 1).flatten(1).half().cpu()


def _batches(lengths: dict[bytes, int], device: torch.device) -> Iterator[list[bytes]]:
    """Sentences of one length together: no padding is computed, nor changes a sentence's rounding.

    A GPU gains more from large batches, so there the lengths need only be alike.
    """
    step, tokens = (1, 1024) if device.type == "cpu" else (32, 32_768)
    alike: dict[int, list[bytes]] = {}
    for key, length in lengths.items():
        alike.setdefault(length + -length % step, []).append(key)
    for length, keys in sorted(alike.items(), reverse=True):
        size = max(1, tokens // length)
        yield from (keys[first : first + size] for first in range(0, len(keys), size))


_shared_views = cache(PretrainedViews)


def pretrained_views(recipe: Recipe) -> PretrainedViews:
    """One copy of the weights serves every fold of a benchmark."""
    return _shared_views(
        recipe.encoder, recipe.layers, recipe.chinese, recipe.events, recipe.max_tokens
    )
