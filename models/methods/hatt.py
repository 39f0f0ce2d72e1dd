"""Proto-HATT: hybrid attention (Gao et al., 2019)."""

from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.methods.proto_att import ProtoAtt


class ProtoHATT(ProtoAtt):
    """Adds per-feature distance weights, from convolutions down a class's K support vectors."""

    fixed_shots = True
    stackable = True

    def build(self, config: Config) -> None:
        super().build(config)
        shots = config.train_shots
        self.feature_attention = nn.Sequential(
            nn.Conv1d(1, 32, shots, padding=shots // 2),
            nn.ReLU(),
            nn.Conv1d(32, 64, shots, padding=(shots - 1) // 2),
            nn.ReLU(),
            nn.Conv1d(64, 1, shots),
        )

    def compare(self, support: Tensor, queries: Tensor) -> Tensor:
        episodes, ways, shots, width = support.shape
        weights = self.feature_attention(support.mT.reshape(-1, 1, shots))
        # Weights average 1. Left free, they soon fall to zero, and accuracy to chance.
        weights = width * weights.view(episodes, 1, ways, width).softmax(-1)
        return -(self.squared_differences(support, queries) * weights).sum(-1)
