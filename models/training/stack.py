"""Several models of one shape as one, so that each call to the device serves them all.

A small model leaves a GPU idle between calls. In a stack every weight has a further first
dimension, of R runs, and `vmap` runs the code of one model over it.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.func import functional_call, vmap
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad

from tinyrel.models.encoders.base import Inputs, row_count, take
from tinyrel.models.training.losses import Learner


class Single:
    """One learner as it is, for a model that cannot be stacked or would gain nothing by it."""

    def __init__(self, learner: Learner, inputs: Inputs) -> None:
        self.learner, self.inputs = learner, inputs
        self.state = _changing(learner)

    def losses(self, draws: Tensor, ways: Sequence[int]) -> tuple[Tensor, Tensor]:
        """As `Stack.losses`, for one run."""
        total, matching = self.learner(*_unpacked(self.inputs, draws[0], ways))
        return total[None], matching[None]

    def finish(self) -> None:
        """Nothing to do: the learner's own weights were trained."""


class Stack:
    def __init__(self, learners: Sequence[Learner], inputs: Sequence[Inputs]) -> None:
        self.learners, self.learner = learners, learners[0]
        states = list(map(_changing, learners))
        self.state = {
            name: torch.stack([state[name].detach() for state in states]).requires_grad_(
                first.requires_grad
            )
            for name, first in states[0].items()
        }
        self.inputs = {name: _joined([each[name] for each in inputs]) for name in inputs[0]}
        counts = torch.tensor(list(map(row_count, inputs)))
        self.first_rows = (counts.cumsum(0) - counts).to(self.learner.model.device)

    def losses(self, draws: Tensor, ways: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The slow losses [R] and the matching losses [R, ε], for `draws` [R, ...] by run."""

        def one_run(state: Inputs, draw: Tensor, first_row: Tensor) -> tuple[Tensor, Tensor]:
            return functional_call(
                self.learner, state, _unpacked(self.inputs, draw, ways, first_row)
            )

        encoder = self.learner.model.encoder
        encoder.fixed_shapes = True
        try:
            with sdpa_kernel(SDPBackend.MATH):  # `vmap` cannot batch every fused attention.
                return vmap(one_run)(self.state, draws, self.first_rows)
        finally:
            encoder.fixed_shapes = False

    @torch.no_grad()
    def finish(self) -> None:
        """Give each learner its trained weights."""
        for run, learner in enumerate(self.learners):
            for name, tensor in _changing(learner).items():
                tensor.copy_(self.state[name][run])


def _changing(learner: Learner) -> dict[str, Tensor]:
    """The tensors that training can change, by name."""
    trained = {name: weight for name, weight in learner.named_parameters() if weight.requires_grad}
    return trained | dict(learner.named_buffers())


def _joined(tables: Sequence[Tensor]) -> Tensor:
    """The runs' rows in one table. Where sentences are padded to other lengths, zeros are added."""
    if tables[0].dim() == 1:
        return torch.cat(list(tables))
    longest = max(table.shape[-1] for table in tables)
    return torch.cat([pad(table, (0, longest - table.shape[-1])) for table in tables])


def _unpacked(
    inputs: Inputs, draw: Tensor, ways: Sequence[int], first_row: Tensor | int = 0
) -> tuple[Inputs, Sequence[Tensor]]:
    """A learner's arguments, from one run's draw as the trainer packs it."""
    size = (draw.shape[1] - 1) // 2
    rows, noise, order = draw.split([size, size, 1], 1)
    chosen = take(inputs, rows.flatten() + first_row) | {"noise": noise.flatten()}
    return chosen, order[:, 0].split(list(ways))
