"""`tinyrel benchmark`: train for each fold, test each cell, and give the results."""

import platform
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from tinyrel import __version__
from tinyrel.episodes import Episodes, Indexes
from tinyrel.models.benchmark.evaluator import choices, predict_cells, score_cells
from tinyrel.models.benchmark.folder import RunFolder, folder_for
from tinyrel.models.benchmark.folds import Fold
from tinyrel.models.benchmark.outside_predictions import score_predictions
from tinyrel.models.benchmark.plan import Plan, make_plan
from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.scoring import Answered, scored
from tinyrel.models.common.devices import choose_device
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.config import Config
from tinyrel.models.methods.base import Method
from tinyrel.models.training.fitting import Job, fit_model, fit_models
from tinyrel.models.training.record import Training, without_unused_judge
from tinyrel.runtime.progress import notice
from tinyrel.sources import Data


def run_benchmark(
    source: Data = "tinyrel_cm",
    out: str | Path | None = None,
    *,
    runs: str | Path | None = None,
    replace: bool = False,
    **settings: Any,
) -> Results:
    """Benchmark a dataset's name, a path, or instances in memory.

    `settings` are the command's flags with underscores, and the other fields of `Config`. `method`
    and `encoder` may each be a name, `module:Class`, a class or an object.

    Files are written only to `out`, or else to a folder within `runs` that is named after the run.
    A stopped run goes on from its checkpoints there. A folder that holds another run is refused,
    unless `replace` is set.
    """
    if settings.get("predictions"):
        return score_predictions({"source": source, **settings}, out, runs, replace)
    started = _Cost.so_far()
    plan = make_plan({"source": source, **settings})
    # These may refuse too, and are quicker than looking up the weights for the fingerprint.
    choose_device(plan.design.device)
    _ = plan.folds
    name = f"{plan.tested.name}-{plan.config.method.short_name}-{plan.fingerprint[:6]}"
    place = folder_for(out, runs, name)
    folder = RunFolder(place, plan, replace=replace) if place else None
    [(_, results)] = run_plans([(plan, folder)], started)
    return results


def run_plans(
    plans: Sequence[tuple[Plan, RunFolder | None]], started: "_Cost | None" = None
) -> Iterator[tuple[RunFolder | None, Results]]:
    """Yield each benchmark as it is finished. Models of one shape train as one, across them all.

    The first plan's device and stack size serve every plan.
    """
    last = started or _Cost.so_far()
    design = plans[0][0].design
    device = choose_device(design.device)
    runs = [_Run(plan, folder) for plan, folder in plans]
    run_of = {job: run for run in runs for job in run.jobs}
    for stack in fit_models(list(run_of), device, design.stack):
        for fitted in stack:
            run = run_of[fitted.job]
            fold, cells = run.jobs[fitted.job]
            fitted.training.left_out |= fold.left_out
            run.trainings[fitted.job] = fitted.training
            run.test(fitted.model, fold, cells)
        now = _Cost.so_far()
        owners = [run_of[fitted.job] for fitted in stack]
        for run in owners:
            run.cost.seconds += (now.seconds - last.seconds) / len(stack)
            run.cost.processor += (now.processor - last.processor) / len(stack)
        last = now
        for run in dict.fromkeys(owners):
            if len(run.trainings) == len(run.jobs):
                yield run.folder, run.finish(device)


def run_fold(
    fold: Fold, episodes: Episodes, config: Config, device: torch.device
) -> tuple[Indexes, Training]:
    """Train one model, and give its choices in episodes that were drawn elsewhere."""
    fitted = fit_model(Job(fold.name, fold.training, _config_for(config, episodes)), device)
    return predict_cells(fitted.model, fold.test, [episodes], fold.statements)[0], fitted.training


@dataclass
class _Cost:
    seconds: float = 0
    processor: float = 0

    @classmethod
    def so_far(cls) -> "_Cost":
        return cls(time.perf_counter(), time.process_time())


