"""Views from the judge, which reads a sentence beside the statements of training relations."""

from collections.abc import Sequence

import torch

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.frozen.judge import shared_judge


class JudgedViews:
    """Two views for each statement: the judge's two states."""

    def __init__(self, judge: str, statements: Sequence[str]) -> None:
        self.judge, self.statements = shared_judge(judge), statements
        self.fingerprint = self.sampled_fingerprint = self.judge.fingerprint
        names = (
            f"{state} {n}" for n in range(len(statements)) for state in ("verdict", "statement")
        )
        self.widths = dict.fromkeys(names, self.judge.width)

    def views(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Inputs:
        claims = [(instance, statement) for instance in instances for statement in self.statements]
        states = self.judge.judge(claims, device, keep=keep).states.half()
        views = states.reshape(len(instances), len(self.widths), self.judge.width).unbind(1)
        return dict(zip(self.widths, views, strict=True))
