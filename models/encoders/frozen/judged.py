"""Views from the judge, which reads a sentence beside the statements of training relations."""

from collections.abc import Sequence

import torch

from tinyrel.instance import Instance
from tinyrel.models.encoders.base import Inputs
from tinyrel.models.encoders.frozen.judge import shared_judge


class JudgedViews:
    """One view for each statement: the judge's last state."""

    def __init__(self, judge: str, statements: Sequence[str]) -> None:
        self.judge, self.statements = shared_judge(judge), statements
        self.fingerprint = self.sampled_fingerprint = self.judge.fingerprint
        self.widths = {f"statement {n}": self.judge.width for n in range(len(statements))}

    def views(self, instances: Sequence[Instance], device: torch.device, *, keep: bool) -> Inputs:
        claims = [(instance, statement) for instance in instances for statement in self.statements]
        states = self.judge.judge(claims, device, keep=keep).states.half()
        by_statement = states.unflatten(0, (len(instances), len(self.statements))).unbind(1)
        return dict(zip(self.widths, by_statement, strict=True))
