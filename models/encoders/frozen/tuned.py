"""Views from a BERT whose upper layers are fine-tuned over the cached states of its lower ones."""

from collections.abc import Sequence
from copy import deepcopy
from functools import lru_cache

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs, token_mask
from tinyrel.models.encoders.frozen.reader import Reader, Reading, batches_by_length
from tinyrel.models.encoders.hub import keep_layers

# Their layers need nothing but states and a mask.
_MODEL_TYPES = ("bert", "roberta", "xlm-roberta")


class LowerStates(Reader):
    """The token states two thirds of the way up, and the layers that read them."""

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        config = self.model.config
        if config.model_type not in _MODEL_TYPES or config.num_hidden_layers < 2:
            raise TinyrelError(f"cannot fine-tune {reading.name!r}: it must be a BERT or a RoBERTa")
        # Far tokens have had their say in the lower layers. Leaving them out halves the work.
        self.regions = tuple(region for region in self.regions if region != "all")
        lower = round(config.num_hidden_layers * 2 / 3)
        self.take_fingerprints((lower, self.regions))
        # The last layer serves the masked language model, and adds little here.
        self.upper = self.model.encoder.layer[lower : max(lower + 1, config.num_hidden_layers - 1)]
        keep_layers(self.model, lower)

    def summarise(self, states: Sequence[Tensor], shares: Tensor, ids: Tensor) -> list[Tensor]:
        is_end = ids == self.marker.sep
        is_first_end = is_end & (is_end.cumsum(1) == 1)
        kept = shares.any(1) | (ids == self.marker.cls) | is_first_end  # [B, T]
        tokens = torch.cat([states[-1].float(), shares.mT], 2)[kept].half().cpu()
        return [sentence.flatten() for sentence in tokens.split(kept.sum(1).tolist())]


_shared_states = lru_cache(maxsize=2)(LowerStates)


class TunedViews(nn.Module):
    def __init__(self, name: str, config: Config) -> None:
        super().__init__()
        self.lower = _shared_states(Reading.of(name, config))
        # Episodes must not train them: `fine_tune` alone does.
        self.layers = deepcopy(self.lower.upper).requires_grad_(False)
        self.hidden = self.lower.model.config.hidden_size
        self.widths = {f"tuned {region}": self.hidden for region in self.lower.regions}

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def sentences(self, instances: Sequence[Instance], *, keep: bool) -> list[Tensor]:
        """For each instance [tokens, hidden + regions]: states, and their shares of each region."""
        found: dict[int, Tensor] = {}
        for rows, summaries in self.lower.read(instances, self.device, keep=keep):
            found.update(zip(rows, summaries, strict=True))
        return [found[row].view(-1, self.hidden + len(self.widths)) for row in range(len(found))]

    def forward(self, sentences: list[Tensor]) -> Tensor:
        """[B, regions * hidden]"""
        padded = pad_sequence(sentences, batch_first=True).to(self.device).float()
        states, shares = padded.split([self.hidden, len(self.widths)], 2)
        real = token_mask(torch.tensor([len(s) for s in sentences]), padded.shape[1])
        mask = real.to(padded).log()[:, None, None]
        for layer in self.layers:
            states = layer(states, attention_mask=mask)
        return (shares.mT @ states).flatten(1)

    @torch.no_grad()
    def views(self, instances: Sequence[Instance], *, keep: bool) -> Inputs:
        self.eval()
        sentences = self.sentences(instances, keep=keep)
        features = torch.empty(len(instances), sum(self.widths.values()), dtype=torch.half)
        for rows in batches_by_length(dict(enumerate(map(len, sentences))), self.device):
            features[rows] = self([sentences[row] for row in rows]).half().cpu()
        return dict(zip(self.widths, features.chunk(len(self.widths), 1), strict=True))
