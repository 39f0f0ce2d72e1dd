"""A TextMethod in the form that the evaluator works on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tinyrel.errors import TinyrelError
from tinyrel.instance import Instance
from tinyrel.models.common.tensor_files import Checkpoints
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.encoders.base import Encoder, Inputs
from tinyrel.models.methods.base import EpisodeBatch, Method, StatedTest
from tinyrel.models.methods.text import TextMethod


class Sentences(Encoder):
    """Keeps the instances that it last prepared, and encodes each as its row number."""

    width = 1

    def prepare(self, instances: Sequence[Instance]) -> Inputs:
        # An id or a further field could give the label away, too.
        self.instances = [
            Instance(text=i.text, head=i.head, tail=i.tail, trigger=i.trigger, group=i.group)
            for i in instances
        ]
        return {"rows": torch.arange(len(instances))}

    def forward(self, inputs: Inputs) -> Tensor:
        return inputs["rows"][:, None]


class TextModel(Method):
    encoder: Sentences
    episodes_at_once = 1

    def __init__(self, method: TextMethod) -> None:
        super().__init__()
        self.method, self.encoder = method, Sentences()
        self.statements: Sequence[str | None] | None = None
        self.answers_nota = method.answers_nota

    def fit(self, training: TrainingSet, checkpoints: Checkpoints) -> Inputs:
        self.method.fit(training.instances)
        return {}

    def read_statements(self, encoded: Inputs, test: StatedTest) -> Inputs:
        self.statements = test.statements
        return encoded

    def score(self, encoded: Inputs, support: Tensor, queries: Tensor) -> Tensor:
        episodes = zip(support.tolist(), queries.tolist(), strict=True)
        return torch.stack([self._score_episode(*rows) for rows in episodes])

    def answer(self, encoded: Inputs, batch: EpisodeBatch) -> Tensor:
        scores = []
        for support, queries, classes in zip(
            batch.support.tolist(), batch.queries.tolist(), batch.classes.tolist(), strict=True
        ):
            keywords: dict[str, Any] = {}
            if self.statements is not None:
                keywords["statements"] = [self.statements[number] for number in classes]
            if batch.nota and self.answers_nota:
                keywords["nota"] = True
            scores.append(self._score_episode(support, queries, **keywords))
        return torch.stack(scores)

    def _score_episode(
        self, support: list[list[int]], queries: list[int], **keywords: Any
    ) -> Tensor:
        instances = self.encoder.instances
        scores = np.array(
            self.method.score(
                [[instances[row] for row in rows] for rows in support],
                [instances[row] for row in queries],
                **keywords,
            ),
            dtype=float,
        )
        columns = len(support) + 1 if "nota" in keywords else len(support)
        if scores.shape != (len(queries), columns):
            raise TinyrelError(
                f"{type(self.method).__name__}.score must give {len(queries)} rows of "
                f"{columns} scores, one row for each query, but gave the shape {scores.shape}"
            )
        return torch.from_numpy(scores)
