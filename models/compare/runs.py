"""Finished runs: reading them, naming them, and telling whether they share their episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import read_json_lines
from tinyrel.models.benchmark.results import Cell, Results
from tinyrel.models.benchmark.summary import CellKey, cell_key

GivenRun = str | Path | Results
"""A run's folder or its `results.json`, or what `run_benchmark` returned."""


@dataclass
class FinishedRun:
    results: Results
    folder: Path | None = None

    @classmethod
    def read(cls, given: GivenRun) -> "FinishedRun":
        if isinstance(given, Results):
            return cls(given)
        path = Path(given)
        folder = path.parent if path.name == "results.json" else path
        if not (folder / "results.json").is_file():
            cause = "this is not the folder of a finished benchmark, which has results.json"
            if not path.exists():
                cause = "there is no such run"
            raise input_error(path, None, cause)
        run = cls(Results.read(folder), folder)
        if not run.results.cells:
            raise input_error(path, None, "this run has no scores, since its queries had no labels")
        if any(len(cell.by_episode) != cell.episodes for cell in run.results.cells):
            cause = "this does not match results.json; run the benchmark again"
            raise input_error(folder / "accuracies.jsonl", None, cause)
        return run

    @cached_property
    def cells(self) -> dict[CellKey, Cell]:
        return {cell_key(cell): cell for cell in self.results.cells}

    @property
    def system(self) -> str:
        config = self.results.config
        system = config.get("system") or "unnamed system"
        return f"{system}: {config['served_model']}" if config.get("served_model") else system

    def shares_episodes(self, other: "FinishedRun", key: CellKey) -> bool:
        """Whether the cell with fewer episodes has just those that the other begins with."""
        if self.cells[key].draw == other.cells[key].draw:
            return True
        ours, theirs = self._episodes.get(key, []), other._episodes.get(key, [])
        shared = min(self.cells[key].episodes, other.cells[key].episodes)
        return len(ours) >= shared and ours[:shared] == theirs[:shared]

    @cached_property
    def _episodes(self) -> dict[CellKey, list[int]]:
        """A hash of each episode's instances, in any order. Empty without `episodes.jsonl`."""
        hashes: dict[CellKey, list[int]] = defaultdict(list)
        if self.folder and (path := self.folder / "episodes.jsonl").is_file():
            for number, line in read_json_lines(path):
                try:
                    episode = frozenset(line["support"]), frozenset(line["queries"])
                    hashes[line["group"], line["ways"], line["shots"]].append(hash(episode))
                except (KeyError, TypeError):
                    raise input_error(path, number, "this is not an episode of a run") from None
        return hashes


def named_runs(given: Iterable[GivenRun] | Mapping[str, GivenRun]) -> dict[str, FinishedRun]:
    if isinstance(given, Mapping):
        runs = {name: FinishedRun.read(run) for name, run in given.items()}
    else:
        several = [given] if isinstance(given, GivenRun) else given
        read = [FinishedRun.read(run) for run in several]
        runs = dict(zip(_names(read), read, strict=True))
    if len(runs) < 2:
        raise TinyrelError("a comparison needs at least two runs")
    return runs


def _names(runs: Sequence[FinishedRun]) -> list[str]:
    """Each run's system. Runs of one system are told apart by their folders, or else by number."""
    systems = Counter(run.system for run in runs)
    folders = Counter(run.folder and run.folder.absolute().name for run in runs)
    names = []
    for number, run in enumerate(runs, start=1):
        folder = run.folder and run.folder.absolute().name
        if systems[run.system] == 1:
            names.append(run.system)
        elif folder and folders[folder] == 1:
            names.append(f"{run.system}, {folder}")
        else:
            names.append(f"{run.system}, run {number}")
    return names
