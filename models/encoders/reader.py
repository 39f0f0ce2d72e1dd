"""One pass of a frozen pretrained encoder over marked sentences, through the feature cache."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import pad, token_mask
from tinyrel.models.encoders.feature_cache import open_feature_cache
from tinyrel.models.encoders.hub import fast_precision, load_pretrained
from tinyrel.models.encoders.marking import EVENT_REGIONS, RELATION_REGIONS, Marker, Regions
from tinyrel.runtime.progress import notice, progress_bar

_WORTH_A_NOTICE = 200
Key = TypeVar("Key", bound=Hashable)


class Reader(ABC):
    regions: tuple[str, ...]
    fingerprint: str
    """Of the weights and not their name: a folder's model may be replaced by another."""

    def __init__(self, name: str, chinese: bool, events: bool, max_tokens: int) -> None:
        tokenizer, self.model = load_pretrained(name)
        self.marker = Marker(tokenizer, chinese=chinese, events=events, max_tokens=max_tokens)
        self.regions = EVENT_REGIONS if events else RELATION_REGIONS

    @abstractmethod
    def summarise(self, states: Sequence[Tensor], shares: Tensor, ids: Tensor) -> Sequence[Tensor]:
        """What is kept of each sentence of a batch.

        `states` are [B, T, hidden] by depth, and `shares` [B, regions, T] average each region.
        """

    def read(
        self, instances: Sequence[Instance], device: torch.device, *, keep: bool
    ) -> Iterator[tuple[int, Tensor]]:
        """Each row with its flat half-precision summary, in no order. `keep` caches new ones."""
        marked = [self.marker.mark(instance) for instance in instances]
        keys = [hashlib.blake2b(repr(each).encode(), digest_size=16).digest() for each in marked]
        name = f"{self.fingerprint}-{str(fast_precision(device)).removeprefix('torch.')}"
        with open_feature_cache(name if keep else None) as stored:
            missing: dict[bytes, list[int]] = {}
            for row, key in enumerate(keys):
                if (found := stored.get(key)) is None:
                    missing.setdefault(key, []).append(row)
                else:
                    yield row, found
            lengths = {key: len(marked[rows[0]][0]) for key, rows in missing.items()}
            if keep and len(missing) >= _WORTH_A_NOTICE:
                notice(f"Encoding {len(missing):,} sentences with {self.model.name_or_path}, once.")
            with progress_bar("Encoding", sum(lengths.values())) as advance:
                for batch in batches_by_length(lengths, device):
                    summaries = self._encode([marked[missing[key][0]] for key in batch], device)
                    if keep:
                        stored.put(batch, summaries)
                    for key, summary in zip(batch, summaries, strict=True):
                        yield from ((row, summary) for row in missing[key])
                    advance(sum(lengths[key] for key in batch))

    @torch.no_grad()
    def _encode(self, batch: list[tuple[list[int], Regions]], device: torch.device) -> list[Tensor]:
        ids = pad([ids for ids, _ in batch], self.marker.tokenizer.pad_token_id or 0).to(device)
        mask = token_mask(torch.tensor([len(ids) for ids, _ in batch]), ids.shape[1])
        shares = torch.zeros(len(batch), len(self.regions), ids.shape[1])
        for row, (_, regions) in enumerate(batch):
            for number, name in enumerate(self.regions):
                if positions := regions.get(name):
                    shares[row, number, positions] = 1 / len(positions)
        states = self.model.to(device, fast_precision(device))(
            ids, attention_mask=mask.to(device), output_hidden_states=True
        ).hidden_states
        return [s.flatten().half().cpu() for s in self.summarise(states, shares.to(device), ids)]


def batches_by_length(lengths: dict[Key, int], device: torch.device) -> Iterator[list[Key]]:
    """Sentences of one length together: no padding is computed, nor changes a sentence's rounding.

    A GPU gains more from large batches, so there the lengths need only be alike.
    """
    step, tokens = (1, 1024) if device.type == "cpu" else (32, 32_768)
    alike: dict[int, list[Key]] = {}
    for key, length in lengths.items():
        alike.setdefault(length + -length % step, []).append(key)
    for length, keys in sorted(alike.items(), reverse=True):
        size = max(1, tokens // length)
        yield from (keys[first : first + size] for first in range(0, len(keys), size))
