"""The one trainer: Algorithm 1 of the MICK paper, for one run or for a stack of R runs."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from tinyrel.errors import TinyrelError
from tinyrel.models.common.devices import repeatable
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import Method
from tinyrel.models.training.checkpoints import restore, snapshot
from tinyrel.models.training.losses import Learner
from tinyrel.models.training.replay import Replay
from tinyrel.models.training.stack import Single, Stack
from tinyrel.models.training.tasks import Tasks

CHECKPOINT_SECONDS = 60.0
_WEIGHT_DECAY = 1e-5
# Reading the losses makes the host wait for the device, so it is done this seldom.
_SLOW_STEPS_BETWEEN_READS = 200


@dataclass(frozen=True)
class Trainee:
    """A model that is ready for episodes, with the inputs that its tasks' rows refer to."""

    name: str
    model: Method
    inputs: Inputs
    tasks: Tasks


class Trainer:
    """Stacked trainees must agree in all their settings but the seed and the label noise."""

    def __init__(self, trainees: Sequence[Trainee], *, stacked: bool = False) -> None:
        self.trainees = trainees
        self.config = config = trainees[0].tasks.config
        self.device = trainees[0].model.device
        learners = [Learner(each.model, each.tasks.config) for each in trainees]
        inputs = [each.inputs for each in trainees]
        self.runs = Stack(learners, inputs) if stacked else Single(learners[0], inputs[0])
        self.weights = [tensor for tensor in self.runs.state.values() if tensor.requires_grad]
        self._replays = stacked and self.device.type == "cuda"
        kind = torch.optim.SGD if config.optimizer == "sgd" else torch.optim.Adam
        self.optimizer = kind(
            self.weights, lr=config.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
        )
        self.optimizer.param_groups[0]["capturable"] = self._replays
        self.losses = torch.empty(len(trainees), 0)
        """[R, steps]: each episode's matching loss."""

    def draw(self, steps: range) -> tuple[Tensor, tuple[int, ...]]:
        """The episodes of one slow step, packed on the host, and the classes in each episode.

        The tensor is [R, classes of all the episodes, 2 * (K + Q) + 1]. Each class has its rows,
        their noise, and its place in a shuffle of its episode's classes.
        """
        packed, generator = [], torch.Generator()
        for trainee in self.trainees:
            generator.manual_seed(_step_seed(trainee.tasks.config.seed, steps.start))
            tasks = [trainee.tasks.draw(step) for step in steps]
            for rows, noise in tasks:
                order = torch.randperm(len(rows), generator=generator).numpy()
                packed.append(np.concatenate([rows, noise, order[:, None]], 1))
        draws = torch.from_numpy(np.concatenate(packed)).unflatten(0, (len(self.trainees), -1))
        return draws, tuple(len(task.rows) for task in tasks)

    def slow_step(self, draws: Tensor, ways: Sequence[int]) -> Tensor:
        """Lines 4 to 14, for what `draw` gave. Returns the matching losses [R, ε]."""
        self.optimizer.zero_grad()
        totals, matching = self.runs.losses(draws.to(self.device), ways)
        # No weight is shared, so the sum gives each run the gradient of its own loss.
        totals.sum().backward()
        if self.config.gradient_limit:
            self._clip_gradients(self.config.gradient_limit)
        self.optimizer.step()
        return matching

    def train(self, checkpoints: Checkpoints | None = None, key: str = "") -> Iterator[int]:
        """Take the config's steps, or those that the checkpoint lacks, yielding how many are done.

        The budget is fixed and the last weights are the model: no test data chooses anything.
        """
        config, checkpoints = self.config, checkpoints or Checkpoints()
        if stored := checkpoints.load(key):
            self.losses = restore(stored, self.runs.state, self.optimizer)
        yield self.losses.shape[1]
        self.runs.learner.train()
        unread: list[Tensor] = []
        saved_at = time.monotonic()
        phase: tuple[tuple[int, ...], bool] | None = None
        with repeatable(self.device) as generator:
            for first in range(self.losses.shape[1], config.steps, config.slow_every):
                steps = range(first, min(first + config.slow_every, config.steps))
                # Dropout depends on the step alone, so a resumed run equals an unbroken one.
                generator.manual_seed(_step_seed(config.seed, first))
                draws, ways = self.draw(steps)
                # A step is set up anew only when its shape or its learning rate changes.
                if (ways, self._is_late(first)) != phase:
                    phase = ways, self._is_late(first)
                    step = self._step_function(*phase)
                try:
                    unread.append(step(draws))
                except torch.linalg.LinAlgError:
                    raise self._diverged(0, first) from None
                must_save = time.monotonic() - saved_at >= CHECKPOINT_SECONDS
                is_last = steps.stop == config.steps
                if must_save or is_last or len(unread) == _SLOW_STEPS_BETWEEN_READS:
                    self._read_losses(unread)
                if must_save or is_last:
                    checkpoints.save(key, snapshot(self.runs.state, self.optimizer, self.losses))
                    saved_at = time.monotonic()
                yield steps.stop
        self.runs.finish()

    def _is_late(self, step: int) -> bool:
        """Whether the learning rate has been cut."""
        return step >= self.config.steps * (0.5 if self.config.optimizer == "sgd" else 0.8)

    def _step_function(self, ways: Sequence[int], is_late: bool) -> Callable[[Tensor], Tensor]:
        cut = 10 if is_late else 1
        self.optimizer.param_groups[0]["lr"] = self.config.learning_rate / cut
        if self.config.optimizer == "sgd":  # The authors cut both learners' rates together.
            self.runs.learner.classifier.learning_rate = self.config.fast_learning_rate / cut
        step = partial(self.slow_step, ways=ways)
        return Replay(step, self.device) if self._replays else step

    def _clip_gradients(self, limit: float) -> None:
        """Scale each run's gradient down to the limit, by its own norm."""
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        runs = len(self.trainees)
        norms = torch.stack([each.reshape(runs, -1).norm(dim=1) for each in gradients]).norm(dim=0)
        scales = (limit / (norms + 1e-6)).clamp(max=1)  # [R]
        for gradient in gradients:
            gradient.mul_(scales.view([-1] + [1] * (gradient.dim() - 1)) if runs > 1 else scales[0])

    def _read_losses(self, unread: list[Tensor]) -> None:
        self.losses = torch.cat([self.losses, torch.cat(unread, 1).cpu()], 1)
        unread.clear()
        if not self.losses.isfinite().all():
            run, step = self.losses.isfinite().logical_not().nonzero()[0].tolist()
            raise self._diverged(run, step)

    def _diverged(self, run: int, step: int) -> TinyrelError:
        name = self.trainees[run].name
        if step == 0:
            return TinyrelError(f"{name}: the method's loss is not a number before any training")
        return TinyrelError(f"{name}: training diverged at step {step}; lower --learning-rate")


def _step_seed(seed: int, step: int) -> int:
    return seed * 1_000_003 + step
