"""The one trainer: Algorithm 1 of the MICK paper, with LoLoss as a further term."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from tinyrel.episodes import Indexes
from tinyrel.errors import TinyrelError
from tinyrel.models.checkpoint import load_checkpoint, save_checkpoint
from tinyrel.models.encoders.base import Inputs, take
from tinyrel.models.losses import SupportClassifier, loloss
from tinyrel.models.methods.base import Method
from tinyrel.models.recipe import Recipe
from tinyrel.models.tasks import Tasks

CHECKPOINT_SECONDS = 60.0
_WEIGHT_DECAY = 1e-5
_GRADIENT_LIMIT = 10.0


class Trainer:
    def __init__(self, model: Method, inputs: Inputs, recipe: Recipe) -> None:
        self.model, self.inputs, self.recipe = model, inputs, recipe
        self.losses: list[float] = []
        self.device = next(model.parameters()).device
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(recipe.seed)
            shape = model.support_classifier_shape
            self.classifier = SupportClassifier(*shape, recipe.fast_learning_rate).to(self.device)
        self.weights = [weight for weight in model.parameters() if weight.requires_grad]
        kind = torch.optim.SGD if recipe.optimizer == "sgd" else torch.optim.Adam
        self.optimizer = kind(
            self.weights, lr=recipe.learning_rate, weight_decay=_WEIGHT_DECAY, fused=True
        )

    def slow_step(self, episodes: Sequence[Indexes]) -> Tensor:
        """Lines 4 to 14, for ε episodes [N, K + Q]. Returns each one's matching loss.

        The encoder stays as it is until the last line, so one pass encodes all the episodes.
        """
        model, recipe = self.model, self.recipe
        rows = torch.from_numpy(np.concatenate([episode.ravel() for episode in episodes]))
        encoded = model.encode(take(self.inputs, rows.to(self.device)))
        places = torch.arange(len(rows), device=self.device).split([e.size for e in episodes])
        matching, further = [], []
        for episode in places:
            by_class = episode.view(-1, recipe.episode_size)
            support, queries = by_class.split([recipe.train_shots, recipe.train_queries], 1)
            # Only the support classifier may count on the order of the classes. A method that
            # reads one-hot labels would learn a class's place instead of matching.
            order = torch.randperm(len(support), device=self.device)
            matching.append(model.loss(encoded, support[order], queries[order]))
            if recipe.loloss:
                further.append(recipe.loloss * loloss(model, encoded, support))
            if recipe.support_classifier:
                further.append(self.classifier.step(*model.support_examples(encoded, support)))
        self.optimizer.zero_grad()
        torch.stack(matching + further).sum().backward()
        torch.nn.utils.clip_grad_norm_(self.weights, _GRADIENT_LIMIT)
        self.optimizer.step()
        return torch.stack(matching).detach()

    def train(self, tasks: Tasks, checkpoint: Path | None = None) -> Iterator[int]:
        """Take the recipe's steps, or those that `checkpoint` lacks, yielding how many are done.

        The budget is fixed and the last weights are the model: no test data chooses anything.
        """
        recipe, state = self.recipe, (self.model, self.classifier, self.optimizer)
        losses = self.losses
        if checkpoint and checkpoint.exists():
            losses += load_checkpoint(checkpoint, *state)
        yield len(losses)
        self.model.train()
        saved_at = time.monotonic()
        with repeatable(self.device) as generator:
            for first in range(len(losses), recipe.steps, recipe.slow_every):
                steps = range(first, min(first + recipe.slow_every, recipe.steps))
                # Dropout depends on the step alone, so a resumed run equals an unbroken one.
                generator.manual_seed(recipe.seed * 1_000_003 + first)
                late = first >= recipe.steps * (0.5 if recipe.optimizer == "sgd" else 0.8)
                self.optimizer.param_groups[0]["lr"] = recipe.learning_rate / (10 if late else 1)
                try:
                    losses += self.slow_step([tasks.draw(step) for step in steps]).tolist()
                except torch.linalg.LinAlgError:
                    losses.append(np.nan)
                if not np.isfinite(losses[-1]):
                    raise TinyrelError(f"training diverged at step {first}; lower --learning-rate")
                if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    save_checkpoint(checkpoint, *state, losses)
                    saved_at = time.monotonic()
                yield len(losses)
        if checkpoint:
            save_checkpoint(checkpoint, *state, losses)


@contextmanager
def repeatable(device: torch.device) -> Iterator[torch.Generator]:
    """Yield the generator that dropout draws from, and leave the caller's settings as they were."""
    if device.type != "cuda":
        with torch.random.fork_rng(devices=[]):
            yield torch.default_generator
        return
    # On CUDA, the gradients of indexing and of fused attention are summed in no fixed order.
    before = torch.get_deterministic_debug_mode()
    torch.set_deterministic_debug_mode("warn")
    try:
        with torch.random.fork_rng(devices=[device]), sdpa_kernel(SDPBackend.MATH):
            yield torch.cuda.default_generators[device.index]
    finally:
        torch.set_deterministic_debug_mode(before)
