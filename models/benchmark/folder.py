"""A benchmark's output folder. A run touches only the files in it that it wrote itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import read_json
from tinyrel.io.writing import refuse_overwrite, set_aside, write_json, write_json_lines
from tinyrel.models.benchmark.design import Design
from tinyrel.models.benchmark.report import write_benchmark_report
from tinyrel.models.benchmark.results import Results
from tinyrel.models.benchmark.scoring import Answered, episode_records
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.runtime.progress import notice
from tinyrel.sources import source_path

_FILES = ("results.json", "episodes.jsonl", "accuracies.jsonl", "report.html")
_PREDICTIONS = "predictions.json"


class _Run(Protocol):
    """What a folder must know of its run. A `Plan` is one."""

    @property
    def design(self) -> Design: ...
    @property
    def fingerprint(self) -> str: ...


def folder_for(out: str | Path | None, runs: str | Path | None, name: str) -> Path | None:
    """`out`, or else the folder `name` within `runs`. None if neither is given."""
    if out is not None:
        return Path(out)
    return None if runs is None else Path(runs, name)


class RunFolder:
    def __init__(self, path: Path, plan: _Run, *, replace: bool = False) -> None:
        """Refuse, before any work, a folder that holds an input or another run."""
        self.path = path
        self.checkpoints = Checkpoints(path / ".checkpoints", plan.fingerprint)
        if path.exists() and not path.is_dir():
            raise input_error(path, None, "this is a file; name a folder")
        inputs = [source_path(name) for name in plan.design.source_names] + [*plan.design.files]
        for name in _FILES:
            refuse_overwrite(path / name, inputs)
        earlier = _earlier_run(path / "results.json")
        self._holds_another_run = bool(earlier) and earlier.get("fingerprint") != plan.fingerprint
        # FewRel's output list would be taken for this run's, if the run that wrote it is replaced.
        self._holds_other_predictions = self._holds_another_run and _wrote_predictions(earlier)
        if self._holds_other_predictions:
            refuse_overwrite(path / _PREDICTIONS, inputs)
        if self._holds_another_run and not replace:
            cause = "this holds a run with other settings, data or weights"
            raise input_error(path, None, f"{cause}; name another folder, or add --replace")
        # An unwritable place is better found now than after hours of training.
        is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        if is_new:
            path.rmdir()

    def write(self, results: Results, answered: Sequence[Answered]) -> None:
        if self._holds_another_run:
            # A folder with results.json counts as finished, so it must never describe other files.
            set_aside(self.path / "results.json")
        if self._holds_other_predictions and (self.path / _PREDICTIONS).exists():
            set_aside(self.path / _PREDICTIONS)
        lines = (line for cell in answered for line in episode_records(*cell))
        write_json_lines(self.path / "episodes.jsonl", lines)
        if results.predictions is not None:
            write_json(self.path / _PREDICTIONS, results.predictions)
        write_benchmark_report(results, self.path / "report.html")
        results.write(self.path)
        self.checkpoints.remove()
        also = "" if results.predictions is None else f" {_PREDICTIONS},"
        notice(f"Wrote results.json,{also} episodes.jsonl and report.html to {self.path}")


def _wrote_predictions(run: dict[str, Any]) -> bool:
    config = run["config"] if isinstance(run["config"], dict) else {}
    return bool(config.get("episodes_from")) and not config.get("predictions")


def _earlier_run(path: Path) -> dict[str, Any]:
    """Empty if there is none. A file that no run wrote is kept beside the new one, as any is."""
    with suppress(OSError, TinyrelError):
        if isinstance(content := read_json(path), dict) and {"config", "cells"} <= content.keys():
            return content
    return {}
