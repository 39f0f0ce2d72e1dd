"""A correction to the judge's verdicts, learnt from claims about the training instances.

The judge was trained on other text, and accepts too much of a domain that is new to it. Its states
know better than its verdict does, and what they say of training statements holds for new ones too.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from tinyrel.episodes import seeded_rng
from tinyrel.models.common.training_set import TrainingSet
from tinyrel.models.encoders.frozen.judge import Claim, Judgements, shared_judge
from tinyrel.runtime.progress import notice

_CLAIMS = 6000
_PENALTY = 10.0
# A guess is in the units of the ridge's targets, where an example has 1 for its own class.
_LOG_ODDS_WEIGHT = 0.025
_GUESS_FOR_A_TRUE_CLAIM = 0.45


class ClaimCorrector:
    """Turns judgements into guesses. Until it is fitted, they are the scaled log-odds."""

    _mean: Tensor
    _weights: Tensor | None = None

    def fit(self, judge: str, training: TrainingSet, seed: int, device: torch.device) -> None:
        """Ridge regression of what the log-odds leave unexplained, on the judge's states."""
        claims, truths = training_claims(training, seed)
        if not claims:
            return
        notice(f"Judging {len(claims):,} training claims, or those that are not in the cache.")
        judged = shared_judge(judge).judge(claims, device, keep=True)
        wanted = _GUESS_FOR_A_TRUE_CLAIM * torch.tensor(truths, device=device)
        errors = wanted - _LOG_ODDS_WEIGHT * judged.log_odds
        self._mean = judged.states.mean(0)
        features = self._features(judged)
        penalty = _PENALTY * torch.eye(features.shape[1], device=device)
        self._weights = torch.linalg.solve(
            features.T @ features + penalty, features.T @ (errors - errors.mean())
        )

    def guesses(self, judged: Judgements) -> Tensor:
        """[claims]"""
        guesses = _LOG_ODDS_WEIGHT * judged.log_odds
        if self._weights is None:
            return guesses
        return guesses + self._features(judged) @ self._weights

    def _features(self, judged: Judgements) -> Tensor:
        return normalize(judged.states - self._mean, dim=2).flatten(1)


def training_claims(training: TrainingSet, seed: int) -> tuple[list[Claim], list[bool]]:
    """Each instance under its own statement and some others of its group, and which are true."""
    rng = seeded_rng(seed, "training claims")
    by_group: dict[int, set[str]] = {}
    for group, statement in zip(training.groups, training.statements, strict=True):
        by_group.setdefault(group, set()).update([statement] if statement else [])
    count = max(2, _CLAIMS // len(training.instances))
    claims, truths = [], []
    for instance, group, own in zip(
        training.instances, training.groups, training.statements, strict=True
    ):
        others = sorted(by_group[group] - {own})
        rng.shuffle(others)
        for statement in ([own, *others] if own else others)[:count]:
            claims.append((instance, statement))
            truths.append(statement == own)
    return claims, truths
