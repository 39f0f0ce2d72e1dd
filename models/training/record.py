"""What is reported of one model's training."""

from collections.abc import Collection, Sequence

import numpy as np
from pydantic import BaseModel

from tinyrel.models.config import Config

_CURVE_POINTS = 60


class Training(BaseModel):
    group: str
    instances: int
    classes: int
    left_out: dict[str, int]
    ways: int
    shots: int
    steps: int
    """The training episodes."""
    fitted: bool = False
    """Whether the model's stages before the episodes were fitted to the instances."""
    statements: list[str] = []
    """Those of training relations, which the encoder's judge read beside every sentence."""
    seconds: float
    """In a stack, an equal share of the whole."""
    loss: list[float]
    """The matching loss, averaged over equal stretches of the steps."""

    @property
    def skipped(self) -> bool:
        """Whether the model learnt nothing from training data."""
        return not (self.fitted or self.steps)


def without_unused_judge(config: Config, trainings: Collection[Training]) -> Config:
    """Leave out a judge that had no statement to read for any of the models."""
    has_read = any(training.statements for training in trainings)
    return config if has_read else config.changed(training_judge=None)


def loss_curve(losses: Sequence[float]) -> list[float]:
    stretches = np.array_split(losses, min(_CURVE_POINTS, len(losses))) if losses else []
    return [round(float(stretch.mean()), 4) for stretch in stretches]
