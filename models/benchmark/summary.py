"""Results as tables, for the terminal and the report alike."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import fmean

from tinyrel.models.benchmark.published import Figures, published_rows, variant_name
from tinyrel.models.benchmark.results import Cell, Results

CellKey = tuple[str, int, int]
"""A cell's group, ways and shots."""

_NOT_THE_PAPERS_TEST = ("statements", "nota", "per_class", "episodes_from", "predictions")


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
            scores = {row: [*line, _mean_if_complete(line)] for row, line in scores.items()}
            columns.append("Mean")
        return ScoreTable(title, columns, scores, signed)

    if len({group for group, _, _ in cells}) == 1:
        return [table(cells[0][0], cells, lambda key: f"{key[1]}-way {key[2]}-shot", False)]
    return [
        table(f"{k}-shot", [s for s in cells if s[2] == k], lambda s: f"{s[0]} {s[1]}-way", True)
        for k in sorted({shots for _, _, shots in cells})
    ]


def mean_over_cells(scores: Sequence[Score]) -> Score:
    """Each cell draws its own episodes, so their errors are independent."""
    widths = [score.ci95 for score in scores if score.ci95 is not None]
    return Score(fmean(s.value for s in scores), hypot(*widths) / len(widths) if widths else None)


def _mean_if_complete(line: Sequence[Score | None]) -> Score | None:
    scores = [score for score in line if score]
    return mean_over_cells(scores) if len(scores) == len(line) else None


def published_scores(results: Results, figures: Figures) -> dict[CellKey, Score]:
    """The paper's figures for those cells that test what the paper tested."""
    if (results.config["test"] or results.config["source"]) != "tinyrel_cm":
        return {}
    if results.small_classes or any(map(results.config.get, _NOT_THE_PAPERS_TEST)):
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
        found = dict.fromkeys(run.config[key] for run in runs if run.config.get(key) is not None)
        return " or ".join(f"{v:,}" if isinstance(v, int) else str(v) for v in found)

    drawn = f"from {values('episodes_from')}" if values("episodes_from") else "a cell"
    words = (
        f"Tested on {values('test') or values('source')}: {values('protocol')} protocol, "
        f"{values('episodes')} episodes {drawn}, seed {values('seed')}."
    )
    if values("preset"):
        words += f" Preset {values('preset')}, {values('steps')} training steps"
        words += f" on {values('train')}." if values("train") else "."
    skipped = dict.fromkeys(t.group for run in runs for t in run.training if t.skipped)
    if skipped:
        words += f" Nothing was trained for {', '.join(skipped)}."
    if "sample" in {(run.config["test"] or run.config["source"]).partition(":")[0] for run in runs}:
        words += " The sample is model-written and model-labelled, and is not medical advice."
    for note in dict.fromkeys(note for run in runs for note in _notes(run)):
        words += f" {note}"
    if not any(run.cells for run in runs):
        return f"{words} Nothing was scored, since the labels of the queries are unknown."
    seeds = len({run.config["seed"] for run in runs})
    spread = "the draw of episodes alone" if seeds == 1 else "the spread between seeds"
    return f"{words} Figures are accuracy (%), with 95% intervals that cover {spread}."


def _notes(run: Results) -> Iterator[str]:
    """The ways in which a run's test differs from the usual one."""
    config = run.config
    if config.get("statements"):
        yield (
            "A system with statements was told what the classes mean, so its figures cannot be "
            "compared with those of systems that were not, such as the MICK paper's."
        )
    if config.get("nota"):
        yield f"{config['nota']:.0%} of the queries are none of the above."
    if config.get("per_class"):
        yield (
            f"The test is a sample of at most {config['per_class']} instances a class, which adds "
            "error that the intervals leave out."
        )
    if run.small_classes:
        yield f"Left out as too small: {', '.join(run.small_classes)}."
    if config.get("predictions"):
        yield f"{config['predictions']} was made elsewhere: what it learnt from is not known here."
    if config["protocol"] != "paper" and any(len(t.rows) > 1 for t in benchmark_tables(run)):
        easier = "sampling and training classes" if config["protocol"] == "disjoint" else "sampling"
        yield f"The paper's figures use its own, easier {easier}: compare with --protocol paper."
    yield from run.remarks
    if run.selection:
        yield run.selection
