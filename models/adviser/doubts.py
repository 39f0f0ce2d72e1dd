"""Accepted items that look mislabelled to a model which was fitted without them."""

from collections.abc import Iterator, Mapping

import numpy as np

from tinyrel.campaign.steering import Doubt, Standing
from tinyrel.models.adviser.group_model import GroupModel

MOST_DOUBTS = 50
# How many times likelier than the accepted label another answer must be.
_ODDS = 5


def strongest_doubts(
    models: Mapping[str, GroupModel], groups: Mapping[str, Standing]
) -> list[Doubt]:
    doubts = [
        doubt
        for name, model in models.items()
        if model.examples
        for doubt in _doubts(model, groups[name])
    ]
    return sorted(doubts, key=lambda doubt: -doubt.probability)[:MOST_DOUBTS]


def _doubts(model: GroupModel, standing: Standing) -> Iterator[Doubt]:
    numbers = [number for number in standing.accepted if number not in standing.reviewed]
    chances = model.probabilities[model.positions(numbers)]  # [items, answers]
    labels = [model.answers.index(standing.accepted[number]) for number in numbers]
    of_label, of_guess = chances[np.arange(len(numbers)), labels], chances.max(axis=1)
    for at in np.flatnonzero((of_guess > 0.5) & (of_guess > _ODDS * of_label)):
        guess = model.answers[chances[at].argmax()]
        yield Doubt(numbers[at], model.answers[labels[at]], guess, round(float(of_guess[at]), 3))
