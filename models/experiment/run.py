"""`tinyrel experiment`: run what a grid still lacks, and write its report."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark.plan import Load, Plan, make_plan, read_source
from tinyrel.models.benchmark.report import Section, write_report
from tinyrel.models.benchmark.results import Results
from tinyrel.models.experiment.comparison import compare
from tinyrel.models.experiment.dispatch import run_all
from tinyrel.models.experiment.grid import Grid, Run, expand, load_grid, with_inputs
from tinyrel.runtime.progress import notice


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

    `only` narrows axes to some of their values, though the report covers all that is finished.
    `inputs` gives the sources that the grid asks for, and `settings` override every run's.
    `workers` processes share the machine. With a `scheduler`, the runs go to its Dask cluster and
    their files come back to `out`.
    """
    described, read = load_grid(grid), cache(read_source)
    folder = Path(out or f"runs/{Path(grid).stem}")
    asked = expand(described, only or {}, seeds, settings)
    # A bad setting or source is refused here, before the first run.
    planned = {run.name: _planned(described, run, inputs or {}, read) for run in asked}
    waiting = [(run, plan) for run, plan in planned.values() if not run.is_finished(folder)]
    notice(f"{len(asked) - len(waiting)} of {len(asked)} runs are finished already.")
    started = time.perf_counter()
    for done, name in enumerate(run_all(waiting, folder, workers, scheduler), start=1):
        minutes = (time.perf_counter() - started) / done * (len(waiting) - done) / 60
        notice(f"Finished {name}: run {done} of {len(waiting)}, about {minutes:.0f} min to go.")

    finished = []
    for run in expand(described, {}, seeds, settings):
        if run.name not in planned and any(folder.glob(f"{run.name}-*/results.json")):
            with suppress(TinyrelError):  # It may need an input that was not given this time.
                planned[run.name] = _planned(described, run, inputs or {}, read)
        if run.name in planned and (run := planned[run.name][0]).is_finished(folder):
            finished.append((run, Results.read(folder / run.folder)))
    sections = compare(described, finished)
    write_report(folder / "report.html", described.title, sections)
    notice(f"Wrote {folder / 'report.html'}")
    return sections


def _planned(grid: Grid, run: Run, inputs: Mapping[str, str], read: Load) -> tuple[Run, Plan]:
    settings = with_inputs(grid, run.settings, inputs)
    plan = make_plan(settings, read)
    return replace(run, settings=settings, fingerprint=plan.fingerprint), plan