@dataclass(eq=False)
class _Run:
    """One benchmark on its way: the models that it needs, and what those have given so far."""

    plan: Plan
    folder: RunFolder | None
    jobs: dict[Job, tuple[Fold, list[Episodes]]] = field(default_factory=dict)
    trainings: dict[Job, Training] = field(default_factory=dict)
    predicted: dict[Episodes, Indexes] = field(default_factory=dict)
    thresholds: dict[Episodes, float] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    cost: _Cost = field(default_factory=_Cost)

    def __post_init__(self) -> None:
        checkpoints = self.folder.checkpoints if self.folder else Checkpoints()
        for fold, cells in self.plan.folds:
            for reason, count in fold.left_out.items():
                notice(f"{fold.name}: left out {count:,} training instances {reason}")
            by_config: dict[Config, list[Episodes]] = {}
            for episodes in cells:
                by_config.setdefault(_config_for(self.plan.config, episodes), []).append(episodes)
            for config, served in by_config.items():
                self.jobs[Job(fold.name, fold.training, config, checkpoints)] = fold, served

    def test(self, model: Method, fold: Fold, cells: list[Episodes]) -> None:
        held_out = self.plan.held_out.get(fold.name)
        if held_out and (with_nota := [cell for cell in cells if cell.nota]):
            self.thresholds |= held_out.thresholds(model, with_nota)
        scores = score_cells(model, fold.test, cells, fold.statements)
        for cell, own in zip(cells, scores, strict=True):
            self.predicted[cell] = choices(own, cell.ways, self.thresholds.get(cell))
        self.remarks += [f"{fold.name}, {remark}" for remark in model.take_remarks()]

    def finish(self, device: torch.device) -> Results:
        plan = self.plan
        answered = [
            Answered(fold.name, fold.test, episodes, self.predicted[episodes])
            for fold, cells in plan.folds
            for episodes in cells
        ]
        is_hidden_test = plan.replay is not None and plan.replay.is_hidden_test
        results = Results(
            **scored([] if is_hidden_test else answered),
            fingerprint=plan.fingerprint,
            config=_reported_config(plan, self.trainings.values(), device),
            training=[self.trainings[job] for job in self.jobs],
            statements={fold.name: fold.statements for fold, _ in plan.folds if fold.statements},
            small_classes=plan.small_classes,
            remarks=self.remarks,
            machine=_machine(device),
            seconds=round(self.cost.seconds, 1),
            processor_seconds=round(self.cost.processor, 1),
        )
        for cell, (_, _, episodes, _) in zip(results.cells, answered, strict=False):
            cell.threshold = self.thresholds.get(episodes)
        if plan.replay and plan.replay.in_fewrel_layout:
            results.predictions = answered[0].predicted.ravel().tolist()
        if self.folder:
            self.folder.write(results, answered)
        return results


def _config_for(config: Config, episodes: Episodes) -> Config:
    """A method that fixes N or K at training needs a model for each value that is tested."""
    if config.method.kind.fixed_ways:
        config = config.changed(train_ways=episodes.ways)
    if config.method.kind.fixed_shots:
        config = config.changed(train_shots=episodes.shots)
    return config


def _reported_config(
    plan: Plan, trainings: Collection[Training], device: torch.device
) -> dict[str, Any]:
    config = without_unused_judge(plan.config, trainings)
    if not any(training.steps for training in trainings):
        config = config.changed(steps=0)  # It had no weights, or nothing to train on.
    return {
        "system": f"{config.title} + enrichment" if plan.design.enrich else config.title,
        **plan.design.settings(),
        **config.settings(),
        "chinese": config.data.chinese,
        "events": config.data.events,
        "device": device.type,
        "tinyrel": __version__,
    }


def _machine(device: torch.device) -> str:
    hardware = f"{platform.machine()} CPU, {torch.get_num_threads()} thread(s)"
    if device.type == "cuda":
        hardware = torch.cuda.get_device_name(device)
    return f"{hardware}, torch {torch.__version__}"
