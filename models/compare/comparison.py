"""`tinyrel compare`: each run's accuracy, and its difference from the first run."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from tinyrel.errors import TinyrelError
from tinyrel.models.benchmark.report import Section
from tinyrel.models.benchmark.summary import (
    CellKey,
    Score,
    ScoreTable,
    make_tables,
    mean_over_cells,
)
from tinyrel.models.compare.markup import as_latex, as_markdown
from tinyrel.models.compare.runs import FinishedRun, GivenRun, named_runs
from tinyrel.models.compare.statistics import (
    mean_over_episodes,
    paired_differences,
    unpaired_difference,
)
from tinyrel.models.compare.tracks import Track, caveat, marked_names, shared_terms

_CELLS_NAMED = 6


def compare_runs(runs: Iterable[GivenRun] | Mapping[str, GivenRun]) -> "Comparison":
    """Set finished benchmarks against the first of them. A mapping gives the runs their names.

    A run is a folder that `tinyrel benchmark` wrote, or the Results of `run_benchmark`.
    """
    return Comparison(named_runs(runs))


@dataclass(frozen=True)
class Difference:
    """A run's accuracy minus the baseline's."""

    overall: Score
    """The mean over the cells that all the runs have."""
    cells: dict[CellKey, Score]
    paired_episodes: dict[CellKey, int]
    """How many episodes each cell is paired on. 0 for a cell that is unpaired."""

    @property
    def paired(self) -> bool:
        return all(self.paired_episodes.values())


class Comparison:
    """`accuracy` and `differences` are by the runs' names, and their scores are from 0 to 1."""

    def __init__(self, runs: Mapping[str, FinishedRun]) -> None:
        self.runs = runs
        self.baseline, *others = runs
        self.tracks = {name: Track.of(run.results) for name, run in runs.items()}
        self.shared_cells = [
            key for key in runs[self.baseline].cells if all(key in r.cells for r in runs.values())
        ]
        if not self.shared_cells:
            each = "; ".join(f"{name} has {_cell_names(run.cells)}" for name, run in runs.items())
            raise TinyrelError(f"no cell (group, ways and shots) is in all the runs: {each}")
        self.accuracy = {
            name: {key: Score(cell.accuracy, cell.ci95) for key, cell in run.cells.items()}
            for name, run in runs.items()
        }
        self.differences = {name: self._difference(runs[name]) for name in others}

    def _difference(self, run: FinishedRun) -> Difference:
        baseline = self.runs[self.baseline]
        scores, paired_episodes = {}, {}
        for key in (key for key in baseline.cells if key in run.cells):
            cells = run.cells[key], baseline.cells[key]
            if run.shares_episodes(baseline, key):
                by_episode = paired_differences(*cells)
                scores[key], paired_episodes[key] = mean_over_episodes(by_episode), len(by_episode)
            else:
                scores[key], paired_episodes[key] = unpaired_difference(*cells), 0
        return Difference(self._overall(scores), scores, paired_episodes)

    def _overall(self, scores: Mapping[CellKey, Score]) -> Score:
        return mean_over_cells([scores[key] for key in self.shared_cells])

    def sections(self) -> list[Section]:
        """Accuracy, then differences. Each has its own caveats, since it may be quoted alone."""
        names = marked_names(self.tracks)
        accuracy = {names[name]: scores for name, scores in self.accuracy.items()}
        differences = {
            names[name] + _pairing_mark(difference): difference.cells
            for name, difference in self.differences.items()
        }
        return [
            Section(
                "Accuracy (%)", " ".join(self._test_notes()), self._tables(accuracy, signed=False)
            ),
            Section(
                f"Difference from {names[self.baseline]}, in points",
                " ".join(self.notes()),
                self._tables(differences, signed=True),
            ),
        ]

    def _tables(
        self, rows: Mapping[str, Mapping[CellKey, Score]], *, signed: bool
    ) -> list[ScoreTable]:
        tables = make_tables(rows, signed=signed)
        if len(self.shared_cells) == 1 or (len(tables) == 1 and tables[0].columns[-1] == "Mean"):
            return tables
        means: dict[str, list[Score | None]] = {
            name: [self._overall(scores)] for name, scores in rows.items()
        }
        column = f"Mean of {len(self.shared_cells)} cells"
        return [*tables, ScoreTable("Overall", [column], means, signed)]

    def notes(self) -> list[str]:
        """All that a reader needs beside the figures."""
        pairing = [note for name in self.differences for note in self._pairing_notes(name)]
        if any(any(each.paired_episodes.values()) for each in self.differences.values()):
            all_paired = all(each.paired for each in self.differences.values())
            exceptions = "" if all_paired else ", unless marked"
            pairing.insert(0, f"Differences are paired by episode{exceptions}.")
        return [*self._test_notes(), *pairing]

    def _test_notes(self) -> list[str]:
        notes = [caveat(self.tracks)]
        if shared := shared_terms(self.tracks):
            notes.append(f"All runs: {', '.join(shared)}.")
        if any(len(run.cells) > len(self.shared_cells) for run in self.runs.values()):
            notes.append("The overall mean covers only the cells that all the runs have.")
        for name, run in self.runs.items():
            notes += [f"{name} in {remark}" for remark in run.results.remarks]
            if run.results.config.get("predictions"):
                notes.append(f"{name} was made elsewhere: what it learnt from is not known.")
        notes += dict.fromkeys(run.results.selection for run in self.runs.values())
        notes.append("95% intervals cover the draw of episodes, and not the seed of training.")
        return [note for note in notes if note]

    def _pairing_notes(self, name: str) -> list[str]:
        cells, base = self.runs[name].cells, self.runs[self.baseline].cells
        paired = self.differences[name].paired_episodes
        unpaired = [key for key, count in paired.items() if not count]
        shortened = [
            key for key in paired if paired[key] and cells[key].episodes != base[key].episodes
        ]
        other_classes = [key for key in paired if cells[key].labels != base[key].labels]

        def where(keys: list[CellKey]) -> str:
            return "every cell" if len(keys) == len(paired) else _cell_names(keys)

        notes = []
        if unpaired:
            notes.append(
                f"{name} is unpaired in {where(unpaired)}: its episodes were not the same."
            )
        if shortened:
            counts = " or ".join(dict.fromkeys(f"{paired[key]:,}" for key in shortened))
            notes.append(f"{name} is paired on the first {counts} episodes, which both runs have.")
        if other_classes:
            notes.append(f"{name} was tested on other classes in {where(other_classes)}.")
        return notes

    def to_markdown(self) -> str:
        return as_markdown(self.sections())

    def to_latex(self) -> str:
        """Tables for the package booktabs."""
        return as_latex(self.sections())

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        runs = [
            {"name": name, "folder": run.folder and str(run.folder), **asdict(self.tracks[name])}
            | _score("accuracy", self._overall(self.accuracy[name]))
            | {
                "cells": [
                    _place(key) | _score("accuracy", score) | {"episodes": run.cells[key].episodes}
                    for key, score in self.accuracy[name].items()
                ]
            }
            for name, run in self.runs.items()
        ]
        differences = [
            {
                "name": name,
                **_score("difference", difference.overall),
                "paired": difference.paired,
                "same_track": self.tracks[name] == self.tracks[self.baseline],
                "cells": [
                    _place(key)
                    | _score("difference", score)
                    | {"paired_episodes": difference.paired_episodes[key]}
                    for key, score in difference.cells.items()
                ],
            }
            for name, difference in self.differences.items()
        ]
        return {
            "baseline": self.baseline,
            "runs": runs,
            "differences": differences,
            "notes": self.notes(),
        }


def _pairing_mark(difference: Difference) -> str:
    if difference.paired:
        return ""
    return ", partly unpaired" if any(difference.paired_episodes.values()) else ", unpaired"


def _cell_names(keys: Iterable[CellKey]) -> str:
    names = [f"{group} {ways}-way {shots}-shot" for group, ways, shots in keys]
    more = len(names) - _CELLS_NAMED
    return ", ".join(names[:_CELLS_NAMED]) + (f" and {more} more" if more > 0 else "")


def _place(key: CellKey) -> dict[str, Any]:
    return dict(zip(("group", "ways", "shots"), key, strict=True))


def _score(name: str, score: Score) -> dict[str, Any]:
    return {name: round(score.value, 6), "ci95": round(score.ci95 or 0, 6)}
