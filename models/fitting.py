"""From a recipe and sources to a trained model."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from tinyrel.models.build import build_model
from tinyrel.models.encoders.frozen import FrozenEncoder
from tinyrel.models.fine_tuning import fine_tune
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.methods.base import Method
from tinyrel.models.recipe import Recipe
from tinyrel.models.results import Training, loss_curve
from tinyrel.models.tasks import Tasks, training_set
from tinyrel.models.trainer import Trainer
from tinyrel.runtime.progress import notice, progress_bar
from tinyrel.sources import Source

_FORECAST_AFTER_SECONDS = 3.0
_FORECAST_FROM_MINUTES = 1.0


@dataclass
class Forecast:
    """Says once how long the training of `models` more models will take, from its first seconds."""

    models: int = 1
    said: bool = False

    def follow(self, steps: Iterator[int], total: int, description: str) -> None:
        """Run a training, given as the count of steps done at its start and after each update."""
        first = shown = next(steps)
        started = time.perf_counter()
        with progress_bar(description, total - first) as advance:
            for done in steps:
                advance(done - shown)
                shown, seconds = done, time.perf_counter() - started
                if not self.said and seconds >= _FORECAST_AFTER_SECONDS:
                    self.said = True
                    minutes = seconds / (done - first) * (total * self.models - done) / 60
                    if minutes >= _FORECAST_FROM_MINUTES:
                        notice(f"Training will take about {minutes:.1f} more minutes.")


def fit_model(
    name: str,
    sources: Sequence[Source],
    recipe: Recipe,
    device: torch.device,
    checkpoints: Path | None = None,
    forecast: Forecast | None = None,
) -> tuple[Method, Training]:
    """Train on the first source, enriched by the others. That takes two usable classes."""
    started, forecast = time.perf_counter(), forecast or Forecast()
    training = training_set(sources, recipe)
    model = build_model(recipe, len(set(training.labels)), device)
    tasks = Tasks(training, recipe, exact_ways=model.fixed_ways)
    losses: list[float] = []
    for reason, count in training.left_out.items():
        notice(f"{name}: left out {count:,} training instances {reason}")
    if not tasks.original:
        notice(f"{name}: training is skipped: it needs two classes that are not tested")
    elif recipe.steps:
        if isinstance(model.encoder, FrozenEncoder) and model.encoder.tuned:
            notice(f"{name}: fine-tuning on {len(training.instances):,} instances")
            fine_tune(model.encoder.tuned, training, recipe.seed, checkpoints)
        prepared = model.encoder.prepare(training.instances)
        with torch.no_grad():
            inputs = model.encoder.fit({k: v.to(device) for k, v in prepared.items()}, training)
        del prepared
        # Named by all that shapes the run, so that a changed setting or row never resumes it.
        data = training.instances, training.classes.tolist(), training.enrichment.tolist()
        tensors = [*model.parameters(), *model.buffers(), *inputs.values()]
        checkpoint = checkpoints and checkpoints / fingerprint((recipe, data), tensors)
        trainer = Trainer(model, inputs, recipe)
        forecast.follow(trainer.train(tasks, checkpoint), recipe.steps, f"Training for {name}")
        losses = trainer.losses
    forecast.models -= 1
    return model, Training(
        group=name,
        instances=len(training.instances),
        classes=len(set(training.classes)),
        left_out=training.left_out,
        ways=recipe.train_ways,
        shots=recipe.train_shots,
        steps=len(losses),
        seconds=round(time.perf_counter() - started, 1),
        loss=loss_curve(losses),
    )
