"""A bidirectional LSTM, the MICK paper's other sentence encoder."""

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.static.base import StaticEncoder


class BiLSTM(nn.Module):
    """Reads padded rows both ways without seeing the padding. Packing is far slower on a CPU."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.rightward = nn.LSTM(input_width, width // 2, batch_first=True)
        self.leftward = nn.LSTM(input_width, width // 2, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """[B, T, input_width] to [B, T, width]"""
        at = torch.arange(mask.shape[1], device=mask.device)
        mirrored = torch.where(mask, mask.sum(1, keepdim=True) - 1 - at, at)
        order = (
            mirrored + len(at) * torch.arange(len(mask), device=mask.device)[:, None]
        ).flatten()

        def mirror(rows: Tensor) -> Tensor:
            return rows.flatten(0, 1).index_select(0, order).view(*mask.shape, -1)

        return torch.cat([self.rightward(states)[0], mirror(self.leftward(mirror(states))[0])], -1)


class LSTM(StaticEncoder):
    def build(self, config: Config) -> None:
        super().build(config)
        self.lstm = BiLSTM(self.input_width, self.width)

    def token_states(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        words, positions, mask = self.embed(inputs)
        return self.lstm(torch.cat([words, positions], 2), mask), mask
