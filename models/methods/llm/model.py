"""The language model as the evaluator works on it. This file alone needs torch."""

import sys

import torch
from torch import Tensor

from tinyrel.models.encoders.base import Inputs
from tinyrel.models.methods.base import EpisodeBatch
from tinyrel.models.methods.llm.asker import Asker, Tally
from tinyrel.models.methods.text import TextMethod
from tinyrel.models.methods.text_model import TextModel
from tinyrel.runtime.progress import notice, tracked, warn


class TalliedModel(TextModel):
    """Takes a whole cell at once, to say what it will ask and what came of it."""

    episodes_at_once = sys.maxsize // 1024

    def __init__(self, method: TextMethod, asker: Asker) -> None:
        super().__init__(method)
        self.asker = asker
        self._remarks: list[str] = []

    def take_remarks(self) -> list[str]:
        remarks, self._remarks = self._remarks, []
        return remarks

    def answer(self, encoded: Inputs, batch: EpisodeBatch) -> Tensor:
        episodes, ways, shots = batch.support.shape
        cell = f"{ways}-way {shots}-shot"
        notice(f"{cell}: {batch.queries.numel():,} questions for {self.asker.address}")
        self.asker.tally = tally = Tally()
        scores = []
        for n in tracked("Asking", range(episodes)):
            one = batch._replace(
                support=batch.support[[n]], queries=batch.queries[[n]], classes=batch.classes[[n]]
            )
            scores.append(super().answer(encoded, one))
        notice(f"{cell}: {tally}")
        if tally.unanswered:
            self._remarks.append(
                f"{cell}: {tally.unanswered:,} of {tally.questions:,} answers named no class, and "
                "were scored as random guesses."
            )
            warn(self._remarks[-1])
        return torch.cat(scores)
