"""What a benchmark measured, and the files that hold it."""

from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import orjson
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field, InstanceOf

from tinyrel.errors import TinyrelError, input_error
from tinyrel.io.reading import read_json
from tinyrel.io.writing import write_json, write_json_lines
from tinyrel.models.benchmark.mistakes import Mistake
from tinyrel.models.training.record import Training
from tinyrel.settings import validated
from tinyrel.sources.statements import Statements

FORMAT_VERSION = 2


class Cell(BaseModel):
    """One group at one N and K. `ci95` is the half-width of the interval over episodes."""

    group: str
    ways: int
    shots: int
    episodes: int
    accuracy: float
    ci95: float
    draw: str
    """Equal in two cells only if they tested the same episodes."""
    labels: list[str]
    confusion: list[list[int]]
    """Queries by true label, then by predicted label. Any "none of the above" comes last."""
    threshold: float | None = None
    """A query whose best score was under it was answered with none of the above."""
    by_episode: list[float] = Field(repr=False)
    """Each episode's accuracy, for paired comparisons."""


class Results(BaseModel):
    """What `run_benchmark` returns, and `results.json` holds."""

    format_version: int = FORMAT_VERSION
    fingerprint: str = ""
    """Of the settings, data and weights. Format 1 has none."""
    config: dict[str, Any]
    cells: list[Cell]
    training: list[Training] = []
    selection: str | None = None
    """A warning, if the way in which the test instances were chosen makes them easy."""
    statements: dict[str, Statements] = {}
    """What the model read of each group's labels."""
    small_classes: list[str] = []
    """The test classes that were left out as too small."""
    remarks: list[str] = []
    """What the method reported of the test, such as answers that name no class."""
    machine: str = ""
    seconds: float = 0
    processor_seconds: float = 0
    mistakes: dict[str, list[InstanceOf[Mistake]]] = Field({}, exclude=True, repr=False)
    """Each group's commonest. They are in the report alone, so `results.json` holds no sentence."""
    predictions: list[int] | None = Field(None, exclude=True, repr=False)
    """FewRel's output list, where the episodes came in its input layout."""

    @property
    def accuracy(self) -> float:
        """The mean over all cells."""
        if not self.cells:
            raise TinyrelError("this run has no accuracy: the labels of its queries are unknown")
        return fmean(cell.accuracy for cell in self.cells)

    def write(self, folder: Path) -> None:
        """`results.json` comes last: a folder that has it is finished."""
        write_json_lines(folder / "accuracies.jsonl", (cell.by_episode for cell in self.cells))
        summary = self.model_dump(mode="json", exclude={"cells": {"__all__": {"by_episode"}}})
        write_json(folder / "results.json", summary)

    @classmethod
    def read(cls, folder: str | Path) -> "Results":
        path = Path(folder) / "results.json"
        summary = read_json(path)
        try:
            if summary["format_version"] > FORMAT_VERSION:
                raise input_error(path, None, "a newer tinyrel wrote this; upgrade to read it")
            lines = path.with_name("accuracies.jsonl").read_bytes().splitlines()
            for cell, line in zip(summary["cells"], lines, strict=True):
                cell["by_episode"] = orjson.loads(line)
        except (KeyError, TypeError, ValueError):
            raise input_error(
                folder, None, "these results are damaged; delete the folder"
            ) from None
        return validated(cls, summary, path)


def half_width(values: ArrayLike) -> float:
    """Of the 95% interval of a mean of many independent values."""
    array = np.asarray(values)
    return float(1.96 * array.std(ddof=1) / len(array) ** 0.5) if len(array) > 1 else 1.0
