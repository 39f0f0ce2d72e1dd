"""The two papers' losses on the support set, which any method can add to its own."""

import torch
from torch import Tensor, nn

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import Method


class SupportClassifier(nn.Module):
    """MICK's fast learner (Geng et al., 2020, section 3.4): a linear layer over support vectors."""

    weight: Tensor
    bias: Tensor

    def __init__(self, ways: int, width: int, learning_rate: float) -> None:
        super().__init__()
        self.learning_rate = learning_rate
        self.register_buffer("weight", torch.empty(ways, width).uniform_(-1, 1) / width**0.5)
        self.register_buffer("bias", torch.zeros(ways))

    def step(self, vectors: Tensor, targets: Tensor) -> Tensor:
        """Take one step, and return the loss from before it for the slow learner to add."""
        weight, bias = self.weight.clone().requires_grad_(), self.bias.clone().requires_grad_()
        loss = nn.functional.cross_entropy(nn.functional.linear(vectors, weight, bias), targets)
        weight_gradient, bias_gradient = torch.autograd.grad(
            loss, [weight, bias], retain_graph=True
        )
        self.weight -= self.learning_rate * weight_gradient
        self.bias -= self.learning_rate * bias_gradient
        return loss


def loloss(method: Method, encoded: Inputs, support: Tensor) -> Tensor:
    """LoLoss (Lai et al., 2020): the method's loss with half of `support` [N, K] as queries."""
    asked = support.shape[1] // 2
    return method.loss(encoded, support[:, asked:], support[:, :asked])
