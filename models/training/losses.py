"""The loss of one slow step: the method's own, and the two papers' losses on the support set."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from tinyrel.models.common.devices import seeded
from tinyrel.models.config import Config
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import Method, class_positions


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
        """Take one step on `vectors` [S, D], and return the loss from before it."""
        logits = linear(vectors, self.weight.clone(), self.bias.clone())
        # The gradient is written out, because autograd cannot be called inside a stack.
        is_target = targets[:, None] == torch.arange(len(self.bias), device=targets.device)
        errors = (logits.detach().softmax(1) - is_target.to(logits.dtype)) / len(targets)  # [S, N]
        self.weight.sub_(self.learning_rate * errors.T @ vectors.detach())
        self.bias.sub_(self.learning_rate * errors.sum(0))
        return cross_entropy(logits, targets)


def loloss(method: Method, encoded: Inputs, support: Tensor) -> Tensor:
    """LoLoss (Lai et al., 2020): the method's loss with half of `support` [N, K] as queries."""
    asked = support.shape[1] // 2
    return _balanced_loss(method, encoded, support[:, asked:], support[:, :asked])


def _balanced_loss(method: Method, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
    """For `queries` [N, Q] whose row n belongs to class n."""
    return method.loss(encoded, support, queries.flatten(), class_positions(queries))


class Learner(nn.Module):
    """A model with its fast learner. `forward` is lines 4 to 13 of the MICK paper's Algorithm 1."""

    def __init__(self, model: Method, config: Config) -> None:
        super().__init__()
        self.model, self.config = model, config
        with seeded(config.seed):
            shape = model.support_classifier_shape(config.train_ways)
            self.classifier = SupportClassifier(*shape, config.fast_learning_rate)
        self.classifier.to(next(model.parameters()))

    def forward(self, inputs: Inputs, orders: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The slow learner's loss, and the matching loss of each of the ε episodes [ε].

        `inputs` hold the episodes' instances, class by class. `orders` has a shuffle of each
        episode's classes [N].
        """
        model, config = self.model, self.config
        # The encoder stays as it is until the slow step, so one pass encodes all the episodes.
        encoded = model.encode(inputs)
        ways = [len(order) for order in orders]
        rows = torch.arange(sum(ways) * config.episode_size, device=orders[0].device)
        matching, further = [], []
        for episode, order in zip(rows.view(sum(ways), -1).split(ways), orders, strict=True):
            support, queries = episode.split([config.train_shots, config.train_queries], 1)
            # Only the support classifier may count on the order of the classes. A method that
            # reads one-hot labels would learn a class's place instead of matching.
            matching.append(_balanced_loss(model, encoded, support[order], queries[order]))
            if config.loloss:
                further.append(config.loloss * loloss(model, encoded, support))
            if config.support_classifier:
                further.append(self.classifier.step(*model.support_examples(encoded, support)))
        losses = torch.stack(matching)
        return sum(further, config.matching_weight * losses.sum()), losses.detach()
