"""A grid's finished runs side by side: accuracy, paired gains and training losses."""

from collections import defaultdict

import numpy as np
from scipy.special import stdtrit

from tinyrel.models.grid import Grid, Run
from tinyrel.models.published import published_systems
from tinyrel.models.report import Section
from tinyrel.models.results import Results, half_width
from tinyrel.models.summary import (
    Score,
    Setting,
    make_tables,
    published_key,
    published_scores,
    setting,
)


def compare(grid: Grid, finished: list[tuple[Run, Results]]) -> list[Section]:
    """Accuracy, gains over the first value of the compared axis, and training losses."""
    scores: dict[str, dict[Setting, dict[int, np.ndarray]]] = defaultdict(lambda: defaultdict(dict))
    papers: dict[str, dict[Setting, Score]] = defaultdict(dict)
    curves: dict[str, list[list[float]]] = defaultdict(list)
    baselines = {}
    first = next(iter(grid.axes[grid.compare]))
    for run, results in finished:
        name = ", ".join(run.choices.values())
        baselines[name] = ", ".join((run.choices | {grid.compare: first}).values())
        for cell in results.cells:
            scores[name][setting(cell)][run.settings["seed"]] = np.array(cell.by_episode)
        if figures := published_systems().get(published_key(results)):
            papers[name] |= published_scores(results, figures)
        curves[name] += [training.loss for training in results.training if training.loss]

    accuracy: dict[str, dict[Setting, Score]] = {}
    gains: dict[str, dict[Setting, Score]] = {}
    for name, cells in scores.items():
        accuracy[name] = {key: _pooled(list(by_seed.values())) for key, by_seed in cells.items()}
        accuracy[f"Paper: {name}"] = papers[name]
        if name != baselines[name] and (base := scores.get(baselines[name])):
            gains[name] = {
                key: _pooled([ours - base[key][seed] for seed, ours in by_seed.items()])
                for key, by_seed in cells.items()
                if key in base
            }
    seeds = sorted({run.settings["seed"] for run, _ in finished})
    spread = "the draw of episodes alone" if len(seeds) == 1 else "the spread between seeds"
    seconds = sum(results.processor_seconds for _, results in finished)
    words = (
        f"{len(finished)} runs, with seeds {', '.join(map(str, seeds))}, took {seconds / 60:.0f} "
        f"processor minutes on {finished[0][1].machine}. Intervals (95%) cover {spread}."
    )
    means = {name: np.mean(losses, axis=0).tolist() for name, losses in curves.items() if losses}
    return [
        Section("Accuracy (%)", words, make_tables(accuracy)),
        Section(
            f"Gain over {first}", "Paired on the same episodes.", make_tables(gains, signed=True)
        ),
        Section("Training loss", curves=means),
    ]


def _pooled(by_seed: list[np.ndarray]) -> Score:
    """With one seed the interval is over its episodes; with several, Student's over the seeds."""
    if len(by_seed) == 1:
        return Score(float(by_seed[0].mean()), half_width(by_seed[0]))
    means = [values.mean() for values in by_seed]
    return Score(float(np.mean(means)), half_width(means) / 1.96 * stdtrit(len(means) - 1, 0.975))
