"""From a model's answers to the cells of its results, and to the lines of `episodes.jsonl`."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from tinyrel.episodes import Episodes, Indexes
from tinyrel.instance import Instance
from tinyrel.models.benchmark.mistakes import commonest_mistakes
from tinyrel.models.benchmark.results import Cell, half_width
from tinyrel.models.common.fingerprints import sampled_fingerprint
from tinyrel.selection import selection_warning


class Answered(NamedTuple):
    """A cell's episodes, with the position of the class that was chosen for each query."""

    group: str
    instances: Sequence[Instance]
    episodes: Episodes
    predicted: Indexes


def scored(answered: Sequence[Answered]) -> dict[str, Any]:
    """The fields of `Results` that follow from the answers."""
    tests = {cell.group: cell.instances for cell in answered}
    mistakes = {}
    for group, instances in tests.items():
        own = [(cell.episodes, cell.predicted) for cell in answered if cell.group == group]
        mistakes[group] = commonest_mistakes(instances, own)
    return {
        "cells": [make_cell(*cell) for cell in answered],
        "mistakes": mistakes,
        "selection": selection_warning([each for test in tests.values() for each in test]),
    }


def make_cell(
    group: str, instances: Sequence[Instance], episodes: Episodes, predicted: Indexes
) -> Cell:
    chosen, true = episodes.label_numbers(predicted), episodes.label_numbers(episodes.targets)
    by_episode = (chosen == true).mean(axis=1)
    size = max(len(episodes.labels), chosen.max() + 1, true.max() + 1)
    confusion = np.bincount((true * size + chosen).ravel(), minlength=size * size)
    return Cell(
        group=group,
        ways=episodes.ways,
        shots=episodes.shots,
        episodes=len(episodes),
        accuracy=round(by_episode.mean(), 6),
        ci95=round(half_width(by_episode), 6),
        draw=sampled_fingerprint(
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
    labels = np.array([*episodes.labels, None], dtype=object)
    for classes, support, queries, chosen in zip(
        labels[episodes.classes],
        episodes.support,
        episodes.queries,
        labels[episodes.label_numbers(predicted)],
        strict=True,
    ):
        yield {
            "group": group,
            "ways": episodes.ways,
            "shots": episodes.shots,
            "classes": classes.tolist(),
            "support": ids[support.ravel()].tolist(),
            "queries": ids[queries].tolist(),
            "predicted": chosen.tolist(),
        }
