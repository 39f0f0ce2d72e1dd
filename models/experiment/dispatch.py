"""An experiment's runs: on this machine, or on a cluster with their files sent back and forth."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tinyrel.io.reading import chosen_encoding, text_encoding
from tinyrel.io.writing import write_bytes
from tinyrel.models.benchmark.design import split_settings
from tinyrel.models.benchmark.folder import RunFolder
from tinyrel.models.benchmark.plan import Plan, make_plan, read_source
from tinyrel.models.benchmark.report import write_benchmark_report
from tinyrel.models.benchmark.run import run_benchmark, run_plans
from tinyrel.models.common.devices import choose_device
from tinyrel.models.config import PATH_SETTINGS
from tinyrel.models.experiment.grid import Run
from tinyrel.models.training.fitting import stack_key, stack_size
from tinyrel.models.workers import Parcel, map_with_models
from tinyrel.sources import source_path

_SOURCE_SETTINGS = ("source", "train", "test", "enrich")
_FILE_SETTINGS = ("schema", "episodes_from")


def run_all(
    waiting: Sequence[tuple[Run, Plan]], folder: Path, workers: int, scheduler: str | None
) -> Iterator[str]:
    """Give each run its folder within `folder`, and yield the name of each as it is finished."""
    if scheduler is not None:
        yield from _run_on_cluster([run for run, _ in waiting], folder, workers, scheduler)
    elif workers == 1:
        for batch in _batches(waiting):
            # A copy of the plan holds the episodes, so that they are freed with the batch.
            yield from _run_together(folder, [(run, replace(plan)) for run, plan in batch])
    else:
        batches = [[run for run, _ in batch] for batch in _batches(waiting)]
        work = partial(_plan_and_run, folder, chosen_encoding())
        for names in map_with_models(work, batches, workers, None, in_order=False):
            yield from names


def _batches(waiting: Sequence[tuple[Run, Plan]]) -> list[list[tuple[Run, Plan]]]:
    """Runs whose models can train as one go together, until they fill a stack."""
    batches: list[list[tuple[Run, Plan]]] = []
    filling: dict[Hashable, list[tuple[Run, Plan]]] = {}
    for run, plan in waiting:
        design, shape = plan.design, stack_key(plan.config)
        key = shape or run.name, design.device, design.stack
        room = stack_size(choose_device(design.device), design.stack)
        if key not in filling or (len(filling[key]) + 1) * len(plan.tests) > room:
            filling[key] = []
            batches.append(filling[key])
        filling[key].append((run, plan))
    return batches


def _run_together(folder: Path, batch: Sequence[tuple[Run, Plan]]) -> Iterator[str]:
    plans = [(plan, RunFolder(folder / run.folder, plan)) for run, plan in batch]
    for run_folder, _ in run_plans(plans):
        assert run_folder
        yield run_folder.path.name


def _plan_and_run(folder: Path, encoding: str | None, runs: list[Run]) -> list[str]:
    read = cache(read_source)
    with text_encoding(encoding):
        plans = [(run, make_plan(run.settings, read)) for run in runs]
    return list(_run_together(folder, plans))


def _run_on_cluster(runs: list[Run], folder: Path, workers: int, scheduler: str) -> Iterator[str]:
    work = partial(_run_elsewhere, _pack(runs), chosen_encoding())
    for parcel in map_with_models(work, runs, workers, scheduler, in_order=False):
        # A folder that has results.json counts as finished, so that comes last.
        for name in sorted(parcel.files, key=lambda name: name == "results.json"):
            write_bytes(folder / parcel.name / name, parcel.files[name])
        yield parcel.name


def _pack(runs: list[Run]) -> dict[str, Parcel]:
    """What the runs read from this machine, by the name that their settings give it."""
    sources = {name for run in runs for name in split_settings(run.settings)[0].source_names}
    parcels = {name: Parcel.of_source(name) for name in sources if source_path(name)}
    for _, name in _named_by(runs, _FILE_SETTINGS):
        parcels[name] = Parcel.of_path(Path(name))
    for key, name in _named_by(runs, PATH_SETTINGS):
        if parcel := Parcel.of_setting(key, name):
            parcels[name] = parcel
    return parcels


def _named_by(runs: list[Run], keys: Sequence[str]) -> set[tuple[str, str]]:
    """Each of these settings, with each name or path that some run gives it."""
    given = ((key, run.settings.get(key)) for run in runs for key in keys)
    return {(key, str(name)) for key, name in given if isinstance(name, str | Path)}


def _run_elsewhere(parcels: Mapping[str, Parcel], encoding: str | None, run: Run) -> Parcel:
    """The run's folder. Its files speak of the user's paths, and not of this worker's."""
    paths = {name: parcel.unpack() for name, parcel in parcels.items()}
    with TemporaryDirectory() as scratch, text_encoding(encoding):
        folder = Path(scratch, run.folder)
        results = run_benchmark(out=folder, **_renamed(run.settings, paths))
        results.config = _renamed(results.config, {path: name for name, path in paths.items()})
        results.fingerprint = run.fingerprint
        for name in ("report.html", "results.json"):
            (folder / name).unlink()
        write_benchmark_report(results, folder / "report.html")
        results.write(folder)
        return Parcel.of_path(folder)


def _renamed(settings: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    def rename(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(rename, value))
        return names.get(str(value), value) if isinstance(value, str | Path) else value

    paths = (*_SOURCE_SETTINGS, *_FILE_SETTINGS, *PATH_SETTINGS)
    return {key: rename(value) if key in paths else value for key, value in settings.items()}
