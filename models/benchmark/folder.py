"""A benchmark's output folder. A run touches only the files in it that it wrote itself."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import read_json
from tinyrel.io.writing import refuse_overwrite, set_aside, write_json_lines
from tinyrel.models.benchmark.plan import Plan
from tinyrel.models.benchmark.report import write_benchmark_report
from tinyrel.models.benchmark.results import Results
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.runtime.progress import notice
from tinyrel.sources import source_path

_FILES = ("results.json", "episodes.jsonl", "accuracies.jsonl", "report.html")


class RunFolder:
    def __init__(self, path: Path, plan: Plan, *, replace: bool = False) -> None:
        """Refuse, before any work, a folder that holds an input or another run."""
        self.path = path
        self.checkpoints = Checkpoints(path / ".checkpoints", plan.fingerprint)
        if path.exists() and not path.is_dir():
            raise input_error(path, None, "this is a file; name a folder")
        inputs = [source_path(name) for name in plan.design.source_names]
        for name in _FILES:
            refuse_overwrite(path / name, inputs)
        earlier = _earlier_run(path / "results.json")
        self._holds_another_run = bool(earlier) and earlier.get("fingerprint") != plan.fingerprint
        if self._holds_another_run and not replace:
            cause = "this holds a run with other settings, data or weights"
            raise input_error(path, None, f"{cause}; name another folder, or add --replace")
        # An unwritable place is better found now than after hours of training.
        is_new = not path.exists()
        path.mkdir(parents=True, exist_ok=True)
        if is_new:
            path.rmdir()

    def write(self, results: Results, episodes: Iterable[dict[str, Any]]) -> None:
        if self._holds_another_run:
            # A folder with results.json counts as finished, so it must never describe other files.
            set_aside(self.path / "results.json")
        write_json_lines(self.path / "episodes.jsonl", episodes)
        write_benchmark_report(results, self.path / "report.html")
        results.write(self.path)
        self.checkpoints.remove()
        notice(f"Wrote results.json, episodes.jsonl and report.html to {self.path}")


def _earlier_run(path: Path) -> dict[str, Any]:
    """Empty if there is none. A file that no run wrote is kept beside the new one, as any is."""
    with suppress(OSError, TinyrelError):
        if isinstance(content := read_json(path), dict) and {"config", "cells"} <= content.keys():
            return content
    return {}
