"""One pass of a frozen pretrained encoder over marked sentences, through the feature cache."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from tinyrel.instance import Instance
from tinyrel.models.common.devices import fast_precision, precision_name
from tinyrel.models.common.fingerprints import fingerprint, sampled_fingerprint
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import pad, token_mask
from tinyrel.models.encoders.frozen.deberta import skip_unused_distances
from tinyrel.models.encoders.frozen.feature_cache import Batches, Summaries, through_cache
from tinyrel.models.encoders.hub import load_pretrained, weights_version
from tinyrel.models.encoders.marking import Marked, Marker, region_shares
from tinyrel.models.parts import DataTraits
from tinyrel.runtime.progress import notice, progress_bar

_WORTH_A_NOTICE = 200


@dataclass(frozen=True)
class Reading:
    """All that decides what a reader gives. Models for which it is equal share one reader."""

    name: str
    version: str
    layers: int | None
    data: DataTraits
    max_tokens: int
    fold_characters: bool
    noun_cloze: bool

    @classmethod
    def of(cls, name: str, config: Config, layers: int | None = None) -> "Reading":
        data = DataTraits(config.data.chinese, config.data.events)
        version = weights_version(name)
        marking = config.max_tokens, config.fold_characters, config.noun_cloze
        return cls(name, version, layers, data, *marking)


class Reader(ABC):
    regions: tuple[str, ...]

    def __init__(self, reading: Reading) -> None:
        tokenizer, self.model = load_pretrained(reading.name)
        skip_unused_distances(self.model)
        self.marker = Marker(
            tokenizer,
            reading.data,
            reading.max_tokens,
            fold_characters=reading.fold_characters,
            noun_cloze=reading.noun_cloze,
        )
        self.regions = self.marker.regions

    def take_fingerprints(self, layout: object) -> None:
        """Hash the weights and the summaries' layout, before `read` lowers the precision."""
        self.fingerprint = fingerprint(layout, self.model.parameters())
        self.sampled_fingerprint = sampled_fingerprint(layout, self.model.parameters())

    @abstractmethod
    def summarise(self, states: Sequence[Tensor], shares: Tensor, ids: Tensor) -> Summaries:
        """What is kept of each sentence of a batch.

        `states` are [B, T, hidden] by depth, and `shares` [B, regions, T] average each region.
        """

    def read(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Batches:
        """`keep` uses the cache on disk."""
        marked = dict(enumerate(map(self.marker.mark, instances)))
        if not keep:
            return self._encoded(marked, device)

        def encode(missing: Mapping[int, Marked]) -> Batches:
            if len(missing) >= _WORTH_A_NOTICE:
                notice(f"Encoding {len(missing):,} sentences with {self.model.name_or_path}, once.")
            return self._encoded(missing, device)

        return through_cache(f"{self.fingerprint}-{precision_name(device)}", marked, encode)

    def _encoded(self, marked: Mapping[int, Marked], device: torch.device) -> Batches:
        lengths = {row: len(sentence.ids) for row, sentence in marked.items()}
        if marked:
            self.model.to(device, fast_precision(device))
        with progress_bar("Encoding", sum(lengths.values())) as advance:
            for rows in batches_by_length(lengths, device):
                yield rows, self._encode([marked[row] for row in rows], device)
                advance(sum(lengths[row] for row in rows))

    @torch.no_grad()
    def _encode(self, batch: list[Marked], device: torch.device) -> Summaries:
        ids = pad([marked.ids for marked in batch], self.marker.tokenizer.pad_token_id or 0)
        mask = token_mask(torch.tensor([len(marked.ids) for marked in batch]), ids.shape[1])
        shares = region_shares(batch, self.regions, device)
        ids, mask = ids.to(device, non_blocking=True), mask.to(device, non_blocking=True)
        states = self.model(ids, attention_mask=mask, output_hidden_states=True).hidden_states
        return self.summarise(states, shares, ids)


def batches_by_length(
    lengths: Mapping[int, int], device: torch.device, cpu_step: int = 1
) -> Iterator[list[int]]:
    """On a CPU a batch has one length, so that padding neither costs time nor changes rounding.

    `cpu_step` lets lengths differ by less than that. A GPU gains more from large batches, so there
    the lengths need only be alike.
    """
    step, tokens = (cpu_step, 1024) if device.type == "cpu" else (32, 32_768)
    alike: dict[int, list[int]] = {}
    for row, length in lengths.items():
        rounded_up = length + -length % step
        alike.setdefault(rounded_up, []).append(row)
    for length, rows in sorted(alike.items(), reverse=True):
        size = max(1, tokens // length)
        yield from (rows[first : first + size] for first in range(0, len(rows), size))
