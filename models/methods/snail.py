"""SNAIL: causal attention between blocks of dilated convolutions (Mishra et al., 2018).

The paper reads the support set and then one query. Every layer is causal, so the support's states
are the same for all queries: here they are computed once, and each query sits at the last place.
"""

import math

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.methods.base import VectorMethod, with_labels

FILTERS = 64


class CausalAttention(nn.Module):
    def __init__(self, width: int, key_width: int, value_width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, key_width)
        self.key = nn.Linear(width, key_width)
        self.value = nn.Linear(width, value_width)
        # Start by attending to what is alike: from random weights, training stays long at chance.
        nn.init.normal_(self.query.weight, std=width**-0.5)
        self.key.load_state_dict(self.query.state_dict())

    def forward(self, states: Tensor, places: Tensor) -> Tensor:
        visible = places[None] < places[:, None].clamp(min=1)
        return nn.functional.scaled_dot_product_attention(
            self.query(states), self.key(states), self.value(states), visible
        )


class GatedConvolution(nn.Module):
    """Reads each state beside the one `dilation` places before it."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.taps = nn.Linear(2 * width, 2 * FILTERS)

    def forward(self, states: Tensor, places: Tensor) -> Tensor:
        earlier = nn.functional.pad(states, (0, 0, self.dilation, 0)).index_select(1, places)
        signal, gate = self.taps(torch.cat([states, earlier], -1)).chunk(2, -1)
        return signal.tanh() * gate.sigmoid()


class SNAIL(VectorMethod):
    """Each block's output is appended to its input."""

    fixed_ways = fixed_shots = True
    stackable = True
    episodes_at_once = 20

    def build(self, config: Config) -> None:
        ways, shots = config.train_ways, config.train_shots
        width = self.encoder.width + ways
        dilations = [2**n for n in range(math.ceil(math.log2(ways * shots + 1)))]
        first = CausalAttention(width, 64, max(32, ways))
        self.blocks = nn.ModuleList([first])
        width += first.value.out_features
        for key_width, value_width in [(256, 128), (512, 256)]:
            for dilation in dilations:
                self.blocks.append(GatedConvolution(width, dilation))
                width += FILTERS
            self.blocks.append(CausalAttention(width, key_width, value_width))
            width += value_width
        self.output = nn.Linear(width, ways)
        with torch.no_grad():
            # Likewise, start by passing on the labels that the first attention finds.
            labels = slice(self.encoder.width, self.encoder.width + ways)
            first.value.weight[:ways] = 0
            first.value.weight[:ways, labels] = torch.eye(ways)
            self.output.weight.zero_()
            self.output.weight[:, labels.stop : labels.stop + ways] = 5 * torch.eye(ways)

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        support, queries = with_labels(support, queries)
        states, last = torch.cat([support, queries], 1), support.shape[1]
        places = torch.arange(states.shape[1], device=states.device).clamp(max=last)
        for block in self.blocks:
            states = torch.cat([states, block(states, places)], -1)
        return self.output(states[:, last:])
