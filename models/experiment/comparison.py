"""A grid's finished runs side by side: accuracy, paired gains and training losses."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from tinyrel.models.benchmark.published import published_systems
from tinyrel.models.benchmark.report import Section
from tinyrel.models.benchmark.results import Cell, Results
from tinyrel.models.benchmark.summary import (
    CellKey,
    Score,
    cell_key,
    conditions,
    make_tables,
    published_key,
    published_scores,
)
from tinyrel.models.compare.statistics import ByEpisode, mean_over_seeds, paired_differences
from tinyrel.models.compare.tracks import Track, caveat, marked_names
from tinyrel.models.experiment.grid import Grid, Run


def compare(grid: Grid, finished: list[tuple[Run, Results]]) -> list[Section]:
    """Accuracy, gains over the first value of the compared axis, and training losses."""
    systems: dict[str, list[Results]] = defaultdict(list)
    baselines = {}
    first = next(iter(grid.axes[grid.compare]))
    for run, results in finished:
        name = ", ".join(run.choices.values())
        systems[name].append(results)
        baselines[name] = ", ".join((run.choices | {grid.compare: first}).values())

    tracks = {name: Track.of(runs[0]) for name, runs in systems.items()}
    rows = marked_names(tracks)
    accuracy, gains, curves = {}, {}, {}
    for name, runs in systems.items():
        cells = [cell for results in runs for cell in results.cells]
        accuracy[rows[name]] = _pooled((cell, np.array(cell.by_episode)) for cell in cells)
        if figures := published_systems().get(published_key(runs[0])):
            accuracy[f"Paper: {name}"] = published_scores(runs[0], figures)
        if name != baselines[name]:
            base = {
                c.draw: c for results in systems.get(baselines[name], []) for c in results.cells
            }
            gains[rows[name]] = _pooled(
                (cell, paired_differences(cell, base[cell.draw]))
                for cell in cells
                if cell.draw in base
            )
        if losses := [t.loss for results in runs for t in results.training if t.loss]:
            curves[name] = np.mean(losses, axis=0).tolist()

    everything = [results for _, results in finished]
    minutes = sum(results.processor_seconds for results in everything) / 60
    cost = f"{len(finished)} runs took {minutes:.0f} processor minutes on {everything[0].machine}."
    gain_tables = make_tables(gains, signed=True)
    paired = "Paired, where both systems were tested on the same episodes."
    if not gain_tables:
        paired = f"None yet: a gain needs {first} and another {grid.compare} on the same episodes."
    about = f"{conditions(*everything)} {cost}"
    if unlike := caveat(tracks):
        about, paired = f"{unlike} {about}", f"{unlike} {paired}"
    return [
        Section("Accuracy", about, make_tables(accuracy)),
        Section(f"Gain over {first}", paired, gain_tables),
        Section("Training loss", curves=curves),
    ]


def _pooled(values: Iterable[tuple[Cell, ByEpisode]]) -> dict[CellKey, Score]:
    """From each cell's values by episode, to one score for all the seeds of a cell."""
    by_cell: dict[CellKey, list[ByEpisode]] = defaultdict(list)
    for cell, by_episode in values:
        by_cell[cell_key(cell)].append(by_episode)
    return {key: mean_over_seeds(by_seed) for key, by_seed in by_cell.items()}
