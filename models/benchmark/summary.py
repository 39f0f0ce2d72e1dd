"""Results as tables, for the terminal and the report alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import fmean

from tinyrel.models.benchmark.published import Figures, published_rows, variant_name
from tinyrel.models.benchmark.results import Cell, Results

CellKey = tuple[str, int, int]
"""A cell's group, ways and shots."""


@dataclass(frozen=True)
class Score:
    """From 0 to 1. A published figure has no interval."""

    value: float
    ci95: float | None = None


@dataclass(frozen=True)
class ScoreTable:
    title: str
    columns: list[str]
    rows: dict[str, list[Score | None]]
    signed: bool = False
    """The scores are differences between systems."""

    def text(self, score: Score | None) -> str:
        sign = "+" if self.signed else ""
        return "" if score is None else f"{100 * score.value:{sign}.1f}"


def cell_key(cell: Cell) -> CellKey:
    return cell.group, cell.ways, cell.shots


def make_tables(
    rows: Mapping[str, Mapping[CellKey, Score]], *, signed: bool = False
) -> list[ScoreTable]:
    """With several groups, a table for each K with a column a group. With one, a single table."""
    cells = list(dict.fromkeys(key for scores in rows.values() for key in scores))

    def table(
        title: str, keys: list[CellKey], name: Callable[[CellKey], str], mean: bool
    ) -> ScoreTable:
        scores = {row: [found.get(key) for key in keys] for row, found in rows.items()}
        scores = {row: line for row, line in scores.items() if any(line)}
        columns = list(map(name, keys))
        if mean:
            scores = {row: [*line, _mean(line)] for row, line in scores.items()}
            columns.append("Mean")
        return ScoreTable(title, columns, scores, signed)

    if len({group for group, _, _ in cells}) == 1:
        return [table(cells[0][0], cells, lambda key: f"{key[1]}-way {key[2]}-shot", False)]
    return [
        table(f"{k}-shot", [s for s in cells if s[2] == k], lambda s: f"{s[0]} {s[1]}-way", True)
        for k in sorted({shots for _, _, shots in cells})
    ]


def _mean(line: Sequence[Score | None]) -> Score | None:
    scores = [score for score in line if score]
    if len(scores) < len(line):
        return None
    widths = [score.ci95 for score in scores if score.ci95 is not None]
    return Score(fmean(s.value for s in scores), hypot(*widths) / len(widths) if widths else None)


def published_scores(results: Results, figures: Figures) -> dict[CellKey, Score]:
    """The paper's figures for those cells that test what the paper tested."""
    if (results.config["test"] or results.config["source"]) != "tinyrel_cm":
        return {}
    return {
        cell_key(cell): Score(figures[cell.group, cell.shots])
        for cell in results.cells
        if (cell.group, cell.shots) in figures and cell.ways == len(cell.labels)
    }


def published_key(results: Results) -> tuple[str, str]:
    config = results.config
    classifier, enriched = config["support_classifier"], bool(config["enrich"])
    return config["method"], variant_name(support_classifier=classifier, enriched=enriched)


def benchmark_tables(results: Results) -> list[ScoreTable]:
    ours = {cell_key(cell): Score(cell.accuracy, cell.ci95) for cell in results.cells}
    papers = published_rows(*published_key(results))
    rows = {name: published_scores(results, figures) for name, figures in papers.items()}
    return make_tables({results.config["system"]: ours} | rows)


def conditions(*runs: Results) -> str:
    """What a reader needs beside the figures of one run, or of several."""

    def values(key: str) -> str:
        found = dict.fromkeys(run.config[key] for run in runs if run.config[key] is not None)
        return " or ".join(f"{v:,}" if isinstance(v, int) else str(v) for v in found)

    words = (
        f"Tested on {values('test') or values('source')}: {values('protocol')} protocol, "
        f"{values('episodes')} episodes a cell, seed {values('seed')}. "
        f"Preset {values('preset')}, {values('steps')} training steps"
    )
    words += f" on {values('train')}." if values("train") else "."
    skipped = dict.fromkeys(t.group for run in runs for t in run.training if t.skipped)
    if skipped:
        words += f" Nothing was trained for {', '.join(skipped)}."
    if "sample" in {(run.config["test"] or run.config["source"]).partition(":")[0] for run in runs}:
        words += " The sample is model-written and model-labelled, and is not medical advice."
    if values("protocol") == "strict" and len(benchmark_tables(runs[0])[0].rows) > 1:
        words += " The paper's figures use its own, easier sampling: compare with --protocol paper."
    for warning in dict.fromkeys(run.selection for run in runs if run.selection):
        words += f" {warning}"
    seeds = len({run.config["seed"] for run in runs})
    spread = "the draw of episodes alone" if seeds == 1 else "the spread between seeds"
    return f"{words} Figures are accuracy (%), with 95% intervals that cover {spread}."
