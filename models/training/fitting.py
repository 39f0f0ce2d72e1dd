"""From configs and sources to trained models, stacking those that can train as one."""

import time
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import torch

from tinyrel.models.common.devices import seeded
from tinyrel.models.common.fingerprints import fingerprint
from tinyrel.models.common.recurring import recurring_statements
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet, training_set
from tinyrel.models.config import EPISODE_SETTINGS, Config
from tinyrel.models.methods.base import Method
from tinyrel.models.parts import DataTraits
from tinyrel.models.presets import idle_setting, refuse_chosen
from tinyrel.models.training.forecast import Forecast
from tinyrel.models.training.record import Training, loss_curve
from tinyrel.models.training.tasks import Tasks
from tinyrel.models.training.trainer import Trainee, Trainer
from tinyrel.runtime.progress import notice, warn
from tinyrel.sources import Source

LARGEST_STACK = 72
"""By default, on a GPU. On an H100, a run's step gained little between 24 and this."""


@dataclass(eq=False)
class Job:
    """One model to train: on the first source, enriched by the others."""

    name: str
    sources: Sequence[Source]
    config: Config
    checkpoints: Checkpoints = field(default_factory=Checkpoints)

    @cached_property
    def training(self) -> TrainingSet:
        return training_set(self.sources, self.config)

    @cached_property
    def data(self) -> DataTraits:
        """What the model is built for, now that its training data is known."""
        data = replace(self.config.data, labels=len(set(self.training.labels)))
        if not (self.config.training_judge and self.tasks.original):
            return data
        return replace(data, statements=recurring_statements(self.sources, chinese=data.chinese))

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.training, self.config)


@dataclass(frozen=True)
class Fitted:
    job: Job
    model: Method
    training: Training


def build_model(config: Config, device: torch.device) -> Method:
    """An untrained model, whose first weights depend on the seed alone."""
    with seeded(config.seed):
        return config.method.create().as_model(config).to(device)


def stack_key(config: Config) -> Config | None:
    """Equal for two configs whose models can train as one. None if the model cannot be stacked."""
    if config.steps and config.can_stack:
        return config.changed(seed=0, label_noise=0, chosen=frozenset())
    return None


def stack_size(device: torch.device, asked: int | None) -> int:
    """A CPU is busy enough with one model, and has shortcuts that a stack cannot take."""
    return asked or (LARGEST_STACK if device.type == "cuda" else 1)


def fit_model(job: Job, device: torch.device) -> Fitted:
    [[fitted]] = fit_models([job], device)
    return fitted


def fit_models(
    jobs: Sequence[Job], device: torch.device, stack: int | None = None
) -> Iterator[list[Fitted]]:
    """Yield the models of one stack after another. A job that cannot run is refused first."""
    size = stack_size(device, stack)
    by_shape: dict[Hashable, list[Job]] = {}
    for job in jobs:
        shape = _shape(job)
        by_shape.setdefault(shape if shape and size > 1 else job, []).append(job)
    stacks = [
        alike[first : first + size]
        for alike in by_shape.values()
        for first in range(0, len(alike), size)
    ]
    forecast = Forecast(len(stacks))
    while stacks:
        members = stacks.pop(0)
        try:
            fitted = _fit_stack(members, device, forecast)
        except torch.OutOfMemoryError:
            if len(members) == 1:
                raise
            half = len(members) // 2
            notice(f"{len(members)} models do not fit on the device at once. Trying {half}.")
            stacks[:0] = [members[:half], members[half:]]
        else:
            yield fitted
        forecast.trainings = len(stacks)


def _shape(job: Job) -> Hashable | None:
    ways, key = job.tasks.ways, stack_key(job.config)
    return (ways, key) if ways and key else None


def _fit_stack(jobs: list[Job], device: torch.device, forecast: Forecast) -> list[Fitted]:
    started = time.perf_counter()
    first, config = jobs[0], jobs[0].config
    trainees = [_trainee(job, device) for job in jobs]
    has_data = bool(first.tasks.original) and config.method.kind.learns()
    losses: list[list[float]] = [[] for _ in jobs]
    if has_data and config.steps and trainees[0].model.has_weights:
        # On CUDA even a stack of one gains, since its steps can be replayed.
        stacked = len(jobs) > 1 or (device.type == "cuda" and _shape(first) is not None)
        trainer = Trainer(trainees, stacked=stacked)
        key = _checkpoint_key(jobs, trainees) if first.checkpoints.folder else ""
        description = f"Training {len(jobs)} models" if jobs[1:] else f"Training for {first.name}"
        forecast.follow(trainer.train(first.checkpoints, key), config.steps, description)
        losses = trainer.losses.tolist()
    seconds = (time.perf_counter() - started) / len(jobs)
    fitted = []
    for job, trainee, own_losses in zip(jobs, trainees, losses, strict=True):
        training = Training(
            group=job.name,
            instances=len(job.training.instances),
            classes=len(set(job.training.classes)),
            left_out=job.training.left_out,
            ways=config.train_ways,
            shots=config.train_shots,
            steps=len(own_losses),
            fitted=has_data and trainee.model.has_fitting_stages,
            statements=list(job.data.statements),
            seconds=round(seconds, 1),
            loss=loss_curve(own_losses),
        )
        fitted.append(Fitted(job, trainee.model, training))
    return fitted


def _trainee(job: Job, device: torch.device) -> Trainee:
    """Build the model, and take it through its stages up to the episodes."""
    model = build_model(job.config.changed(data=job.data), device)
    _refuse_idle_settings(job, model)
    for reason, count in job.training.left_out.items():
        notice(f"{job.name}: left out {count:,} training instances {reason}")
    if not job.config.method.kind.learns():
        return Trainee(job.name, model, {}, job.tasks)
    if not job.tasks.original:
        warn(f"{job.name}: training is skipped: it needs two classes that are not tested")
        return Trainee(job.name, model, {}, job.tasks)
    with seeded(job.config.seed, device):
        return Trainee(job.name, model, model.fit(job.training, job.checkpoints), job.tasks)


def _refuse_idle_settings(job: Job, model: Method) -> None:
    """Some settings are known to be idle only once the model is built."""
    if not model.has_weights:
        refuse_chosen(job.config, EPISODE_SETTINGS | {"steps"}, "on a model with no weights")
    if not (model.has_fitting_stages or (model.has_weights and job.config.steps)):
        reason = "on a model that is neither fitted nor trained"
        refuse_chosen(job.config, {"label_noise", "max_training"}, reason)
        if len(job.sources) > 1:
            raise idle_setting("enrich", reason)


def _checkpoint_key(jobs: Sequence[Job], trainees: Sequence[Trainee]) -> str:
    """It covers all that shapes the training, so a changed setting, row or weight never resumes."""
    keys = []
    for job, trainee in zip(jobs, trainees, strict=True):
        model, training = trainee.model, job.training
        classes = (
            training.classes.tolist(),
            training.families.tolist(),
            training.enrichment.tolist(),
        )
        described = job.config.fingerprint(), classes, model.encoder.pretrained_fingerprint()
        keys.append(
            fingerprint(described, [*model.state_dict().values(), *trainee.inputs.values()])
        )
    return fingerprint(keys)
