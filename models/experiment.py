"""`tinyrel experiment`: run a grid, run by run, and write its report."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tinyrel.models.build import method_class
from tinyrel.models.comparison import compare
from tinyrel.models.fingerprints import fingerprint
from tinyrel.models.grid import Run, expand, load_grid
from tinyrel.models.plan import split_settings
from tinyrel.models.recipe import choose_recipe
from tinyrel.models.report import Section, write_report
from tinyrel.models.results import Results
from tinyrel.models.runs import MODEL_SETTINGS, run_all
from tinyrel.runtime.progress import notice
from tinyrel.sources import load_source


def run_experiment(
    grid: str | Path,
    out: str | Path | None = None,
    *,
    only: Mapping[str, Sequence[str]] | None = None,
    inputs: Mapping[str, str] | None = None,
    seeds: Sequence[int] = (0,),
    workers: int = 1,
    scheduler: str | None = None,
    **settings: Any,
) -> list[Section]:
    """Run what `out` still lacks of a grid, and write `out/report.html`. Returns its sections.

    `only` narrows axes to some of their values, `inputs` gives the sources that the grid asks for,
    and `settings` override every run's. `workers` runs share the machine, or one GPU, at a time.
    With a `scheduler`, the runs go to its Dask cluster and their files come back to `out`.
    """
    described = load_grid(grid)
    runs = _checked(expand(described, only or {}, inputs or {}, seeds, settings))
    folder = Path(out or f"runs/{Path(grid).stem}")
    waiting = [run for run in runs if not (folder / run.folder / "results.json").exists()]
    notice(f"{len(runs) - len(waiting)} of {len(runs)} runs are finished already.")
    started = time.perf_counter()
    for done, name in enumerate(run_all(waiting, folder, workers, scheduler), start=1):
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
        given = [Path(chosen[key]) for key in MODEL_SETTINGS if chosen.get(key)]
        files = [file for path in given for file in (path, *path.glob("*")) if file.is_file()]
        times = [file.stat().st_mtime_ns for file in sorted(files)]
        checked.append(replace(run, data=fingerprint((*map(source_state, options.sources), times))))
    return checked
