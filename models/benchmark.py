"""`tinyrel benchmark`: train for each fold, test each cell, and write the results."""

import platform
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from tinyrel import __version__
from tinyrel.episodes import Episodes, Indexes
from tinyrel.instance import Instance
from tinyrel.io.writing import refuse_overwrite, write_json_lines
from tinyrel.models.build import choose_device, method_class
from tinyrel.models.evaluator import encode_all, predict
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.fitting import Forecast, fit_model
from tinyrel.models.folds import Fold, make_fold
from tinyrel.models.plan import Plan, make_plan, recipe_for, split_settings
from tinyrel.models.recipe import Recipe
from tinyrel.models.report import write_benchmark_report
from tinyrel.models.results import Results, Training, episode_records, make_cell
from tinyrel.models.tasks import Tasks, training_set
from tinyrel.runtime.progress import notice
from tinyrel.schema import Schema
from tinyrel.sources import Source, source_path


def run_benchmark(
    source: str | Path = "tinyrel_cm", out: str | Path | None = None, **settings: Any
) -> Results:
    """Benchmark a SOURCE, and write `results.json`, `episodes.jsonl` and `report.html` to `out`.

    `settings` are the fields of `plan.Options` and `recipe.Recipe`: the command's flags, with
    underscores. Without `out`, each distinct run has a folder of its own under `runs/`. A run that
    was stopped goes on from its checkpoints when it is called again.
    """
    started, processor_started = time.perf_counter(), time.process_time()
    plan = make_plan({"source": source, **settings})
    device = choose_device(plan.options.device)
    config = _config(plan, device)
    folder = Path(out or f"runs/{plan.name}-{plan.recipe.method}-{fingerprint(config)[:6]}")
    inputs = [source_path(name) for name in plan.options.sources]
    for name in ("results.json", "episodes.jsonl", "accuracies.jsonl"):
        refuse_overwrite(folder / name, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    checkpoints = folder / ".checkpoints"

    models = [(fold, r) for fold, cells in plan.folds for r in _by_recipe(plan.recipe, cells)]
    if method_class(plan.recipe).fixed_ways:
        for fold, recipe in models:  # Refused now, and not after the earlier folds have trained.
            Tasks(training_set(fold.training, recipe), recipe, exact_ways=True)
    forecast = Forecast(len(models))
    trainings, tested = [], []
    for fold, cells in plan.folds:
        for training, predictions in _run_fold(
            fold, cells, plan.recipe, device, checkpoints, forecast
        ):
            trainings.append(training)
            tested += [(fold, episodes, predicted) for episodes, predicted in predictions]

    (folder / "results.json").unlink(missing_ok=True)
    records = (episode_records(fold.name, fold.test, cell, chosen) for fold, cell, chosen in tested)
    write_json_lines(folder / "episodes.jsonl", (line for lines in records for line in lines))
    results = Results(
        config=config,
        cells=[make_cell(fold.name, fold.test, cell, chosen) for fold, cell, chosen in tested],
        training=trainings,
        machine=_machine(device),
        seconds=round(time.perf_counter() - started, 1),
        processor_seconds=round(time.process_time() - processor_started, 1),
    )
    write_benchmark_report(results, folder / "report.html")
    results.write(folder)
    shutil.rmtree(checkpoints, ignore_errors=True)
    notice(f"Wrote results.json, episodes.jsonl and report.html to {folder}")
    return results


def predict_episodes(
    instances: Sequence[Instance],
    group: str | None,
    episodes: Episodes,
    schema: Schema | None = None,
    **settings: Any,
) -> Indexes:
    """[E, N, Q]: a model's choices in episodes of one group, after training on the other groups.

    `episodes` index that group's instances in their order. `settings` are as for `run_benchmark`.
    """
    options, chosen = split_settings(settings)
    source = Source("the study's data", list(instances), schema)
    recipe = recipe_for(options, chosen, [source], train_shots=max(2, episodes.support.shape[2]))
    test = [instance for instance in instances if instance.group == group]
    fold = make_fold(group or source.name, test, [source], options.protocol)
    [(_, [(_, predicted)])] = _run_fold(fold, [episodes], recipe, choose_device(options.device))
    return predicted


def _by_recipe(recipe: Recipe, cells: list[Episodes]) -> dict[Recipe, list[Episodes]]:
    """A method that fixes N or K at training needs a model for each value that is tested."""
    method = method_class(recipe)
    recipes: dict[Recipe, list[Episodes]] = {}
    for episodes in cells:
        _, ways, shots = episodes.support.shape
        fixed = {"train_ways": ways} if method.fixed_ways else {}
        fixed |= {"train_shots": shots} if method.fixed_shots else {}
        recipes.setdefault(recipe.model_copy(update=fixed), []).append(episodes)
    return recipes


def _run_fold(
    fold: Fold,
    cells: list[Episodes],
    recipe: Recipe,
    device: torch.device,
    checkpoints: Path | None = None,
    forecast: Forecast | None = None,
) -> Iterator[tuple[Training, list[tuple[Episodes, Indexes]]]]:
    for reason, count in fold.left_out.items():
        notice(f"{fold.name}: left out {count:,} training instances {reason}")
    for fitted, served in _by_recipe(recipe, cells).items():
        model, training = fit_model(fold.name, fold.training, fitted, device, checkpoints, forecast)
        training.left_out |= fold.left_out
        encoded = model.for_testing(encode_all(model, model.encoder.prepare(fold.test)))
        yield training, [(episodes, predict(model, encoded, episodes)) for episodes in served]


def _config(plan: Plan, device: torch.device) -> dict[str, Any]:
    method_class(plan.recipe)
    return {
        "system": plan.recipe.title + " + enrichment" * bool(plan.options.enrich),
        **plan.options.model_dump(mode="json"),
        **plan.recipe.model_dump(mode="json"),
        "device": str(device),
        "tinyrel": __version__,
    }


def _machine(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, torch {torch.__version__}"
    return (
        f"{platform.machine()} CPU, {torch.get_num_threads()} thread(s), torch {torch.__version__}"
    )
