"""`tinyrel experiment`: run a grid, run by run, and write its report."""

import multiprocessing
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch

from tinyrel.models.benchmark import run_benchmark
from tinyrel.models.build import method_class
from tinyrel.models.comparison import compare
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.grid import Run, expand, load_grid
from tinyrel.models.plan import split_settings
from tinyrel.models.recipe import choose_recipe
from tinyrel.models.report import Section, write_report
from tinyrel.models.results import Results
from tinyrel.progress import notice
from tinyrel.sources import load_source


def run_experiment(
    grid: str | Path,
    out: str | Path | None = None,
    *,
    only: Mapping[str, Sequence[str]] | None = None,
    inputs: Mapping[str, str] | None = None,
    seeds: Sequence[int] = (0,),
    workers: int = 1,
    **settings: Any,
) -> list[Section]:
    """Run what `out` still lacks of a grid, and write `out/report.html`. Returns its sections.

    `only` narrows axes to some of their values, `inputs` gives the sources that the grid asks for,
    and `settings` override every run's. `workers` runs share the machine, or one GPU, at a time.
    """
    described = load_grid(grid)
    runs = _checked(expand(described, only or {}, inputs or {}, seeds, settings))
    folder = Path(out or f"runs/{Path(grid).stem}")
    waiting = [run for run in runs if not (folder / run.folder / "results.json").exists()]
    notice(f"{len(runs) - len(waiting)} of {len(runs)} runs are finished already.")
    started = time.perf_counter()
    for done, name in enumerate(_run_all(waiting, folder, workers), start=1):
        minutes = (time.perf_counter() - started) / done * (len(waiting) - done) / 60
        notice(f"Finished {name}: run {done} of {len(waiting)}, about {minutes:.0f} min to go.")
    sections = compare(described, [(run, Results.read(folder / run.folder)) for run in runs])
    write_report(folder / "report.html", described.title, sections)
    notice(f"Wrote {folder / 'report.html'}")
    return sections


def _checked(runs: list[Run]) -> list[Run]:
    """Refuse a bad setting or source before the first run, and note the state of the data."""

    @cache
    def source_state(name: str) -> str:
        source = load_source(name)
        return fingerprint((source.instances, source.schema))

    checked = []
    for run in runs:
        options, chosen = split_settings(run.settings)
        recipe = choose_recipe(options.preset, chosen, chinese=True, events=False)
        method_class(recipe)
        given = [Path(name) for name in (chosen.get("encoder"), chosen.get("vectors")) if name]
        files = [file for path in given for file in (path, *path.glob("*")) if file.is_file()]
        times = [file.stat().st_mtime_ns for file in sorted(files)]
        checked.append(replace(run, data=fingerprint((*map(source_state, options.sources), times))))
    return checked


def _run_one(run: Run, folder: Path) -> str:
    run_benchmark(out=folder / run.folder, **run.settings)
    return run.folder


def _run_all(runs: list[Run], folder: Path, workers: int) -> Iterator[str]:
    folders = [folder] * len(runs)
    if workers == 1:
        yield from map(_run_one, runs, folders)
        return
    # CUDA does not survive a fork.
    context, threads = multiprocessing.get_context("spawn"), torch.get_num_threads() // workers
    with ProcessPoolExecutor(workers, context, torch.set_num_threads, (max(1, threads),)) as pool:
        yield from pool.map(_run_one, runs, folders)
