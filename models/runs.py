"""An experiment's runs: on this machine, or on a cluster with their files sent back and forth."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tinyrel.io.writing import atomic_write
from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.grid import Run
from tinyrel.models.plan import split_settings
from tinyrel.models.report import write_benchmark_report
from tinyrel.models.workers import Parcel, map_with_models
from tinyrel.sources import source_path

_SOURCE_SETTINGS = ("source", "train", "test", "enrich")
MODEL_SETTINGS = ("encoder", "tuned_encoder", "vectors")
"""The settings that may name a model's file or folder."""


def run_all(runs: list[Run], folder: Path, workers: int, scheduler: str | None) -> Iterator[str]:
    """Give each run its folder within `folder`, and yield the name of each as it is finished."""
    if scheduler is None:
        yield from map_with_models(partial(_run, folder), runs, workers, None, in_order=False)
        return
    work = partial(_run_elsewhere, _pack(runs))
    for parcel in map_with_models(work, runs, workers, scheduler, in_order=False):
        # A folder that has results.json counts as finished, so that comes last.
        for name in sorted(parcel.files, key=lambda name: name == "results.json"):
            with atomic_write(folder / parcel.name / name) as file:
                file.write(parcel.files[name])
        yield parcel.name


def _run(folder: Path, run: Run) -> str:
    run_benchmark(out=folder / run.folder, **run.settings)
    return run.folder


def _pack(runs: list[Run]) -> dict[str, Parcel]:
    """What the runs read from this machine, by the name that their settings give it."""
    sources = {name for run in runs for name in split_settings(run.settings)[0].sources}
    models = {run.settings.get(key) for run in runs for key in MODEL_SETTINGS}
    return {
        **{name: Parcel.of_source(name) for name in sources if source_path(name)},
        **{name: parcel for name in models if name and (parcel := Parcel.of_model(name))},
    }


def _run_elsewhere(parcels: Mapping[str, Parcel], run: Run) -> Parcel:
    """The run's folder. Its files speak of the user's paths, and not of this worker's."""
    paths = {name: parcel.unpack() for name, parcel in parcels.items()}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, run.folder)
        results = run_benchmark(out=folder, **_renamed(run.settings, paths))
        results.config = _renamed(results.config, {path: name for name, path in paths.items()})
        write_benchmark_report(results, folder / "report.html")
        results.write(folder)
        return Parcel.of_path(folder)


def _renamed(settings: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    def rename(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(rename, value))
        return names.get(str(value), value)

    paths = (*_SOURCE_SETTINGS, *MODEL_SETTINGS)
    return {key: rename(value) if key in paths else value for key, value in settings.items()}
