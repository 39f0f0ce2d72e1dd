"""A grid's finished runs side by side: accuracy, paired gains and training losses."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.special import stdtrit

from tinyrel.models.benchmark.published import published_systems
from tinyrel.models.benchmark.report import Section
from tinyrel.models.benchmark.results import Cell, Results, half_width
from tinyrel.models.benchmark.summary import (
    CellKey,
    Score,
    cell_key,
    conditions,
    make_tables,
    published_key,
    published_scores,
)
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

    accuracy, gains, curves = {}, {}, {}
    for name, runs in systems.items():
        cells = [cell for results in runs for cell in results.cells]
        accuracy[name] = _pooled((cell, np.array(cell.by_episode)) for cell in cells)
        if figures := published_systems().get(published_key(runs[0])):
            accuracy[f"Paper: {name}"] = published_scores(runs[0], figures)
        if name != baselines[name]:
            base = {
                c.draw: c for results in systems.get(baselines[name], []) for c in results.cells
            }
            gains[name] = _pooled(
                (cell, np.subtract(cell.by_episode, base[cell.draw].by_episode))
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
    return [
        Section("Accuracy", f"{conditions(*everything)} {cost}", make_tables(accuracy)),
        Section(f"Gain over {first}", paired, gain_tables),
        Section("Training loss", curves=curves),
    ]


def _pooled(values: Iterable[tuple[Cell, np.ndarray]]) -> dict[CellKey, Score]:
    """From each cell's values by episode, to one score for all the seeds of a cell."""
    by_cell: dict[CellKey, list[np.ndarray]] = defaultdict(list)
    for cell, by_episode in values:
        by_cell[cell_key(cell)].append(by_episode)
    return {key: _score(by_seed) for key, by_seed in by_cell.items()}


def _score(by_seed: list[np.ndarray]) -> Score:
    """With one seed the interval is over its episodes; with several, Student's over the seeds."""
    if len(by_seed) == 1:
        return Score(float(by_seed[0].mean()), half_width(by_seed[0]))
    means = [values.mean() for values in by_seed]
    return Score(float(np.mean(means)), half_width(means) / 1.96 * stdtrit(len(means) - 1, 0.975))
