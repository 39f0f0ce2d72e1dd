"""What a benchmark measured, and the files that hold it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import BaseModel

from tinyrel.episodes import Episodes, Indexes
from tinyrel.instance import Instance
from tinyrel.io.reading import read_json
from tinyrel.io.writing import write_json, write_json_lines
from tinyrel.models.fingerprints import fingerprint

_CURVE_POINTS = 60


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
    """Queries by true label, then by predicted label."""
    by_episode: list[float]
    """Each episode's accuracy, for paired comparisons."""


class Training(BaseModel):
    """One trained model. `steps` is 0 where there was nothing to train on."""

    group: str
    instances: int
    classes: int
    left_out: dict[str, int]
    ways: int
    shots: int
    steps: int
    seconds: float
    loss: list[float]
    """The matching loss, averaged over equal stretches of the steps."""


class Results(BaseModel):
    format_version: int = 1
    config: dict[str, Any]
    cells: list[Cell]
    training: list[Training]
    machine: str
    seconds: float
    processor_seconds: float

    def write(self, folder: Path) -> None:
        """`results.json` comes last: a folder that has it is finished."""
        write_json_lines(folder / "accuracies.jsonl", (cell.by_episode for cell in self.cells))
        summary = self.model_dump(mode="json", exclude={"cells": {"__all__": {"by_episode"}}})
        write_json(folder / "results.json", summary)

    @classmethod
    def read(cls, folder: Path) -> "Results":
        summary = read_json(folder / "results.json")
        lines = (folder / "accuracies.jsonl").read_text(encoding="utf-8").splitlines()
        for cell, line in zip(summary["cells"], lines, strict=True):
            cell["by_episode"] = line.strip("[]").split(",")
        return cls.model_validate(summary)


def half_width(values: ArrayLike) -> float:
    """Of the 95% interval of a mean of many independent values."""
    array = np.asarray(values)
    return float(1.96 * array.std(ddof=1) / len(array) ** 0.5) if len(array) > 1 else 1.0


def predicted_classes(episodes: Episodes, predicted: Indexes) -> Indexes:
    """[E, N * Q]: from positions within each episode to indexes of `episodes.labels`."""
    return np.take_along_axis(episodes.classes, predicted.reshape(len(episodes), -1), axis=1)


def make_cell(
    group: str, instances: Sequence[Instance], episodes: Episodes, predicted: Indexes
) -> Cell:
    count, ways, shots = episodes.support.shape
    chosen = predicted_classes(episodes, predicted)
    true = episodes.classes.repeat(episodes.queries.shape[2], axis=1)
    by_episode, size = (chosen == true).mean(axis=1), len(episodes.labels)
    confusion = np.bincount((true * size + chosen).ravel(), minlength=size * size)
    return Cell(
        group=group,
        ways=ways,
        shots=shots,
        episodes=count,
        accuracy=round(by_episode.mean(), 6),
        ci95=round(half_width(by_episode), 6),
        draw=fingerprint(
            [instance.id for instance in instances],
            map(torch.from_numpy, (episodes.support, episodes.queries)),
        ),
        labels=list(episodes.labels),
        confusion=confusion.reshape(size, size).tolist(),
        by_episode=by_episode.round(6).tolist(),
    )


def episode_records(
    group: str, instances: Sequence[Instance], episodes: Episodes, predicted: Indexes
) -> Iterator[dict[str, Any]]:
    """The lines of `episodes.jsonl`."""
    ids = np.array([instance.id for instance in instances], dtype=object)
    labels = np.array(episodes.labels, dtype=object)[predicted_classes(episodes, predicted)]
    _, ways, shots = episodes.support.shape
    for support, queries, chosen in zip(episodes.support, episodes.queries, labels, strict=True):
        yield {
            "group": group,
            "ways": ways,
            "shots": shots,
            "support": ids[support.ravel()].tolist(),
            "queries": ids[queries.ravel()].tolist(),
            "predicted": chosen.tolist(),
        }


def loss_curve(losses: Sequence[float]) -> list[float]:
    stretches = np.array_split(losses, min(_CURVE_POINTS, len(losses))) if losses else []
    return [round(float(stretch.mean()), 4) for stretch in stretches]
