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


def with_used_views(config: Config, trainings: Collection[Training]) -> Config:
    """A model has views from the judge or from tuned layers. Leave out the kind that none had."""
    if not any(training.statements for training in trainings):
        return config.changed(training_judge=None)
    if all(training.statements for training in trainings):
        return config.changed(tuned_encoder=None)
    return config


def loss_curve(losses: Sequence[float]) -> list[float]:
    stretches = np.array_split(losses, min(_CURVE_POINTS, len(losses))) if losses else []
    return [round(float(stretch.mean()), 4) for stretch in stretches]
