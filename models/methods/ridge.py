"""A ridge classifier solved in closed form on each support set (Bertinetto et al., 2019)."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.hub import default_bert
from tinyrel.models.methods.base import Method, class_positions, lookup
from tinyrel.models.parts import Context, DataTraits

_GATHERED_FLOATS = 2**22
# Past this many instances, episodes use too few of the pairs to pay for them all.
_LARGEST_GRAM = 8000
# As a share of the vectors' squared length. Identical examples would leave no penalty at all.
_LEAST_SPREAD = 1e-2


class Ridge(Method):
    """Training reaches the encoder, the penalty and the temperature through the solver."""

    takes_any_width = True
    serves_predict = True
    episodes_at_once = 500

    @classmethod
    def default_encoder(cls, data: DataTraits) -> str:
        return default_bert(data)

    @classmethod
    def defaults(cls, context: Context) -> dict[str, Any]:
        if not context.frozen:
            return {"optimizer": "adam", "learning_rate": 1e-3}
        # Only the weights of the views are left to learn, from episodes that resemble a test.
        return {
            "optimizer": "adam",
            "learning_rate": 0.01,
            "steps": 240,
            "train_ways": 6,
            "within_families": True,
            "support_classifier": False,
        }

    def build(self, config: Config) -> None:
        self.log_penalty = nn.Parameter(torch.tensor(math.log(0.3)))
        self.log_scale = nn.Parameter(torch.tensor(math.log(10.0)))

    def for_testing(self, encoded: Inputs) -> Inputs:
        vectors = encoded["vectors"]
        return encoded | ({"gram": vectors @ vectors.T} if len(vectors) <= _LARGEST_GRAM else {})

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        rows = support.flatten(1)
        kernel = _inner_products(encoded, torch.cat([rows, queries], 1), rows)
        among, across = kernel.split([rows.shape[1], queries.shape[1]], 1)
        weights, offsets = self.solve(among, class_positions(support[0]))
        return self.log_scale.exp() * (across @ weights + offsets)

    def solve(self, kernel: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """Dual weights [B, S, N] and offsets [B, 1, N], from the support's kernel [B, S, S].

        Each class counts the same, however many examples it has.
        """
        targets = nn.functional.one_hot(classes).to(kernel.dtype)
        shares = (1 / targets.sum(0))[classes][None] / targets.shape[1]  # [1, S], summing to 1
        means = shares @ kernel  # [B, 1, S]
        centred = kernel - means - means.mT + means @ shares.T  # [B, S, S]
        # The penalty follows the support's spread, so that no encoder's scale matters.
        spread = centred.diagonal(dim1=1, dim2=2) @ shares.T
        spread = spread.maximum(_LEAST_SPREAD * kernel.diagonal(dim1=1, dim2=2) @ shares.T + 1e-6)
        penalty = self.log_penalty.exp() * spread / (shares * len(classes))
        prior = 1 / targets.shape[1]
        factor = torch.linalg.cholesky(centred + penalty.diag_embed())
        weights = torch.cholesky_solve(targets - prior, factor)
        return weights, prior - means @ weights


def _inner_products(encoded: Inputs, left: Tensor, right: Tensor) -> Tensor:
    """[B, L, R] for rows [B, L] and [B, R]."""
    vectors = encoded["vectors"]
    if "gram" in encoded:
        return lookup(encoded["gram"].flatten(), left[..., None] * len(vectors) + right[:, None])
    size = max(1, _GATHERED_FLOATS // (left.shape[1] * vectors.shape[1]))
    parts = zip(left.split(size), right.split(size), strict=True)
    return torch.cat([lookup(vectors, some) @ lookup(vectors, others).mT for some, others in parts])
